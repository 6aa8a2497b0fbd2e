// A complex product calls the run-time library only where it gave NaNs.
//
// RUN: %print regions | FileCheck %s
// RUN: %compare
#define SIZES 0, 1, 7, 33
#include "harness.h"
#include <complex.h>
#include <math.h>

// CHECK: array C: rank 3, 8 bytes, at C, strides [16 * n, 16, 8]
// CHECK: __muldc3.0 {{.*}} if %
// CHECK: __muldc3.1 {{.*}} if %
KERNEL void product(int n, double complex A[n][n], double complex B[n][n],
                    double complex C[n][n]) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++)
        C[i][j] += A[i][k] * B[k][j];
}

void run(int n) {
  double *A = NEW(double, 2 * n * n), *B = NEW(double, 2 * n * n);
  if (n > 1)
    B[2] = INFINITY, B[3] = NAN;
  product(n, (void *)A, (void *)B, NEW(double, 2 * n * n));
}
