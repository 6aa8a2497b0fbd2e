// A loop is reversed where that makes its band permutable.
//
// RUN: %print schedule --poly-scheduler=pluto | FileCheck %s
// RUN: %compare --poly-scheduler=pluto
// RUN: %compare %small-caches --poly-scheduler=pluto
#include "harness.h"

// CHECK: -i1
KERNEL void from_the_edge(int n, double A[n][n]) {
  for (int i = 1; i < n; i++)
    for (int j = 0; j < n; j++)
      A[i][j] = A[i - 1][j] + 0.5 * A[i - 1][n - 1];
}

void run(int n) { from_the_edge(n, NEW(double, n * n)); }
