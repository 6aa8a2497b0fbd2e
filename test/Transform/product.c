// A product gets cache tiles, packed operands and a register tile.
//
// RUN: %print schedule | FileCheck %s
// RUN: %compare
// RUN: %compare %small-caches
#include "harness.h"

// RUN: %print schedule -march=x86-64-v3 | FileCheck %s --check-prefix=AVX2
// RUN: %print schedule -mprefer-vector-width=256 | FileCheck %s --check-prefix=NARROW
// RUN: %print schedule --poly-tiling=none | FileCheck %s --check-prefix=NONE
// RUN: %compare --poly-tiling=none
// RUN: %if x86 %{ %compare -march=x86-64 %small-caches %}
// RUN: %if avx2 %{ %compare -march=x86-64-v3 %small-caches %}

// CHECK: tile {{[0-9]+}} {{.*}} -> [(i1)] }
// CHECK-NEXT: tile {{[0-9]+}} {{.*}} -> [(i2)] }
// CHECK-NEXT: register tile {{.*}} rows (1, 0, 0), {{[0-9]}} x 8 lanes (0, 1, 0), depth (0, 0, 1), pack {{.*}} by rows, pack {{.*}} by lanes, after S0{{$}}
// AVX2: register tile {{.*}} x 4 lanes
// NARROW: register tile {{.*}} x 4 lanes
// NONE-NOT: {{^ *}}tile
// NONE: register tile {{.*}} depth (0, 0, 1), after S0{{$}}
KERNEL void product(int m, int n, int p, double alpha, double A[m][p],
                    double B[p][n], double C[m][n]) {
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++) {
      C[i][j] *= 0.5;
      for (int k = 0; k < p; k++)
        C[i][j] += alpha * A[i][k] * B[k][j];
    }
}

void run(int m) {
  int n = m + 3, p = 2 * m + 1;
  product(m, n, p, 1.25, NEW(double, m * p), NEW(double, p * n), NEW(double, m * n));
}
