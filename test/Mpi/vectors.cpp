// REQUIRES: mpi
// RUN: poly-clang++ -O3 --poly-target=mpi --poly-force --poly-trace "%s" -o "%t"
// RUN: mpirun -n 3 "%t" 2> "%t.err" | FileCheck %s --match-full-lines --implicit-check-not={{.}}
// RUN: FileCheck %s --check-prefix=TRACE < "%t.err"
// CHECK: 41 1640
// TRACE: outer{{.*}}: ran mpi
#include <cstdio>
#include <vector>

using Row = std::vector<double>;

[[gnu::noinline]] void outer(std::vector<Row> &a) {
  for (size_t i = 0; i < a.size(); i++)
    for (size_t j = 0; j < a.size(); j++)
      a[i][j] += double((i + 1) * (j + 1));
}

// The region runs after main() has returned.
static struct Table {
  std::vector<Row> a{40, Row(40, 40.0)};
  ~Table() {
    outer(a);
    std::printf("%g %g\n", a[0][0], a[39][39]);
  }
} table;

int main() {}
