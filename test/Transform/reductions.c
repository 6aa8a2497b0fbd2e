// Reductions get vectors and threads if their order cannot be seen.
//
// RUN: %print schedule --poly-target=openmp | FileCheck %s
// RUN: %compare | FileCheck %s --check-prefix=TRACE
#define SIZES 0, 1, 3, 33, 131
#include "harness.h"

#include <math.h>

// CHECK-LABEL: schedule:
// CHECK: parallel {{.*}}, folding
// CHECK: vector reduction 8
// TRACE-DAG: openmp: poly: total:{{[0-9]+}}: ran openmp
KERNEL long total(int n, int A[n][n], int B[n][n]) {
  long sum = 5;
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      if (A[i][j] > 30)
        sum += B[i][j];
  return sum;
}

// Only the bins that are used need exist.
// CHECK-LABEL: schedule:
// CHECK: parallel {{.*}}, folding count[256]
// TRACE-DAG: openmp: poly: histogram:{{[0-9]+}}: ran openmp
KERNEL void histogram(int n, uint8_t A[n][n], int *restrict count) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      count[A[i][j]]++;
}

// The result is only touched under a condition.
// CHECK-LABEL: schedule:
// CHECK: parallel {{.*}}, folding
// CHECK: vector reduction 16
KERNEL void count_above(int n, float A[n][n], float limit, int *count) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      if (A[i][j] > limit)
        ++*count;
}

// CHECK-LABEL: schedule:
// CHECK: parallel {{.*}}, folding
// CHECK: vector reduction 16
KERNEL void least(int n, int A[n][n], int *result) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      if (A[i][j] < *result)
        *result = A[i][j];
}

// The values are small whole numbers, so any order gives the same bits.
// CHECK-LABEL: schedule:
// CHECK: parallel {{.*}}, folding
// CHECK: vector reduction 16
KERNEL float relaxed(int n, int A[n][n]) {
#pragma clang fp reassociate(on)
  float sum = 0;
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      sum += A[i][j];
  return sum;
}

// CHECK-LABEL: schedule:
// CHECK: parallel {{.*}}, folding
// CHECK: vector reduction 16
#pragma float_control(precise, off, push)
KERNEL float peak(int n, float A[n][n]) {
  float most = 0;
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      most = A[i][j] > most ? A[i][j] : most;
  return most;
}
#pragma float_control(pop)

// Without the flags, rounding and the sign of a zero show the order.
// CHECK-LABEL: schedule:
// CHECK-NOT: {{folding|reduction}}
KERNEL float strict(int n, float A[n][n]) {
  float sum = 0, most = -1;
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      sum += A[i][j];
      most = fmaxf(most, (A[i][j] - 1) * 0);
    }
  return sum * most;
}

// A running total is no reduction.
KERNEL void running(int n, int A[n][n]) {
  int sum = 0;
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      A[i][j] = sum += A[i][j];
}

void run(int n) {
  OBSERVE(total(n, NEW(int, n * n), NEW(int, n * n)));
  histogram(n, NEW(uint8_t, n * n), NEW(int, 100));
  count_above(n, NEW(float, n * n), 1, NEW(int, 1));
  count_above(n, NEW(float, n * n), 2, NULL);
  least(n, NEW(int, n * n), NEW(int, 1));
  OBSERVE(relaxed(n, NEW(int, n * n)));
  OBSERVE(peak(n, NEW(float, n * n)));
  OBSERVE(strict(n, NEW(float, n * n)));
  running(n, NEW(int, n * n));
}
