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
                                     float coeff[planes][terms], float out[planes][h][w]) {
  for (int p = 0; p < planes; p++)
    for (int y = 0; y < h; y++)
      for (int x = 0; x < w; x++)
        for (int k = 0; k < terms; k++)
          out[p][y][x] = out[p][y][x] * 0.5f + coeff[p][k];
}

static volatile char busy[16];
static long page;

// The result's pages are protected, so each thread that works comes here.
static void note_thread(int signal, siginfo_t *fault, void *context) {
  busy[omp_get_thread_num()] = 1;
  mprotect((void *)((long)fault->si_addr & -page), page, PROT_READ | PROT_WRITE);
}

__attribute__((optnone)) static void count_threads(int planes, int h, int w) {
  float coeff[3][8] = {{[7] = 1}, {[7] = 2}, {[7] = 3}};
  long pixels = (long)planes * h * w, wrong = 0;
  float *out = mmap(0, pixels * sizeof *out, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  curve(planes, h, w, 8, coeff, (void *)out);
  int threads = 0;
  for (int i = 0; i < 16; i++)
    threads += busy[i], busy[i] = 0;
  for (long i = 0; i < pixels; i++)
    wrong += out[i] != 1 + i / (h * w);
  printf("%d x %d: %d threads, %ld wrong\n", planes, h, threads, wrong);
}

// BUSY: 1 x 900: 16 threads, 0 wrong
// BUSY: 3 x 301: 16 threads, 0 wrong
// BUSY: 2 x 3: 16 threads, 0 wrong
int main(void) {
  page = sysconf(_SC_PAGESIZE);
  sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = note_thread, .sa_flags = SA_SIGINFO}, 0);
  count_threads(1, 900, 3000);
  count_threads(3, 301, 3000);
  count_threads(2, 3, 450000);
}
