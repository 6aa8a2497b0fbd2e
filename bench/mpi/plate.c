// Many Jacobi steps on a square plate, with one step for every four rows.
// check: 0 1 2 7 33 130   small: 20   large: 4096
#include "harness.h"

KERNEL void plate(int steps, int n, double u[n][n], double v[n][n]) {
  for (int t = 0; t < steps; t++) {
    for (int i = 1; i < n - 1; i++)
      for (int j = 1; j < n - 1; j++)
        v[i][j] =
            0.25 * (u[i - 1][j] + u[i + 1][j] + u[i][j - 1] + u[i][j + 1]);
    for (int i = 1; i < n - 1; i++)
      for (int j = 1; j < n - 1; j++)
        u[i][j] =
            0.25 * (v[i - 1][j] + v[i + 1][j] + v[i][j - 1] + v[i][j + 1]);
  }
}

void run(int size) {
  int n = size + 2, steps = size / 4;
  double *u = new_f64((long)n * n), *v = new_f64((long)n * n);
  TIMED(plate(steps, n, (void *)u, (void *)v));
  digest_f64(u, (long)n * n);
  digest_f64(v, (long)n * n);
}
