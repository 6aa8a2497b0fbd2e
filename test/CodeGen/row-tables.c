// Neither a prefetch nor a missing lane reads past the end of a table of rows.
//
// RUN: %compare
// RUN: %compare %small-caches
#include "harness.h"

KERNEL void column_sums(int n, double *restrict Sums, double **A) {
  for (int i = 0; i < n; i++)
    for (int k = 0; k < n; k++)
      Sums[i] += A[k][i];
}

KERNEL void transpose(int n, double **B, double A[restrict][n]) {
  for (int i = 0; i < n; i++)
    for (int k = 0; k < n; k++)
      B[i][k] = A[k][i];
}

void run(int n) {
  double **Rows = NEW(intptr_t, n), *Elements = NEW(double, n * n);
  for (int i = 0; i < n; i++)
    Rows[i] = Elements + i * n;
  column_sums(n, NEW(double, n), Rows);
  transpose(n, Rows, NEW(double, n * n));
  // Addresses differ from run to run.
  memset(Rows, 0, n * sizeof *Rows);
}
