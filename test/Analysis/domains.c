// Loops and affine conditions become domains. Data becomes guards.
//
// RUN: %print regions | FileCheck %s
// RUN: %compare
#include "harness.h"

#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

// Both nests are one region, and no copy for an empty loop is left.
// CHECK-LABEL: region sequence:
// CHECK: context: { : {{[mn]}} > 0 and {{[mn]}} > 0 }
// CHECK: statement { S0[i0, i1] : 0 <= i0 < m and 0 <= i1 < n } at [0, 0, 0]
// CHECK: statement { S1[i0, i1] : 0 <= i0 < n and 0 <= i1 < m } at [1, 0, 0]
// CHECK-NOT: region sequence:
KERNEL void sequence(int m, int n, double A[m][n], double B[n][m]) {
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
      A[i][j] *= 3;
  for (int j = 0; j < n; j++)
    for (int i = 0; i < m; i++)
      B[j][i] += A[i][j];
}

// CHECK-LABEL: region banded:
// CHECK: statement { S0[i0, i1] : {{[^;]*}} }
// CHECK: A[i1, i0] = %
KERNEL void banded(int n, int w, double A[n][n]) {
  for (int i = 0; i < n; i++)
    for (int j = MAX(0, i - w); j < MIN(n, i + w); j++)
      A[j][i] += 1;
}

// A loop that counts down has the negated counter.
// CHECK-LABEL: region downwards:
// CHECK: A[-i1, i0] = %
KERNEL void downwards(long n, double A[n][n]) {
  for (long j = 0; j < n; j++)
    for (long i = n - 2; i >= 0; i--)
      A[i][j] += A[i + 1][j];
}

// CHECK-LABEL: region stepped:
// CHECK: strides [8 * n, 8 * step]
KERNEL void stepped(int n, int step, double A[n][n]) {
  for (int j = 0; j < n; j += step)
    for (int i = 0; i < n; i++)
      A[i][j] *= 2;
}

// CHECK-LABEL: region remainders:
// CHECK: mod 3
KERNEL void remainders(int n, double A[n][n], const double *x) {
  for (int j = 0; j < n; j++)
    for (int i = 0; i < n; i++)
      if ((i + j) % 3 == 0)
        A[i][j] += x[(i - j) / 2];
}

// CHECK-LABEL: region affine_break:
// CHECK: statement { S0[i0, i1] : {{.*}}limit
KERNEL void affine_break(int n, int limit, double A[n][n]) {
  for (int j = 0; j < n; j++)
    for (int i = 0; i < n; i++) {
      if (i + j > limit)
        break;
      A[i][j] += 1;
    }
}

// A flag is no trip count, so neither value is assumed.
// CHECK-LABEL: region flagged:
// CHECK: context: { : n > 0 }
KERNEL void flagged(int n, int clear, double A[n][n], double *x) {
  for (int j = 0; j < n; j++) {
    if (clear)
      for (int i = 0; i < n; i++)
        A[i][j] = 1;
    for (int i = 0; i < n; i++)
      x[j] += A[i][j];
  }
}

// CHECK-LABEL: region guarded_loop:
// CHECK: statement { S{{[0-9]}}[i0, i1, i2]
// CHECK: C[i0, i2] = %{{[0-9]+}} if %
KERNEL void guarded_loop(int n, double A[n][n], double B[n][n], double C[n][n]) {
  for (int i = 0; i < n; i++)
    for (int k = 0; k < n; k++)
      if (A[i][k] > 0.75)
        for (int j = 0; j < n; j++)
          C[i][j] += A[i][k] * B[k][j];
}

// CHECK-LABEL: region by_value:
// CHECK: icmp eq
// CHECK: sdiv
KERNEL void by_value(int n, int A[n][n], int B[n][n]) {
  for (int j = 0; j < n; j++)
    for (int i = 0; i < n; i++)
      switch (A[i][j] % 5) {
      case 0:
        B[i][j] = 7;
        break;
      case 1:
      case 3:
        B[i][j] /= A[i][j] % 5;
        break;
      case 2:
        B[j][i] += 1;
      }
}

void run(int n) {
  sequence(n, n + 3, NEW(double, n * (n + 3)), NEW(double, n * (n + 3)));
  banded(n, 5, NEW(double, n * n));
  downwards(n, NEW(double, n * n));
  for (int step = 1; step < 4; step++)
    stepped(n, step, NEW(double, n * n));
  remainders(n, NEW(double, n * n), (double *)NEW(double, n + 2) + n / 2);
  affine_break(n, n + n / 2, NEW(double, n * n));
  for (int clear = -1; clear < 2; clear++)
    flagged(n, clear, NEW(double, n * n), NEW(double, n));
  guarded_loop(n, NEW(double, n * n), NEW(double, n * n), NEW(double, n * n));
  by_value(n, NEW(int, n * n), NEW(int, n * n));
}
