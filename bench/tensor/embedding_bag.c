// The sums of some rows of a table, for bags of different sizes.
// check: 0 1 2 7 33 130   small: 12   large: 500
#include "harness.h"

KERNEL void embedding_bag(int m, int n, const int *start, const int *column,
                          const float *table, float *out) {
  for (int i = 0; i < m; i++) {
    for (int j = 0; j < n; j++)
      out[i * n + j] = 0;
    for (int e = start[i]; e < start[i + 1]; e++)
      for (int j = 0; j < n; j++)
        out[i * n + j] += table[column[e] * n + j];
  }
}

void run(int size) {
  int m = size * size / 8 + 1, n = size / 4 + 3;
  int32_t *start = new_i32(m + 1);
  start[0] = 0;
  for (int i = 0; i < m; i++)
    start[i + 1] = start[i] + start[i + 1] % 60;
  int32_t *column = new_i32(start[m]);
  for (int i = 0; i < m; i++)
    for (int e = start[i]; e < start[i + 1]; e++)
      column[e] = (i + column[e] * 31) % m;
  float *table = new_f32((long)m * n), *out = new_f32((long)m * n);
  TIMED(embedding_bag(m, n, start, column, table, out));
  digest_f32(out, (long)m * n);
}
