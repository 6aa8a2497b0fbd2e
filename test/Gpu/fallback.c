// Whatever goes wrong, the host computes the result and the trace says why.
//
// RUN: clang -O3 %harness "%s" -lm -o "%t.plain" && "%t.plain" > "%t.expected"
// RUN: %cc --poly-target=gpu-emulated --poly-force --poly-trace "%s" -lm -o "%t"
// DEFINE: %{fault} =
// DEFINE: %{why} =
// DEFINE: %{try} = env POLY_GPU_FAULT=%{fault} "%t" 2> "%t.trace" | diff "%t.expected" - && \
// DEFINE:   FileCheck %s --check-prefix=FAULT "-DWHY=%{why}" < "%t.trace"
// FAULT-NOT: ran gpu
// FAULT: poly: update:{{[0-9]+}}: not on the GPU ([[WHY]])
// FAULT-NEXT: poly: update:{{[0-9]+}}: ran cpu
// FAULT-NOT: ran gpu
//
// REDEFINE: %{fault} = no-driver
// REDEFINE: %{why} = there is no CUDA driver
// RUN: %{try}
// REDEFINE: %{fault} = no-device
// REDEFINE: %{why} = there is no CUDA device
// RUN: %{try}
// REDEFINE: %{fault} = sm_60
// REDEFINE: %{why} = the device is older than sm_70
// RUN: %{try}
// REDEFINE: %{fault} = no-memory
// REDEFINE: %{why} = the device has too little memory
// RUN: %{try}
// REDEFINE: %{fault} = bad-kernel
// REDEFINE: %{why} = the driver rejected a kernel
// RUN: %{try}
// REDEFINE: %{fault} = failed-launch
// REDEFINE: %{why} = a launch or a copy failed
// RUN: %{try}
// REDEFINE: %{fault} = failed-download
// RUN: %{try}
//
// RUN: "%t" 2> "%t.trace" | diff "%t.expected" - && FileCheck %s < "%t.trace"
// CHECK: update:{{[0-9]+}}: ran gpu-emulated
// CHECK: update:{{[0-9]+}}: not on the GPU (the floating-point mode is not the default)
// CHECK: update:{{[0-9]+}}: not on the GPU (the square root of a negative number must set errno)
// CHECK: update:{{[0-9]+}}: not on the GPU (the process is a forked child)
//
// RUN: %cc --poly-target=gpu --poly-force --poly-trace "%s" -lm -o "%t"
// RUN: "%t" 2> "%t.trace" | diff "%t.expected" -
// RUN: %if no-gpu %{ grep "not on the GPU (there is no CUDA" "%t.trace" %}
#define SIZES 40
#include "harness.h"
#include <fenv.h>
#include <math.h>
#include <sys/wait.h>

// It works in place, so a result that came back early would be applied twice.
KERNEL void update(int n, double A[n][n], double B[n][n]) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      A[i][j] = A[i][j] / 3 + sqrt(B[j][i]);
}

void run(int n) {
  double *A = NEW(double, n * n), *B = NEW(double, n * n);
  update(n, (void *)A, (void *)B);
  OBSERVE(errno);
  fesetround(FE_UPWARD);
  update(n, (void *)A, (void *)B);
  fesetround(FE_TONEAREST);
  B[n] = -1;
  update(n, (void *)A, (void *)B);

  if (!fork()) {
    update(n, (void *)A, (void *)B);
    checkpoint("child");
    _exit(0);
  }
  int status;
  wait(&status);
  OBSERVE(status);
}
