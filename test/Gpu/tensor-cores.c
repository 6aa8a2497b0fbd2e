// Products of bytes use matrix instructions, with a plain kernel for sm_70.
//
// RUN: %print ptx --poly-target=gpu | FileCheck %s
// RUN: env POLY_GPU_PROFILE=1 %emulate | FileCheck %s --check-prefix=NEW
// RUN: env POLY_GPU_PROFILE=1 POLY_GPU_FAULT=sm_70 %emulate | FileCheck %s --check-prefix=OLD
// RUN: %if ptxas %{ %ptxas %}
//
// NEW: multiplies={{[1-9]}}
// OLD-NOT: multiplies={{[1-9]}}
#define SIZES 1, 130
#include "harness.h"

// CHECK: .target sm_80
// CHECK: mma.sync.aligned.m16n8k32.row.col.s32.u8.s8.s32
// CHECK: .target sm_70
// CHECK-NOT: mma
KERNEL void mixed(int n, int p, uint8_t A[n][p], int8_t B[p][n], int C[n][n]) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < p; k++)
        C[i][j] += A[i][k] * B[k][j];
}

void run(int n) {
  int p = n / 2 + 12;
  uint8_t *A = NEW(uint8_t, n * p), *B = NEW(uint8_t, p * n);
  for (int i = 0; i < n * p; i++)
    A[i] *= 37, B[i] *= 41;
  mixed(n, p, (void *)A, (void *)B, NEW(int, n * n));
}
