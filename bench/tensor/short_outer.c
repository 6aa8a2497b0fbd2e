// Evaluates a polynomial tone curve at every pixel of an image of one or three
// planes. check: 0 1 2 7 33 130 203   small: 20   large: 3400
#include "harness.h"

KERNEL void short_outer(int planes, int h, int w, int terms,
                        float coeff[planes][terms], float in[planes][h][w],
                        float out[planes][h][w]) {
  for (int p = 0; p < planes; p++)
    for (int y = 0; y < h; y++)
      for (int x = 0; x < w; x++) {
        float offset = in[p][y][x] - 1.0f, value = 0.0f;
        for (int k = 0; k < terms; k++)
          value = value * offset + coeff[p][k];
        out[p][y][x] = value;
      }
}

void run(int size) {
  int planes = size % 2 ? 3 : 1, h = size + 1, w = size + 7,
      terms = size < 70 ? size + 3 : 73;
  long pixels = (long)planes * h * w;
  float *coeff = new_f32((long)planes * terms), *in = new_f32(pixels),
        *out = new_f32(pixels);
  TIMED(
      short_outer(planes, h, w, terms, (void *)coeff, (void *)in, (void *)out));
  digest_f32(out, pixels);
}
