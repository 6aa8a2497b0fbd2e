// Flow is exact where the accesses are, and reductions are recognized.
//
// RUN: %print dependences | FileCheck %s
// RUN: %compare
// RUN: %compare %small-caches
#include "harness.h"

// CHECK: dependences:
// CHECK: flow on A, {{.*}} S0[i0, i1] -> S0[1 + i0, -1 + i1]
KERNEL void uniform(int n, double A[n][n]) {
  for (int i = 1; i < n; i++)
    for (int j = 0; j < n - 1; j++)
      A[i][j] = A[i - 1][j + 1] + 1;
}

// An indirect store may reach every later load of its column.
// CHECK: dependences:
// CHECK: flow on A, {{.*}} S0[i0, i1] -> S0[i0, o1] {{.*}} i1 < o1 < n
KERNEL void indirect(int n, const int *row, double A[100][n]) {
  for (int j = 0; j < n; j++)
    for (int i = 0; i < n; i++)
      A[row[i] & 63][j] += 1;
}

// CHECK: dependences:
// CHECK-DAG: reduction into exact in {{.*}}, in any order
// CHECK-DAG: reduction into rounded in {{.*}}, in order
KERNEL void sums(int n, int A[n][n], int *exact, float *rounded) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      exact[i] += A[i][j];
      rounded[j] += A[j][i];
    }
}

void run(int n) {
  uniform(n, NEW(double, n * n));
  indirect(n, NEW(int, n), NEW(double, 100 * n));
  sums(n, NEW(int, n * n), NEW(int, n), NEW(float, n));
}
