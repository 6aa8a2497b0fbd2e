// Element-wise nests join the register tile of the product beside them, and
// the further loops of a contraction share its packs.
//
// RUN: %print schedule | FileCheck %s
// RUN: %compare
// RUN: %compare %small-caches
#define SIZES 1, 2, 7, 19, 53
#include "harness.h"

// CHECK: register tile S1: {{.*}}, after S0, then S2, then S3{{$}}
KERNEL void layer(int m, int n, int p, float X[m][p], float W[n][p],
                  float bias[n], float Y[m][n], float Z[m][n]) {
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++) {
      Y[i][j] = bias[j];
      for (int k = 0; k < p; k++)
        Y[i][j] += X[i][k] * W[j][k];
    }
  for (int j = 0; j < n; j++)
    for (int i = 0; i < m; i++)
      Y[i][j] -= p;
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
      if (Y[i][j] > 0)
        Z[i][j] += Y[i][j];
}

// A neighbour is not finished when a block is.
// CHECK: register tile S0: {{.*}} by lanes{{$}}
KERNEL void neighbours(int m, int n, int p, float X[m][p], float W[p][n],
                       float Y[m][n], float Z[m][n]) {
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < p; k++)
        Y[i][j] += X[i][k] * W[k][j];
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
      Z[i][j] = Y[i][j] + Y[m - 1 - i][j];
}

// CHECK: register tile S1: {{.*}} repeated over 1 loops, after S0, then S2{{$}}
KERNEL void contraction(int n, int m, int p, double A[m][p][n][m],
                        double B[n][m][p], double C[m][n][n]) {
  for (int a = 0; a < m; a++)
    for (int b = 0; b < n; b++)
      for (int d = 0; d < n; d++) {
        double sum = 1;
        for (int e = 0; e < p; e++)
          for (int f = 0; f < m; f++)
            sum += A[a][e][b][f] * B[d][f][e];
        C[a][b][d] = sum / 3;
      }
}

void run(int m) {
  int n = m + 20, p = 2 * m + 1;
  layer(m, n, p, NEW(float, m * p), NEW(float, n * p), NEW(float, n),
        NEW(float, m * n), NEW(float, m * n));
  checkpoint("layer");
  neighbours(m, n, p, NEW(float, m * p), NEW(float, p * n), NEW(float, m * n),
             NEW(float, m * n));
  checkpoint("neighbours");
  contraction(n, m, 3, NEW(double, m * 3 * n * m), NEW(double, n * m * 3),
              NEW(double, m * n * n));
}
