// A loop is reversed so that it can share tiles with its producer.
//
// RUN: %print schedule --poly-scheduler=pluto | FileCheck %s
// RUN: %compare --poly-scheduler=pluto
// RUN: %compare %small-caches --poly-scheduler=pluto
#include "harness.h"

// CHECK: -i1
KERNEL void mirror(int n, double A[n][n], double B[n][n]) {
  for (int i = 1; i < n; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < j; k++)
        A[i][j] += A[i - 1][n - 1 - k] * B[k][j];
}

void run(int n) { mirror(n, NEW(double, n * n), NEW(double, n * n)); }
