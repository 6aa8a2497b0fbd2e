// Separate nests share a launch if each thread then needs only its own results.
//
// RUN: %print schedule --poly-target=gpu-emulated | FileCheck %s
// RUN: %emulate
// RUN: %if ptxas %{ %ptxas %}
#define SIZES 0, 1, 7, 131
#include "harness.h"

// CHECK-LABEL: gpu schedule:
// CHECK: {{^}}  product S1 in 8x8 registers, after S0, then S2, then S3,
KERNEL void layer(int m, int n, int p, float X[m][p], float W[n][p], float *bias,
                  float Y[m][n]) {
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++) {
      Y[i][j] = 0;
      for (int k = 0; k < p; k++)
        Y[i][j] += X[i][k] * W[j][k];
    }
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
      Y[i][j] -= p * bias[j];
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
      if (Y[i][j] < 0)
        Y[i][j] = 0;
}

// The second nest needs other threads' results.
// CHECK-LABEL: gpu schedule:
// CHECK: sequence
// CHECK-NEXT: product S0 in 8x8 registers, rows
// CHECK-NEXT: points S1
KERNEL void mirrored(int n, float A[n][n], float C[n][n], float D[n][n]) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++)
        C[i][j] += A[i][k] * A[k][j];
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      D[i][j] = C[i][j] - C[j][i];
}

// The first two start at different cells. The third reads neighbours.
// CHECK-LABEL: gpu schedule:
// CHECK: sequence
// CHECK-NEXT: points S0 S1, threads
// CHECK-NEXT: points S2, threads
KERNEL void stages(int m, int n, float A[m][n], float B[m][n], float C[m][n]) {
  for (int i = 0; i < m; i++)
    for (int j = 1; j < n; j++)
      B[i][j] = A[i][j] - A[i][j - 1];
  for (int i = 2; i < m - 1; i++)
    for (int j = 0; j < n; j++)
      C[i][j] = B[i][j] * B[i][j];
  for (int i = 1; i < m; i++)
    for (int j = 0; j < n; j++)
      A[i][j] = C[i][j] + C[i - 1][j];
}

// One launch would have a thread for each point of a square around both.
// CHECK-LABEL: gpu schedule:
// CHECK: sequence
// CHECK-NEXT: points S0, threads
// CHECK-NEXT: points S1, threads
KERNEL void unlike(int m, int n, float A[m][n], float B[n][m]) {
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
      A[i][j] += i;
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++)
      B[i][j] += i;
}

void run(int n) {
  int m = n + 2, s = n / 4;
  for (int p = 0; p < 20; p += 19)
    layer(m, n, p, NEW(float, m * p), NEW(float, n * p), NEW(float, n),
          NEW(float, m * n));
  mirrored(s, NEW(float, s * s), NEW(float, s * s), NEW(float, s * s));
  stages(m, n, NEW(float, m * n), NEW(float, m * n), NEW(float, m * n));
  unlike(m, s, NEW(float, m * s), NEW(float, m * s));
}
