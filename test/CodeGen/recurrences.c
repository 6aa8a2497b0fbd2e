// Recurrences run in vectors across rows or diagonals, or else jammed.
//
// RUN: %print schedule | FileCheck %s
// RUN: %compare
// RUN: %compare %small-caches
// RUN: %if avx2 %{ %compare -march=x86-64-v3 %}
#include "harness.h"

static int least(int a, int b) { return a < b ? a : b; }

// CHECK: ordered register tile {{.*}} 1 x 16 lanes (1, -1), depth (0, 1)
KERNEL void diagonals(int m, int n, const uint8_t *a, const uint8_t *b,
                      int D[m][n]) {
  for (int i = 1; i < m; i++)
    for (int j = 1; j < n; j++)
      D[i][j] = least(D[i - 1][j - 1] + (a[i] < b[j]),
                      least(D[i - 1][j], D[i][j - 1]) + 1);
}

// CHECK: ordered register tile {{.*}} 1 x 16 lanes (1, -2), depth (0, 1)
KERNEL void steeper(int m, int n, float A[m][n]) {
  for (int i = 1; i < m - 1; i++)
    for (int j = 1; j < n - 1; j++)
      A[i][j] = 0.25f * (A[i][j - 1] + A[i - 1][j + 1] + A[i + 1][j] + A[i][j]);
}

// CHECK: ordered register tile {{.*}} rows (1, 0), 1 x 1 lanes
KERNEL void extended(int m, int n, unsigned __int128 A[m][n]) {
  for (int i = 1; i < m; i++)
    for (int j = 1; j < n; j++)
      A[i][j] = A[i][j - 1] * A[i - 1][j] + 1;
}

void run(int m) {
  int n = 2 * m + 5;
  diagonals(m, n, NEW(uint8_t, m), NEW(uint8_t, n), NEW(int, m * n));
  checkpoint("diagonals");
  steeper(m, n, NEW(float, m * n));
  checkpoint("steeper");
  extended(m, n, NEW(uint64_t, 2 * m * n));
}
