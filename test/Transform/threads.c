// Threads take even shares, many small ones of a triangle, or a wavefront.
//
// RUN: %print schedule --poly-target=openmp | FileCheck %s
// RUN: %compare --poly-target=openmp
// RUN: %compare %small-caches --poly-target=openmp
#include "harness.h"

// CHECK: schedule:
// CHECK: parallel tile
KERNEL void square(int n, double A[n][n], double B[n][n]) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      A[i][j] = A[i][j] / B[i][j];
}

// CHECK: schedule:
// CHECK: parallel uneven tile
KERNEL void triangle(int n, double A[n][n], double B[n][n]) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j <= i; j++)
      A[i][j] = A[i][j] / B[i][j];
}

// CHECK: schedule:
// CHECK: wavefront {{.*}} by tile
// CHECK: ordered register tile
KERNEL void table(int n, int D[n][n]) {
  for (int i = 1; i < n; i++)
    for (int j = 1; j < n; j++)
      D[i][j] = (D[i - 1][j - 1] + (D[i - 1][j] ^ D[i][j - 1]) + j) & 1023;
}

void run(int n) {
  square(n, NEW(double, n * n), NEW(double, n * n));
  triangle(n, NEW(double, n * n), NEW(double, n * n));
  table(n, NEW(int, n * n));
}
