// Halves go to the tensor cores only under fast-math flags. The inputs are small
// integers, whose sums are exact in any order.
//
// REQUIRES: avx2
// RUN: %print ptx --poly-target=gpu | FileCheck %s --check-prefix=STRICT
// RUN: %print ptx --poly-target=gpu -ffast-math | FileCheck %s
// RUN: env POLY_GPU_PROFILE=1 %emulate -ffast-math -mno-daz-ftz | FileCheck %s --check-prefix=COUNTED
// RUN: %if ptxas %{ %ptxas -ffast-math %}
//
// STRICT: .entry
// STRICT-NOT: mma
// CHECK: mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32
// CHECK: mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32
// COUNTED-COUNT-4: multiplies={{[1-9]}}
#define SIZES 45
#include "harness.h"

#define PRODUCT                                                                \
  for (int i = 0; i < n; i++)                                                  \
    for (int j = 0; j < n; j++)                                                \
      for (int k = 0; k < n; k++)                                              \
        C[i][j] += (float)A[i][k] * (float)B[j][k];

KERNEL void halves(int n, _Float16 A[n][n], _Float16 B[n][n], float C[n][n]) {
  PRODUCT
}

KERNEL void brains(int n, __bf16 A[n][n], __bf16 B[n][n], float C[n][n]) {
  PRODUCT
}

void run(int n) {
  short *small = NEW(short, 2 * n * n);
  _Float16 *h = NEW(short, 2 * n * n);
  uint16_t *b = NEW(short, 2 * n * n);
  float *C = NEW(float, n * n);
  for (int i = 0; i < 2 * n * n; i++) {
    union {
      float real;
      uint32_t bits;
    } value = {small[i] - 50};
    h[i] = value.real, b[i] = value.bits >> 16, C[i / 2] = i;
  }
  halves(n, (void *)h, (void *)(h + n * n), (void *)C);
  brains(n, (void *)b, (void *)(b + n * n), (void *)C);
}
