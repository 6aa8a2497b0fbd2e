// Sweeps in place get wavefronts. A shape that needs both fronts says why not.
//
// RUN: %print schedule | FileCheck %s
// RUN: %cc -c %s -o /dev/null --poly-tiling=split -Rpass-missed=poly -Rpass-analysis=poly 2>&1 \
// RUN:   | FileCheck %s --check-prefix=REMARK
// RUN: %compare
// RUN: %compare %small-caches --poly-tiling=wavefront | FileCheck %s --check-prefix=TRACE \
// RUN:   --implicit-check-not="leaves its row"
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

// Both colours run in plain vectors, and share them.
// CHECK: vector 8 {{.*}} of steps1_rows2_S0_S1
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

// CHECK: vector 16 {{.*}} of steps1_rows2_S0{{.*}}_S{{.*}}1
// TRACE-DAG: openmp: poly: colours:{{[0-9]+}}: ran openmp, wavefront
KERNEL void colours(int sweeps, int m, int n, float u[m][n]) {
  for (int t = 0; t < sweeps; t++)
    for (int c = 0; c < 2; c++)
      for (int i = 1; i < m - 1; i++)
        for (int j = 1 + (i + c) % 2; j < n - 1; j += 2)
          u[i][j] = 0.25f * (u[i - 1][j] + u[i + 1][j] + u[i][j - 1] + u[i][j + 1]);
}

// One colour alone must not store to the other.
// CHECK: wavefront time tiles
// CHECK-NOT: core
KERNEL void red_only(int sweeps, int m, int n, double u[m][n], double v[m][n]) {
  for (int t = 0; t < sweeps; t++) {
    for (int i = 1; i < m - 1; i++)
      for (int j = 1 + i % 2; j < n - 1; j += 2)
        u[i][j] = 0.25 * (v[i - 1][j] + v[i + 1][j] + u[i][j - 1] + u[i][j + 1]);
    for (int i = 1; i < m - 1; i++)
      for (int j = 2 - i % 2; j < n - 1; j += 2)
        v[i][j] = 0.25 * (u[i - 1][j] + u[i + 1][j] + v[i][j - 1] + v[i][j + 1]);
  }
}

// The lanes are lines of eight different steps.
// CHECK: loop _wave
// CHECK-COUNT-2: 8 rows in a diagonal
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
  colours(sweeps, m, n, NEW(float, m * n));
  red_only(sweeps, m, n, NEW(double, m * n), NEW(double, m * n));
  line_solves(sweeps, m, n, NEW(double, m * n), NEW(double, m * n));
}
