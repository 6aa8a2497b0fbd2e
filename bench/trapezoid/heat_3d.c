// stencil/heat_3d.c in cache-oblivious trapezoids.
#include "harness.h"

#define RANK 3
#define LEAF_WIDTHS {8, 16, 1000}
#include "walk.h"

static double *levels[2];
static long row, plane;

static void step(int t, const struct Side box[RANK]) {
  for (long z = box[0].low; z < box[0].high; z++)
    for (long y = box[1].low; y < box[1].high; y++) {
      const double *restrict u = levels[t % 2] + z * plane + y * row;
      double *restrict v = levels[(t + 1) % 2] + z * plane + y * row;
#pragma omp simd
      for (long x = box[2].low; x < box[2].high; x++)
        v[x] = u[x] + 0.1 * (u[x - plane] + u[x + plane] + u[x - row] +
                             u[x + row] + u[x - 1] + u[x + 1] - 6.0 * u[x]);
    }
}

void run(int size) {
  int nz = size + 1, ny = size + 3, nx = size + 9,
      steps = size <= 100 ? (size + 1) / 2 : 16;
  row = nx;
  plane = ny * row;
  levels[0] = new_f64(nz * plane);
  levels[1] = new_f64(nz * plane);
  TIMED(walk_interior(2 * steps, (int[]){nz, ny, nx}));
  digest_f64(levels[0], nz * plane);
  digest_f64(levels[1], nz * plane);
}
