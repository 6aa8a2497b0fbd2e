// Neighbours come from shuffles, and sums of bytes stay narrow.
//
// RUN: %cc --target=x86_64-linux-gnu -march=icelake-server -S -emit-llvm %s -o - | FileCheck %s
// RUN: %compare %small-caches
// RUN: %if avx2 %{ %compare -march=x86-64-v3 %}
// RUN: %if x86 %{ %compare -march=x86-64 %}
#include "harness.h"

// CHECK-LABEL: define {{.*}} @wide.poly(
// CHECK: shufflevector <8 x double> %{{.*}}, <8 x double> %{{.*}}, <8 x i32> <i32 6, i32 7, i32 8,
KERNEL void wide(int steps, int m, int n, double u[m][n], double v[m][n]) {
  for (int t = 0; t < steps; t++) {
    for (int i = 1; i < m - 1; i++)
      for (int j = 9; j < n - 1; j++)
        v[i][j] = (u[i][j - 9] + u[i][j - 1] + u[i][j + 1] + u[i - 1][j] + u[i + 1][j - 2]) / 5;
    for (int i = 1; i < m - 1; i++)
      for (int j = 9; j < n - 1; j++)
        u[i][j] = 0.5 * (u[i][j] + v[i][j]);
  }
}

// CHECK-LABEL: define {{.*}} @bytes.poly(
// CHECK-DAG: @llvm.uadd.sat.v64i8
// CHECK-DAG: sub {{.*}}<64 x i16>
KERNEL void bytes(int steps, int n, uint8_t *a, uint8_t *b) {
  for (int t = 0; t < steps; t++) {
    // Sums pass 255, where they must neither wrap nor be taken for it.
    for (int i = 1; i < n - 1; i++) {
      int around = a[i - 1] + a[i + 1];
      b[i] = around < 200 ? a[i] + 77 : around == 255 ? 3 : around >> 1;
    }
    for (int i = 1; i < n - 1; i++)
      a[i] = (3 * b[i - 1] - (int8_t)b[i + 1] > 90) + 300 * b[i] / 7;
  }
}

void run(int n) {
  wide(n / 4, n, n + 9, NEW(double, n * (n + 9)), NEW(double, n * (n + 9)));
  bytes(n, 9 * n, NEW(uint8_t, 9 * n), NEW(uint8_t, 9 * n));
}
