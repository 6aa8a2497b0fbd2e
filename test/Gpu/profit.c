// Without --poly-force, work goes to the device only if that pays for the copies
// and, in the end, for starting the driver. The emulator reports no device, so
// that this test need not wait for it.
//
// RUN: %cc --poly-target=gpu-emulated --poly-trace "%s" -o "%t"
// RUN: env POLY_GPU_FAULT=no-device "%t" 2>&1 | FileCheck %s
//
// CHECK: poly: scale:{{[0-9]+}}: not on the GPU (copies and launches would cost more
// CHECK: poly: horner:{{[0-9]+}}: not on the GPU (too little work so far
// CHECK: poly: horner:{{[0-9]+}}: not on the GPU (there is no CUDA device)
#define SIZES 1100
#include "harness.h"

KERNEL void scale(int n, float A[n][n]) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      A[i][j] *= 0.5f;
}

KERNEL void horner(int n, int terms, float A[n][n], float *c) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < terms; k++)
        A[i][j] = A[i][j] * 0.5f + c[k];
}

void run(int n) {
  scale(n, NEW(float, n * n));
  for (int call = 0; call < 3; call++)
    horner(n, 600, NEW(float, n * n), NEW(float, 600));
}
