// Tables of row pointers and swapped buffers are arrays with rows.
//
// RUN: %print regions | FileCheck %s
// RUN: %compare | FileCheck %s --check-prefix=TRACE
#define SIZES 0, 1, 2, 7, 40
#include "harness.h"

// CHECK-LABEL: region table:
// CHECK: array {{.*}}: rank 2, 8 bytes, rows at
// TRACE-DAG: forced: poly: table:{{[0-9]+}}: original (rows overlap)
KERNEL void table(int n, double **A, double **C) {
  for (int j = 0; j < n; j++)
    for (int i = 0; i < n; i++)
      C[i][j] += A[j][i] * C[0][j];
}

struct Row {
  double *cells;
  long length;
};

// CHECK-LABEL: region lengths:
// CHECK: rows at
// TRACE-DAG: forced: poly: lengths:{{[0-9]+}}: original (rows differ in length)
KERNEL void lengths(long n, struct Row *rows) {
  for (long i = 1; i < n; i++)
    for (long j = 0; j < rows[i].length; j++)
      rows[i].cells[j] += rows[i - 1].cells[j];
}

// CHECK-LABEL: region rotating:
// CHECK: array buffers: rank 2, 8 bytes, rows at
// CHECK: mod 3
KERNEL double *rotating(int steps, int n, double *old, double *now, double *next) {
  for (int t = 0; t < steps; t++) {
    for (int i = 1; i < n - 1; i++)
      next[i] = 0.5 * (now[i - 1] + now[i + 1]) - old[i];
    double *spare = old;
    old = now, now = next, next = spare;
  }
  return now;
}

// The table may end where the data stops asking for rows.
// CHECK-NOT: region short_table:
NOINLINE void short_table(int n, const int *wanted, double **A, double *y) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      if (wanted[i] < 0)
        y[j] += A[i][j];
}

void run(int n) {
  short_table(n, NEW(int, n), NULL, NEW(double, n));
  double *A[n + 1], *C[n + 1];
  struct Row rows[n + 1];
  for (int i = 0; i < n; i++) {
    A[i] = NEW(double, n);
    C[i] = NEW(double, n);
    rows[i] = (struct Row){NEW(double, n), n};
  }
  table(n, A, C);
  lengths(n, rows);
  if (n > 2) {
    C[n - 1] = C[1];
    table(n, A, C);
    rows[n - 1].length = n - 1;
    lengths(n, rows);
  }
  for (int steps = 4; steps < 7; steps++) {
    double *a = NEW(double, n), *b = NEW(double, n), *c = NEW(double, n);
    double *last = rotating(steps, n, a, b, c);
    OBSERVE((last == a) + 2 * (last == b));
    rotating(steps, n, a, b, a);
  }
}
