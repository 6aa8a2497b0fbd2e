// Time loops get overlapped tiles, or the shape that is asked for.
//
// RUN: %print schedule --poly-target=gpu-emulated | FileCheck %s
// RUN: %print schedule --poly-target=gpu-emulated --poly-tiling=split | FileCheck %s --check-prefix=CUT
// RUN: %emulate | FileCheck %s --check-prefix=SHAPE -DSHAPE=overlapped
// RUN: %emulate --poly-tiling=split | FileCheck %s --check-prefix=SHAPE -DSHAPE=split
// RUN: %emulate --poly-tiling=hexagonal | FileCheck %s --check-prefix=SHAPE -DSHAPE=hexagonal
// RUN: %if ptxas %{ %ptxas %}
// RUN: %if ptxas %{ %ptxas --poly-tiling=split %}
//
// CUT-COUNT-4: stream of {{.*}} cells, in place
// CUT: phase of
// SHAPE-DAG: forced: poly: line:{{[0-9]+}}: ran gpu-emulated, [[SHAPE]]
// SHAPE-DAG: forced: poly: plate:{{[0-9]+}}: ran gpu-emulated, [[SHAPE]]
// SHAPE-DAG: forced: poly: waves:{{[0-9]+}}: ran gpu-emulated, [[SHAPE]]
// SHAPE-DAG: forced: poly: box:{{[0-9]+}}: ran gpu-emulated, [[SHAPE]]
// A single step is no time tile.
// SHAPE-DAG: forced: poly: box:{{[0-9]+}}: ran gpu-emulated, rect
#define SIZES 0, 3, 50
#include "harness.h"

// CHECK-LABEL: gpu schedule:
// CHECK: stream of 6 steps in 12 stages, {{.*}} scratch
KERNEL void line(int steps, int n, double *u, double *v) {
  for (int t = 0; t < steps; t++) {
    for (int i = 2; i < n - 1; i++)
      v[i] = 0.5 * u[i] + 0.25 * (u[i - 2] + u[i + 1]);
    for (int i = 2; i < n - 1; i++)
      u[i] = v[i] - 0.125 * v[i - 1];
  }
}

// Levels by parity, with corners and a term that changes with the step.
// CHECK-LABEL: gpu schedule:
// CHECK: stream of {{[0-9]*[02468]}} steps
KERNEL void plate(int steps, int m, int n, float A[2][m][n]) {
  for (int t = 0; t < steps; t++)
    for (int i = 1; i < m - 1; i++)
      for (int j = 1; j < n - 1; j++)
        A[(t + 1) % 2][i][j] =
            t + 0.2f * (A[t % 2][i][j] + A[t % 2][i - 1][j] + A[t % 2][i + 1][j] +
                              A[t % 2][i][j - 1] + A[t % 2][i + 1][j + 1]);
}

// Staggered fields that are updated in place, and a statement for one border.
// CHECK-LABEL: gpu schedule:
// CHECK: stream of {{[2-4]}} steps
KERNEL void waves(int steps, int m, int n, double *source, double e[m][n], double h[m][n]) {
  for (int t = 0; t < steps; t++) {
    for (int j = 0; j < n; j++)
      e[0][j] = source[t];
    for (int i = 0; i < m - 1; i++)
      for (int j = 0; j < n - 1; j++)
        h[i][j] -= 0.5 * (e[i + 1][j] - e[i][j + 1]);
    for (int i = 1; i < m; i++)
      for (int j = 1; j < n; j++)
        e[i][j] -= 0.5 * (h[i][j - 1] - h[i - 1][j]);
  }
}

// CHECK-LABEL: gpu schedule:
// CHECK: stream of 2 steps in 4 stages, 40x24 of 48x32 cells
KERNEL void box(int steps, int l, int m, int n, double u[l][m][n], double v[l][m][n]) {
#define SWEEP(to, from)                                                        \
  for (int z = 1; z < l - 1; z++)                                              \
    for (int y = 1; y < m - 1; y++)                                            \
      for (int x = 1; x < n - 1; x++)                                          \
        to[z][y][x] = 0.16 * (from[z - 1][y][x] + from[z + 1][y][x] +          \
                              from[z][y - 1][x] + from[z][y + 1][x] +          \
                              from[z][y][x - 1] + from[z][y][x + 1]);
  for (int t = 0; t < steps; t++) {
    SWEEP(v, u)
    SWEEP(u, v)
  }
}

// Its halos wrap round, so split and hexagonal tiles stay in global memory.
KERNEL void ring(int steps, int n, float *u, float *v) {
  for (int t = 0; t < steps; t++) {
    for (int i = 0; i < n; i++)
      v[i] = 0.5f * (u[(i + n - 1) % n] + u[(i + 1) % n]);
    for (int i = 0; i < n; i++)
      u[i] = v[i];
  }
}

// The sizes span several tiles on each axis, some of them far from every edge,
// and end in a part of a launch.
void run(int n) {
  int steps = n / 4 + 1, m = 3 * n + 21, w = 10 * n + 20;
  line(3 * steps, 400 * n, NEW(double, 400 * n), NEW(double, 400 * n));
  plate(steps, m, w, NEW(float, 2 * m * w));
  waves(steps, m, w, NEW(double, steps), NEW(double, m * w), NEW(double, m * w));
  ring(steps, w, NEW(float, w), NEW(float, w));
  int l = n / 2 + 30, r = 2 * n, d = n + 12;
  box(n / 20 + 1, l, r, d, NEW(double, l * r * d), NEW(double, l * r * d));
}
