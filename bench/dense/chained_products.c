// G = (A * B) * (C * D), as three matrix products.
//
// check: 0 1 2 7 33 130   small: 16   large: 600
#include "harness.h"

KERNEL void chained_products(int m, int p, int q, int r, int n, double A[m][p],
                             double B[p][q], double C[q][r], double D[r][n],
                             double AB[m][q], double CD[q][n], double G[m][n]) {
  for (int i = 0; i < m; i++)
    for (int j = 0; j < q; j++) {
      AB[i][j] = 0.0;
      for (int k = 0; k < p; k++)
        AB[i][j] += A[i][k] * B[k][j];
    }
  for (int i = 0; i < q; i++)
    for (int j = 0; j < n; j++) {
      CD[i][j] = 0.0;
      for (int k = 0; k < r; k++)
        CD[i][j] += C[i][k] * D[k][j];
    }
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++) {
      G[i][j] = 0.0;
      for (int k = 0; k < q; k++)
        G[i][j] += AB[i][k] * CD[k][j];
    }
}

void run(int size) {
  int m = size + 1, p = size + 7, q = size + 3, r = size + 9, n = size + 5;
  double *A = new_f64((long)m * p), *B = new_f64((long)p * q);
  double *C = new_f64((long)q * r), *D = new_f64((long)r * n);
  double *AB = new_f64((long)m * q), *CD = new_f64((long)q * n),
         *G = new_f64((long)m * n);
  TIMED(chained_products(m, p, q, r, n, (void *)A, (void *)B, (void *)C,
                         (void *)D, (void *)AB, (void *)CD, (void *)G));
  digest_f64(AB, (long)m * q);
  digest_f64(CD, (long)q * n);
  digest_f64(G, (long)m * n);
}
