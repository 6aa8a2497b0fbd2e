// A shape that does not apply gives `auto`, the right result and the reason.
//
// RUN: %cc -c %s -o /dev/null --poly-force --poly-tiling=overlapped -Rpass-missed=poly \
// RUN:   -Rpass-analysis=poly 2>&1 | FileCheck %s
// RUN: %compare %small-caches --poly-tiling=overlapped
#include "harness.h"

// CHECK: overlapped tiles do not suit these loops: a grid is written in part, or under a condition; used wavefront
KERNEL void masked(int steps, int n, const int *open, double *u, double *v) {
  for (int t = 0; t < steps; t++) {
    for (int i = 1; i < n - 1; i++)
      if (open[i] > 30)
        v[i] = 0.5 * (u[i - 1] + u[i + 1]);
    for (int i = 1; i < n - 1; i++)
      u[i] = 0.5 * (v[i - 1] + v[i + 1]);
  }
}

// CHECK: overlapped tiles do not suit these loops: a step's values travel any distance over the grid
KERNEL void pinned(int steps, int n, double *u, double *v) {
  for (int t = 0; t < steps; t++) {
    for (int i = 1; i < n - 1; i++)
      v[i] = (u[i - 1] + u[i + 1] + u[1]) / 3;
    for (int i = 1; i < n - 1; i++)
      u[i] = 0.5 * (v[i - 1] + v[i + 1]);
  }
}

void run(int n) {
  int cells = 5 * n;
  masked(n, cells, NEW(int, cells), NEW(double, cells), NEW(double, cells));
  pinned(n, cells, NEW(double, cells), NEW(double, cells));
}
