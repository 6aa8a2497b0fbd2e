// The matrix of a Gaussian kernel between two sets of points in space.
// check: 0 1 2 7 33 130   small: 16   large: 2000
#include "harness.h"

#include <math.h>

KERNEL void gaussian_kernel(int m, int n, float P[3][m], float Q[3][n],
                            float K[m][n]) {
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++) {
      float x = P[0][i] - Q[0][j], y = P[1][i] - Q[1][j], z = P[2][i] - Q[2][j];
      K[i][j] = expf(-(x * x + y * y + z * z));
    }
}

void run(int size) {
  int m = size + 1, n = size + 5;
  float *P = new_f32(3 * m), *Q = new_f32(3 * n), *K = new_f32((long)m * n);
  TIMED(gaussian_kernel(m, n, (void *)P, (void *)Q, (void *)K));
  digest_f32(K, (long)m * n);
}
