// An array that dies in the region never crosses the bus. If one thread makes
// and uses each element, the device does not store it either.
//
// RUN: %print schedule --poly-target=gpu-emulated | FileCheck %s
// RUN: env POLY_GPU_PROFILE=1 %emulate | FileCheck %s --check-prefix=BYTES
//
// BYTES: bytes-in=6400 bytes-out=6400
// BYTES: bytes-in=6400 bytes-out=6400
// BYTES: bytes-in=6400 bytes-out=6400
#define SIZES 40
#include "harness.h"

#define EACH                                                                   \
  for (int i = 0; i < n; i++)                                                  \
    for (int j = 0; j < n; j++)

// CHECK-NOT: temporary
// CHECK: {{^}}  product {{.*}} in registers
KERNEL void product(int n, float A[n][n], float out[n][n]) {
  float(*sums)[n] = malloc(sizeof(float[n][n]));
  EACH {
    sums[i][j] = j;
    for (int k = 0; k < n; k++)
      sums[i][j] += A[i][k] * A[k][j];
  }
  EACH out[i][j] = sums[i][j] / 3;
  free(sums);
}

// CHECK-NOT: temporary
// CHECK: {{^}}  points S0 S1 S2, {{.*}} in registers
KERNEL void iterate(int n, float A[n][n], float out[n][n]) {
  float(*x)[n] = malloc(sizeof(float[n][n]));
  EACH x[i][j] = A[i][j] + 1;
  EACH for (int k = 0; k < n; k++) x[i][j] = 0.5f * x[i][j] + A[i][j] / x[i][j];
  EACH out[i][j] = x[i][j] - 1;
  free(x);
}

// CHECK: temporary {{.*}}, cleared
KERNEL void prefixes(int n, float A[n][n], float out[n][n]) {
  float(*sums)[n] = calloc(n + 1, sizeof(float[n]));
  OBSERVE(n); // The region starts after the allocation.
  EACH sums[i + 1][j] = sums[i][j] + A[i][j];
  EACH out[i][j] = sums[n - i][j] * sums[j][i];
  free(sums);
}

void run(int n) {
  product(n, NEW(float, n * n), NEW(float, n * n));
  iterate(n, NEW(float, n * n), NEW(float, n * n));
  prefixes(n, NEW(float, n * n), NEW(float, n * n));
}
