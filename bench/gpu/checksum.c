// A weighted sum of all elements of a matrix of integers, into one scalar.
// check: 0 1 2 7 33 130 1500
#include "harness.h"

KERNEL uint64_t checksum(int m, int n, int32_t A[m][n]) {
  uint64_t sum = 0;
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++)
      sum += (uint32_t)A[i][j] * (uint64_t)(i ^ j);
  return sum;
}

void run(int size) {
  int m = size + 1, n = size + 7;
  int32_t *A = new_i32((long)m * n);
  uint64_t sum;
  TIMED(sum = checksum(m, n, (void *)A));
  digest_bytes(&sum, sizeof sum);
}
