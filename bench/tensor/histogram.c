// How often each value occurs in an image.
// check: 0 1 2 7 33 600   small: 24   large: 6000
#include "harness.h"

KERNEL void histogram(int m, int n, uint8_t image[m][n], int32_t count[256]) {
  for (int y = 0; y < m; y++)
    for (int x = 0; x < n; x++)
      count[image[y][x]]++;
}

void run(int size) {
  int m = size + 1, n = size + 5;
  uint8_t *image = new_u8((long)m * n);
  int32_t *count = new_i32(256);
  TIMED(histogram(m, n, (void *)image, count));
  digest_bytes(count, 256 * sizeof *count);
}
