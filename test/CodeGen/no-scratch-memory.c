// If malloc refuses scratch memory, the original loops run instead. Each of the
// first few requests is refused in turn, and what was granted must be freed.
//
// RUN: %compare -Wl,--wrap=malloc,--wrap=free | FileCheck %s
// CHECK-DAG: forced: poly: product:{{[0-9]+}}: original ({{.*}}memory
// CHECK-DAG: openmp: poly: product:{{[0-9]+}}: original ({{.*}}memory
#define SIZES 150
#include "harness.h"

#include <stdatomic.h>

void *__real_malloc(size_t bytes);
void __real_free(void *block);

static atomic_int grants_left, blocks_held;

void *__wrap_malloc(size_t bytes) {
  if (grants_left-- <= 0) {
    errno = ENOMEM;
    return NULL;
  }
  blocks_held++;
  return __real_malloc(bytes);
}

void __wrap_free(void *block) {
  blocks_held -= block != NULL;
  __real_free(block);
}

KERNEL void product(int n, double A[n][n], double B[n][n], double C[n][n]) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++)
        C[i][j] += A[i][k] * B[j][k];
}

__attribute__((optnone)) void run(int n) {
  static const int grants[] = {0, 1, 2, 3, 1000};
  for (int i = 0; i < 5; i++) {
    grants_left = grants[i];
    product(n, NEW(double, n * n), NEW(double, n * n), NEW(double, n * n));
    OBSERVE((int)blocks_held);
    checkpoint("product");
  }
}
