// A 3x3 convolution of unsigned bytes with signed weights, channels last.
// check: 0 1 2 7 19   small: 4   large: 56
#include "harness.h"

KERNEL void int8_conv(int n, int inputs, int outputs, int window,
                      uint8_t in[][n + window - 1][inputs],
                      int8_t weight[outputs][window][window][inputs],
                      int32_t out[n][n][outputs]) {
  for (int y = 0; y < n; y++)
    for (int x = 0; x < n; x++)
      for (int o = 0; o < outputs; o++) {
        int32_t sum = 0;
        for (int v = 0; v < window; v++)
          for (int u = 0; u < window; u++)
            for (int c = 0; c < inputs; c++)
              sum += in[y + v][x + u][c] * weight[o][v][u][c];
        out[y][x][o] = sum;
      }
}

void run(int size) {
  int n = size + 1, inputs = 2 * size + 3, outputs = 2 * size + 1;
  uint8_t *in = new_u8((long)(n + 2) * (n + 2) * inputs);
  uint8_t *weight = new_u8(9L * outputs * inputs);
  int32_t *out = new_i32((long)n * n * outputs);
  TIMED(int8_conv(n, inputs, outputs, 3, (void *)in, (void *)weight,
                  (void *)out));
  digest_bytes(out, (long)n * n * outputs * sizeof *out);
}
