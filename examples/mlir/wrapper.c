// Gives product.mlir the interface of product.c.

#include <stdint.h>

struct Memref {
  double *allocated, *aligned;
  int64_t offset, sizes[2], strides[2];
};

void _mlir_ciface_linalg_product(struct Memref *, struct Memref *,
                                 struct Memref *);

void product(int n, double A[n][n], double B[n][n], double C[n][n]) {
  struct Memref a = {*A, *A, 0, {n, n}, {n, 1}};
  struct Memref b = {*B, *B, 0, {n, n}, {n, 1}};
  struct Memref c = {*C, *C, 0, {n, n}, {n, 1}};
  _mlir_ciface_linalg_product(&a, &b, &c);
}
