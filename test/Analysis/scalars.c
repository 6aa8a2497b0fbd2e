// Scalars are recomputed, reloaded, or given an array element to live in.
//
// RUN: %print regions | FileCheck %s
// RUN: %compare
#include "harness.h"
#include <math.h>

// LLVM hoists the product and promotes C[i][j]. Both go back.
// CHECK-LABEL: region hoisted:
// CHECK-NOT: local
// CHECK: statement { S0[i0, i1, i2]
// CHECK-DAG: double A[i0, i1]
// CHECK-DAG: double C[i0, i2]
// CHECK-NOT: statement
KERNEL void hoisted(int n, double alpha, double A[restrict n][n],
                    double B[restrict n][n], double C[restrict n][n]) {
  for (int i = 0; i < n; i++)
    for (int k = 0; k < n; k++)
      for (int j = 0; j < n; j++)
        C[i][j] += alpha * A[i][k] * B[k][j];
}

// LLVM carries the left neighbour in a phi.
// CHECK-LABEL: region carried:
// CHECK-NOT: local
// CHECK: i32 D[i0, -1 + i1]
KERNEL void carried(int n, unsigned D[n][n]) {
  for (int i = 1; i < n; i++)
    for (int j = 1; j < n; j++)
      D[i][j] += D[i][j - 1] ^ D[i - 1][j];
}

// The sum lives where it ends, and the copy for j == 0 joins the other.
// CHECK-LABEL: region mapped:
// CHECK-NOT: local
// CHECK: statement { S0[i0, i1, i2] : i0 < i1 < n and 0 <= i2 < i0 }
// CHECK: A[i1, i0] = %
// CHECK: statement { S1[i0, i1] : i0 >= 0 and i0 < i1 < n }
// CHECK-NOT: statement
KERNEL void mapped(int n, double A[n][n]) {
  for (int j = 0; j < n; j++)
    for (int i = j + 1; i < n; i++) {
      double rest = A[i][j];
      for (int k = 0; k < j; k++)
        rest -= A[i][k] * A[j][k] * 0.01;
      A[i][j] = rest / A[j][j];
    }
}

// Here the element is still needed.
// CHECK-LABEL: region expanded:
// CHECK: array dot: rank 2, 8 bytes, local
// CHECK-NOT: local
KERNEL void expanded(int n, double A[n][n], double C[n][n]) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      double dot = 0;
      for (int k = 0; k < n; k++)
        dot += A[i][k] * A[j][k];
      C[i][j] = dot + 0.5 * C[i][j];
    }
}

// Sums that share a square root are one statement.
// CHECK-LABEL: region shared:
// CHECK: sqrt errno
// CHECK-NOT: statement
// CHECK: x[i0] = %
// CHECK-NEXT: y[i0] = %
// CHECK-NOT: sqrt
KERNEL void shared(int n, const double *p, double *x, double *y) {
  for (int i = 0; i < n; i++) {
    double a = 0, b = 0;
    for (int j = 0; j < n; j++) {
      double r = sqrt(p[i] + p[j]);
      a += r * p[j];
      b -= r;
    }
    x[i] = a, y[i] = b;
  }
}

// The old value outlives its element, so it is saved.
// CHECK-LABEL: region saved:
// CHECK: array {{.*}}: rank 1, 8 bytes, local
KERNEL void saved(int n, double A[n][n]) {
  for (int i = 0; i < n; i++) {
    double pivot = A[i][i];
    for (int j = 0; j < n; j++)
      A[i][j] /= pivot;
  }
}

// CHECK-LABEL: region swapped:
// CHECK: statement
// CHECK-NOT: statement
KERNEL void swapped(int n, double A[n][n]) {
  for (int i = 1; i < n; i++)
    for (int j = 0; j < i; j++) {
      double t = A[i][j];
      A[i][j] = A[j][i];
      A[j][i] = t;
    }
}

// The first arm overwrites what the second arm's condition came from.
// CHECK-LABEL: region decided:
// CHECK: local
KERNEL void decided(int n, int A[n][n]) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      if (A[i][j] < 50)
        for (int k = 0; k <= j; k++)
          A[i][k] += 40;
      else
        A[i][j] -= 30;
}

// Arms that store to one element are one store, which always happens.
// CHECK-LABEL: region arms:
// CHECK: statement
// CHECK-NOT: statement
// CHECK: L[i0, i1] = %{{[0-9]+$}}
KERNEL void arms(int n, int L[n][n], int *a, int *b) {
  for (int i = 1; i < n; i++)
    for (int j = 1; j < n; j++)
      if (a[i] % 4 == b[j] % 4)
        L[i][j] = L[i - 1][j - 1] + 1;
      else
        L[i][j] = L[i - 1][j] > L[i][j - 1] ? L[i - 1][j] : L[i][j - 1];
}

// CHECK-LABEL: region coupled:
// CHECK: statement
// CHECK-NOT: statement
KERNEL void coupled(int n, unsigned E[n][n], unsigned H[n][n]) {
  for (int i = 1; i < n; i++)
    for (int j = 1; j < n; j++) {
      E[i][j] = E[i - 1][j] ^ H[i][j - 1];
      H[i][j] = H[i - 1][j - 1] + E[i][j];
    }
}

// CHECK-LABEL: region live_out:
// CHECK: rank 0, 8 bytes, at
KERNEL double live_out(int n, double A[n][n], double **end) {
  double total = 0, previous = 1, *next = &A[0][0];
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      double here = *next;
      *next++ = previous;
      previous = here;
      total += here;
    }
  *end = next;
  return total - previous;
}

void run(int n) {
  hoisted(n, 1.5, NEW(double, n * n), NEW(double, n * n), NEW(double, n * n));
  carried(n, NEW(unsigned, n * n));
  mapped(n, NEW(double, n * n));
  expanded(n, NEW(double, n * n), NEW(double, n * n));
  shared(n, NEW(double, n), NEW(double, n), NEW(double, n));
  saved(n, NEW(double, n * n));
  swapped(n, NEW(double, n * n));
  decided(n, NEW(int, n * n));
  arms(n, NEW(int, n * n), NEW(int, n), NEW(int, n));
  coupled(n, NEW(unsigned, n * n), NEW(unsigned, n * n));
  double *A = NEW(double, n * n), *end;
  OBSERVE(live_out(n, (void *)A, &end));
  OBSERVE(end - A);
}
