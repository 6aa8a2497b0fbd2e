// The emulator makes a dropped copy or barrier change the result, and counts
// what a device would do.
//
// RUN: clang -O3 %harness "%s" -o "%t.plain" && "%t.plain" > "%t.expected"
// DEFINE: %{build} = %cc --poly-target=gpu-emulated --poly-force "%s" -o "%t"
// DEFINE: %{count} = env POLY_GPU_PROFILE=1 "%t" > /dev/null
// RUN: %{build} && "%t" | diff "%t.expected" -
// RUN: %{count} 2> "%t.counts"
//
// DEFINE: %{all-differ} = > "%t.wrong" && not grep -Fx -f "%t.expected" "%t.wrong"
// RUN: env POLY_GPU_FAULT=drop-upload "%t" %{all-differ}
// RUN: env POLY_GPU_FAULT=drop-download "%t" %{all-differ}
// RUN: env POLY_GPU_FAULT=drop-barrier "%t" | grep -v run %{all-differ}
//
// RUN: %{build} --poly-tiling=none && %{count} 2> "%t.none"
// RUN: %{build} --poly-tiling=none --poly-collapse=false && %{count} 2> "%t.uncollapsed"
// RUN: %{build} --poly-tiling=hexagonal && %{count} 2> "%t.hexagonal"
// RUN: %{build} --poly-tiling=split && %{count} 2> "%t.split"
// RUN: env POLY_GPU_FAULT=drop-barrier "%t" | grep steps %{all-differ}
// RUN: %{python} "%S/Inputs/counts.py" "%t"
#define SIZES 128
#include "harness.h"

KERNEL void product(int n, float A[n][n], float B[n][n], float C[n][n]) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++)
        C[i][j] += A[i][k] * B[k][j];
}

KERNEL void jacobi(int steps, int n, float u[n][n], float v[n][n]) {
  for (int t = 0; t < steps; t++) {
    for (int i = 1; i < n - 1; i++)
      for (int j = 1; j < n - 1; j++)
        v[i][j] = 0.25f * (u[i - 1][j] + u[i + 1][j] + u[i][j - 1] + u[i][j + 1]);
    for (int i = 1; i < n - 1; i++)
      for (int j = 1; j < n - 1; j++)
        u[i][j] = 0.25f * (v[i - 1][j] + v[i + 1][j] + v[i][j - 1] + v[i][j + 1]);
  }
}

KERNEL void planes(int p, int n, float in[p][n][n], float out[p][n][n]) {
  for (int z = 0; z < p; z++)
    for (int y = 0; y < n; y++)
      for (int x = 0; x < n; x++)
        out[z][y][x] = in[z][y][x] * z;
}

// Inputs/counts.py knows these calls.
void run(int n) {
  product(n, NEW(float, n * n), NEW(float, n * n), NEW(float, n * n));
  checkpoint("product");
  jacobi(4, n, NEW(float, n * n), NEW(float, n * n));
  checkpoint("few steps");
  jacobi(24, n, NEW(float, n * n), NEW(float, n * n));
  checkpoint("many steps");
  planes(2, n, NEW(float, 2 * n * n), NEW(float, 2 * n * n));
}
