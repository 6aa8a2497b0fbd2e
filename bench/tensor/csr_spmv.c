// y = A * x, with A sparse in compressed rows that grow longer.
// check: 0 1 2 7 33 130   small: 8   large: 700
#include "harness.h"

KERNEL void csr_spmv(int m, const int *start, const int *column,
                     const double *value, const double *x, double *y) {
  for (int i = 0; i < m; i++) {
    double sum = 0;
    for (int e = start[i]; e < start[i + 1]; e++)
      sum += value[e] * x[column[e]];
    y[i] = sum;
  }
}

void run(int size) {
  int m = size * size + 1;
  int32_t *start = new_i32(m + 1);
  start[0] = 0;
  for (int i = 0; i < m; i++)
    start[i + 1] = start[i] + start[i + 1] % (2 + 60L * i / m);
  int32_t *column = new_i32(start[m]);
  for (int i = 0; i < m; i++)
    for (int e = start[i]; e < start[i + 1]; e++)
      column[e] = (i + column[e] * 61) % m;
  double *value = new_f64(start[m]), *x = new_f64(m), *y = new_f64(m);
  TIMED(csr_spmv(m, start, column, value, x, y));
  digest_f64(y, m);
}
