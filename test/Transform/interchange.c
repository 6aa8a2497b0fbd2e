// The unit stride goes innermost, and a transposition is tiled.
//
// RUN: %print schedule | FileCheck %s
// RUN: %compare
// RUN: %compare %small-caches
#include "harness.h"

// CHECK: schedule:
// CHECK: loop {{.*}} -> [(i1)] }
// CHECK-NEXT: vector 16 {{.*}} -> [(i0)] }
KERNEL void by_columns(int n, float A[n][n]) {
  for (int j = 0; j < n; j++)
    for (int i = 1; i < n; i++)
      A[i][j] += A[i - 1][j];
}

// CHECK: schedule:
// CHECK: tile
// CHECK-NEXT: tile
KERNEL void transpose(int m, int n, double A[m][n], double B[n][m]) {
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
      A[i][j] = B[j][i] + 1;
}

void run(int n) {
  by_columns(n, NEW(float, n * n));
  transpose(n, n + 2, NEW(double, n * (n + 2)), NEW(double, n * (n + 2)));
}
