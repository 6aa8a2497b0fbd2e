// Nests that pass over one array share tiles. Others stay apart.
//
// RUN: %print schedule | FileCheck %s
// RUN: %compare
// RUN: %compare %small-caches
#include "harness.h"

// CHECK: schedule:
// CHECK: tile 8 { S[[#]][i0, i1] -> [(i0)] } { S[[#]][i0, i1] -> [(i1)] }
KERNEL void both_ways(int m, int n, double A[m][n], double *x, double *y,
                      double *u, double *v) {
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
      u[i] += A[i][j] * x[j];
  for (int j = 0; j < n; j++)
    for (int i = 0; i < m; i++)
      v[j] += A[i][j] * y[i];
}

// CHECK: schedule:
// CHECK-NOT: } {
KERNEL void unrelated(int n, double A[n][n], double B[n][n]) {
  for (int j = 0; j < n; j++)
    for (int i = 0; i < n; i++) {
      A[i][j] *= 2;
      B[j][i] += 1;
    }
}

void run(int m) {
  int n = m + 5;
  both_ways(m, n, NEW(double, m * n), NEW(double, n), NEW(double, m), NEW(double, m), NEW(double, n));
  unrelated(m, NEW(double, m * m), NEW(double, m * m));
}
