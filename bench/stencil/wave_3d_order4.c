// Leapfrog acoustic waves in a box of varying sound speed, fourth order in
// space. check: 0 1 2 7 33 70   small: 8   large: 260
#include "harness.h"

static inline float laplacian(int nz, int ny, int nx, float p[nz][ny][nx],
                              int z, int y, int x) {
  float near = p[z - 1][y][x] + p[z + 1][y][x] + p[z][y - 1][x] +
               p[z][y + 1][x] + p[z][y][x - 1] + p[z][y][x + 1];
  float far = p[z - 2][y][x] + p[z + 2][y][x] + p[z][y - 2][x] +
              p[z][y + 2][x] + p[z][y][x - 2] + p[z][y][x + 2];
  return 4.0f / 3.0f * near - 1.0f / 12.0f * far - 7.5f * p[z][y][x];
}

KERNEL void wave_3d_order4(int steps, int nz, int ny, int nx,
                           float courant2[nz][ny][nx], float u[nz][ny][nx],
                           float v[nz][ny][nx]) {
  for (int t = 0; t < steps; t++) {
    for (int z = 2; z < nz - 2; z++)
      for (int y = 2; y < ny - 2; y++)
        for (int x = 2; x < nx - 2; x++)
          v[z][y][x] = 2.0f * u[z][y][x] - v[z][y][x] +
                       courant2[z][y][x] * laplacian(nz, ny, nx, u, z, y, x);
    for (int z = 2; z < nz - 2; z++)
      for (int y = 2; y < ny - 2; y++)
        for (int x = 2; x < nx - 2; x++)
          u[z][y][x] = 2.0f * v[z][y][x] - u[z][y][x] +
                       courant2[z][y][x] * laplacian(nz, ny, nx, v, z, y, x);
  }
}

void run(int size) {
  int nz = size + 3, ny = size + 5, nx = size + 11,
      steps = size <= 100 ? (size + 1) / 2 : 10;
  long cells = (long)nz * ny * nx;
  float *courant2 = new_f32(cells), *u = new_f32(cells), *v = new_f32(cells);
  for (long i = 0; i < cells; i++)
    courant2[i] *= 0.1f;
  TIMED(wave_3d_order4(steps, nz, ny, nx, (void *)courant2, (void *)u,
                       (void *)v));
  digest_f32(u, cells);
  digest_f32(v, cells);
}
