// errno ends as the source leaves it, whatever the order and the thread.
//
// RUN: %print schedule | FileCheck %s
// RUN: %compare
// RUN: %compare %small-caches
#include "harness.h"

#include <math.h>

// CHECK: schedule:
// CHECK: vector 8
KERNEL void roots(int n, double shift, double A[n][n]) {
  for (int j = 0; j < n; j++)
    for (int i = 0; i < n; i++)
      A[i][j] = sqrt(A[i][j] - shift);
}

KERNEL void logarithms(int n, double A[n][n]) {
  for (int j = 0; j < n; j++)
    for (int i = 0; i < n; i++)
      A[i][j] = log(A[i][j]);
}

void run(int n) {
  errno = ENOENT;
  roots(n, 0, NEW(double, n * n));
  checkpoint("no error");
  roots(n, 0.51, NEW(double, n * n));
  checkpoint("domain error");
  // By columns the top right comes last, and by rows the bottom left.
  for (int last = 0; last < 2 && n > 1; last++) {
    double *A = NEW(double, n * n);
    A[n - 1] = -last;
    A[n * (n - 1)] = last - 1;
    logarithms(n, (void *)A);
    checkpoint("two errors");
  }
}
