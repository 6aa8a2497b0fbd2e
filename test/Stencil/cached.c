// A grid that fits the cache keeps its loops, however many steps there are.
//
// RUN: %compare --poly-l2-cache=65536 | FileCheck %s
#define SIZES 1
#include "harness.h"

#define ROD(name)                                                              \
  KERNEL void name(int steps, int n, double *u, double *v) {                   \
    for (int t = 0; t < steps; t++) {                                          \
      for (int i = 1; i < n - 1; i++)                                          \
        v[i] = 0.5 * (u[i - 1] + u[i + 1]);                                    \
      for (int i = 1; i < n - 1; i++)                                          \
        u[i] = 0.5 * (v[i - 1] + v[i + 1]);                                    \
    }                                                                          \
  }

// CHECK-DAG: default: poly: fits:{{[0-9]+}}: original
ROD(fits)
// CHECK-DAG: default: poly: spills:{{[0-9]+}}: ran cpu, wavefront
ROD(spills)

void run(int n) {
  fits(1000 * n, 4000 * n, NEW(double, 4000), NEW(double, 4000));
  spills(10 * n, 5000 * n, NEW(double, 5000), NEW(double, 5000));
}
