// C = alpha * A * B + beta * C, in the textbook i-j-k order.
//
// check: 0 1 2 7 33 130 301   small: 24   large: 900
#include "harness.h"

KERNEL void gemm(int m, int n, int p, double alpha, double beta, double A[m][p],
                 double B[p][n], double C[m][n]) {
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++) {
      C[i][j] *= beta;
      for (int k = 0; k < p; k++)
        C[i][j] += alpha * A[i][k] * B[k][j];
    }
}

void run(int size) {
  int m = size + 1, n = size + 3, p = size + 11;
  double *A = new_f64((long)m * p), *B = new_f64((long)p * n),
         *C = new_f64((long)m * n);
  TIMED(gemm(m, n, p, 1.25, 0.75, (void *)A, (void *)B, (void *)C));
  digest_f64(C, (long)m * n);
}
