// Iterations whose stores are overwritten unread do not run.
//
// RUN: %print loops | FileCheck %s
// RUN: %compare
// RUN: %compare %small-caches
#include "harness.h"

// CHECK: loops
// CHECK-NEXT: vector 8 for {{.*}}(m - 1, _i0)
KERNEL void last_wins(long m, long n, double A[n], double B[m][n]) {
  for (long t = 0; t < m; t++)
    for (long i = 0; i < n; i++)
      A[i] = B[t][i] + 1;
}

void run(int n) { last_wins(n / 2, n, NEW(double, n), NEW(double, n / 2 * n)); }
