// Nests that write their own operands get the kernel of a product too.
//
// RUN: %print schedule | FileCheck %s
// RUN: %compare
// RUN: %compare %small-caches
#include "harness.h"

#include <math.h>

// CHECK: schedule:
// CHECK: register tile {{.*}} x 8 lanes {{.*}} by lanes, and for the rest
KERNEL void eliminate(int n, double A[n][n]) {
  for (int k = 0; k < n; k++)
    for (int i = k + 1; i < n; i++) {
      A[i][k] /= A[k][k];
      for (int j = k + 1; j < n; j++)
        A[i][j] -= A[i][k] * A[k][j];
    }
}

// CHECK: schedule:
// CHECK: register tile {{.*}} x 8 lanes {{.*}} by lanes, and for the rest
KERNEL void root_by_rows(int n, double A[n][n]) {
  for (int i = 0; i < n; i++) {
    for (int j = 0; j < i; j++) {
      for (int k = 0; k < j; k++)
        A[i][j] -= A[i][k] * A[j][k];
      A[i][j] /= A[j][j];
    }
    for (int k = 0; k < i; k++)
      A[i][i] -= A[i][k] * A[i][k];
    A[i][i] = sqrt(A[i][i]);
  }
}

// CHECK: schedule:
// CHECK: register tile {{.*}} x 8 lanes {{.*}} by lanes, and for the rest
KERNEL void back_substitute(int n, int m, double U[n][n], double B[n][m]) {
  for (int r = 0; r < m; r++)
    for (int i = n - 1; i >= 0; i--) {
      for (int k = n - 1; k > i; k--)
        B[i][r] -= U[i][k] * B[k][r];
      B[i][r] /= U[i][i];
    }
}

// CHECK: schedule:
// CHECK: register tile {{.*}} by lanes, and for the rest
// CHECK-NEXT: register tile
KERNEL void two_triangles(int n, double A[n][n]) {
  for (int i = 0; i < n; i++) {
    for (int j = 0; j < i; j++) {
      for (int k = 0; k < j; k++)
        A[i][j] -= A[i][k] * A[k][j];
      A[i][j] /= A[j][j];
    }
    for (int j = i; j < n; j++)
      for (int k = 0; k < i; k++)
        A[i][j] -= A[i][k] * A[k][j];
  }
}

NOINLINE static void *dominant(int n) {
  double *A = NEW(double, n * n);
  for (int i = 0; i < n; i++)
    A[i * n + i] += 2 * n;
  return A;
}

void run(int n) {
  eliminate(n, dominant(n));
  checkpoint("eliminate");
  root_by_rows(n, dominant(n));
  checkpoint("root_by_rows");
  two_triangles(n, dominant(n));
  checkpoint("two_triangles");
  back_substitute(n, n + 5, dominant(n), NEW(double, n * (n + 5)));
}
