// What dense/gemm.c computes, by OpenBLAS. Names its kernel on standard error.
#include "harness.h"

#include <cblas.h>
#include <stdio.h>

void run(int size) {
  int m = size + 1, n = size + 3, p = size + 11;
  double *A = new_f64((long)m * p), *B = new_f64((long)p * n),
         *C = new_f64((long)m * n);
  TIMED(cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, m, n, p, 1.25, A,
                    p, B, n, 0.75, C, n));
  digest_f64(C, (long)m * n);
  fprintf(stderr, "%s\n", openblas_get_corename());
}
