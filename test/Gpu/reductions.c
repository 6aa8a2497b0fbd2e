// A block shares a reduction only if the order does not matter.
//
// RUN: %print schedule --poly-target=gpu-emulated | FileCheck %s
// RUN: env POLY_GPU_PROFILE=1 %emulate | FileCheck %s --check-prefix=SHARED
// RUN: %if ptxas %{ %ptxas %}
//
// Many blocks share the one sum of the largest size.
// SHARED: busy-threads=43{{$}}
#define SIZES 0, 1, 5, 300
#include "harness.h"

// CHECK-LABEL: gpu schedule:
// CHECK: reduction S{{[0-9]}}, threads {{{[^}]*}}} {
KERNEL long total(int n, int A[n][n]) {
  long sum = 7;
  for (int i = 0; i < n; i++)
    for (int j = 0; j <= i; j++)
      sum += A[i][j] * j;
  return sum;
}

// CHECK-LABEL: gpu schedule:
// CHECK: reduction S0, blocks {{.*}}, threads
KERNEL void largest(int n, int A[n][n], int most[n]) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      most[i] = most[i] > A[i][j] - j ? most[i] : A[i][j] - j;
}

// CHECK-LABEL: gpu schedule:
// CHECK: reduction S0, blocks {{.*}}, threads
KERNEL void anyOrder(int n, int A[n][n], double sums[n]) {
#pragma clang fp reassociate(on)
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      sums[i] += A[i][j];
}

// CHECK-LABEL: gpu schedule:
// CHECK-NOT: {{^ *}}reduction
// CHECK: points S0, threads
KERNEL void inOrder(int n, float A[n][n], float sums[n]) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      sums[i] += A[i][j];
}

void run(int n) {
  OBSERVE(total(n, NEW(int, n * n)));
  largest(n, NEW(int, n * n), NEW(int, n));
  double *whole = NEW(double, n);
  for (int i = 0; i < n; i++)
    whole[i] = i;
  anyOrder(n, NEW(int, n * n), whole);
  inOrder(n, NEW(float, n * n), NEW(float, n));
}
