// Every shape, on each way to keep time levels and in one to three dimensions.
//
// DEFINE: %{shape} =
// DEFINE: %{check} = %compare %small-caches --poly-tiling=%{shape} | FileCheck %s -DSHAPE=%{shape}
// REDEFINE: %{shape} = wavefront
// RUN: %{check}
// REDEFINE: %{shape} = split
// RUN: %{check}
// REDEFINE: %{shape} = diamond
// RUN: %{check}
// REDEFINE: %{shape} = hexagonal
// RUN: %{check}
// REDEFINE: %{shape} = overlapped
// RUN: %{check}
#define SIZES 0, 1, 2, 5, 16, 41, 90
#include "harness.h"

// CHECK-DAG: openmp: poly: lopsided:{{[0-9]+}}: ran openmp, [[SHAPE]]
KERNEL void lopsided(int steps, int n, float *u, float *v) {
  for (int t = 0; t < steps; t++) {
    for (int i = 3; i < n - 1; i++)
      v[i] = 0.5f * u[i - 3] + 0.25f * (u[i] + u[i + 1]);
    for (int i = 3; i < n - 1; i++)
      u[i] = v[i];
  }
}

// CHECK-DAG: openmp: poly: parity:{{[0-9]+}}: ran openmp, [[SHAPE]]
KERNEL void parity(int steps, int m, int n, double A[2][m][n]) {
  for (int t = 0; t < steps; t++)
    for (int i = 1; i < m - 1; i++)
      for (int j = 2; j < n - 2; j++)
        A[(t + 1) % 2][i][j] =
            (A[t % 2][i - 1][j + 2] + A[t % 2][i][j] + A[t % 2][i + 1][j - 2]) / 3;
}

// CHECK-DAG: openmp: poly: walls:{{[0-9]+}}: ran openmp, [[SHAPE]]
KERNEL void walls(int steps, int m, int n, const double *inflow, double e[m][n],
                  double h[m][n]) {
  for (int t = 0; t < steps; t++) {
    for (int j = 0; j < n; j++)
      e[0][j] = inflow[t];
    for (int i = 1; i < m; i++)
      for (int j = 0; j < n; j++)
        e[i][j] -= 0.25 * (h[i][j] - h[i - 1][j]);
    for (int i = 0; i < m - 1; i++)
      for (int j = 0; j < n - 1; j++)
        h[i][j] -= 0.25 * (e[i + 1][j] + e[i][j + 1] - 2 * e[i][j]);
  }
}

// CHECK-DAG: openmp: poly: solid:{{[0-9]+}}: ran openmp, [[SHAPE]]
KERNEL void solid(int steps, int l, int m, int n, double u[l][m][n],
                  double v[l][m][n]) {
  for (int t = 0; t < steps; t++) {
    for (int z = 1; z < l - 1; z++)
      for (int y = 1; y < m - 1; y++)
        for (int x = 1; x < n - 1; x++)
          v[z][y][x] = (u[z - 1][y][x] + u[z][y + 1][x] + u[z][y][x - 1]) / 3;
    for (int z = 1; z < l - 1; z++)
      for (int y = 1; y < m - 1; y++)
        for (int x = 1; x < n - 1; x++)
          u[z][y][x] = (v[z + 1][y][x] + v[z][y - 1][x] + v[z][y][x + 1]) / 3;
  }
}

void run(int n) {
  int m = 3 * n + 1, few = n / 6 + 1;
  lopsided(n, n * n, NEW(float, n * n), NEW(float, n * n));
  parity(n, m, n, NEW(double, 2 * m * n));
  walls(n, m, n, NEW(double, n), NEW(double, m * n), NEW(double, m * n));
  solid(few, n, few, n + 3, NEW(double, n * few * (n + 3)),
        NEW(double, n * few * (n + 3)));
}
