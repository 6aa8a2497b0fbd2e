// C += A * B in single precision, in the textbook i-j-k order.
// check: 0 1 2 7 33 130 301
#include "harness.h"

KERNEL void sgemm(int m, int n, int p, float A[m][p], float B[p][n],
                  float C[m][n]) {
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < p; k++)
        C[i][j] += A[i][k] * B[k][j];
}

void run(int n) {
  long cells = (long)n * n;
  float *A = new_f32(cells), *B = new_f32(cells), *C = new_f32(cells);
  TIMED(sgemm(n, n, n, (void *)A, (void *)B, (void *)C));
  digest_f32(C, cells);
}
