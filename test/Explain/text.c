// RUN: rm -rf "%t" && mkdir -p "%t/a b" && cd "%t" && cp "%s" "a b/nests.c"
// DEFINE: %{flags} = --target=x86_64-linux-gnu -march=haswell -O3
// RUN: poly explain -- ccache gcc %{flags} -MD -c "a b/nests.c" -o nests.o | FileCheck "%s"
// RUN: ls | count 1
//
// RUN: echo '[{"directory": "a b", "file": "nests.c", "command": "cc @flags -c nests.c"}]' > compile_commands.json
// RUN: echo %{flags} > "a b/flags"
// RUN: poly explain compile_commands.json | FileCheck "%s"
// RUN: poly explain . "a b/nests.c" --function=logs | FileCheck "%s" --check-prefix=ONE
// ONE: 0 of 1 nest optimized.
//
// RUN: not poly explain . flags 2>&1 | FileCheck "%s" --check-prefix=UNKNOWN
// UNKNOWN: no command compiles 'flags'
// RUN: not poly explain -- clang absent.c 2>&1 | FileCheck "%s" --check-prefix=FAILS
// FAILS: poly: error: the command for 'clang' failed

// CHECK: a b/nests.c:[[@LINE+2]]-[[@LINE+5]]: product: optimized: cache tiles, {{.*}} register tiles
void product(int n, double alpha, double A[n][n], double B[n][n], double C[n][n]) {
  for (int row = 0; row < n; row++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++)
        C[row][j] += (alpha + A[row][k]) * B[k][j];
}
// CHECK-NEXT: [[@LINE-5]] | for (int row = 0;
// CHECK: The new loops:
// CHECK-NEXT: for (jj = 0; jj < n; jj += {{[0-9]+}}) // tiles, each to jj_last
// CHECK: for (row = 0; row < n; row += {{[0-9]+}}) // unrolled and jammed
// CHECK-NEXT: for (j = {{.*}} // {{[0-9]}} x vectors of 4
// CHECK-NEXT: for (k = {{.*}} // in registers
// CHECK-NEXT: C[row][j] = C[row][j] + ({{.*}}A[row][k]{{.*}}) * B[k][j]; // S0
// CHECK: The guard runs the original loops if:
// CHECK-NEXT: - the loops' extents multiply to less than
// CHECK: - {{A overlaps C|C overlaps A}}

void note(double);

// CHECK: nests.c:[[@LINE+2]]-[[@LINE+4]]: logs: not optimized: the call to 'note' may have side effects
void logs(int n, double A[n][n]) {
  for (int j = 0; j < n; j++)
    for (int i = 0; i < n; i++)
      note(A[i][j]);
}
// CHECK: > [[@LINE-2]] | note(A[i][j]);
// CHECK-NEXT: Suggestion: move it out of the nest, or let it be inlined.

// CHECK: nests.c:[[@LINE+2]]-[[@LINE+3]]: single: not optimized: a single loop
void single(int n, double *x) {
  for (int i = 0; i < n; i++)
    x[i] *= 2;
}
// CHECK: 1 of 2 nests optimized.
