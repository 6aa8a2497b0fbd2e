// The guard reads the lists, and leaves odd ones to the original loops.
//
// RUN: %compare | FileCheck %s
// RUN: %cc -c %s -o /dev/null --poly-target=gpu-emulated -Rpass-missed=poly 2>&1 \
// RUN:   | FileCheck %s --check-prefix=REMARK
// RUN: %cc %s -o %t --poly-target=openmp --poly-trace
// RUN: env OMP_NUM_THREADS=1 %t 2>&1 | FileCheck %s --check-prefix=ALONE
// RUN: env OMP_NUM_THREADS=2 %t 2>&1 | FileCheck %s --check-prefix=TEAM
#define SIZES 40
#include "harness.h"

// CHECK-DAG: forced: poly: product:{{[0-9]+}}: ran cpu
// CHECK-DAG: forced: poly: product:{{[0-9]+}}: original (arrays overlap)
// CHECK-DAG: forced: poly: product:{{[0-9]+}}: original (a loop is empty)
// CHECK-DAG: forced: poly: product:{{[0-9]+}}: original (an index wraps around)
// REMARK: not on the GPU: a loop's bounds depend on data
KERNEL void product(int m, int n, const int *start, const int *column,
                    float B[][n], float C[m][n]) {
  for (int i = 0; i < m; i++)
    for (int e = start[i]; e < start[i + 1]; e++)
      for (int j = 0; j < n; j++)
        C[i][j] += B[column[e]][j];
}

// The bounds of an empty row mean nothing.
// ALONE: poly: apart:{{[0-9]+}}: original (there is only one thread)
// TEAM: poly: apart:{{[0-9]+}}: ran openmp
KERNEL void apart(int m, const int *begin, const int *end, const int *column,
                  const float *x, float *y) {
  for (int i = 0; i < m; i++)
    for (int e = begin[i]; e < end[i]; e++)
      y[i] += x[column[e]];
}

// Its own stores end this loop early.
NOINLINE void rewrites(int m, int n, int *start, float C[][n]) {
  for (int i = 0; i < m; i++) {
    for (int e = start[i]; e < start[i + 1]; e++)
      for (int j = 0; j < n; j++)
        C[i][j] += e;
    start[i + 2] = start[i + 1] + 1;
  }
}

void run(int n) {
  int m = n, *start = NEW(int, m + 2), *column = NEW(int, 3 * m);
  for (int i = 0; i <= m; i++)
    start[i] = 3 * i;
  float *B = NEW(float, 100 * n), *C = NEW(float, m * n);
  product(m, n, start, column, (void *)B, (void *)C);
  product(m, n, start, column, (void *)B, (void *)(B + 50 * n));
  start[7] = 2;
  product(m, n, start, column, (void *)B, (void *)C);
  for (int i = 0; i <= m; i++)
    start[i] = 1 << 30;
  product(m, n, start, NULL, NULL, NULL);
  start[0] = start[1] = 0;
  rewrites(m, n, start, (void *)C);

  int rows = 20000, *begin = NEW(int, rows), *end = NEW(int, rows);
  for (int i = 0; i < rows; i++) {
    begin[i] = i % 3 ? i : 1 << 30;
    end[i] = i % 3 ? i + 5 : i;
  }
  apart(rows, begin, end, NEW(int, rows + 4), NEW(float, 100),
        NEW(float, rows));
}
