// stencil/jacobi_2d.c in cache-oblivious trapezoids.
#include "harness.h"

#define RANK 2
#define LEAF_WIDTHS {32, 1000}
#include "walk.h"

static double *levels[2];
static long n;

static void step(int t, const struct Side box[RANK]) {
  for (long i = box[0].low; i < box[0].high; i++) {
    const double *restrict u = levels[t % 2] + i * n;
    double *restrict v = levels[(t + 1) % 2] + i * n;
#pragma omp simd
    for (long j = box[1].low; j < box[1].high; j++)
      v[j] = 0.25 * (u[j - n] + u[j + n] + u[j - 1] + u[j + 1]);
  }
}

void run(int size) {
  int m = size + 1, steps = size <= 500 ? size : 25;
  n = size + 7;
  levels[0] = new_f64(m * n);
  levels[1] = new_f64(m * n);
  TIMED(walk_interior(2 * steps, (int[]){m, n}));
  digest_f64(levels[0], m * n);
  digest_f64(levels[1], m * n);
}
