// A remark names what stopped a nest, and its line. Inner nests are still tried.
//
// RUN: %cc --poly-force -Rpass=poly -Rpass-missed=poly -fno-caret-diagnostics \
// RUN:   -c "%s" -o /dev/null 2>&1 | FileCheck %s
void report(int step);

void calls(int n, double A[n][n]) {
  for (int t = 0; t < n; t++) {
    // CHECK: :[[@LINE+1]]:{{.*}} not optimized: the call to 'report' may have side effects
    report(t);
    // CHECK: :[[@LINE+1]]:{{.*}} loop nest optimized
    for (int j = 0; j < n; j++)
      for (int i = 0; i < n; i++)
        A[i][j] *= 2;
  }
}

void searches(int n, double A[n][n]) {
  for (int j = 0; j < n; j++)
    for (int i = 0; i < n; i++) {
      // CHECK: :[[@LINE+1]]:{{.*}} not optimized: the nest may be left early
      if (A[i][j] < 0)
        return;
      A[i][j] *= 2;
    }
}

void gathers(int n, long index[n][n], double *table, double A[n][n]) {
  for (int j = 0; j < n; j++)
    for (int i = 0; i < n; i++)
      // CHECK: :[[@LINE+1]]:{{.*}} a subscript of the array in argument 3 is not affine{{.*}} restrict
      A[i][j] = table[index[i][j]];
}

void ports(int n, volatile int *port, int A[n][n]) {
  for (int j = 0; j < n; j++)
    for (int i = 0; i < n; i++)
      // CHECK: :[[@LINE+1]]:{{.*}} a volatile or atomic access
      A[i][j] = *port;
}

// CHECK-NOT: remark
void single(int n, double *x) {
  for (int i = 0; i < n; i++)
    x[i] *= 2;
}
