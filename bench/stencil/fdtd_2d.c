// Transverse magnetic waves on a Yee grid with conducting walls and a point
// source. check: 0 1 2 7 33 130   small: 18   large: 2800
#include "harness.h"

KERNEL void fdtd_2d(int steps, int m, int n, double ce, double ch,
                    const double *source, double Ez[m + 1][n + 1],
                    double Hx[m + 1][n], double Hy[m][n + 1]) {
  for (int t = 0; t < steps; t++) {
    for (int i = 0; i <= m; i++)
      for (int j = 0; j < n; j++)
        Hx[i][j] -= ch * (Ez[i][j + 1] - Ez[i][j]);
    for (int i = 0; i < m; i++)
      for (int j = 0; j <= n; j++)
        Hy[i][j] += ch * (Ez[i + 1][j] - Ez[i][j]);
    for (int i = 1; i < m; i++)
      for (int j = 1; j < n; j++)
        Ez[i][j] +=
            ce * ((Hy[i][j] - Hy[i - 1][j]) - (Hx[i][j] - Hx[i][j - 1]));
    Ez[m / 2][n / 2] += source[t];
  }
}

void run(int size) {
  int m = size + 1, n = size + 7, steps = size <= 500 ? size : 21;
  long ez = (long)(m + 1) * (n + 1), hx = (long)(m + 1) * n,
       hy = (long)m * (n + 1);
  double *source = new_f64(steps), *Ez = new_f64(ez), *Hx = new_f64(hx),
         *Hy = new_f64(hy);
  TIMED(fdtd_2d(steps, m, n, 0.6, 0.4, source, (void *)Ez, (void *)Hx,
                (void *)Hy));
  digest_f64(Ez, ez);
  digest_f64(Hx, hx);
  digest_f64(Hy, hy);
}
