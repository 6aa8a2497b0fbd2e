// Factors A = L * U in place by Gaussian elimination without pivoting.
//
// check: 0 1 2 7 33 130 202   small: 32   large: 1500
#include "harness.h"

KERNEL void lu(int n, double A[n][n]) {
  for (int k = 0; k < n; k++)
    for (int i = k + 1; i < n; i++) {
      A[i][k] /= A[k][k];
      for (int j = k + 1; j < n; j++)
        A[i][j] -= A[i][k] * A[k][j];
    }
}

void run(int size) {
  int n = size + 1;
  double *A = new_f64((long)n * n);
  for (int i = 0; i < n; i++)
    A[(long)i * n + i] += 2.0 * n;
  TIMED(lu(n, (void *)A));
  digest_f64(A, (long)n * n);
}
