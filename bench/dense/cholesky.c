// Factors a positive definite A = L * L^T in its lower triangle, column by
// column.
//
// check: 0 1 2 7 33 130 202   small: 40   large: 1500
#include "harness.h"

#include <math.h>

KERNEL void cholesky(int n, double A[n][n]) {
  for (int j = 0; j < n; j++) {
    double pivot = A[j][j];
    for (int k = 0; k < j; k++)
      pivot -= A[j][k] * A[j][k];
    A[j][j] = sqrt(pivot);
    for (int i = j + 1; i < n; i++) {
      double rest = A[i][j];
      for (int k = 0; k < j; k++)
        rest -= A[i][k] * A[j][k];
      A[i][j] = rest / A[j][j];
    }
  }
}

void run(int size) {
  int n = size + 1;
  double *A = new_f64((long)n * n);
  for (int i = 0; i < n; i++)
    A[(long)i * n + i] += 2.0 * n;
  TIMED(cholesky(n, (void *)A));
  digest_f64(A, (long)n * n);
}
