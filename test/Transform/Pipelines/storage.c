// Temporaries share their memory, and are laid out to suit their uses.
// RUN: %print schedule --poly-tiling=none | FileCheck %s --check-prefix=WHOLE
// RUN: %print schedule | FileCheck %s
// RUN: %compare --poly-tiling=none
// RUN: %compare %small-caches
#define SIZES 0, 1, 4, 37, 270
#include "harness.h"

#include <math.h>

#define EACH(margin)                                                           \
  for (int y = margin; y < n - margin; y++)                                    \
    for (int x = margin; x < n - margin; x++)
#define AROUND(t) (t[y - 1][x] + t[y + 1][x] + t[y][x - 1] * t[y][x + 1])

// The roots overwrite the second, and the third takes the place of the first.
// WHOLE-LABEL: schedule:
// WHOLE-NEXT: slot: {{[a-z_0-9]+}}[*][*] {{[a-z_0-9]+}}[*][*]{{$}}
// WHOLE-NEXT: slot: {{[a-z_0-9]+}}[*][*]{{$}}
// WHOLE-NEXT: sequence
// CHECK-LABEL: schedule:
KERNEL void shared(int n, float in[n][n], float out[n][n]) {
  float first[n][n], second[n][n], roots[n][n], third[n][n];
  EACH(1) first[y][x] = AROUND(in);
  EACH(2) second[y][x] = AROUND(first);
  EACH(2) roots[y][x] = sqrtf(second[y][x] - 9);
  EACH(3) third[y][x] = AROUND(roots);
  EACH(4) out[y][x] = AROUND(third);
}

// WHOLE-LABEL: schedule:
// WHOLE-NOT: register tile
// WHOLE-COUNT-2: vector 16 {{.*}} -> [(i1)]
// CHECK-LABEL: schedule:
// CHECK-NEXT: slot: {{[a-z_0-9]+}}[3][{{[0-9]+}}]{{$}}
KERNEL void transposed(int n, float in[n][n], float out[n][n]) {
  float t[n][n];
  EACH(1) t[x][y] = AROUND(in);
  EACH(2) out[y][x] = t[x][y - 1] * t[x + 1][y + 1];
}

// The planes of a workspace, one of them used twice, are three arrays.
// CHECK-LABEL: schedule:
// CHECK-COUNT-3: slot: {{[a-z_0-9]+}}[3][{{[0-9]+}}]{{$}}
// CHECK-NEXT: sequence
KERNEL void workspace(int n, float in[n][n], float out[n][n]) {
  float (*work)[n][n] = malloc(sizeof(float[2][n][n]));
  EACH(1) work[0][y][x] = AROUND(in);
  EACH(2) work[1][y][x] = AROUND(work[0]);
  EACH(3) work[0][y][x] = AROUND(work[1]);
  EACH(4) out[y][x] = AROUND(work[0]);
  free(work);
}

#define PRODUCT(to, from, added)                                               \
  EACH(0) {                                                                    \
    float sum = 0;                                                             \
    for (int k = 0; k < n; k++)                                                \
      sum += from[y][k] * in[k][x];                                            \
    to[y][x] = sum + added[y][x];                                              \
  }

// The first lives on until the register tile of the last product adds it.
// CHECK-LABEL: schedule:
// CHECK-COUNT-3: slot: {{[a-z_0-9]+}}[{{[0-9]+}}][*]{{$}}
KERNEL void residual(int n, float in[n][n], float out[n][n]) {
  float first[n][n], second[n][n], third[n][n];
  PRODUCT(first, in, in)
  PRODUCT(second, first, in)
  PRODUCT(third, second, in)
  PRODUCT(out, third, first)
}

void run(int size) {
  int n = size + 1;
  shared(n, NEW(float, n * n), NEW(float, n * n));
  checkpoint("shared");
  transposed(n, NEW(float, n * n), NEW(float, n * n));
  checkpoint("transposed");
  workspace(n, NEW(float, n * n), NEW(float, n * n));
  checkpoint("workspace");
  n = n / 4 + 1;
  residual(n, NEW(float, n * n), NEW(float, n * n));
}
