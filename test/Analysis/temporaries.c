// An array dies in a region if nothing can read it afterwards.
// RUN: %print regions --poly-target=gpu-emulated -g | FileCheck %s
#include <stdlib.h>
#include <string.h>

#define STAGES(t)                                                              \
  for (int y = 0; y < n; y++)                                                  \
    for (int x = 0; x < n; x++)                                                \
      t[y * n + x] += in[y * n + x];                                           \
  for (int y = 0; y < n; y++)                                                  \
    for (int x = 0; x < n; x++)                                                \
      out[y * n + x] = t[x * n + y];

void keep(float *);

// CHECK-LABEL: region heap:
// CHECK: array t: {{.*}}], dies, undefined on entry{{$}}
// CHECK: array out: {{.*}}]{{$}}
void heap(int n, const float *in, float *out) {
  float *t = malloc(sizeof(float) * n * n);
  STAGES(t)
  free(t);
}

// CHECK-LABEL: region cleared:
// CHECK: array {{.*}}], dies, zeros on entry{{$}}
void cleared(int n, const float *in, float *out) {
  float t[n * n];
  memset(t, 0, sizeof t);
  STAGES(t)
}

// CHECK-LABEL: region copied:
// CHECK: array {{.*}}], dies{{$}}
void copied(int n, const float *in, float *out) {
  float t[n * n];
  memcpy(t, out, sizeof t);
  keep(0);
  STAGES(t)
}

// CHECK-LABEL: region read_later:
// CHECK: array t: {{.*}}]{{$}}
float read_later(int n, const float *in, float *out) {
  float *t = calloc(n * n, sizeof(float));
  STAGES(t)
  keep(0);
  return t[n];
}

// CHECK-LABEL: region escapes:
// CHECK: array t: {{.*}}]{{$}}
void escapes(int n, const float *in, float *out) {
  float *t = calloc(n * n, sizeof(float));
  keep(t);
  STAGES(t)
}

// CHECK-LABEL: region runs_again:
// CHECK: array t: {{.*}}]{{$}}
void runs_again(int n, const float *in, float *out) {
  float *t = calloc(n * n, sizeof(float));
  for (int round = 0; round < n; round++) {
    STAGES(t)
    keep(0);
  }
  free(t);
}
