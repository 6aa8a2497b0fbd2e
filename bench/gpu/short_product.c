// C[b] = A[b] * B[b] for a few matrix pairs, so the outermost loop is short.
// check: 0 1 2 7 33 130
#include "harness.h"

KERNEL void short_product(int pairs, int n, float A[pairs][n][n],
                          float B[pairs][n][n], float C[pairs][n][n]) {
  for (int b = 0; b < pairs; b++)
    for (int i = 0; i < n; i++)
      for (int j = 0; j < n; j++) {
        float sum = 0.0f;
        for (int k = 0; k < n; k++)
          sum += A[b][i][k] * B[b][k][j];
        C[b][i][j] = sum;
      }
}

void run(int n) {
  int pairs = 4;
  long cells = (long)pairs * n * n;
  float *A = new_f32(cells), *B = new_f32(cells), *C = new_f32(cells);
  TIMED(short_product(pairs, n, (void *)A, (void *)B, (void *)C));
  digest_f32(C, cells);
}
