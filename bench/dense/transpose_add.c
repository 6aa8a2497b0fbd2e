// C = A + alpha * B^T.
//
// check: 0 1 2 7 33 130 302   small: 100   large: 7000
#include "harness.h"

KERNEL void transpose_add(int m, int n, double alpha, double A[m][n],
                          double B[n][m], double C[m][n]) {
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
      C[i][j] = A[i][j] + alpha * B[j][i];
}

void run(int size) {
  int m = size + 1, n = size + 11;
  double *A = new_f64((long)m * n), *B = new_f64((long)n * m),
         *C = new_f64((long)m * n);
  TIMED(transpose_add(m, n, 1.25, (void *)A, (void *)B, (void *)C));
  digest_f64(C, (long)m * n);
}
