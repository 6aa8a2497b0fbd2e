// Sharpens an image by its difference from a blurred copy, with clamped
// borders. check: 0 1 2 7 33 130 302   small: 60   large: 5000
#include "harness.h"

#include <math.h>
#include <stdlib.h>

static inline int clamp(int i, int n) {
  return i < 0 ? 0 : i > n - 1 ? n - 1 : i;
}

KERNEL void unsharp_mask(int h, int w, float amount, const float *in,
                         float *out) {
  float *across = malloc(sizeof(float) * h * w);
  for (int y = 0; y < h; y++)
    for (int x = 0; x < w; x++)
      across[y * w + x] = 0.25f * in[y * w + clamp(x - 1, w)] +
                          0.5f * in[y * w + x] +
                          0.25f * in[y * w + clamp(x + 1, w)];
  float *blurred = malloc(sizeof(float) * h * w);
  for (int y = 0; y < h; y++)
    for (int x = 0; x < w; x++)
      blurred[y * w + x] = 0.25f * across[clamp(y - 1, h) * w + x] +
                           0.5f * across[y * w + x] +
                           0.25f * across[clamp(y + 1, h) * w + x];
  free(across);
  for (int y = 0; y < h; y++)
    for (int x = 0; x < w; x++) {
      float detail = in[y * w + x] - blurred[y * w + x];
      out[y * w + x] = fabsf(detail) < 0.01f ? in[y * w + x]
                                             : in[y * w + x] + amount * detail;
    }
  free(blurred);
}

void run(int size) {
  int h = size + 1, w = size + 11;
  float *in = new_f32((long)h * w), *out = new_f32((long)h * w);
  TIMED(unsharp_mask(h, w, 1.5f, in, out));
  digest_f32(out, (long)h * w);
}
