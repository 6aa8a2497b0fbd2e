// `auto` allocates less than a tenth of the grids. Overlapped tiles take more,
// which shows that allocations are seen.
//
// DEFINE: %{run} = %s -Wl,--wrap=malloc -o %t && env OMP_NUM_THREADS=4 %t 2>&1 | FileCheck %s
// RUN: %cc --poly-trace %{run} --check-prefixes=CHECK,LITTLE
// RUN: %cc --poly-trace --poly-target=openmp %{run} --check-prefixes=CHECK,LITTLE
// RUN: %cc --poly-trace --poly-tiling=overlapped %{run} --check-prefixes=CHECK,MUCH
// CHECK: poly: relax:{{[0-9]+}}: ran
// CHECK: poly: seidel:{{[0-9]+}}: ran
// LITTLE: under a tenth
// MUCH: over a tenth
#include <stdio.h>

enum { N = 1000 };
static volatile size_t allocated;

void *__real_malloc(size_t bytes);
void *__wrap_malloc(size_t bytes) {
  allocated += bytes;
  return __real_malloc(bytes);
}

__attribute__((noinline)) void relax(int steps, int n, double u[n][n], double v[n][n]) {
  for (int t = 0; t < steps; t++) {
    for (int i = 1; i < n - 1; i++)
      for (int j = 1; j < n - 1; j++)
        v[i][j] = 0.25 * (u[i - 1][j] + u[i + 1][j] + u[i][j - 1] + u[i][j + 1]);
    for (int i = 1; i < n - 1; i++)
      for (int j = 1; j < n - 1; j++)
        u[i][j] = v[i][j];
  }
}

__attribute__((noinline)) void seidel(int steps, int n, double u[n][n]) {
  for (int t = 0; t < steps; t++)
    for (int i = 1; i < n - 1; i++)
      for (int j = 1; j < n - 1; j++)
        u[i][j] = 0.25 * (u[i - 1][j] + u[i + 1][j] + u[i][j - 1] + u[i][j + 1]);
}

int main(void) {
  static double grids[2][N][N];
  relax(4, N, grids[0], grids[1]);
  seidel(4, N, grids[0]);
  printf("%s a tenth\n", allocated < sizeof grids / 10 ? "under" : "over");
}
