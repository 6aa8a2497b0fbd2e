// Wherever the budget runs out, the compiler must survive and the program must
// be right. Each budget is a quarter above the last.
//
// RUN: clang -O3 %harness "%s" -o "%t.plain" && "%t.plain" > "%t.expected"
// RUN: sh "%S/Inputs/sweep-budgets.sh" "%t" %cc --poly-force --poly-trace \
// RUN:   --poly-target=openmp -Rpass-missed=poly -fno-caret-diagnostics "%s" 2>&1 | FileCheck %s
//
// CHECK: budget 1{{$}}
// CHECK-NOT: : ran
// CHECK: remark: {{.*}}budget
// CHECK: budget 2{{$}}
// CHECK: poly: solve:{{[0-9]+}}: ran
// CHECK: all agree
#define SIZES 0, 3, 45
#include "harness.h"

KERNEL void solve(int n, double L[n][n], double X[n][n]) {
  for (int j = 0; j < n; j++)
    for (int i = 0; i < n; i++) {
      double sum = X[i][j];
      for (int k = 0; k < i; k++)
        sum -= L[i][k] * X[k][j];
      X[i][j] = sum / L[i][i];
    }
}

void run(int size) {
  int n = size + 1;
  solve(n, NEW(double, n * n), NEW(double, n * n));
}
