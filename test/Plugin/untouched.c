// What Poly leaves alone does not change, and nothing is versioned twice.
//
// RUN: clang -O3 -S "%s" -o "%t.plain.s"
// RUN: poly-clang -O3 --poly-force -S "%s" -o "%t.poly.s"
// RUN: diff "%t.plain.s" "%t.poly.s"
//
// RUN: clang -O1 -DNEST -S -emit-llvm "%s" -o "%t.ll"
// RUN: poly-opt --poly-force -passes=poly,poly,verify -pass-remarks=poly "%t.ll" -S 2>&1 \
// RUN:   | FileCheck %s
// CHECK: loop nest optimized
// CHECK-NOT: loop nest optimized
// CHECK: !"poly.original"
//
// RUN: poly-clang -O3 -DNEST --poly-force -Rpass=poly -Os -c "%s" -o /dev/null 2>&1 | count 0
// RUN: poly-clang -O3 -DNEST --poly-force -Rpass=poly -fsanitize=address -c "%s" -o /dev/null 2>&1 | count 0
// RUN: poly-clang -O3 -DNEST --poly-force -Rpass=poly -frounding-math -c "%s" -o /dev/null 2>&1 | count 0

// This is modelled in part before it is declined.
void searches(int n, double A[n][n]) {
  for (int j = 0; j < n; j++)
    for (int i = 0; A[i][j] > 0; i++)
      A[i][j] *= 2;
}

#ifdef NEST
void scales(int n, double A[n][n]) {
  for (int j = 0; j < n; j++)
    for (int i = 0; i < n; i++)
      A[i][j] *= 2;
}
#endif
