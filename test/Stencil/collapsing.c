// Every thread gets work even if the outer parallel loops are short.
//
// RUN: %print schedule --poly-target=openmp | FileCheck %s
// RUN: %cc --poly-target=openmp %s -o %t
// RUN: env OMP_NUM_THREADS=16 %t | FileCheck %s --check-prefix=BUSY
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

int omp_get_thread_num(void);

// CHECK: parallel tile {{.*}}[(i0)] }, collapsing {{.*}}[(i1)] }, collapsing {{.*}}[(i2)] }
__attribute__((noinline)) void curve(int planes, int h, int w, int terms,
                                     float coeff[planes][terms], float in[planes][h][w],
                                     float out[planes][h][w]) {
  for (int p = 0; p < planes; p++)
    for (int y = 0; y < h; y++)
      for (int x = 0; x < w; x++) {
        float offset = in[p][y][x] - 1.0f, value = 0.0f;
        for (int k = 0; k < terms; k++)
          value = value * offset + coeff[p][k];
        out[p][y][x] = value;
      }
}

// Time tiles cut a second axis where the first is too short.
// CHECK: parallel tile {{.*}} in two phases, collapsing _tile1 in two phases
__attribute__((noinline)) void slab(int steps, int h, int w, float u[h][w], float v[h][w]) {
  for (int t = 0; t < steps; t++) {
    for (int y = 1; y < h - 1; y++)
      for (int x = 1; x < w - 1; x++)
        v[y][x] = 1 + u[y][x] + 0 * (u[y - 1][x] + u[y + 1][x] + u[y][x - 1] + u[y][x + 1]);
    for (int y = 1; y < h - 1; y++)
      for (int x = 1; x < w - 1; x++)
        u[y][x] = v[y][x];
  }
}

static volatile char busy[16];
static long page;

// The result's pages are protected, so each thread that works comes here.
static void note_thread(int signal, siginfo_t *fault, void *context) {
  busy[omp_get_thread_num()] = 1;
  mprotect((void *)((long)fault->si_addr & -page), page, PROT_READ | PROT_WRITE);
}

static float *zeros(long count, int protection) {
  return mmap(0, count * sizeof(float), protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

static void report(int planes, int h, long wrong) {
  int threads = 0;
  for (int i = 0; i < 16; i++)
    threads += busy[i], busy[i] = 0;
  printf("%d x %d: %d threads, %ld wrong\n", planes, h, threads, wrong);
}

__attribute__((optnone)) static void count_threads(int planes, int h, int w) {
  float coeff[3][8] = {{[7] = 1}, {[7] = 2}, {[7] = 3}};
  long pixels = (long)planes * h * w, wrong = 0;
  float *out = zeros(pixels, PROT_NONE);
  curve(planes, h, w, 8, coeff, (void *)zeros(pixels, PROT_READ), (void *)out);
  for (long i = 0; i < pixels; i++)
    wrong += out[i] != 1 + i / (h * w);
  report(planes, h, wrong);
}

__attribute__((optnone)) static void count_stepping_threads(int steps, int h, int w) {
  float *u = zeros(h * w, PROT_READ | PROT_WRITE), *v = zeros(h * w, PROT_NONE);
  slab(steps, h, w, (void *)u, (void *)v);
  long wrong = 0;
  for (int y = 1; y < h - 1; y++)
    for (int x = 1; x < w - 1; x++)
      wrong += u[y * w + x] != steps;
  report(steps, h, wrong);
}

// BUSY: 1 x 900: 16 threads, 0 wrong
// BUSY: 3 x 301: 16 threads, 0 wrong
// BUSY: 2 x 3: 16 threads, 0 wrong
// BUSY: 9 x 6: 16 threads, 0 wrong
int main(void) {
  page = sysconf(_SC_PAGESIZE);
  sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = note_thread, .sa_flags = SA_SIGINFO}, 0);
  count_threads(1, 900, 3000);
  count_threads(3, 301, 3000);
  count_threads(2, 3, 450000);
  count_stepping_threads(9, 6, 400000);
}
