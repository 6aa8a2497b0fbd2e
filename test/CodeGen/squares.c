// Strided loads and stores are transposed in registers.
//
// RUN: %print schedule | FileCheck %s
// RUN: %compare
// RUN: %compare %small-caches
// RUN: %cc --target=x86_64-linux-gnu -march=icelake-server --poly-force -S -emit-llvm %s -o - | FileCheck %s --check-prefix=IR
#include "harness.h"

// CHECK: register tile {{.*}} 1 x 8 lanes (1, 0), depth (0, 1)
// IR-LABEL: define {{.*}} @by_rows.poly
// IR: shufflevector <8 x double> %{{.*}}, <8 x double> %{{.*}}, <8 x i32> <i32 0, i32 8, i32 2, i32 10,
KERNEL void by_rows(int m, int n, double A[m][n], double *x, double *y) {
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
      y[i] += A[i][j] * x[j];
}

// CHECK: register tile {{.*}} 1 x 16 lanes
KERNEL void in_place(int n, float A[n][n]) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < i; j++) {
      float below = A[i][j];
      A[i][j] = A[j][i];
      A[j][i] = below;
    }
}

void run(int m) {
  int n = m + 6;
  by_rows(m, n, NEW(double, m * n), NEW(double, n), NEW(double, m));
  in_place(m, NEW(float, m * m));
}
