// Everyday spellings whose IR hides an affine nest.
//
// RUN: %print regions -Rpass-missed=poly | FileCheck %s
// RUN: %compare %small-caches | FileCheck %s --check-prefix=TRACE
#include "harness.h"
#include <assert.h>
#include <string.h>

// LLVM counts with i + 1 and j + 1.
// CHECK-LABEL: region trailing:
// CHECK: rank 2
KERNEL void trailing(size_t n, const double *a, double *b) {
  for (size_t i = 1; i + 1 < n; i++)
    for (size_t j = 1; j + 1 < n; j++)
      b[i * n + j] = a[(i - 1) * n + j] + a[i * n + j + 1];
}

// CHECK-LABEL: region flat_copy:
// CHECK: statement { S1[i0, i1, i2]
// TRACE: forced: poly: flat_copy:[[@LINE+2]]: ran cpu
KERNEL void flat_copy(int steps, int m, int n, double *u, double *v) {
  for (int t = 0; t < steps; t++) {
    for (int i = 1; i < m - 1; i++)
      for (int j = 0; j < n; j++)
        v[i * n + j] = u[(i - 1) * n + j] + u[(i + 1) * n + j];
    for (int c = 0; c < m * n; c++)
      u[c] = 0.5 * v[c];
  }
}

// CHECK-LABEL: region own_length:
// CHECK: statement { S1[i0, i1, i2]
// TRACE-DAG: forced: poly: own_length:[[@LINE+3]]: ran cpu
// TRACE-DAG: forced: poly: own_length:[[@LINE+2]]: original (a stride is unusual)
KERNEL void own_length(int steps, int m, int n, long size, double *u, double *v) {
  for (int t = 0; t < steps; t++) {
    for (int i = 1; i < m - 1; i++)
      for (int j = 0; j < n; j++)
        v[i * n + j] = 0.5 * (u[(i - 1) * n + j] + u[(i + 1) * n + j]);
    memcpy(u, v, size * sizeof *u);
  }
}

// Only data selects d[k], but d[i] covers the table.
// CHECK-LABEL: region selected_row:
// CHECK: rows at
KERNEL void selected_row(int n, int32_t **d) {
  for (int k = 0; k < n; k++)
    for (int i = 0; i < n; i++)
      for (int j = 0; j < n; j++)
        if (d[i][k] % 4 && d[k][j] + d[i][k] < d[i][j])
          d[i][j] = (d[k][j] + d[i][k]) & 1023;
}

struct Body {
  double x, y;
  float fx, fy;
};

// CHECK-LABEL: region mixed_fields:
// CHECK-DAG: rank 2, 8 bytes
// CHECK-DAG: rank 2, 4 bytes
KERNEL void mixed_fields(int n, struct Body *b) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      b[i].fx += b[j].x - b[i].x;
      b[i].fy += b[j].y - b[i].y;
    }
}

// The step is a stride, and also a number in the body.
// CHECK-LABEL: region run_time_step:
// CHECK-NOT: internal error
KERNEL void run_time_step(int n, int step, int size, const float *x, float *y) {
  for (int i = 0; i < n; i++)
    for (int k = 0; k < size; k++)
      if (i * step + k - 1 >= 0 && i * step + k - 1 < n)
        y[i] += x[i * step + k - 1];
}

// CHECK-LABEL: region not_null:
KERNEL void not_null(int n, double *a, double *b) {
  for (int i = 0; i < n; i++) {
    a[i] = 0;
    assert(b);
    for (int j = 0; j < n; j++)
      a[i] += b[j * n + i];
  }
}

void run(int n) {
  trailing(n, NEW(double, n * n), NEW(double, n * n));
  int all = (n + 2) * n;
  flat_copy(3, n + 2, n, NEW(double, all), NEW(double, all));
  own_length(3, n + 2, n, all, NEW(double, all), NEW(double, all));
  own_length(3, n + 2, n, all + 1, NEW(double, all + 1), NEW(double, all + 1));
  int32_t *rows[n + 1], *cells = NEW(int32_t, n * n);
  for (int i = 0; i < n; i++)
    rows[i] = cells + i * n;
  selected_row(n, rows);
  mixed_fields(n, (struct Body *)NEW(float, 6 * n));
  run_time_step(n, 1 + n % 2, n / 4 + 1, NEW(float, n), NEW(float, n));
  not_null(n, NEW(double, n), NEW(double, n * n + 1));
}
