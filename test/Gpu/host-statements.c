// A statement that the device cannot compute as the host does stays there, and
// the rest of its region does not.
//
// RUN: %print schedule --poly-target=gpu-emulated -Rpass-missed=poly -fno-caret-diagnostics \
// RUN:   | FileCheck %s
// RUN: %emulate | FileCheck %s --check-prefix=TRACE
// RUN: clang -O3 %harness "%s" -lm -o "%t.plain" && "%t.plain" > "%t.expected"
// RUN: %cc --poly-target=gpu-emulated --poly-force --poly-trace "%s" -lm -o "%t"
// RUN: env POLY_GPU_FAULT=failed-download "%t" 2> "%t.trace" | diff "%t.expected" -
// RUN: FileCheck %s --check-prefix=FAULT < "%t.trace"
//
// TRACE: forced: poly: softmax:{{[0-9]+}}: ran gpu-emulated, rect, some statements on the host
// FAULT: softmax:{{[0-9]+}}: not on the GPU (a launch or a copy failed)
#define SIZES 0, 1, 7, 40
#include "harness.h"
#include <math.h>

// CHECK-LABEL: gpu schedule:
// CHECK: product S0
// CHECK: on the host S{{[0-9]}}{{$}}
// CHECK: points
// CHECK: the statement in line [[@LINE+9]] stays on the host: the call to 'expf' would round differently
KERNEL void softmax(int n, float scale, float A[n][n], float S[n][n]) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++)
        S[i][j] += A[i][k] * A[j][k];
  for (int i = 0; i < n; i++) {
    float total = 0;
    for (int j = 0; j < n; j++)
      total += S[i][j] = expf(scale * S[i][j]);
    for (int j = 0; j < n; j++)
      S[i][j] /= total;
  }
}

// CHECK-LABEL: gpu schedule:
// CHECK: host loop
// CHECK-NEXT: sequence
// CHECK-NEXT: on the host S0
// CHECK-NEXT: points S1
KERNEL void driven(int steps, int n, double **u, double **v) {
  for (int t = 0; t < steps; t++) {
    for (int i = 0; i < n; i++)
      u[i][0] = fmod(v[i][1] + t, 1.25);
    for (int i = 0; i < n; i++)
      for (int j = 1; j < n + 2; j++)
        v[i][j] = 0.5 * (v[i][j] + u[i][j - 1]);
  }
}

void run(int n) {
  softmax(n, 0.01f, NEW(float, n * n), NEW(float, n * n));
  checkpoint("in range");
  softmax(n, -100, NEW(float, n * n), NEW(float, n * n));
  checkpoint("sets errno");
  double *u[n + 1], *v[n + 1];
  for (int i = 0; i < n; i++)
    u[i] = NEW(double, n + 2), v[i] = NEW(double, n + 2);
  driven(5, n, u, v);
}
