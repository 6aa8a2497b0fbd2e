// A batched unpadded convolution in NCHW layout, followed by a bias and a ReLU.
// check: 0 1 2 7 33 66   small: 4   large: 104
// flops: 793138500
#include "harness.h"

KERNEL void conv2d_nchw(int batch, int cin, int cout, int h, int w, int k,
                        float in[batch][cin][h + k - 1][w + k - 1],
                        float weight[cout][cin][k][k], float bias[cout],
                        float out[batch][cout][h][w]) {
  for (int b = 0; b < batch; b++)
    for (int o = 0; o < cout; o++)
      for (int y = 0; y < h; y++)
        for (int x = 0; x < w; x++) {
          out[b][o][y][x] = 0.0f;
          for (int c = 0; c < cin; c++)
            for (int r = 0; r < k; r++)
              for (int s = 0; s < k; s++)
                out[b][o][y][x] += in[b][c][y + r][x + s] * weight[o][c][r][s];
        }
  for (int b = 0; b < batch; b++)
    for (int o = 0; o < cout; o++)
      for (int y = 0; y < h; y++)
        for (int x = 0; x < w; x++)
          out[b][o][y][x] += bias[o];
  for (int b = 0; b < batch; b++)
    for (int o = 0; o < cout; o++)
      for (int y = 0; y < h; y++)
        for (int x = 0; x < w; x++)
          out[b][o][y][x] = out[b][o][y][x] > 0.0f ? out[b][o][y][x] : 0.0f;
}

void run(int size) {
  int batch = 2, cin = size / 3 + 1, cout = size / 2 + 3, h = size + 1,
      w = size + 5, k = 3;
  long weights = (long)cout * cin * k * k, outputs = (long)batch * cout * h * w;
  float *in = new_f32((long)batch * cin * (h + k - 1) * (w + k - 1));
  float *weight = new_f32(weights), *bias = new_f32(cout),
        *out = new_f32(outputs);
  for (long i = 0; i < weights; i++)
    weight[i] -= 1.0f;
  TIMED(conv2d_nchw(batch, cin, cout, h, w, k, (void *)in, (void *)weight, bias,
                    (void *)out));
  digest_f32(out, outputs);
}
