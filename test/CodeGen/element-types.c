// Every usual type is vectorized at the full width, with masked edges.
//
// RUN: %print schedule | FileCheck %s
// RUN: %compare
// RUN: %compare %small-caches
#include "harness.h"

// RUN: %if x86 %{ %compare -march=x86-64 %}
// RUN: %if avx2 %{ %compare -march=x86-64-v3 %}

#define PRODUCT(name, Type) \
  KERNEL void name(int n, Type A[n][n], Type B[n][n], Type C[n][n]) { \
    for (int i = 0; i < n; i++) \
      for (int j = 0; j < n; j++) \
        for (int k = 0; k < n; k++) \
          C[i][j] += A[i][k] * B[k][j]; \
  }

// CHECK: register tile {{.*}} x 64 lanes
PRODUCT(bytes, uint8_t)
// CHECK: register tile {{.*}} x 32 lanes
PRODUCT(shorts, int16_t)
// CHECK: register tile {{.*}} x 16 lanes
PRODUCT(ints, int32_t)
// CHECK: register tile {{.*}} x 8 lanes
PRODUCT(longs, int64_t)
// CHECK: register tile {{.*}} x 16 lanes
PRODUCT(floats, float)

#define CALL(name, Type) \
  name(n, NEW(Type, n * n), NEW(Type, n * n), NEW(Type, n * n)); \
  checkpoint(#name)

void run(int n) {
  CALL(bytes, uint8_t);
  CALL(shorts, int16_t);
  CALL(ints, int32_t);
  CALL(longs, int64_t);
  CALL(floats, float);
}
