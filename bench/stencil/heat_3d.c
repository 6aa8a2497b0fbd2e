// Explicit seven-point heat conduction in a box, from u into v and back in each
// step. check: 0 1 2 7 33 70   small: 8   large: 230
#include "harness.h"

KERNEL void heat_3d(int steps, int nz, int ny, int nx, double rate,
                    double u[nz][ny][nx], double v[nz][ny][nx]) {
  for (int t = 0; t < steps; t++) {
    for (int z = 1; z < nz - 1; z++)
      for (int y = 1; y < ny - 1; y++)
        for (int x = 1; x < nx - 1; x++)
          v[z][y][x] = u[z][y][x] + rate * (u[z - 1][y][x] + u[z + 1][y][x] +
                                            u[z][y - 1][x] + u[z][y + 1][x] +
                                            u[z][y][x - 1] + u[z][y][x + 1] -
                                            6.0 * u[z][y][x]);
    for (int z = 1; z < nz - 1; z++)
      for (int y = 1; y < ny - 1; y++)
        for (int x = 1; x < nx - 1; x++)
          u[z][y][x] = v[z][y][x] + rate * (v[z - 1][y][x] + v[z + 1][y][x] +
                                            v[z][y - 1][x] + v[z][y + 1][x] +
                                            v[z][y][x - 1] + v[z][y][x + 1] -
                                            6.0 * v[z][y][x]);
  }
}

void run(int size) {
  int nz = size + 1, ny = size + 3, nx = size + 9,
      steps = size <= 100 ? (size + 1) / 2 : 16;
  long cells = (long)nz * ny * nx;
  double *u = new_f64(cells), *v = new_f64(cells);
  TIMED(heat_3d(steps, nz, ny, nx, 0.1, (void *)u, (void *)v));
  digest_f64(u, cells);
  digest_f64(v, cells);
}
