// A batched 3x3 convolution in NHWC layout with stride 2 and one cell of zero
// padding. check: 0 1 2 7 33 70   small: 7   large: 150
// flops: 1307024896
#include "harness.h"

KERNEL void conv2d_nhwc_strided(int batch, int h, int w, int cin, int cout,
                                int oh, int ow, float in[batch][h][w][cin],
                                float weight[3][3][cin][cout],
                                float out[batch][oh][ow][cout]) {
  for (int b = 0; b < batch; b++)
    for (int y = 0; y < oh; y++)
      for (int x = 0; x < ow; x++)
        for (int o = 0; o < cout; o++) {
          float sum = 0.0f;
          for (int r = 0; r < 3; r++)
            for (int s = 0; s < 3; s++) {
              int iy = 2 * y + r - 1, ix = 2 * x + s - 1;
              if (iy >= 0 && iy < h && ix >= 0 && ix < w)
                for (int c = 0; c < cin; c++)
                  sum += in[b][iy][ix][c] * weight[r][s][c][o];
            }
          out[b][y][x][o] = sum;
        }
}

void run(int size) {
  int batch = 2, h = size + 1, w = size + 5, cin = size / 2 + 1,
      cout = size / 2 + 7;
  int oh = (h + 1) / 2, ow = (w + 1) / 2;
  long outputs = (long)batch * oh * ow * cout;
  float *in = new_f32((long)batch * h * w * cin),
        *weight = new_f32(9L * cin * cout);
  float *out = new_f32(outputs);
  TIMED(conv2d_nhwc_strided(batch, h, w, cin, cout, oh, ow, (void *)in,
                            (void *)weight, (void *)out));
  digest_f32(out, outputs);
}
