// A kernel rounds as the host does, or else the region stays there.
//
// REQUIRES: x86
// DEFINE: %{ptx} = %cc -c "%s" -o /dev/null --poly-force --poly-target=gpu \
// DEFINE:   --poly-print=ptx -Rpass-missed=poly -fno-caret-diagnostics
// RUN: %{ptx} -march=x86-64 2>&1 | FileCheck %s --check-prefixes=CHECK,APART,STRICT
// RUN: %{ptx} -march=x86-64-v3 2>&1 | FileCheck %s --check-prefixes=CHECK,FUSED,STRICT
// RUN: env CUDA_PATH="%t.none" %{ptx} -ffast-math 2>&1 | FileCheck %s --check-prefix=ABSENT
// RUN: %if libdevice %{ %{ptx} -ffast-math 2>&1 | FileCheck %s --check-prefix=FAST %}
// RUN: %if libdevice && ptxas %{ %ptxas -ffast-math %}
#include <math.h>

#define EACH                                                                   \
  for (int i = 0; i < n; i++)                                                  \
    for (int j = 0; j < n; j++)

// CHECK: .target sm_70
// CHECK-DAG: sqrt.rn.f32
// CHECK-DAG: div.rn.f32
// APART-DAG: mul.rn.f32
// APART-DAG: add.rn.f32
// FUSED-DAG: fma.rn.f32
// CHECK-NOT: {{ftz|approx}}
void exact(int n, float A[n][n], float B[n][n]) {
  EACH A[i][j] = sqrtf(B[i][j]) * A[i][j] + 3 / B[j][i];
}

// STRICT: not on the GPU: the call to 'expf' would round differently
// ABSENT: not on the GPU: the call to {{.*}}exp{{.*}} needs CUDA's libdevice
// FAST: ex2.approx
void grow(int n, float A[n][n]) { EACH A[i][j] = expf(A[i][j]); }

// CHECK: not on the GPU: a GPU lacks a type
void extended(int n, long double A[n][n]) { EACH A[i][j] *= 3; }

// CHECK: not on the GPU: a subscript depends on data
void gather(int n, int *restrict index, float A[restrict n][n], float B[restrict n][n]) {
  EACH A[i][j] = B[i][index[j]];
}

// CHECK: not on the GPU: some elements are used only under a condition
void masked(int n, float A[n][n], float B[n][n]) {
  EACH if (B[i][j] > 1) A[i][j] = 0;
}
