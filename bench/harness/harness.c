// main() of every benchmark case. It prints a hash of the outputs' bits, a
// weighted sum of them, and the seconds.
//
//   CASE check N      two runs: an unmapped page after, then before, arrays
//   CASE time N REPS  REPS runs on malloc'ed arrays; reports the fastest
#include "harness.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

enum Guard { NoGuard, GuardAfter, GuardBefore };

struct Block {
  void *base;
  size_t mapped;
  struct Block *next;
};

static enum Guard guard;
static struct Block *blocks;
static uint64_t stream, hash;
static double sum, started, elapsed;

static uint32_t next_random(void) {
  stream = stream * 6364136223846793005u + 1442695040888963407u;
  return (uint32_t)(stream >> 32);
}

void fill_f64(double *data, long count) {
  for (long i = 0; i < count; i++)
    data[i] = 0.5 + next_random() / 4294967297.0;
}

void fill_f32(float *data, long count) {
  for (long i = 0; i < count; i++)
    data[i] = 0.5f + (float)(next_random() >> 9) / 8388608.0f;
}

void fill_i32(int32_t *data, long count) {
  for (long i = 0; i < count; i++)
    data[i] = (int32_t)(next_random() % 1000);
}

void fill_u8(uint8_t *data, long count) {
  for (long i = 0; i < count; i++)
    data[i] = (uint8_t)(next_random() >> 24);
}

static void *need(void *memory) {
  if (!memory || memory == MAP_FAILED) {
    perror("harness");
    exit(2);
  }
  return memory;
}

static void *allocate(long count, size_t width) {
  size_t bytes = count > 0 ? (size_t)count * width : 0;
  struct Block *block = need(calloc(1, sizeof *block));
  block->next = blocks;
  blocks = block;
  if (guard == NoGuard)
    return block->base = need(malloc(bytes + 1));

  size_t page = (size_t)sysconf(_SC_PAGESIZE);
  size_t usable = (bytes + page - 1) / page * page;
  block->mapped = usable + 2 * page;
  block->base = need(
      mmap(NULL, block->mapped, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  char *first = (char *)block->base + page;
  mprotect(first, usable, PROT_READ | PROT_WRITE);
  return guard == GuardAfter ? first + usable - bytes : first;
}

static void release_all(void) {
  while (blocks) {
    struct Block *block = blocks;
    blocks = block->next;
    if (block->mapped)
      munmap(block->base, block->mapped);
    else
      free(block->base);
    free(block);
  }
}

#define DEFINE_NEW(suffix, type)                                               \
  type *new_##suffix(long count) {                                             \
    type *data = allocate(count, sizeof(type));                                \
    fill_##suffix(data, count);                                                \
    return data;                                                               \
  }
DEFINE_NEW(f64, double)
DEFINE_NEW(f32, float)
DEFINE_NEW(i32, int32_t)
DEFINE_NEW(u8, uint8_t)

static double now(void) {
  struct timespec t;
  clock_gettime(CLOCK_MONOTONIC, &t);
  return (double)t.tv_sec + 1e-9 * (double)t.tv_nsec;
}

void timer_start(void) { started = now(); }
void timer_stop(void) { elapsed += now() - started; }

static void digest_value(double value, long position) {
  uint64_t bits = 1; // one pattern for every NaN: its payload is not defined
  if (!isnan(value))
    memcpy(&bits, &value, sizeof bits);
  hash = (hash ^ bits) * 0x9e3779b97f4a7c15u;
  hash ^= hash >> 32;
  sum += fabs(value) * (double)(1 + position % 13);
}

void digest_f64(const double *data, long count) {
  for (long i = 0; i < count; i++)
    digest_value(data[i], i);
}

void digest_f32(const float *data, long count) {
  for (long i = 0; i < count; i++)
    digest_value(data[i], i);
}

void digest_bytes(const void *data, long bytes) {
  for (long i = 0; i < bytes; i++)
    digest_value(((const uint8_t *)data)[i], i);
}

static double run_once(int n) {
  stream = 1;
  elapsed = 0;
  run(n);
  release_all();
  return elapsed;
}

int main(int argc, char **argv) {
  double best = INFINITY;
  if (argc == 3 && !strcmp(argv[1], "check")) {
    for (guard = GuardAfter; guard <= GuardBefore; guard++)
      best = fmin(best, run_once(atoi(argv[2])));
  } else if (argc == 4 && !strcmp(argv[1], "time")) {
    for (int rep = atoi(argv[3]); rep > 0; rep--) {
      hash = 0, sum = 0;
      best = fmin(best, run_once(atoi(argv[2])));
    }
  } else {
    fprintf(stderr, "usage: %s check N | time N REPS\n", argv[0]);
    return 2;
  }
  printf("%016llx %.17g %.9f\n", (unsigned long long)hash, sum, best);
  return 0;
}
