// RUN: %print schedule --poly-target=mpi -Rpass-missed=poly | FileCheck %s
#include <math.h>

// A tile reads its rows of A, its columns of B, and nothing of C.
// CHECK:      ranks:
// CHECK-NEXT:   phase: parallel, blocks on 2 axes
// CHECK-NEXT:     tile {{.*}} S0[i0, i1]
// CHECK-NEXT:     tile {{.*}} S1[i0, i1, i2]
// CHECK-NEXT:     writes {{.*}} C[i0, i1] : _dealt0 <= i0 <= _dealt0last and _dealt1 <= i1 <= _dealt1last }
// CHECK-NEXT:     reads {{.*}} A[i0, i1] : _dealt0 <= i0 <= _dealt0last and 0 <= i1 < n }
// CHECK-NEXT:     reads {{.*}} B[i0, i1] : 0 <= i0 < n and _dealt1 <= i1 <= _dealt1last }
// CHECK-NEXT: schedule:
// CHECK:      parallel tile
// CHECK:      register tile
void product(long n, double A[n][n], double B[n][n], double C[n][n]) {
  for (long i = 0; i < n; i++)
    for (long j = 0; j < n; j++) {
      C[i][j] = 0;
      for (long k = 0; k < n; k++)
        C[i][j] += A[i][k] * B[k][j];
    }
}

// CHECK:      ranks:
// CHECK-NEXT:   phase: parallel, cyclic on 2 axes
void triangle(long n, double A[n][n], double *x) {
  for (long i = 0; i < n; i++)
    for (long j = 0; j <= i; j++)
      A[i][j] += x[i] * x[j];
}

// CHECK:      ranks:
// CHECK-NEXT:   phase: wavefront, blocks on 1 axis
void table(long n, int D[n][n]) {
  for (long i = 1; i < n; i++)
    for (long j = 1; j < n; j++)
      D[i][j] ^= D[i - 1][j] + D[i][j - 1];
}

// Inside a rank, the band has time tiles too.
// CHECK:      ranks:
// CHECK-NEXT:   phase: overlapped, blocks on 1 axis
// CHECK:      schedule:
// CHECK:      time tiles
void rod(long steps, long n, double *u, double *v) {
  for (long t = 0; t < steps; t++) {
    for (long i = 1; i < n - 1; i++)
      v[i] = u[i - 1] + u[i + 1];
    for (long i = 1; i < n - 1; i++)
      u[i] = v[i - 1] + v[i + 1];
  }
}

// CHECK: not distributed: too few of the iterations can run in parallel
double total(long n, double A[n][n]) {
  double sum = 0;
  for (long i = 0; i < n; i++)
    for (long j = 0; j < n; j++)
      sum += A[i][j];
  return sum;
}

// CHECK: not distributed: a subscript depends on data
void look_up(long n, double A[restrict n][n], unsigned char K[restrict n][n],
             double *restrict table) {
  for (long i = 0; i < n; i++)
    for (long j = 0; j < n; j++)
      A[i][j] = table[K[j][i]];
}

// CHECK: not distributed: some elements are used only under a condition
void masked(long n, double A[n][n], double B[n][n]) {
  for (long i = 0; i < n; i++)
    for (long j = 0; j < n; j++)
      if (B[j][i] > 0)
        A[i][j] = 1;
}

// CHECK: not distributed: the order of calls that set errno matters
void logarithms(long n, double A[n][n]) {
  for (long i = 0; i < n; i++)
    for (long j = 0; j < n; j++)
      A[j][i] = log(A[j][i]);
}
