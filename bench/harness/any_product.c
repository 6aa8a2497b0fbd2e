// Times whichever product() it is linked with: that of examples/product.c, or
// that of examples/mlir.
// large: 900
#include "harness.h"

void product(int n, double A[n][n], double B[n][n], double C[n][n]);

void run(int n) {
  long size = (long)n * n;
  double *A = new_f64(size), *B = new_f64(size), *C = new_f64(size);
  TIMED(product(n, (void *)A, (void *)B, (void *)C));
  digest_f64(C, size);
}
