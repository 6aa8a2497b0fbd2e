// A depthwise convolution in HWC layout: each channel is filtered by its own
// window. check: 0 1 2 7 33 70   small: 6   large: 270
// bytes: 82582500
#include "harness.h"

KERNEL void depthwise_conv(int h, int w, int channels, int k,
                           float in[h + k - 1][w + k - 1][channels],
                           float weight[k][k][channels],
                           float out[h][w][channels]) {
  for (int y = 0; y < h; y++)
    for (int x = 0; x < w; x++)
      for (int c = 0; c < channels; c++) {
        float sum = 0.0f;
        for (int r = 0; r < k; r++)
          for (int s = 0; s < k; s++)
            sum += in[y + r][x + s][c] * weight[r][s][c];
        out[y][x][c] = sum;
      }
}

void run(int size) {
  int h = size + 1, w = size + 5, channels = size + 3, k = 5;
  float *in = new_f32((long)(h + k - 1) * (w + k - 1) * channels);
  float *weight = new_f32((long)k * k * channels),
        *out = new_f32((long)h * w * channels);
  TIMED(depthwise_conv(h, w, channels, k, (void *)in, (void *)weight,
                       (void *)out));
  digest_f32(out, (long)h * w * channels);
}
