// Edges in an image of bytes: a blur, Sobel gradients, then a threshold on
// local maxima. check: 0 1 2 7 33 130 302   small: 60   large: 6000
#include "harness.h"

#include <stdlib.h>

KERNEL void edges(int h, int w, int threshold, uint8_t in[h][w],
                  uint8_t out[h][w]) {
  uint8_t (*smooth)[w] = calloc(h, w);
  int16_t (*strength)[w] = calloc(h, sizeof(int16_t[w]));
  if (!smooth || !strength)
    abort();
  for (int y = 1; y < h - 1; y++)
    for (int x = 1; x < w - 1; x++)
      smooth[y][x] = (in[y - 1][x] + in[y][x - 1] + 4 * in[y][x] +
                      in[y][x + 1] + in[y + 1][x]) /
                     8;
  for (int y = 1; y < h - 1; y++)
    for (int x = 1; x < w - 1; x++) {
      int gx = smooth[y - 1][x + 1] + 2 * smooth[y][x + 1] +
               smooth[y + 1][x + 1] - smooth[y - 1][x - 1] -
               2 * smooth[y][x - 1] - smooth[y + 1][x - 1];
      int gy = smooth[y + 1][x - 1] + 2 * smooth[y + 1][x] +
               smooth[y + 1][x + 1] - smooth[y - 1][x - 1] -
               2 * smooth[y - 1][x] - smooth[y - 1][x + 1];
      strength[y][x] = abs(gx) + abs(gy);
    }
  for (int y = 1; y < h - 1; y++)
    for (int x = 1; x < w - 1; x++) {
      int here = strength[y][x];
      int along = (here >= strength[y][x - 1]) & (here >= strength[y][x + 1]);
      int down = (here >= strength[y - 1][x]) & (here >= strength[y + 1][x]);
      out[y][x] = (here > threshold) & (along | down) ? 255 : 0;
    }
  free(smooth);
  free(strength);
}

void run(int size) {
  int h = size + 1, w = size + 11;
  uint8_t *in = new_u8((long)h * w), *out = new_u8((long)h * w);
  TIMED(edges(h, w, 100, (void *)in, (void *)out));
  digest_bytes(out, (long)h * w);
}
