// Stages with sums of their own get whole tiles, and the planner's kernels.
// RUN: %print schedule --poly-target=openmp | FileCheck %s
// RUN: %compare %small-caches
#define SIZES 0, 1, 6, 41, 270
#include "harness.h"

#include <math.h>

// Each head gets scores of its own, and the weights overwrite them. Threads
// take tiles, or with few rows share the stages of each.
// CHECK-LABEL: schedule:
// CHECK-NEXT: slot of each thread: {{[a-z_0-9]+}}[1][{{[0-9]+}}][*]{{$}}
// CHECK-NEXT: sequence
// CHECK: loop _where
// CHECK-NEXT: parallel loop _cut0, collapsing _cut1
// CHECK-COUNT-2: register tile {{.*}} pack
// CHECK: loop _where
// CHECK-NEXT: loop _cut0
// CHECK: parallel
KERNEL void attend(int heads, int n, int m, int d, float Q[heads][n][d],
                   float K[heads][m][d], float O[heads][n][d]) {
  float (*score)[m] = malloc(sizeof(float[n][m]));
  float (*weight)[m] = malloc(sizeof(float[n][m]));
  for (int h = 0; h < heads; h++) {
    for (int i = 0; i < n; i++)
      for (int j = 0; j < m; j++) {
        float dot = 0;
        for (int k = 0; k < d; k++)
          dot += Q[h][i][k] * K[h][j][k];
        score[i][j] = dot;
      }
    for (int i = 0; i < n; i++)
      for (int j = 0; j < m; j++)
        weight[i][j] = expf(-3 * score[i][j]);
    for (int i = 0; i < n; i++)
      for (int k = 0; k < d; k++) {
        float sum = 0;
        for (int j = 0; j < m; j++)
          sum += weight[i][j] * K[h][j][k];
        O[h][i][k] = sum;
      }
  }
  free(score);
  free(weight);
}

// CHECK-LABEL: schedule:
// CHECK-NEXT: slot of each thread: {{[a-z_0-9]+}}[{{[0-9]+}}][{{[0-9]+}}]{{$}}
// CHECK-NEXT: sequence
// CHECK-NEXT: parallel {{.*}} _cut0, collapsing _cut1
// CHECK: register tile
KERNEL void pooled(int f, int c, int w, float in[c][2 * w + 1],
                   float weight[f][c][2], float out[f][w]) {
  float conv[f][2 * w];
  for (int o = 0; o < f; o++)
    for (int x = 0; x < 2 * w; x++) {
      float sum = 0;
      for (int i = 0; i < c; i++)
        sum += weight[o][i][0] * in[i][x] - weight[o][i][1] * in[i][x + 1];
      conv[o][x] = sum;
    }
  for (int o = 0; o < f; o++)
    for (int x = 0; x < w; x++)
      out[o][x] = fmaxf(conv[o][2 * x], conv[o][2 * x + 1]);
}

// The caller's scratch row blocks no thread, and ends with its last values.
// CHECK-LABEL: schedule:
// CHECK-NEXT: slot of each thread: {{[a-z_0-9]+}}[1][{{[0-9]+}}]{{$}}
// CHECK-NEXT: sequence
// CHECK-NEXT: parallel {{.*}} _cut0, collapsing _cut1
KERNEL void scratch(int n, int m, double A[n][m], double row[m],
                    double B[n][m]) {
  for (int i = 0; i < n; i++) {
    for (int j = 0; j < m; j++)
      row[j] = A[i][j] * A[i][j];
    for (int j = 1; j < m - 1; j++)
      B[i][j] = row[j - 1] - row[j + 1];
  }
}

void run(int size) {
  int n = size + 1, m = size / 2 + 3, d = size / 8 + 2;
  attend(3, n, m, d, NEW(float, 3 * n * d), NEW(float, 3 * m * d),
         NEW(float, 3 * n * d));
  checkpoint("attend");
  pooled(m, d, n, NEW(float, d * (2 * n + 1)), NEW(float, 2 * m * d),
         NEW(float, m * n));
  checkpoint("pooled");
  scratch(m, n, NEW(double, m * n), NEW(double, n), NEW(double, m * n));
}
