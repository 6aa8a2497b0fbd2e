// Forty blurs, along the rows and down the columns in turn, each into a
// temporary of its own. check: 0 1 2 7 33 130   small: 20   large: 2000
#include "harness.h"

#include <stdlib.h>

#define BLUR(from, to, margin, dy, dx)                                         \
  for (int y = margin; y < h - margin; y++)                                    \
    for (int x = margin; x < w - margin; x++)                                  \
      to[y][x] = 0.25f * from[y - dy][x - dx] + 0.5f * from[y][x] +            \
                 0.25f * from[y + dy][x + dx];

#define STAGE(from, to, margin, dy, dx)                                        \
  float (*to)[w] = malloc(sizeof(float[h][w]));                                \
  BLUR(from, to, (margin), dy, dx)                                             \
  free(from);

#define TWO(from, to, margin)                                                  \
  STAGE(from, to##a, margin + 1, 1, 0) STAGE(to##a, to, margin + 2, 0, 1)
#define SIX(from, to, margin)                                                  \
  TWO(from, to##b, margin)                                                     \
  TWO(to##b, to##c, margin + 2) TWO(to##c, to, margin + 4)
#define EIGHTEEN(from, to, margin)                                             \
  SIX(from, to##d, margin)                                                     \
  SIX(to##d, to##e, margin + 6) SIX(to##e, to, margin + 12)

KERNEL void forty_stages(int h, int w, float in[h][w], float out[h][w]) {
  float (*t1)[w] = malloc(sizeof(float[h][w]));
  BLUR(in, t1, 1, 0, 1)
  EIGHTEEN(t1, t19, 1)
  EIGHTEEN(t19, t37, 19)
  TWO(t37, t39, 37)
  BLUR(t39, out, 40, 1, 0)
  free(t39);
}

void run(int size) {
  int h = size + 81, w = size + 91;
  float *in = new_f32((long)h * w), *out = new_f32((long)h * w);
  TIMED(forty_stages(h, w, (void *)in, (void *)out));
  digest_f32(out, (long)h * w);
}
