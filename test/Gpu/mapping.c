// Parallel loops become threads, and the loops that carry dependences between
// them stay on the host.
//
// RUN: %print schedule --poly-target=gpu-emulated | FileCheck %s
// RUN: %emulate
// RUN: %if ptxas %{ %ptxas %}
#define SIZES 0, 1, 2, 7, 40
#include "harness.h"

// The scalar stays in a register, so there is one launch and no temporary.
// CHECK-LABEL: gpu schedule:
// CHECK-NOT: temporary
// CHECK: {{^}}  points S0 S1 S2, threads {{{[^}]*}}} {{{[^}]*}}} {{{[^}]*}}}{{$}}
KERNEL void horner(int p, int n, int terms, float c[p][terms], float in[p][n][n],
                   float out[p][n][n]) {
  for (int z = 0; z < p; z++)
    for (int y = 0; y < n; y++)
      for (int x = 0; x < n; x++) {
        float value = 0;
        for (int k = 0; k < terms; k++)
          value = value * in[z][y][x] + c[z][k];
        out[z][y][x] = value / 3;
      }
}

// CHECK-LABEL: gpu schedule:
// CHECK: host loop
// CHECK-NEXT: sequence
// CHECK-NEXT: points S0, threads
// CHECK-NEXT: points S1, threads {{{[^}]*}}} {
KERNEL void eliminate(int n, double A[n][n]) {
  for (int k = 0; k < n; k++)
    for (int i = k + 1; i < n; i++) {
      A[i][k] /= A[k][k] + n;
      for (int j = k + 1; j < n; j++)
        A[i][j] -= A[i][k] * A[k][j];
    }
}

// No loop of the source is parallel, but the diagonals are.
// CHECK-LABEL: gpu schedule:
// CHECK: host loop
// CHECK-NEXT: points S0, threads {{{[^}]*}}} {
KERNEL void relax(int steps, int n, double u[n][n]) {
  for (int t = 0; t < steps; t++)
    for (int i = 1; i < n - 1; i++)
      for (int j = 1; j < n - 1; j++)
        u[i][j] = 0.25 * (u[i - 1][j] + u[i + 1][j] + u[i][j - 1] + u[i][j + 1]);
}

// Row and column k are split off.
// CHECK-LABEL: gpu schedule:
// CHECK: copy out if changed
// CHECK-NEXT: host loop
// CHECK: points S0, threads {{{[^}]*}} < _h0 } {
KERNEL void paths(int n, int d[n][n]) {
  for (int k = 0; k < n; k++)
    for (int i = 0; i < n; i++)
      for (int j = 0; j < n; j++)
        if (d[i][k] + d[k][j] < d[i][j])
          d[i][j] = d[i][k] + d[k][j];
}

// The host's rows may lie anywhere.
// CHECK-LABEL: gpu schedule:
// CHECK: points S0, threads
KERNEL void transpose(int n, short **from, short **to) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      to[i][j] = from[j][i];
}

void run(int n) {
  horner(3, n, 5 + n, NEW(float, 3 * (5 + n)), NEW(float, 3 * n * n),
         NEW(float, 3 * n * n));
  eliminate(n, NEW(double, n * n));
  relax(n / 4 + 2, n, NEW(double, n * n));
  paths(n, NEW(int, n * n));
  short *from[n + 1], *to[n + 1];
  for (int i = 0; i < n; i++)
    from[i] = NEW(short, n), to[i] = NEW(short, n);
  transpose(n, from, to);
}
