// Memory that is allocated and freed within an iteration is allocated once.
//
// RUN: %print regions -Rpass-missed=poly | FileCheck %s
// RUN: %compare %small-caches
#include "harness.h"
#include <stdlib.h>

// CHECK-LABEL: region cleared:
// CHECK: array {{.*}}: rank 1, 8 bytes, {{.*}}, dies
KERNEL void cleared(int n, double A[n][n], double B[n][n]) {
  for (int i = 0; i < n; i++) {
    double *row = calloc(n, sizeof *row);
    if (!row)
      abort();
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++)
        row[j] += A[i][k] * B[k][j];
    for (int j = 0; j < n; j++)
      A[i][j] = row[n - 1 - j];
    free(row);
  }
}

// CHECK-LABEL: region growing:
// CHECK: array {{.*}}: rank 1, 8 bytes, {{.*}}, dies
KERNEL void growing(int n, double A[n][n]) {
  for (int i = 1; i < n; i++) {
    double row[i];
    for (int j = 0; j < i; j++)
      row[j] = 0.5 * A[i - 1][j];
    for (int j = 0; j < i; j++)
      A[i][j] += row[i - 1 - j];
  }
}

// CHECK: scratch.c:[[@LINE+3]]:{{.*}} the memory that is allocated here outlives its iteration
NOINLINE void kept(int n, double *rows[n]) {
  for (int i = 0; i < n; i++) {
    rows[i] = malloc(n * sizeof(double));
    for (int j = 0; j < n; j++)
      rows[i][j] = i + j;
  }
}

void run(int n) {
  cleared(n, NEW(double, n * n), NEW(double, n * n));
  growing(n, NEW(double, n * n));
}
