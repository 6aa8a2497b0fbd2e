// One Jacobi sweep of Laplace's equation over a grid of a few large planes.
// check: 0 1 2 7 33 130
#include "harness.h"

KERNEL void laplace(int nz, int ny, int nx, float u[nz][ny][nx],
                    float v[nz][ny][nx]) {
  for (int z = 1; z < nz - 1; z++)
    for (int y = 1; y < ny - 1; y++)
      for (int x = 1; x < nx - 1; x++)
        v[z][y][x] = (u[z - 1][y][x] + u[z + 1][y][x] + u[z][y - 1][x] +
                      u[z][y + 1][x] + u[z][y][x - 1] + u[z][y][x + 1]) /
                     6.0f;
}

void run(int size) {
  int nz = 6, ny = size + 1, nx = size + 5;
  long cells = (long)nz * ny * nx;
  float *u = new_f32(cells), *v = new_f32(cells);
  TIMED(laplace(nz, ny, nx, (void *)u, (void *)v));
  digest_f32(v, cells);
}
