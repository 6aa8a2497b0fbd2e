// A flat loop over an array with rows is read as two loops.
// RUN: %print regions | FileCheck %s
// RUN: %compare %small-caches
#define SIZES 0, 1, 2, 9, 70
#include "harness.h"

// CHECK-LABEL: region flat:
// CHECK: statement { S0[i0, i1] : 0 <= i0 < {{.*}} and 0 <= i1 < {{.*}} }
// CHECK: statement { S1[i0, i1]
// CHECK: statement { S2[i0, i1]
KERNEL void flat(int h, int w, const float *in, float *out) {
  float *square = malloc(sizeof(float) * h * w);
  float *sum = calloc(h * w, sizeof(float));
  for (int i = 0; i < h * w; i++)
    square[i] = in[i] * in[i] + i;
  for (int y = 1; y < h - 1; y++)
    for (int x = 1; x < w - 1; x++)
      sum[y * w + x] = square[(y - 1) * w + x] - square[y * w + x + 1];
  for (float *from = sum, *to = out; to != out + (long)h * w;)
    *to++ *= *from++;
  free(square);
  free(sum);
}

// CHECK-LABEL: region fixed:
// CHECK: statement { S1[i0, i1] : 0 <= i0 <= 89 and 0 <= i1 <= 111 }
KERNEL void fixed(float in[90][112], float out[90][112]) {
  for (int x = 0; x < 112; x++)
    for (int y = 1; y < 90; y++)
      out[y][x] = out[y - 1][x] + in[y][x];
  for (int i = 0; i < 90 * 112; i++)
    ((float *)out)[i] *= 0.3f;
}

void run(int size) {
  int h = size + 1, w = size + 3;
  flat(h, w, NEW(float, h * w), NEW(float, h * w));
  fixed(NEW(float, 90 * 112), NEW(float, 90 * 112));
}
