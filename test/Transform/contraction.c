// A scalar whose element is still live gets a buffer of one tile.
//
// RUN: %print schedule | FileCheck %s
// RUN: %compare
// RUN: %compare %small-caches
#include "harness.h"

// CHECK: tile [[#LANES:]] {{.*}} -> [(i1)] }
// CHECK-NEXT: tile [[#ROWS:]] {{.*}} -> [(i0)] }
// CHECK-NEXT: buffer {{.*}}[[[#ROWS]]][[[#LANES]]]
// CHECK: register tile
KERNEL void gram(int n, int p, float A[n][p], float C[n][n]) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j <= i; j++) {
      float dot = 0;
      for (int k = 0; k < p; k++)
        dot += A[i][k] * A[j][k];
      C[i][j] = dot + 0.5f * C[i][j];
    }
}

void run(int n) { gram(n, n + 9, NEW(float, n * (n + 9)), NEW(float, n * n)); }
