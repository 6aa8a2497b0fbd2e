// Conway's game of life on a byte grid with a fixed border, two generations per
// step. check: 0 1 2 7 33 130   small: 24   large: 9000
#include "harness.h"

KERNEL void life(int steps, int m, int n, uint8_t a[m][n], uint8_t b[m][n]) {
  for (int t = 0; t < steps; t++) {
    for (int i = 1; i < m - 1; i++)
      for (int j = 1; j < n - 1; j++) {
        int around = a[i - 1][j - 1] + a[i - 1][j] + a[i - 1][j + 1] +
                     a[i][j - 1] + a[i][j + 1] + a[i + 1][j - 1] + a[i + 1][j] +
                     a[i + 1][j + 1];
        b[i][j] = around == 3 ? 1 : around == 2 ? a[i][j] : 0;
      }
    for (int i = 1; i < m - 1; i++)
      for (int j = 1; j < n - 1; j++) {
        int around = b[i - 1][j - 1] + b[i - 1][j] + b[i - 1][j + 1] +
                     b[i][j - 1] + b[i][j + 1] + b[i + 1][j - 1] + b[i + 1][j] +
                     b[i + 1][j + 1];
        a[i][j] = around == 3 ? 1 : around == 2 ? b[i][j] : 0;
      }
  }
}

void run(int size) {
  int m = size + 1, n = size + 7, steps = size <= 500 ? (size + 1) / 2 : 8;
  long cells = (long)m * n;
  uint8_t *a = new_u8(cells), *b = new_u8(cells);
  for (long i = 0; i < cells; i++)
    a[i] = b[i] = a[i] < 96;
  TIMED(life(steps, m, n, (void *)a, (void *)b));
  digest_bytes(a, cells);
  digest_bytes(b, cells);
}
