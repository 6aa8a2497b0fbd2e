// A residual connection and layer normalization, one operator after another.
// check: 0 1 2 7 33 130 302   small: 60   large: 4000
#include "harness.h"

#include <math.h>
#include <stdlib.h>

KERNEL void layer_norm(int n, int d, float x[n][d], float residual[n][d],
                       float gain[d], float bias[d], float y[n][d]) {
  float (*sum)[d] = malloc(sizeof(float[n][d])),
        (*centred)[d] = malloc(sizeof(float[n][d]));
  float *mean = malloc(sizeof(float[n])), *scale = malloc(sizeof(float[n]));
  for (int i = 0; i < n; i++)
    for (int j = 0; j < d; j++)
      sum[i][j] = x[i][j] + residual[i][j];
  for (int i = 0; i < n; i++) {
    float total = 0;
    for (int j = 0; j < d; j++)
      total += sum[i][j];
    mean[i] = total / d;
  }
  for (int i = 0; i < n; i++)
    for (int j = 0; j < d; j++)
      centred[i][j] = sum[i][j] - mean[i];
  for (int i = 0; i < n; i++) {
    float total = 0;
    for (int j = 0; j < d; j++)
      total += centred[i][j] * centred[i][j];
    scale[i] = 1 / sqrtf(total / d + 1e-5f);
  }
  for (int i = 0; i < n; i++)
    for (int j = 0; j < d; j++)
      y[i][j] = centred[i][j] * scale[i] * gain[j] + bias[j];
  free(sum);
  free(centred);
  free(mean);
  free(scale);
}

void run(int size) {
  int n = 4 * size + 1, d = size / 4 + 11;
  float *x = new_f32((long)n * d), *residual = new_f32((long)n * d),
        *y = new_f32((long)n * d);
  float *gain = new_f32(d), *bias = new_f32(d);
  TIMED(layer_norm(n, d, (void *)x, (void *)residual, gain, bias, (void *)y));
  digest_f32(y, (long)n * d);
}
