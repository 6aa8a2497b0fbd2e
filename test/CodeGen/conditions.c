// Affine conditions leave the inner loop, and a remainder test is a stride.
//
// RUN: %print loops | FileCheck %s
// RUN: %compare
// RUN: %compare %small-caches
#include "harness.h"

// CHECK: loops
// CHECK: vector 8 for
// CHECK-NOT: if
// CHECK: vector 8 for
KERNEL void halves(long n, double A[n][n], double B[n][n]) {
  for (long i = 0; i < n; i++)
    for (long j = 0; j < n; j++)
      if (j < i)
        A[i][j] *= 3;
      else
        B[i][j] += 1;
}

// CHECK: loops
// CHECK: step 3
KERNEL void thirds(long n, double A[n][n]) {
  for (long j = 0; j < n; j++)
    for (long i = 0; i < n; i++)
      if (i % 3 == 0)
        A[i][j] += 1;
}

void run(int n) {
  halves(n, NEW(double, n * n), NEW(double, n * n));
  thirds(n, NEW(double, n * n));
}
