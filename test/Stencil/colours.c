// A loop over colours that LLVM has not unrolled becomes a statement for each.
//
// RUN: %print schedule -mllvm -unroll-threshold=0 | FileCheck %s
// RUN: %compare %small-caches -mllvm -unroll-threshold=0
#define SIZES 0, 1, 2, 3, 8, 45
#include "harness.h"

// CHECK: of steps1_rows2_S0_0_S0_1
KERNEL void colours(int sweeps, int m, int n, float u[m][n]) {
  for (int t = 0; t < sweeps; t++) {
    for (int c = 0; c < 2; c++)
      for (int i = 1; i < m - 1; i++)
        for (int j = 1; j < n - 1; j++)
          if ((i + j) % 2 == c)
            u[i][j] = 0.25f * (u[i - 1][j] + u[i + 1][j] + u[i][j - 1] + u[i][j + 1]);
    for (int j = 1; j < n - 1; j++)
      u[0][j] = u[1][j];
  }
}

void run(int n) { colours(n / 2, n + 3, 2 * n + 1, NEW(float, (n + 3) * (2 * n + 1))); }
