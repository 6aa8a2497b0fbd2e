// The two products u = A * x and v = A^T * y.
//
// check: 0 1 2 7 33 130 302   small: 70   large: 7000
#include "harness.h"

KERNEL void matvec_pair(int m, int n, double A[m][n], double x[n], double y[m],
                        double u[m], double v[n]) {
  for (int i = 0; i < m; i++) {
    u[i] = 0.0;
    for (int j = 0; j < n; j++)
      u[i] += A[i][j] * x[j];
  }
  for (int j = 0; j < n; j++) {
    v[j] = 0.0;
    for (int i = 0; i < m; i++)
      v[j] += A[i][j] * y[i];
  }
}

void run(int size) {
  int m = size + 1, n = size + 11;
  double *A = new_f64((long)m * n), *x = new_f64(n), *y = new_f64(m);
  double *u = new_f64(m), *v = new_f64(n);
  TIMED(matvec_pair(m, n, (void *)A, x, y, u, v));
  digest_f64(u, m);
  digest_f64(v, n);
}
