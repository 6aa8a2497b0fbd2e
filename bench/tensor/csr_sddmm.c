// A * B^T at the entries of a sparse matrix only, as in graph attention.
// check: 0 1 2 7 33 130   small: 12   large: 400
#include "harness.h"

KERNEL void csr_sddmm(int m, int n, const int *start, const int *column,
                      float A[m][n], float B[m][n], float *score) {
  for (int i = 0; i < m; i++)
    for (int e = start[i]; e < start[i + 1]; e++) {
      float sum = 0;
      for (int k = 0; k < n; k++)
        sum += A[i][k] * B[column[e]][k];
      score[e] = sum;
    }
}

void run(int size) {
  int m = size * size / 8 + 1, n = size / 2 + 3;
  int32_t *start = new_i32(m + 1);
  start[0] = 0;
  for (int i = 0; i < m; i++)
    start[i + 1] = start[i] + start[i + 1] % 50;
  int32_t *column = new_i32(start[m]);
  for (int i = 0; i < m; i++)
    for (int e = start[i]; e < start[i + 1]; e++)
      column[e] = (i + column[e] * 7) % m;
  float *A = new_f32((long)m * n), *B = new_f32((long)m * n);
  float *score = new_f32(start[m]);
  TIMED(csr_sddmm(m, n, start, column, (void *)A, (void *)B, score));
  digest_f32(score, start[m]);
}
