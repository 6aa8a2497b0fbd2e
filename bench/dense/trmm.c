// B = alpha * U * B in place, with U upper triangular.
//
// check: 0 1 2 7 33 130 202   small: 24   large: 900
#include "harness.h"

KERNEL void trmm(int m, int n, double alpha, double U[m][m], double B[m][n]) {
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++) {
      B[i][j] *= U[i][i];
      for (int k = i + 1; k < m; k++)
        B[i][j] += U[i][k] * B[k][j];
      B[i][j] *= alpha;
    }
}

void run(int size) {
  int m = size + 1, n = size + 9;
  double *U = new_f64((long)m * m), *B = new_f64((long)m * n);
  TIMED(trmm(m, n, 1.25, (void *)U, (void *)B));
  digest_f64(B, (long)m * n);
}
