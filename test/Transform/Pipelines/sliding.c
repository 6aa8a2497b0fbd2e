// Sweeps share a sliding window, and their temporaries shrink to a few rows.
// RUN: %print schedule | FileCheck %s
// RUN: %compare %small-caches
#define SIZES 0, 1, 2, 5, 40, 303
#include "harness.h"

#define EACH(rows, columns, margin)                                            \
  for (int y = margin; y < (rows) - margin; y++)                               \
    for (int x = margin; x < (columns) - margin; x++)
#define CLAMP(i, n) ((i) < 0 ? 0 : (i) > (n) - 1 ? (n) - 1 : (i))

// The squares are computed where the slope is, and the sums where they are
// used, so one of four temporaries is left.
// CHECK-LABEL: schedule:
// CHECK-NEXT: slot: {{[a-z_0-9]+}}[3][{{[0-9]+}}]{{$}}
// CHECK-NEXT: sequence
// CHECK: loop _row
// CHECK-COUNT-2: vector 16 {{.*}}, streaming
// CHECK-NOT: vector
KERNEL void energy(int h, int w, float in[h][w], float out[h][w]) {
  float (*slope)[w] = malloc(sizeof(float[h][w]));
  float (*square)[w] = malloc(sizeof(float[h][w]));
  EACH(h, w, 1) slope[y][x] = in[y + 1][x] - in[y - 1][x] + in[y][x + 1];
  EACH(h, w, 1) square[y][x] = slope[y][x] * slope[y][x];
  free(slope);
  float down[h][w], across[h][w];
  EACH(h, w, 2) down[y][x] = square[y - 1][x] + square[y + 1][x];
  EACH(h, w, 2) across[y][x] = square[y][x - 1] + square[y][x + 1];
  EACH(h, w, 2) out[y][x] = down[y][x] - across[y][x];
  free(square);
}

// The frame of zeros is written into the window. The caller's array is
// written in full, beside a window of its own.
// CHECK-LABEL: schedule:
// CHECK-COUNT-2: slot: {{[a-z_0-9]+}}[3][{{[0-9]+}}]{{$}}
// CHECK-NEXT: sequence
KERNEL void framed(int h, int w, double in[h][w], double seen[h][w],
                   double out[h][w]) {
  double (*t)[w] = calloc(h, sizeof(double[w]));
  EACH(h, w, 1) t[y][x] = in[y][x - 1] + 3 * in[y][x + 1];
  EACH(h, w, 0) seen[y][x] = t[CLAMP(y - 1, h)][x] + t[CLAMP(y + 1, h)][x];
  EACH(h, w, 1) out[y][x] = seen[y - 1][x + 1] - seen[y + 1][x - 1];
  free(t);
}

// CHECK-LABEL: schedule:
// CHECK-COUNT-2: slot: {{[a-z_0-9]+}}[{{[1-4]}}][{{[0-9]+}}]{{$}}
// CHECK: loop _row
// CHECK-COUNT-3: vector 16
KERNEL void resampled(int h, int w, float in[2 * h + 1][2 * w + 1],
                      float out[2 * h][2 * w]) {
  float narrow[2 * h + 1][w], small[h][w];
  EACH(2 * h + 1, w, 0)
    narrow[y][x] = in[y][2 * x] + 2 * in[y][2 * x + 1] + in[y][2 * x + 2];
  EACH(h, w, 0)
    small[y][x] = narrow[2 * y][x] + narrow[2 * y + 1][x] * narrow[2 * y + 2][x];
  EACH(2 * h, 2 * w, 1)
    out[y][x] = small[y / 2][x / 2] - small[(y + 1) / 2][(x + 1) / 2];
}

// Another tile would overwrite the neighbours that this one has yet to read.
// CHECK-LABEL: schedule:
// CHECK-NEXT: slot: {{[a-z_0-9]+}}[*][*]{{$}}
KERNEL void in_place(int h, int w, float a[h][w]) {
  float t[h][w];
  EACH(h, w, 1) t[y][x] = a[y - 1][x - 1] + a[y + 1][x + 1];
  EACH(h, w, 1) a[y][x] = t[y][x];
}

void run(int size) {
  int h = size + 1, w = size + 4;
  long count = (2L * h + 1) * (2 * w + 1);
  energy(h, w, NEW(float, h * w), NEW(float, h * w));
  checkpoint("energy");
  framed(h, w, NEW(double, h * w), NEW(double, h * w), NEW(double, h * w));
  checkpoint("framed");
  resampled(h, w, NEW(float, count), NEW(float, 4 * h * w));
  checkpoint("resampled");
  in_place(h, w, NEW(float, h * w));
}
