// Explicit heat conduction on a plate, with two time levels chosen by the
// parity of the step. check: 0 1 2 7 33 130   small: 22   large: 3200
#include "harness.h"

KERNEL void heat_2d_modulo(int steps, int m, int n, double rate,
                           double A[2][m][n]) {
  for (int t = 0; t < steps; t++)
    for (int i = 1; i < m - 1; i++)
      for (int j = 1; j < n - 1; j++)
        A[(t + 1) % 2][i][j] =
            A[t % 2][i][j] + rate * (A[t % 2][i - 1][j] + A[t % 2][i + 1][j] +
                                     A[t % 2][i][j - 1] + A[t % 2][i][j + 1] -
                                     4.0 * A[t % 2][i][j]);
}

void run(int size) {
  int m = size + 1, n = size + 7, steps = size <= 500 ? size : 45;
  double *A = new_f64(2L * m * n);
  TIMED(heat_2d_modulo(steps, m, n, 0.2, (void *)A));
  digest_f64(A, 2L * m * n);
}
