// The lower triangle of C = alpha * A * A^T + beta * C.
//
// check: 0 1 2 7 33 130 202   small: 24   large: 1100
#include "harness.h"

KERNEL void syrk(int n, int p, double alpha, double beta, double A[n][p],
                 double C[n][n]) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j <= i; j++) {
      double dot = 0.0;
      for (int k = 0; k < p; k++)
        dot += A[i][k] * A[j][k];
      C[i][j] = alpha * dot + beta * C[i][j];
    }
}

void run(int size) {
  int n = size + 1, p = size + 11;
  double *A = new_f64((long)n * p), *C = new_f64((long)n * n);
  TIMED(syrk(n, p, 1.25, 0.75, (void *)A, (void *)C));
  digest_f64(C, (long)n * n);
}
