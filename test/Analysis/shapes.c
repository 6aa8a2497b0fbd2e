// Addresses become subscripts, however the source spells them.
//
// RUN: %print regions | FileCheck %s
// RUN: %compare
#define SIZES 0, 1, 2, 7, 33, 60
#include "harness.h"

// CHECK-LABEL: region flat:
// CHECK: array in: rank 3, 8 bytes
// CHECK-DAG: in[-1 + i0, i1, i2]
// CHECK-DAG: in[i0, -1 + i1, i2]
// CHECK-DAG: in[i0, i1, -1 + nx - i2]
KERNEL void flat(unsigned nz, unsigned ny, unsigned nx, const double *in,
                 double *out) {
  for (unsigned z = 1; z < nz; z++)
    for (unsigned y = 1; y < ny; y++)
      for (unsigned x = 0; x < nx; x++) {
        unsigned row = (z * ny + y) * nx;
        out[row + x] =
            in[row + x - ny * nx] + in[row + x - nx] + in[row + nx - 1 - x];
      }
}

// CHECK-LABEL: region bumped:
// CHECK: array out: rank 2, 4 bytes, at out, strides [4 * n, 4]
KERNEL void bumped(int n, const float *x, float *out) {
  for (int rows = n; rows--;)
    for (const float *p = x, *end = x + n; p != end; p++)
      *out++ += *p;
}

// CHECK-LABEL: region declared:
// CHECK: array A: rank 2, 8 bytes, at A, strides [480, 8]
// CHECK: A[i0, i0]
KERNEL void declared(int n, double A[60][60]) {
  for (int j = 0; j < n; j++)
    for (int i = j + 1; i < n; i++)
      A[i][j] /= A[j][j];
}

struct Pixel {
  unsigned char r, g, b;
};
struct Image {
  int width, height;
  struct Pixel *pixels;
};

// The byte stores may change the extents and the base, for all that LLVM knows.
// CHECK-LABEL: region fields:
// CHECK: rank 3, 1 bytes, at {{.*}}, strides [3 * {{.*}}, 3, 1]
// CHECK: [i1, i0, 2] = %
KERNEL void fields(struct Image *image) {
  for (int x = 0; x < image->width; x++)
    for (int y = 0; y < image->height; y++) {
      image->pixels[y * image->width + x].r += 3;
      image->pixels[y * image->width + x].b ^= 5;
    }
}

// CHECK-LABEL: region clamped:
// CHECK: statement
// CHECK: float in[{ {{.*}};
// CHECK-NOT: statement
KERNEL void clamped(int n, int radius, const float *in, float *out) {
  for (int x = 0; x < n; x++)
    for (int d = -radius; d <= radius; d++) {
      int at = x + d < 0 ? 0 : x + d;
      out[x] += in[at < n ? at : n - 1];
    }
}

// CHECK-LABEL: region ranges:
// CHECK: statement { S0[i0, i1, i2]
// CHECK-NEXT: double 0.0
// CHECK-NEXT: T[i1, i2] = %0
KERNEL void ranges(int n, double A[n][n], double T[n][n]) {
  for (int t = 0; t < n; t++) {
    memset(T, 0, sizeof(double[n][n]));
    for (int j = 0; j < n; j++)
      for (int i = 1; i < n; i++)
        T[i][j] += A[i - 1][j] + 1;
    memcpy(A[0], T[n - 1], sizeof A[0]);
  }
}

// CHECK-LABEL: region chosen:
// CHECK-DAG: q[i1, i0] if %
// CHECK-DAG: q[1 + i1, i0] if %
KERNEL void chosen(long n, double u[n][n], double q[n + 1][n]) {
  for (long j = 0; j < n; j++)
    for (long i = 0; i < n; i++)
      u[i][j] *= q[u[i][j] > 1 ? i : i + 1][j];
}

// CHECK-LABEL: region either:
// CHECK-DAG: A[i1, i0] if %
// CHECK-DAG: B[i0, i1] if %
KERNEL void either(long n, double u[n][n], double A[n][n], double B[n][n]) {
  for (long j = 0; j < n; j++)
    for (long i = 0; i < n; i++)
      u[i][j] = *(u[i][j] > 1 ? &A[i][j] : &B[j][i]);
}

// The guard reads the list to learn which rows are used.
// CHECK-LABEL: region listed:
// CHECK: B[%{{[0-9]+}}, i0]
KERNEL void listed(int n, const int *row, double B[100][n], double *sum) {
  for (int j = 0; j < n; j++)
    for (int e = 0; e < n; e++)
      sum[j] += B[row[e]][j];
}

// One version guesses that the last stride is one, and another does not.
// CHECK-LABEL: region view:
// CHECK: strides [8 * down, 8]
// CHECK-LABEL: region view:
// CHECK: strides [8 * {{down|across}}, 8 * {{down|across}}]
KERNEL void view(long n, long down, long across, double *A) {
  for (long j = 0; j < n; j++)
    for (long i = 1; i < n; i++)
      A[i * down + j * across] += A[(i - 1) * down + j * across];
}

void run(int n) {
  flat(n, n, n + 1, NEW(double, n * n * (n + 1)), NEW(double, n * n * (n + 1)));
  bumped(n, NEW(float, n), NEW(float, n * n));
  declared(n, NEW(double, 3600));
  fields(&(struct Image){n + 2, n, NEW(char, 3 * n * (n + 2))});
  clamped(n, 3, NEW(float, n), NEW(float, n));
  ranges(n, NEW(double, n * n), NEW(double, n * n));
  chosen(n, NEW(double, n * n), NEW(double, n * n + n));
  either(n, NEW(double, n * n), NEW(double, n * n), NEW(double, n * n));
  listed(n, NEW(int, n), NEW(double, 100 * n), NEW(double, n));
  view(n, n, 1, NEW(double, n * n));
  view(n, 1, n, NEW(double, n * n));
  view(n, 1, 1, NEW(double, 2 * n));
}
