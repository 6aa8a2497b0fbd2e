// The main() of a test program. A test defines run(), which makes arrays with
// NEW and calls its kernels. The harness calls run() twice for each size, with
// an unmapped page after and then before every array, and prints a hash of all
// the arrays' bits, of what was observed, and of errno.

#ifndef POLY_TEST_HARNESS_H
#define POLY_TEST_HARNESS_H

#include <errno.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/// Define this before including the harness to choose other sizes.
#ifndef SIZES
#define SIZES 0, 1, 2, 3, 7, 16, 33, 70, 131
#endif

/// Starts the line of a function in which generated code must run.
#define KERNEL __attribute__((noinline))
/// For a function that Poly may leave alone.
#define NOINLINE __attribute__((noinline))

/// An array of a scalar type, filled with repeatable random values: floating
/// ones in [0.5, 1.5), integers in [0, 100). It converts to any pointer type.
#define NEW(type, count)                                                       \
  harness_new((count), sizeof(type),                                           \
              _Generic((type)0, float: 1, double: 1, default: 0))

/// Adds the bits of a scalar to the hash.
#define OBSERVE(value)                                                         \
  _Generic((value),                                                            \
      float: harness_mix_real,                                                 \
      double: harness_mix_real,                                                \
      default: harness_mix)(value)

void run(int n);

// Poly must not optimize the code that judges it.
#define HARNESS __attribute__((noinline, optnone, unused)) static

static struct harness_array {
  char *mapping, *data;
  size_t mapped, width;
  long count;
  int is_real;
} harness_arrays[256];
static int harness_count, harness_size, harness_guard_before;
static uint64_t harness_hash, harness_stream;

HARNESS void harness_mix(uint64_t bits) {
  harness_hash = (harness_hash ^ bits) * 0x9e3779b97f4a7c15u + 1;
  harness_hash ^= harness_hash >> 29;
}

HARNESS void harness_mix_real(double value) {
  uint64_t bits = 1; // A NaN's sign and payload are not defined.
  if (value == value)
    memcpy(&bits, &value, sizeof bits);
  harness_mix(bits);
}

HARNESS void harness_fill(const struct harness_array *array) {
  for (long i = 0; i < array->count; i++) {
    harness_stream = harness_stream * 6364136223846793005u + 1;
    double fraction = (double)(harness_stream >> 11) * 0x1p-53;
    uint64_t small = (uint64_t)(fraction * 100);
    if (array->is_real && array->width == sizeof(double))
      ((double *)array->data)[i] = 0.5 + fraction;
    else if (array->is_real)
      ((float *)array->data)[i] = (float)(0.5 + fraction * 0.999);
    else // Little-endian.
      memcpy(array->data + i * array->width, &small, array->width);
  }
}

HARNESS void harness_digest(const struct harness_array *array) {
  for (long i = 0; i < array->count; i++) {
    uint64_t bits = 0;
    if (array->is_real && array->width == sizeof(double)) {
      harness_mix_real(((double *)array->data)[i]);
    } else if (array->is_real) {
      harness_mix_real(((float *)array->data)[i]);
    } else {
      memcpy(&bits, array->data + i * array->width, array->width);
      harness_mix(bits);
    }
  }
}

HARNESS void *harness_new(long count, size_t width, int is_real) {
  size_t page = (size_t)sysconf(_SC_PAGESIZE);
  size_t bytes = count > 0 ? (size_t)count * width : 0;
  size_t usable = (bytes + page - 1) / page * page, mapped = usable + 2 * page;
  char *mapping =
      mmap(NULL, mapped, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping == MAP_FAILED || width > sizeof(uint64_t) ||
      harness_count == sizeof harness_arrays / sizeof *harness_arrays ||
      mprotect(mapping + page, usable, PROT_READ | PROT_WRITE)) {
    fputs("harness: cannot make this array\n", stderr);
    exit(2);
  }
  char *data = mapping + page + (harness_guard_before ? 0 : usable - bytes);
  struct harness_array *array = &harness_arrays[harness_count++];
  *array = (struct harness_array){mapping, data, mapped, width, count, is_real};
  harness_fill(array);
  return data;
}

/// Prints the hash under \p label, frees every array and starts afresh. Call it
/// after each of several kernels to see which one differs.
HARNESS void checkpoint(const char *label) {
  harness_mix((uint64_t)errno);
  for (int i = 0; i < harness_count; i++) {
    harness_digest(&harness_arrays[i]);
    munmap(harness_arrays[i].mapping, harness_arrays[i].mapped);
  }
  printf("%s, size %d, guard %s: %016llx\n", label, harness_size,
         harness_guard_before ? "before" : "after",
         (unsigned long long)harness_hash);
  fflush(stdout);
  harness_count = 0;
  harness_hash = harness_stream = 0;
  errno = 0;
}

__attribute__((noinline, optnone)) int main(void) {
  static const int sizes[] = {SIZES};
  errno = 0;
  for (size_t i = 0; i < 2 * sizeof sizes / sizeof *sizes; i++) {
    harness_size = sizes[i / 2];
    harness_guard_before = i % 2;
    run(harness_size);
    checkpoint("run");
  }
  return 0;
}

#endif
