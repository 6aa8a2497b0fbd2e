// A conditional result stays in a register, and is stored only if it changed.
//
// RUN: %print schedule | FileCheck %s
// RUN: %compare
// RUN: %compare %small-caches
#include "harness.h"

// CHECK: register tile {{.*}} x 16 lanes
KERNEL void shortest(int n, int A[n][n], int B[n][n], int C[n][n]) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++)
        if (A[i][k] + B[k][j] < C[i][j])
          C[i][j] = A[i][k] + B[k][j];
}

void run(int n) {
  shortest(n, NEW(int, n * n), NEW(int, n * n), NEW(int, n * n));
  // Nothing is less than zero, so the source never writes these pages.
  size_t bytes = sizeof(int) * n * n + 1;
  void *zeros = mmap(NULL, bytes, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  shortest(n, NEW(int, n * n), NEW(int, n * n), zeros);
  munmap(zeros, bytes);
}
