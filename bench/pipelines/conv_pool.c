// A 3x3 convolution with bias and ReLU into a temporary, then 2x2 max pooling.
// check: 0 1 2 7 33 70   small: 8   large: 250
#include "harness.h"

#include <stdlib.h>

static inline float larger(float a, float b) { return a > b ? a : b; }

KERNEL void conv_pool(int filters, int channels, int h, int w,
                      float in[channels][2 * h + 2][2 * w + 2],
                      float weight[filters][channels][3][3],
                      float bias[filters], float out[filters][h][w]) {
  float (*conv)[2 * h][2 * w] = malloc(sizeof(float[filters][2 * h][2 * w]));
  for (int f = 0; f < filters; f++)
    for (int y = 0; y < 2 * h; y++)
      for (int x = 0; x < 2 * w; x++) {
        float sum = bias[f];
        for (int c = 0; c < channels; c++)
          for (int ky = 0; ky < 3; ky++)
            for (int kx = 0; kx < 3; kx++)
              sum += weight[f][c][ky][kx] * in[c][y + ky][x + kx];
        conv[f][y][x] = larger(sum, 0);
      }
  for (int f = 0; f < filters; f++)
    for (int y = 0; y < h; y++)
      for (int x = 0; x < w; x++)
        out[f][y][x] = larger(
            larger(conv[f][2 * y][2 * x], conv[f][2 * y][2 * x + 1]),
            larger(conv[f][2 * y + 1][2 * x], conv[f][2 * y + 1][2 * x + 1]));
  free(conv);
}

void run(int size) {
  int filters = size / 8 + 1, channels = size / 16 + 1, h = size + 1,
      w = size + 3;
  float *in = new_f32(channels * (2L * h + 2) * (2 * w + 2));
  float *weight = new_f32(9L * filters * channels), *bias = new_f32(filters);
  float *out = new_f32((long)filters * h * w);
  TIMED(conv_pool(filters, channels, h, w, (void *)in, (void *)weight, bias,
                  (void *)out));
  digest_f32(out, (long)filters * h * w);
}
