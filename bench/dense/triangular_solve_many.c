// Solves L * X = B in place by forward substitution, one right-hand side after
// another.
//
// check: 0 1 2 7 33 130 202   small: 24   large: 1000
#include "harness.h"

KERNEL void triangular_solve_many(int n, int sides, double L[n][n],
                                  double B[n][sides]) {
  for (int r = 0; r < sides; r++)
    for (int i = 0; i < n; i++) {
      for (int k = 0; k < i; k++)
        B[i][r] -= L[i][k] * B[k][r];
      B[i][r] /= L[i][i];
    }
}

void run(int size) {
  int n = size + 1, sides = size + 7;
  double *L = new_f64((long)n * n), *B = new_f64((long)n * sides);
  for (int i = 0; i < n; i++)
    L[(long)i * n + i] += 2.0 * n;
  TIMED(triangular_solve_many(n, sides, (void *)L, (void *)B));
  digest_f64(B, (long)n * sides);
}
