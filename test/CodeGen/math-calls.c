// A math call runs lane by lane between vectors, or in the host's library.
//
// RUN: %print schedule --poly-target=openmp | FileCheck %s
// RUN: %compare | FileCheck %s --check-prefix=TRACE
//
// DEFINE: %{ir} = %cc --target=x86_64-linux-gnu -march=icelake-server -S -emit-llvm -o - %s \
// DEFINE:   --poly-force
// RUN: %{ir} | FileCheck %s --check-prefix=SCALAR --implicit-check-not=_ZGV
// RUN: %{ir} -fveclib=libmvec | FileCheck %s --check-prefix=LIBRARY
// RUN: %{ir} -fveclib=libmvec -fno-math-errno | FileCheck %s --check-prefix=LIBRARY
// RUN: %if x86 %{ %compare -fveclib=libmvec -lmvec -DROUNDED %}
#define SIZES 0, 1, 5, 37
#include "harness.h"

#include <math.h>

// A vector library may differ in the last bits.
#ifdef ROUNDED
#define RESULT(x) ((x) > 1)
#else
#define RESULT(x) (x)
#endif

// CHECK: parallel
// CHECK: vector 16
// SCALAR-LABEL: define {{.*}} @scaled.poly(
// SCALAR: fdiv <16 x float>
// SCALAR: call float @expf
// LIBRARY-LABEL: define {{.*}} @scaled.poly(
// LIBRARY-COUNT-2: call {{.*}}<8 x float> @_ZGVdN8v_expf
KERNEL void scaled(int n, float A[n][n], float B[n][n]) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      B[i][j] = RESULT(expf((A[i][j] - 1) / B[i][j]));
}

#ifndef ROUNDED
// The last lane to fail sets errno, and lanes that are skipped never do.
// TRACE: forced: poly: failing:{{[0-9]+}}: ran cpu
NOINLINE void failing(int n, double A[n][n], double B[n][n]) {
  for (int j = 0; j < n; j++)
    for (int i = 0; i < n; i++)
      if (A[i][j] > 0.7)
        B[i][j] = log(floor(4 * B[i][j] - 4));
}
#endif

void run(int n) {
  scaled(n, NEW(float, n * n), NEW(float, n * n));
#ifndef ROUNDED
  failing(n, NEW(double, n * n), NEW(double, n * n));
#endif
}
