// Factors A = Q * R by modified Gram-Schmidt, overwriting A with Q.
//
// check: 0 1 2 7 33 130   small: 20   large: 720
#include "harness.h"

#include <math.h>

KERNEL void gram_schmidt(int m, int n, double A[m][n], double R[n][n]) {
  for (int k = 0; k < n; k++) {
    double squares = 0.0;
    for (int i = 0; i < m; i++)
      squares += A[i][k] * A[i][k];
    R[k][k] = sqrt(squares);
    for (int i = 0; i < m; i++)
      A[i][k] /= R[k][k];
    for (int j = k + 1; j < n; j++) {
      double overlap = 0.0;
      for (int i = 0; i < m; i++)
        overlap += A[i][k] * A[i][j];
      R[k][j] = overlap;
      for (int i = 0; i < m; i++)
        A[i][j] -= overlap * A[i][k];
    }
  }
}

void run(int size) {
  int m = size + 13, n = size + 1;
  double *A = new_f64((long)m * n), *R = new_f64((long)n * n);
  for (int i = 0; i < n; i++)
    A[(long)i * n + i] += 2.0 * n;
  TIMED(gram_schmidt(m, n, (void *)A, (void *)R));
  digest_f64(A, (long)m * n);
  digest_f64(R, (long)n * n);
}
