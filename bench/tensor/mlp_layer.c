// A fully connected layer Y = relu(X * W^T + bias), one operation after
// another. check: 0 1 2 7 33 130 202   small: 20   large: 800
// flops: 1045873710
#include "harness.h"

KERNEL void mlp_layer(int batch, int inputs, int units, float X[batch][inputs],
                      float W[units][inputs], float bias[units],
                      float Y[batch][units]) {
  for (int b = 0; b < batch; b++)
    for (int u = 0; u < units; u++) {
      Y[b][u] = 0.0f;
      for (int i = 0; i < inputs; i++)
        Y[b][u] += X[b][i] * W[u][i];
    }
  for (int b = 0; b < batch; b++)
    for (int u = 0; u < units; u++)
      Y[b][u] += bias[u];
  for (int b = 0; b < batch; b++)
    for (int u = 0; u < units; u++)
      if (Y[b][u] < 0.0f)
        Y[b][u] = 0.0f;
}

void run(int size) {
  int batch = size + 1, inputs = size + 11, units = size + 5;
  float *X = new_f32((long)batch * inputs), *W = new_f32((long)units * inputs);
  float *bias = new_f32(units), *Y = new_f32((long)batch * units);
  for (long i = 0; i < (long)units * inputs; i++)
    W[i] -= 1.0f;
  TIMED(mlp_layer(batch, inputs, units, (void *)X, (void *)W, bias, (void *)Y));
  digest_f32(Y, (long)batch * units);
}
