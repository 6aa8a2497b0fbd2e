// Pointers that change places in memory become rows of a table, and have their
// last values after the new version.
//
// RUN: %print regions | FileCheck %s
// RUN: %compare %small-caches | FileCheck %s --check-prefix=TRACE
#include "harness.h"

struct Grid {
  double *cells;
  long rows, pitch;
};

// CHECK-LABEL: region swapped:
// CHECK: rank 3, 8 bytes, rows at buffers
// TRACE-DAG: forced: poly: swapped:[[@LINE+4]]: ran cpu
// TRACE-DAG: forced: poly: swapped:[[@LINE+3]]: original (a bound changes)
// TRACE-DAG: forced: poly: swapped:[[@LINE+2]]: original (rows overlap)
KERNEL void swapped(int steps, int n, struct Grid *a, struct Grid *b) {
  for (int t = 0; t < steps; t++) {
    for (long i = 1; i < a->rows - 1; i++)
      for (int j = 0; j < n; j++)
        b->cells[i * b->pitch + j] = 0.5 * (a->cells[(i - 1) * a->pitch + j] +
                                            a->cells[(i + 1) * a->pitch + j]);
    struct Grid spare = *a;
    *a = *b;
    *b = spare;
  }
}

struct Wave {
  double *before, *now, *after;
};

// CHECK-LABEL: region rotated:
// CHECK: rank 2, 8 bytes, rows at buffers
KERNEL void rotated(int steps, int n, struct Wave *w) {
  for (int t = 0; t < steps; t++) {
    for (int i = 1; i < n - 1; i++)
      w->after[i] = 0.5 * (w->now[i - 1] + w->now[i + 1]) - w->before[i];
    *w = (struct Wave){w->now, w->after, w->before};
  }
}

// One of the two pointers is in a register.
// CHECK-LABEL: region mixed:
// CHECK: rank 2, 8 bytes, rows at buffers
KERNEL double *mixed(int steps, int n, double **u, double *next) {
  for (int t = 0; t < steps; t++) {
    for (int i = 1; i < n - 1; i++)
      next[i] = 0.5 * ((*u)[i - 1] + (*u)[i + 1]);
    __builtin_memmove(next, next + 1, n / 8 * sizeof *next);
    double *spare = *u;
    *u = next;
    next = spare;
  }
  return next;
}

void run(int n) {
  for (int steps = 1; steps <= 6; steps++) {
    double *x = NEW(double, n * (n + 1)), *y = NEW(double, n * (n + 1));
    struct Grid a = {x, n, n}, b = {y, n, n}, wide = {y, n, n + 1};
    swapped(steps, n, &a, &b);
    OBSERVE((int){a.cells == x && b.cells == y});
    a.cells = x;
    swapped(steps, n, &a, &wide);
    OBSERVE(a.pitch);
    struct Grid same = {x, n, n}, again = same;
    swapped(steps, n, &same, &again);

    struct Wave w = {x, y, NEW(double, n)};
    rotated(steps, n, &w);
    OBSERVE((int){(w.before == x) + 2 * (w.now == x) + 4 * (w.after == y)});

    double *u = x;
    double *other = mixed(steps, n, &u, y);
    OBSERVE((int){(u == x) + 2 * (other == x)});
  }
}
