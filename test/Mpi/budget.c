// Wherever the budget runs out, a distributed version is whole or absent.
//
// RUN: sh -c 'for budget in 1000 2000 3000 4500 7000 10000 15000 2000000; do \
// RUN:   "$@" --poly-budget=$budget -o - | opt -passes=verify -S \
// RUN:   | grep -c "call.*polyMpiRun\|define.*boxes"; done; true' \
// RUN:   sh poly-clang -O3 --poly-target=mpi --poly-force -S -emit-llvm "%s" | uniq | FileCheck %s
// CHECK:      {{^}}0
// CHECK-NEXT: {{^}}4
// CHECK-NOT:  {{.}}
void triangle(long n, float A[n][n], float B[n][n]) {
  for (long i = 0; i < n; i++)
    for (long j = 0; j <= i; j++)
      B[i][j] += A[j][i];
}
