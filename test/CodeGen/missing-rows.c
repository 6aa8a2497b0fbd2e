// A block at the edge computes no subscript from a row that is not there.
//
// RUN: %print schedule | FileCheck %s
// RUN: %compare
// RUN: %compare %small-caches
#include "harness.h"
#include <math.h>

// CHECK: register tile {{.*}} by rows
KERNEL void look_up(int n, double C[restrict][n], double A[restrict][n],
                    double B[restrict][n], double *restrict Table) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++)
        C[i][j] += Table[(int)(50 * sqrt(B[k][j] - 0.4))] * A[i][k];
}

void run(int n) {
  look_up(n, NEW(double, n * n), NEW(double, n * n), NEW(double, n * n),
          NEW(double, 64));
}
