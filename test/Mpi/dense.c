// REQUIRES: mpi
// RUN: env RANKS=2,6 %distribute | FileCheck %s --check-prefix=TRACE
//
// TRACE: forced: poly: product:{{[0-9]+}}: ran mpi
// TRACE: forced: poly: factor:{{[0-9]+}}: not distributed (there is no tile for a second rank)
// TRACE: forced: poly: product:{{[0-9]+}}: sent {{.*}}, 2 ranks
// TRACE: forced: poly: product:{{[0-9]+}}: sent {{.*}}, 6 ranks
#define SIZES 0, 1, 2, 5, 67
#include "harness.h"

#include <math.h>

KERNEL void product(int m, int n, double A[m][m], double B[m][n],
                    double C[m][n]) {
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++) {
      C[i][j] *= 0.5;
      for (int k = 0; k < m; k++)
        C[i][j] += A[i][k] * B[k][j];
    }
}

// Cyclic tiles, in rows that lie anywhere.
KERNEL void triangle(int n, float **A, float *x) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j <= i; j++)
      A[i][j] += x[i] * x[j];
}

// A wavefront.
KERNEL void factor(int n, double A[n][n]) {
  for (int k = 0; k < n; k++)
    for (int i = k + 1; i < n; i++) {
      A[i][k] /= A[k][k];
      for (int j = k + 1; j < n; j++)
        A[i][j] -= A[i][k] * A[k][j];
    }
}

// Phases in a sequential loop, with conditional stores.
KERNEL void paths(int n, int D[n][n]) {
  for (int via = 0; via < n; via++)
    for (int i = 0; i < n; i++)
      for (int j = 0; j < n; j++)
        if (D[i][via] + D[via][j] < D[i][j])
          D[i][j] = D[i][via] + D[via][j];
}

// A scalar that rank 0 sums up, and all ranks read.
KERNEL void power(int n, double A[n][n], double *x, double *y) {
  double norm = 1;
  for (int t = 0; t < 3; t++) {
    for (int i = 0; i < n; i++) {
      double sum = 0;
      for (int j = 0; j < n; j++)
        sum += A[i][j] * x[j];
      y[i] = sum / norm;
    }
    for (int i = 0; i < n; i++) {
      norm += y[i];
      x[i] = y[i];
    }
  }
}

// Fixed strides, one of them negative, and elements that are skipped. Only the
// last rank meets a negative number.
KERNEL void roots(int n, float A[n][2 * n], float B[n][n][3]) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      A[i][2 * j] = sqrtf(B[i][n - 1 - j][2]);
}

void run(int n) {
  product(n, n + 3 * (n > 1), NEW(double, n * n), NEW(double, n * (n + 3)),
          NEW(double, n * (n + 3)));
  checkpoint("product");

  float *rows[n + 1];
  for (int i = 0; i < n; i++)
    rows[i] = NEW(float, n);
  triangle(n, rows, NEW(float, n));
  checkpoint("triangle");

  double *A = NEW(double, n * n);
  for (int i = 0; i < n; i++)
    A[i * n + i] += 2 * n;
  factor(n, (void *)A);
  checkpoint("factor");

  paths(n, NEW(int, n * n));
  checkpoint("paths");
  power(n, NEW(double, n * n), NEW(double, n), NEW(double, n));
  checkpoint("power");

  float *B = NEW(float, 3 * n * n);
  if (n)
    B[3 * n * n - 1] = -1;
  roots(n, NEW(float, 2 * n * n), (void *)B);
}
