// A dense loop runs in strips around a segment, and threads take the rows.
//
// RUN: %print schedule --poly-target=openmp | FileCheck %s
// RUN: %print regions | FileCheck %s --check-prefix=REGION
// RUN: %compare | FileCheck %s --check-prefix=TRACE
// RUN: %if x86 %{ %compare -march=x86-64 %}
#define SIZES 0, 1, 3, 21, 131
#include "harness.h"

// REGION-LABEL: region lanes_outside:
// REGION: segment 0 of counter 2: %{{[0-9]+}} to %{{[0-9]+}}, disjoint
// REGION: statement {{.*}} least <= i2 <= greatest {{.*}} in segment 0
//
// CHECK-LABEL: schedule:
// CHECK: parallel uneven tile
// CHECK-NEXT: loop _s0
// CHECK: loop _s1 in strips of 8 x 16
// CHECK: segment _s2
// TRACE-DAG: openmp: poly: lanes_outside:{{[0-9]+}}: ran openmp
KERNEL void lanes_outside(int m, int n, const int *start, const int *column,
                          const float *value, float B[][n], float C[m][n]) {
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++) {
      float sum = 0;
      for (int e = start[i]; e < start[i + 1]; e++)
        sum += value[e] * B[column[e]][j];
      C[i][j] = sum;
    }
}

struct matrix {
  unsigned rows, *start, *column;
  double *value;
};

// The strips move outside the segment, and the quotient is redone for each.
// CHECK-LABEL: schedule:
// CHECK: parallel uneven tile
// CHECK: loop _s2 in strips of 8 x 8
// CHECK-NEXT: segment _s1
KERNEL void lanes_inside(const struct matrix *A, unsigned n, const double *B,
                         double *C) {
  for (unsigned i = 0; i < A->rows; i++)
    for (unsigned e = A->start[i]; e < A->start[i + 1]; e++) {
      double weight = 1 / A->value[e];
      for (unsigned j = 0; j < n; j++)
        C[i * n + j] += weight * B[A->column[e] * n + j];
    }
}

// Compressed columns scatter their results, so threads share the lanes.
// CHECK-LABEL: schedule:
// CHECK-NEXT: sequence
// CHECK-NEXT: parallel tile
// CHECK: loop _s2 in strips of 8 x 16
KERNEL void by_columns(int m, int n, const int *start, const int *row,
                       const float *value, float B[m][n], float C[][n]) {
  for (int k = 0; k < m; k++)
    for (int e = start[k]; e < start[k + 1]; e++)
      for (int j = 0; j < n; j++)
        C[row[e]][j] += value[e] * B[k][j];
}

// Each entry has a sum in order. Those of neighbouring entries overlap.
// CHECK-LABEL: schedule:
// CHECK: parallel uneven tile
// CHECK: segment _s1 in strips of 8 x 1
// TRACE-DAG: openmp: poly: sampled:{{[0-9]+}}: ran openmp
KERNEL void sampled(int m, int n, const int *start, const int *column,
                    float A[m][n], float B[][n], float *out) {
  for (int i = 0; i < m; i++)
    for (int e = start[i]; e < start[i + 1]; e++) {
      float sum = 0;
      for (int k = 0; k < n; k++)
        sum += A[i][k] * B[column[e]][k];
      out[e] *= sum;
    }
}

// CHECK-LABEL: schedule:
// CHECK: parallel uneven tile
// CHECK-NOT: strips
// TRACE-DAG: openmp: poly: times_vector:{{[0-9]+}}: ran openmp
KERNEL void times_vector(const struct matrix *A, const double *x, double *y) {
  for (unsigned i = 0; i < A->rows; i++) {
    double sum = 0;
    for (unsigned e = A->start[i]; e < A->start[i + 1]; e++)
      sum += A->value[e] * x[A->column[e]];
    y[i] = sum;
  }
}

// The entries of one row are independent of all others, if lists ascend.
// CHECK-LABEL: schedule:
// CHECK: parallel uneven tile
KERNEL void normalize(int m, const int *start, float *value) {
  for (int i = 0; i < m; i++) {
    float sum = 0;
    for (int e = start[i]; e < start[i + 1]; e++)
      sum += value[e];
    for (int e = start[i]; e < start[i + 1]; e++)
      value[e] /= sum;
  }
}

// CHECK-LABEL: schedule:
// CHECK: loop _s2 in strips of 8 x 16
// CHECK-NEXT: segment _s1
KERNEL void ragged(int m, int n, const long *length, float X[m][9][n],
                   float peak[m][n]) {
  for (int i = 0; i < m; i++)
    for (long t = 0; t < length[i]; t++)
      for (int j = 0; j < n; j++)
        if (X[i][t][j] > peak[i][j])
          peak[i][j] = X[i][t][j];
}

// An entry hands its value to the next, so nothing is parallel.
// CHECK-LABEL: schedule:
// CHECK-NOT: parallel
// CHECK: segment _s1
KERNEL void chain(int m, const int *start, float *value) {
  for (int i = 0; i < m; i++)
    for (int e = start[i]; e < start[i + 1]; e++)
      value[e + 1] += value[e];
}

void run(int size) {
  int m = size, n = size + 1, *start = NEW(int, m + 1);
  start[0] = 0;
  for (int i = 0; i < m; i++)
    start[i + 1] = start[i] + start[i + 1] % 19;
  int count = start[m], *column = NEW(int, count);
  struct matrix A = {m, (unsigned *)start, (unsigned *)column,
                     NEW(double, count)};
  lanes_outside(m, n, start, column, NEW(float, count), NEW(float, 100 * n),
                NEW(float, m * n));
  lanes_inside(&A, n, NEW(double, 100 * n), NEW(double, m * n));
  by_columns(m, n, start, column, NEW(float, count), NEW(float, m * n),
             NEW(float, 100 * n));
  sampled(m, n, start, column, NEW(float, m * n), NEW(float, 100 * n),
          NEW(float, count));
  times_vector(&A, NEW(double, 100), NEW(double, m));
  normalize(m, start, NEW(float, count));
  chain(m, start, NEW(float, count + 1));

  long *length = NEW(long, m);
  for (int i = 0; i < m; i++)
    length[i] %= 10;
  ragged(m, n, length, NEW(float, m * 9 * n), NEW(float, m * n));
}
