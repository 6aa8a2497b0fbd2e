// Reversed, strided and indirect lanes, divisions in a tail, and reductions.
//
// RUN: %print schedule | FileCheck %s
// RUN: %compare
// RUN: %compare %small-caches
#include "harness.h"

// CHECK: schedule:
// CHECK: vector 16
KERNEL void walks(int n, int A[n][n], int B[n][2 * n], const int *pick) {
  for (int j = 0; j < n; j++)
    for (int i = 0; i < n; i++)
      A[i][n - 1 - j] += B[i][2 * j] / (A[i][n - 1 - j] + 1) + pick[pick[j] & 31] + j;
}

// CHECK: schedule:
// CHECK: vector reduction 16
KERNEL void total(int n, int A[n][n], int *sum) {
  for (int j = 0; j < n; j++)
    for (int i = 0; i < n; i++)
      *sum += A[j][i] * 3;
}

void run(int n) {
  walks(n, NEW(int, n * n), NEW(int, 2 * n * n), NEW(int, n + 32));
  total(n, NEW(int, n * n), NEW(int, 1));
}
