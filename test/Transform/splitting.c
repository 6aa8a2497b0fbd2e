// Dependences that all start at one index are split off.
//
// RUN: %print schedule | FileCheck %s
// RUN: %compare
// RUN: %compare %small-caches
#include "harness.h"

// CHECK: vector 16
// CHECK: vector 16
KERNEL void closure(int n, int D[n][n]) {
  for (int k = 0; k < n; k++)
    for (int i = 0; i < n; i++)
      for (int j = 0; j < n; j++)
        if (D[i][k] + D[k][j] < D[i][j])
          D[i][j] = D[i][k] + D[k][j];
}

void run(int n) { closure(n, NEW(int, n * n)); }
