// Gauss-Seidel sweeps for Poisson's equation on a plate, in place.
// check: 0 1 2 7 33 130   small: 14   large: 3200
#include "harness.h"

KERNEL void seidel_2d(int sweeps, int m, int n, double h2, double f[m][n],
                      double u[m][n]) {
  for (int t = 0; t < sweeps; t++)
    for (int i = 1; i < m - 1; i++)
      for (int j = 1; j < n - 1; j++)
        u[i][j] = 0.25 * (u[i - 1][j] + u[i + 1][j] + u[i][j - 1] +
                          u[i][j + 1] - h2 * f[i][j]);
}

void run(int size) {
  int m = size + 1, n = size + 7, sweeps = size <= 500 ? size : 13;
  double *f = new_f64((long)m * n), *u = new_f64((long)m * n);
  TIMED(seidel_2d(sweeps, m, n, 0.01, (void *)f, (void *)u));
  digest_f64(u, (long)m * n);
}
