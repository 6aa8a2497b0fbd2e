// A result that a register holds is still the element of its array: subscripts
// see its latest value, and the last store of an iteration wins.
//
// RUN: %print schedule | FileCheck %s
// RUN: %compare
// RUN: %compare %small-caches
#include "harness.h"

// CHECK: register tile
KERNEL void automata(int n, int *restrict State, int Next[restrict][128],
                     int In[restrict][n]) {
  for (int i = 0; i < n; i++)
    for (int k = 0; k < n; k++)
      State[i] = Next[State[i]][In[k][i]];
}

KERNEL void filter(int n, long *restrict End, double Out[restrict][256],
                   double A[restrict][n]) {
  for (int k = 0; k < n; k++)
    for (int i = 0; i < n; i++) {
      long end = End[i];
      End[i] = end + (A[k][i] > 1);
      Out[i][end & 255] = A[k][i];
    }
}

// The two stores meet in the last iteration.
KERNEL void last_row(int n, int j, double A[restrict][n],
                     double B[restrict][n]) {
  for (int k = 0; k <= j; k++)
    for (int i = 0; i < n; i++) {
      double old = A[j][i];
      A[j][i] = old + B[k][i];
      A[k][i] = old * B[k][i];
    }
}

KERNEL void diagonal(int n, unsigned A[restrict][n], unsigned B[restrict][n]) {
  for (int i = 0; i < n; i++)
    for (int k = 0; k <= i; k++) {
      unsigned ratio = B[i][k] / (B[k][i] | 1);
      A[i][i] += ratio;
      A[i][k] = ratio;
    }
}

void run(int n) {
  automata(n, NEW(int, n), NEW(int, 128 * 128), NEW(int, n * n));
  checkpoint("automata");
  filter(n, NEW(long, n), NEW(double, n * 256), NEW(double, n * n));
  checkpoint("filter");
  last_row(n, n - 1, NEW(double, n * n), NEW(double, n * n));
  checkpoint("last_row");
  diagonal(n, NEW(unsigned, n * n), NEW(unsigned, n * n));
}
