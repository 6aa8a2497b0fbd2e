// A += p * q^T + r * s^T, then x = beta * A^T * y + z, then w = alpha * A * x.
//
// check: 0 1 2 7 33 130 302   small: 70   large: 6500
#include "harness.h"

KERNEL void rank2_update_matvec(int m, int n, double alpha, double beta,
                                double A[m][n], double p[m], double q[n],
                                double r[m], double s[n], double y[m],
                                double z[n], double x[n], double w[m]) {
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
      A[i][j] += p[i] * q[j] + r[i] * s[j];
  for (int j = 0; j < n; j++) {
    double dot = 0.0;
    for (int i = 0; i < m; i++)
      dot += A[i][j] * y[i];
    x[j] = beta * dot + z[j];
  }
  for (int i = 0; i < m; i++) {
    double dot = 0.0;
    for (int j = 0; j < n; j++)
      dot += A[i][j] * x[j];
    w[i] = alpha * dot;
  }
}

void run(int size) {
  int m = size + 1, n = size + 7;
  double *A = new_f64((long)m * n);
  double *p = new_f64(m), *r = new_f64(m), *y = new_f64(m), *w = new_f64(m);
  double *q = new_f64(n), *s = new_f64(n), *z = new_f64(n), *x = new_f64(n);
  TIMED(
      rank2_update_matvec(m, n, 1.25, 0.75, (void *)A, p, q, r, s, y, z, x, w));
  digest_f64(A, (long)m * n);
  digest_f64(x, n);
  digest_f64(w, m);
}
