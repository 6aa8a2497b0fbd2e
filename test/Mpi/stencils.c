// REQUIRES: mpi
// RUN: env RANKS=2,6 %distribute
#define SIZES 1, 4, 9, 150
#include "harness.h"

// Halos on two axes, and buffers that swap.
KERNEL void plate(int steps, int m, int n, float (*u)[n], float (*v)[n]) {
  for (int t = 0; t < steps; t++) {
    for (int i = 1; i < m - 1; i++)
      for (int j = 1; j < n - 1; j++)
        v[i][j] = 0.25f * (u[i - 1][j] + u[i + 1][j] + u[i][j - 1] + u[i][j + 1]);
    float(*old)[n] = u;
    u = v;
    v = old;
  }
}

KERNEL void ring(int steps, int n, double *u, double *v) {
  for (int t = 0; t < steps; t++) {
    for (int i = 0; i < n; i++)
      v[i] = 0.5 * u[i] + 0.5 * u[(i + 1) % n];
    for (int i = 0; i < n; i++)
      u[i] = v[i];
  }
}

// Fronts of different slopes, a source, and a conditional store.
KERNEL void lopsided(int steps, int n, int *u, int *v, const int *source) {
  for (int t = 0; t < steps; t++) {
    for (int i = 3; i < n - 1; i++)
      v[i] = (u[i - 3] + u[i + 1]) % 1000;
    for (int i = 3; i < n - 1; i++)
      if (u[i] < v[i] + 200)
        u[i] = v[i];
    u[n / 2] += source[t];
  }
}

// In place, so a wavefront.
KERNEL void sweeps(int steps, int n, double u[n][n]) {
  for (int t = 0; t < steps; t++)
    for (int i = 1; i < n - 1; i++)
      for (int j = 1; j < n - 1; j++)
        u[i][j] = 0.25 * (u[i - 1][j] + u[i + 1][j] + u[i][j - 1] + u[i][j + 1]);
}

void run(int n) {
  plate(n, n + 9, n, NEW(float, (n + 9) * n), NEW(float, (n + 9) * n));
  checkpoint("plate");
  ring(n, n * n, NEW(double, n * n), NEW(double, n * n));
  checkpoint("ring");
  lopsided(n, n * n, NEW(int, n * n), NEW(int, n * n), NEW(int, n));
  checkpoint("lopsided");
  sweeps(n / 3 + 1, n, NEW(double, n * n));
}
