// The tensor contraction C[a][b][c][d] += sum over e and f of A[a][e][b][f] *
// B[d][f][c][e]. check: 0 1 2 7 18 34   small: 6   large: 56
// flops: 1088078472
#include "harness.h"

KERNEL void contraction_4d(int na, int nb, int nc, int nd, int ne, int nf,
                           float A[na][ne][nb][nf], float B[nd][nf][nc][ne],
                           float C[na][nb][nc][nd]) {
  for (int a = 0; a < na; a++)
    for (int b = 0; b < nb; b++)
      for (int c = 0; c < nc; c++)
        for (int d = 0; d < nd; d++)
          for (int e = 0; e < ne; e++)
            for (int f = 0; f < nf; f++)
              C[a][b][c][d] += A[a][e][b][f] * B[d][f][c][e];
}

void run(int size) {
  int na = size / 5 + 1, nb = size + 1, nc = size / 4 + 3;
  int nd = size + 3, ne = size / 5 + 2, nf = size + 5;
  long outputs = (long)na * nb * nc * nd;
  float *A = new_f32((long)na * ne * nb * nf),
        *B = new_f32((long)nd * nf * nc * ne);
  float *C = new_f32(outputs);
  TIMED(
      contraction_4d(na, nb, nc, nd, ne, nf, (void *)A, (void *)B, (void *)C));
  digest_f32(C, outputs);
}
