// A window of several loops runs for a whole block of results, which stay in
// registers from their first value to their activation.
//
// RUN: %print schedule | FileCheck %s
// RUN: %compare
// RUN: %compare %small-caches
// RUN: %if x86 %{ %compare -march=x86-64 %}
#define SIZES 1, 2, 7, 19, 37
#include "harness.h"

// The lanes follow the image's rows, so nothing needs packing.
// CHECK: jammed nest S0 S1 S2 S3: {{[0-9]}} rows (0, 1, 0, 0, 0, 0), {{[0-9]}} x 16 lanes (0, 0, 1, 0, 0, 0){{$}}
KERNEL void planes(int h, int w, int cin, int cout, int k,
                   float in[cin][h + k - 1][w + k - 1],
                   float weight[cout][cin][k][k], float bias[cout],
                   float out[h][cout][w]) {
  for (int y = 0; y < h; y++)
    for (int o = 0; o < cout; o++)
      for (int x = 0; x < w; x++) {
        out[y][o][x] = 0;
        for (int c = 0; c < cin; c++)
          for (int r = 0; r < k; r++)
            for (int s = 0; s < k; s++)
              out[y][o][x] += in[c][y + r][x + s] * weight[o][c][r][s];
      }
  for (int o = 0; o < cout; o++)
    for (int y = 0; y < h; y++)
      for (int x = 0; x < w; x++)
        out[y][o][x] -= bias[o] * cin * k * k;
  for (int y = 0; y < h; y++)
    for (int o = 0; o < cout; o++)
      for (int x = 0; x < w; x++)
        if (out[y][o][x] < 0)
          out[y][o][x] = 0;
}

// LLVM has unrolled this window into statements. Its weights are transposed
// once, and the padded columns run alone.
// CHECK: jammed nest {{(S[0-9]+ )+}}S{{[0-9]+}}: {{[0-9]}} rows (1, 0, 0), {{[0-9]}} x 16 lanes (0, 1, 0), pack
KERNEL void pixels(int w, int ow, int cin, int cout, float in[w][cin],
                   float weight[cout][3][cin], float out[ow][cout]) {
  for (int x = 0; x < ow; x++)
    for (int o = 0; o < cout; o++) {
      float sum = 0;
      for (int s = 0; s < 3; s++)
        if (2 * x + s - 1 >= 0 && 2 * x + s - 1 < w)
          for (int c = 0; c < cin; c++)
            sum += in[2 * x + s - 1][c] * weight[o][s][c];
      out[x][o] += sum;
    }
}

// Here the padding has to cut the lanes.
// CHECK: jammed nest {{.*}} x 8 lanes (0, 1, 0, 0){{$}}
KERNEL void image(int h, int w, int k, double in[h][w], double weight[k][k],
                  double out[h][w]) {
  for (int y = 0; y < h; y++)
    for (int x = 0; x < w; x++)
      for (int r = 0; r < k; r++)
        for (int s = 0; s < k; s++)
          if (y + r >= 2 && y + r - 2 < h && x + s >= 2 && x + s - 2 < w)
            out[y][x] += in[y + r - 2][x + s - 2] * weight[r][s];
}

// CHECK: tile
// CHECK-NEXT: jammed nest S0 S1: {{[0-9]}} rows (0, 1, 0, 0, 0), {{[0-9]}} x 16 lanes (0, 0, 1, 0, 0){{$}}
KERNEL void depthwise(int h, int w, int n, int k,
                      float in[h + k - 1][w + k - 1][n], float weight[k][k][n],
                      float out[h][w][n]) {
  for (int y = 0; y < h; y++)
    for (int x = 0; x < w; x++)
      for (int c = 0; c < n; c++) {
        float sum = 0;
        for (int r = 0; r < k; r++)
          for (int s = 0; s < k; s++)
            sum += in[y + r][x + s][c] * weight[r][s][c];
        out[y][x][c] = sum;
      }
}

// Only the border clamps its subscripts.
// CHECK: jammed nest S0 S1 S1border: {{[2-9]}} rows
KERNEL void clamped(int h, int w, int k, float in[h][w], float weight[k][k],
                    float out[h][w]) {
  for (int y = 0; y < h; y++)
    for (int x = 0; x < w; x++) {
      float sum = 0;
      for (int r = 0; r < k; r++)
        for (int s = 0; s < k; s++) {
          int v = y + r - 1, u = x + s - 1;
          v = v < 0 ? 0 : v, u = u < 0 ? 0 : u;
          sum += in[v < h ? v : h - 1][u < w ? u : w - 1] * weight[r][s];
        }
      out[y][x] = sum;
    }
}

void run(int n) {
  int h = n / 4 + 1, w = n + 20, cin = n / 2 + 1, cout = n + 3, k = 3 + n % 3;
  int padded = (h + k - 1) * (w + k - 1);
  planes(h, w, cin, cout, k, NEW(float, cin * padded),
         NEW(float, cout * cin * k * k), NEW(float, cout),
         NEW(float, h * cout * w));
  checkpoint("planes");
  pixels(w, (w + 1) / 2, cin, 2 * cout, NEW(float, w * cin),
         NEW(float, 2 * cout * 3 * cin), NEW(float, (w + 1) / 2 * 2 * cout));
  checkpoint("pixels");
  image(n + 2, w, k, NEW(double, (n + 2) * w), NEW(double, k * k),
        NEW(double, (n + 2) * w));
  checkpoint("image");
  clamped(n, 3 * n, k, NEW(float, 3 * n * n), NEW(float, k * k),
          NEW(float, 3 * n * n));
  checkpoint("clamped");
  depthwise(h, w, 2 * n, k, NEW(float, padded * 2 * n),
            NEW(float, k * k * 2 * n), NEW(float, h * w * 2 * n));
}
