// isl's schedulers skew, shift and scale a time loop into tiles or fronts.
//
// RUN: %print schedule --poly-scheduler=pluto | FileCheck %s
// RUN: %compare --poly-scheduler=pluto
// RUN: %compare %small-caches --poly-scheduler=pluto
#include "harness.h"

// RUN: %print schedule --poly-scheduler=feautrier | FileCheck %s --check-prefix=FRONTS
// RUN: %compare --poly-scheduler=feautrier
// RUN: %compare --poly-scheduler=original

// CHECK: tile {{.*}} -> [(i0)] }
// CHECK-NEXT: tile {{.*}}2i0 + i1)] } {{.*}}1 + 2i0 + i1)] }
KERNEL void smooth(int steps, int n, double A[n][n], double B[n][n]) {
  for (int t = 0; t < steps; t++) {
    for (int i = 1; i < n - 1; i++)
      for (int j = 1; j < n - 1; j++)
        B[i][j] = 0.25 * (A[i - 1][j] + A[i + 1][j] + A[i][j - 1] + A[i][j + 1]);
    for (int i = 1; i < n - 1; i++)
      for (int j = 1; j < n - 1; j++)
        A[i][j] = 0.25 * (B[i - 1][j] + B[i + 1][j] + B[i][j - 1] + B[i][j + 1]);
  }
}

// FRONTS: loop {{.*}} -> [(i0 + i1)] }
// FRONTS-NEXT: vector
KERNEL void sweep(int n, double A[n][n]) {
  for (int i = 1; i < n; i++)
    for (int j = 1; j < n; j++)
      A[i][j] = 1 / A[i - 1][j] + 1 / A[i][j - 1];
}

void run(int n) {
  smooth(n / 3 + 1, n, NEW(double, n * n), NEW(double, n * n));
  sweep(n, NEW(double, n * n));
}
