// Whatever updates its results from values of their rows and of their lanes
// gets register tiles and shared memory.
//
// RUN: %print schedule --poly-target=gpu-emulated | FileCheck %s
// RUN: %emulate
// RUN: %if ptxas %{ %ptxas %}
#define SIZES 0, 1, 9, 131
#include "harness.h"

// CHECK-LABEL: gpu schedule:
// CHECK: product S0 in 8x8 registers, rows
KERNEL void product(int m, int n, int p, float A[m][p], float B[p][n],
                    float C[m][n]) {
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < p; k++)
        C[i][j] += 0.75f * A[i][k] * B[k][j];
}

// The sums never leave the registers.
// CHECK-LABEL: gpu schedule:
// CHECK-NOT: temporary
// CHECK: {{^}}  product S1 in 8x8 registers, after S0, then S2,
KERNEL void triangle(int n, int p, double A[n][p], double C[n][n]) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j <= i; j++) {
      double dot = 0;
      for (int k = 0; k < p; k++)
        dot += A[i][k] * A[j][k];
      C[i][j] = dot + 0.5 * C[i][j];
    }
}

// CHECK-LABEL: gpu schedule:
// CHECK: product S0 in 8x8 registers, rows {{{[^}]*}}}, lanes {{{[^}]*}}} {{{[^}]*}}}, depth {{{[^}]*}}} {
KERNEL void convolve(int c, int n, int w, float in[c][n][n + w],
                     float weight[c][c][w], float out[c][n][n]) {
  for (int o = 0; o < c; o++)
    for (int y = 0; y < n; y++)
      for (int x = 0; x < n; x++)
        for (int i = 0; i < c; i++)
          for (int r = 0; r < w; r++)
            out[o][y][x] += in[i][y][x + r] * weight[o][i][r];
}

// CHECK-LABEL: gpu schedule:
// CHECK: product S0 in 4x4 registers, batch
KERNEL void twoTerms(int b, int n, int A[b][n][n], short B[b][n][n],
                     int C[b][n][n]) {
  for (int z = 0; z < b; z++)
    for (int i = 0; i < n; i++)
      for (int j = 0; j < n; j++)
        for (int k = 0; k < n; k++)
          C[z][i][j] ^= A[z][i][k] * B[z][k][j] + (B[z][i][k] & A[z][j][k]);
}

void run(int n) {
  int p = n / 4 + 1, s = n / 9 + 1;
  product(n, n + 2, p, NEW(float, n * p), NEW(float, p * (n + 2)),
          NEW(float, n * (n + 2)));
  triangle(n, p, NEW(double, n * p), NEW(double, n * n));
  convolve(7, s, 4, NEW(float, 7 * s * (s + 4)), NEW(float, 7 * 7 * 4),
           NEW(float, 7 * s * s));
  int q = n / 2 + 1;
  twoTerms(2, q, NEW(int, 2 * q * q), NEW(short, 2 * q * q), NEW(int, 2 * q * q));
}
