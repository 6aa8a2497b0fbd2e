// One level of a Laplacian pyramid: blur and halve, double again, and subtract.
// check: 0 1 2 7 33 130 302   small: 60   large: 5000
#include "harness.h"

#include <stdlib.h>

KERNEL void pyramid_level(int h, int w, float in[2 * h + 1][2 * w + 1],
                          float detail[2 * h - 2][2 * w - 2]) {
  float (*narrow)[w] = malloc(sizeof(float[2 * h + 1][w]));
  float (*small)[w] = malloc(sizeof(float[h][w]));
  float (*wide)[2 * w - 2] = malloc(sizeof(float[h][2 * w - 2]));
  for (int y = 0; y < 2 * h + 1; y++)
    for (int x = 0; x < w; x++)
      narrow[y][x] =
          (in[y][2 * x] + 2 * in[y][2 * x + 1] + in[y][2 * x + 2]) / 4;
  for (int y = 0; y < h; y++)
    for (int x = 0; x < w; x++)
      small[y][x] =
          (narrow[2 * y][x] + 2 * narrow[2 * y + 1][x] + narrow[2 * y + 2][x]) /
          4;
  for (int y = 0; y < h; y++)
    for (int x = 0; x < 2 * w - 2; x++)
      wide[y][x] = (small[y][x / 2] + small[y][(x + 1) / 2]) / 2;
  for (int y = 0; y < 2 * h - 2; y++)
    for (int x = 0; x < 2 * w - 2; x++)
      detail[y][x] =
          in[y + 1][x + 1] - (wide[y / 2][x] + wide[(y + 1) / 2][x]) / 2;
  free(narrow);
  free(small);
  free(wide);
}

void run(int size) {
  int h = size / 2 + 2, w = size / 2 + 7;
  long count = (2L * h - 2) * (2 * w - 2);
  float *in = new_f32((2L * h + 1) * (2 * w + 1)), *detail = new_f32(count);
  TIMED(pyramid_level(h, w, (void *)in, (void *)detail));
  digest_f32(detail, count);
}
