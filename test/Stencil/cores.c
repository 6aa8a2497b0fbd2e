// In the core of a tile, sweeps and steps hand their results on in registers.
//
// RUN: %print schedule | FileCheck %s
// RUN: %compare %small-caches
// RUN: %compare --poly-l1-cache=8192 --poly-l2-cache=16384 --poly-tiling=hexagonal
#define SIZES 0, 1, 2, 7, 30, 75
#include "harness.h"

// Two steps, of two rows each. Of their 16 loads, 6 read memory.
// CHECK: a core beside 0 borders
// CHECK: of steps2_rows2_S0, 10 loads from registers
KERNEL void swapped(int steps, int m, int n, double *u, double *v) {
  for (int t = 0; t < steps; t++) {
    for (int i = 1; i < m - 1; i++)
      for (int j = 1; j < n - 1; j++)
        v[i * n + j] =
            0.25 * (u[(i - 1) * n + j] + u[(i + 1) * n + j] + u[i * n + j - 1] + u[i * n + j + 1]);
    double *old = u;
    u = v, v = old;
  }
}

// The core keeps clear of a wall and of a source in its middle. The order of
// the source's loops does not matter.
// CHECK: a core beside 2 borders
// CHECK: of steps1_rows2_S0_S3
KERNEL void walled(int steps, int m, int n, const float *pulse, float u[m][n], float v[m][n]) {
  for (int t = 0; t < steps; t++) {
    for (int j = 1; j < n - 1; j++)
      for (int i = 1; i < m - 1; i++)
        v[i][j] = 0.3f * (u[i - 1][j + 1] + u[i][j] + u[i + 1][j - 1]);
    for (int i = 1; i < m - 1; i++)
      v[i][0] = v[i][1];
    v[m / 2][n / 2] += pulse[t];
    for (int i = m - 2; i > 0; i--)
      for (int j = n - 2; j > 0; j--)
        u[i][j] = 0.5f * (v[i][j - 1] + v[i][j]);
  }
}

// The second sweep covers the first one's stores, but for the end of a row.
// CHECK: of steps1_rows1_S0_S1_S2
KERNEL void rewritten(int steps, int n, int *u, int *v) {
  for (int t = 0; t < steps; t++) {
    for (int i = 1; i < n - 1; i++)
      v[i] ^= u[i - 1] ^ u[i + 1];
    for (int i = 1; i < n - 1; i++)
      u[i] = (v[i - 1] + v[i + 1]) & 1023;
    for (int i = 1; i < n - 1; i++)
      v[i] = (u[i + 1] - v[i]) & 1023;
  }
}

// No register knows what a conditional store has left.
// CHECK: of steps1_rows2_S0{{$}}
// CHECK: of steps1_rows2_S1,
KERNEL void masked(int steps, int m, int n, int open[m][n], double u[m][n], double v[m][n]) {
  for (int t = 0; t < steps; t++) {
    for (int i = 1; i < m - 1; i++)
      for (int j = 1; j < n - 1; j++)
        if (open[i][j] > 30)
          v[i][j] = 0.5 * (u[i - 1][j] + u[i + 1][j]);
    for (int i = 1; i < m - 1; i++)
      for (int j = 1; j < n - 1; j++)
        u[i][j] = 0.5 * (v[i][j - 1] + v[i][j + 1]);
  }
}

void run(int n) {
  int m = n + 3, w = 2 * n + 3, steps = n / 2;
  swapped(steps, m, w, NEW(double, m * w), NEW(double, m * w));
  walled(steps, m, w, NEW(float, steps), NEW(float, m * w), NEW(float, m * w));
  rewritten(steps, m * w, NEW(int, m * w), NEW(int, m * w));
  masked(steps, m, w, NEW(int, m * w), NEW(double, m * w), NEW(double, m * w));
}
