// A square product of floats, by OpenBLAS.
#include "harness.h"

#include <cblas.h>

void run(int n) {
  long count = (long)n * n;
  float *A = new_f32(count), *B = new_f32(count), *C = new_f32(count);
  TIMED(cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, n, n, n, 1, A, n,
                    B, n, 1, C, n));
  digest_f32(C, count);
}
