// Sweeps in place get wavefronts. A shape that needs both fronts says why not.
//
// RUN: %print schedule | FileCheck %s
// RUN: %cc -c %s -o /dev/null --poly-tiling=split -Rpass-missed=poly -Rpass-analysis=poly 2>&1 \
// RUN:   | FileCheck %s --check-prefix=REMARK
// RUN: %compare
// RUN: %compare %small-caches --poly-tiling=wavefront | FileCheck %s --check-prefix=TRACE
#include "harness.h"

// CHECK: wavefront time tiles
// CHECK: 8 rows in a diagonal
// REMARK: split tiles do not suit these loops: the sweep works in place; used wavefront
// TRACE-DAG: openmp: poly: seidel:{{[0-9]+}}: ran openmp, wavefront
KERNEL void seidel(int sweeps, int m, int n, double f[m][n], double u[m][n]) {
  for (int t = 0; t < sweeps; t++)
    for (int i = 1; i < m - 1; i++)
      for (int j = 1; j < n - 1; j++)
        u[i][j] = 0.2 * (u[i - 1][j] + u[i + 1][j] + u[i][j - 1] + u[i][j + 1] + f[i][j]);
}

// TRACE-DAG: openmp: poly: backwards:{{[0-9]+}}: ran openmp, wavefront
KERNEL void backwards(int sweeps, int m, int n, float u[m][n]) {
  for (int t = 0; t < sweeps; t++)
    for (int i = m - 2; i > 0; i--)
      for (int j = 1; j < n - 1; j++)
        u[i][j] = 0.25f * (u[i - 1][j] + u[i + 1][j] + u[i][j - 1] + u[i][j + 1]);
}

// Diagonal neighbours leave only the first axis to cut, and double the skew.
// CHECK-COUNT-2: 8 rows in a diagonal
// TRACE-DAG: openmp: poly: nine_points:{{[0-9]+}}: ran openmp, wavefront
KERNEL void nine_points(int sweeps, int m, int n, double u[m][n]) {
  for (int t = 0; t < sweeps; t++)
    for (int i = 1; i < m - 1; i++)
      for (int j = 1; j < n - 1; j++)
        u[i][j] = (u[i - 1][j - 1] + u[i - 1][j] + u[i - 1][j + 1] + u[i][j - 1] + u[i][j] +
                   u[i][j + 1] + u[i + 1][j - 1] + u[i + 1][j] + u[i + 1][j + 1]) / 9;
}

// TRACE-DAG: openmp: poly: red_black:{{[0-9]+}}: ran openmp, wavefront
KERNEL void red_black(int sweeps, int m, int n, double u[m][n]) {
  for (int t = 0; t < sweeps; t++) {
    for (int i = 1; i < m - 1; i++)
      for (int j = 1 + i % 2; j < n - 1; j += 2)
        u[i][j] = 0.25 * (u[i - 1][j] + u[i + 1][j] + u[i][j - 1] + u[i][j + 1]);
    for (int i = 1; i < m - 1; i++)
      for (int j = 2 - i % 2; j < n - 1; j += 2)
        u[i][j] = 0.25 * (u[i - 1][j] + u[i + 1][j] + u[i][j - 1] + u[i][j + 1]);
  }
}

// TRACE-DAG: openmp: poly: line_solves:{{[0-9]+}}: ran openmp, wavefront
KERNEL void line_solves(int sweeps, int m, int n, double u[m][n], double r[m][n]) {
  for (int t = 0; t < sweeps; t++)
    for (int i = 1; i < m - 1; i++) {
      for (int j = 1; j < n - 1; j++)
        r[i][j] = 0.25 * (u[i - 1][j] + u[i + 1][j] + r[i][j - 1]);
      for (int j = n - 2; j > 0; j--)
        u[i][j] = r[i][j] + 0.25 * u[i][j + 1];
    }
}

void run(int n) {
  int m = n + 5, sweeps = n / 2;
  seidel(sweeps, m, n, NEW(double, m * n), NEW(double, m * n));
  backwards(sweeps, m, n, NEW(float, m * n));
  nine_points(sweeps, m, n, NEW(double, m * n));
  red_black(sweeps, m, n, NEW(double, m * n));
  line_solves(sweeps, m, n, NEW(double, m * n), NEW(double, m * n));
}
