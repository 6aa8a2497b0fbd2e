// Periodic axes are folded, and borders are peeled so that the rest has vectors.
//
// RUN: %print schedule | FileCheck %s
// RUN: %compare %small-caches | FileCheck %s --check-prefix=TRACE -DSHAPE=split
// RUN: %compare %small-caches --poly-tiling=hexagonal | FileCheck %s --check-prefix=TRACE -DSHAPE=hexagonal
#define SIZES 0, 1, 2, 3, 4, 17, 60
#include "harness.h"

// CHECK: wavefront time tiles
// CHECK-COUNT-4: vector 8
// TRACE-DAG: openmp: poly: ring:{{[0-9]+}}: ran openmp, [[SHAPE]]
KERNEL void ring(int steps, int n, double *u, double *v) {
  for (int t = 0; t < steps; t++) {
    for (int i = 0; i < n; i++)
      v[i] = 0.75 * u[(i + n - 1) % n] + 0.25 * u[(i + 1) % n];
    for (int i = 0; i < n; i++)
      u[i] = 0.25 * v[(i + n - 1) % n] + 0.75 * v[(i + 1) % n];
  }
}

// CHECK: wavefront time tiles
// TRACE-DAG: openmp: poly: ghosts:{{[0-9]+}}: ran openmp, [[SHAPE]]
KERNEL void ghosts(int steps, int n, double *u, double *v) {
  for (int t = 0; t < steps; t++) {
    u[0] = u[n];
    u[n + 1] = u[1];
    for (int i = 1; i <= n; i++)
      v[i] = 0.5 * (u[i - 1] + u[i + 1]);
    for (int i = 1; i <= n; i++)
      u[i] = 0.5 * (u[i] + v[i]);
  }
}

// CHECK: wavefront time tiles
// TRACE-DAG: openmp: poly: torus:{{[0-9]+}}: ran openmp, [[SHAPE]]
KERNEL void torus(int steps, int m, int n, float u[m][n], float v[m][n]) {
  for (int t = 0; t < steps; t++) {
    for (int i = 0; i < m; i++)
      for (int j = 0; j < n; j++)
        v[i][j] = 0.25f * (u[(i + m - 1) % m][j] + u[(i + 1) % m][j] +
                           u[i][(j + n - 1) % n] + u[i][(j + 1) % n]);
    for (int i = 0; i < m; i++)
      for (int j = 0; j < n; j++)
        u[i][j] = v[i][j];
  }
}

void run(int n) {
  int m = 5 * n, cells = n * n;
  ring(2 * n, cells, NEW(double, cells), NEW(double, cells));
  ghosts(2 * n, cells, NEW(double, cells + 2), NEW(double, cells + 2));
  torus(n, m, n + 20, NEW(float, m * (n + 20)), NEW(float, m * (n + 20)));
}
