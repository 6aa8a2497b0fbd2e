// Jacobi relaxation of Laplace's equation on a plate, from u into v and back in
// each step. check: 0 1 2 7 33 130   small: 20   large: 3200
#include "harness.h"

KERNEL void jacobi_2d(int steps, int m, int n, double u[m][n], double v[m][n]) {
  for (int t = 0; t < steps; t++) {
    for (int i = 1; i < m - 1; i++)
      for (int j = 1; j < n - 1; j++)
        v[i][j] =
            0.25 * (u[i - 1][j] + u[i + 1][j] + u[i][j - 1] + u[i][j + 1]);
    for (int i = 1; i < m - 1; i++)
      for (int j = 1; j < n - 1; j++)
        u[i][j] =
            0.25 * (v[i - 1][j] + v[i + 1][j] + v[i][j - 1] + v[i][j + 1]);
  }
}

void run(int size) {
  int m = size + 1, n = size + 7, steps = size <= 500 ? size : 25;
  double *u = new_f64((long)m * n), *v = new_f64((long)m * n);
  TIMED(jacobi_2d(steps, m, n, (void *)u, (void *)v));
  digest_f64(u, (long)m * n);
  digest_f64(v, (long)m * n);
}
