// Each assumption has a check, and the trace names the one that failed.
//
// RUN: %compare | FileCheck %s
#define SIZES 0, 1, 20
#include "harness.h"
#include <limits.h>
#include <setjmp.h>

// CHECK-DAG: forced: poly: copy:{{[0-9]+}}: original (arrays overlap)
// CHECK-DAG: forced: poly: copy:{{[0-9]+}}: original (a subscript leaves its row)
// CHECK-DAG: default: poly: copy:{{[0-9]+}}: original (too little work)
KERNEL void copy(long n, long pitch, const double *from, double *to) {
  for (long j = 0; j < n; j++)
    for (long i = 0; i < n; i++)
      to[i * pitch + j] += from[j * pitch + i];
}

// Blocks that lie side by side in one matrix do not overlap.
// CHECK-DAG: forced: poly: block:{{[0-9]+}}: ran cpu
KERNEL void block(long n, long pitch, const double *from, double *to) {
  for (long j = 0; j < n; j++)
    for (long i = 0; i < n; i++)
      to[i * pitch + j] -= from[i * pitch + j];
}

// CHECK-DAG: forced: poly: wrapping:{{[0-9]+}}: original (an index wraps around)
KERNEL void wrapping(int n, int start, double *middle) {
  for (int j = 0; j < n; j++)
    for (int i = 0; i < n; i++)
      middle[(signed char)(start + i) * n + j] += i;
}

// CHECK-DAG: forced: poly: far:{{[0-9]+}}: original (a size is too large)
KERNEL void far(long low, long high, long n, double A[n][n]) {
  for (long j = low; j < high; j++)
    for (long i = low; i <= j; i++)
      A[i - low][j - low] += 1;
}

static jmp_buf escape;

// CHECK-DAG: forced: poly: exits:{{[0-9]+}}: original (the nest is left early)
KERNEL void exits(long n, long limit, double *A) {
  for (long j = 0; j < n; j++)
    for (long i = 0; i < n; i++) {
      if (i * n + j >= limit)
        longjmp(escape, 1);
      A[i * n + j] *= 2;
    }
}

// CHECK-DAG: forced: poly: reloads:{{[0-9]+}}: original (arrays overlap)
KERNEL void reloads(long n, const int *limit, int A[n][n]) {
  for (long i = 0; i < n; i++)
    for (long j = 0; j < *limit; j++)
      A[j][i] /= 2;
}

// The guard must not read through the null pointer.
KERNEL void late_load(long n, long from, char A[n][n], const long *shift) {
  for (long j = 0; j < n; j++)
    for (long i = 0; i < n; i++) {
      A[i][j] += 1;
      if (j >= from)
        A[i][j] += A[i][j - *shift];
    }
}

struct Inner {
  long shift;
};

// The pointer is null until the first nest writes it, so the guard of a region
// with both nests must not follow it.
NOINLINE void stale(long n, char A[n][n], const char *bytes,
                    struct Inner *const *holder, char B[n][n]) {
  for (long t = 0; t < 2; t++) {
    for (long j = 0; j < n; j++)
      for (long i = 0; i < n; i++)
        A[i][j] = bytes[i * n + j];
    for (long j = 0; j < n; j++)
      for (long i = (*holder)->shift; i < n; i++)
        B[i][j] += 1;
  }
}

void run(int n) {
  struct Inner *source[8] = {&(struct Inner){1}}, *holders[8] = {NULL};
  stale(8, (void *)holders, (const char *)source, holders, NEW(char, 64));
  double *pool = NEW(double, 2 * n * n);
  copy(n, n, pool, pool + n * n);
  copy(n, n, pool, pool + n);
  copy(n, n / 2, pool, pool + n * n);
  block(n, 2 * n, pool, pool + n);
  double *middle = (double *)NEW(double, 256 * n) + 128 * n;
  wrapping(n, -5, middle);
  wrapping(n, 120, middle);
  far(5, 5 + n, n, (void *)pool);
  far(LONG_MAX - n, LONG_MAX, n, (void *)pool);
  exits(n, n * n, pool);
  if (!setjmp(escape))
    exits(n, n * n - 3, pool);

  int *A = NEW(int, n * n + 1);
  A[n * n] = A[n / 2] = n;
  reloads(n, &A[n / 2], (void *)A);
  reloads(n, &A[n * n], (void *)A);
  late_load(n, 0, NEW(char, n * n), &(long){0});
  late_load(n, n, NEW(char, n * n), NULL);
}
