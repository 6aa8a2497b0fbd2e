// Wherever the budget runs out, the compiler must survive and the program must
// be right.
//
// RUN: clang -O3 %harness "%s" -o "%t.plain" && "%t.plain" > "%t.expected"
// RUN: sh "%S/../Support/Inputs/sweep-budgets.sh" "%t" %cc --poly-force --poly-trace \
// RUN:   --poly-target=gpu-emulated "%s" 2>&1 | FileCheck %s
//
// CHECK: ran gpu-emulated
// CHECK: all agree
#define SIZES 9
#include "harness.h"

KERNEL void both(int steps, int n, float A[n][n], float B[n][n]) {
  for (int t = 0; t < steps; t++) {
    for (int i = 1; i < n; i++)
      B[0][i] = A[0][i - 1] + A[0][i];
    for (int i = 1; i < n; i++)
      A[0][i] = 0.5f * B[0][i];
  }
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      float sum = 0;
      for (int k = 0; k < n; k++)
        sum += A[i][k] * A[k][j];
      B[i][j] = sum;
    }
}

void run(int n) { both(3, n, NEW(float, n * n), NEW(float, n * n)); }
