// The standard library's containers are arrays like any other.
//
// RUN: poly-clang++ -O3 --poly-force --poly-trace --poly-print=regions "%s" -o "%t" 2>&1 \
// RUN:   | FileCheck %s
// RUN: "%t" 2>&1 | FileCheck %s --check-prefix=RESULT
#include <cstdio>
#include <numeric>
#include <stdexcept>
#include <vector>

using Vector = std::vector<double>;

// CHECK-LABEL: region checked(
// CHECK: rank 2, 8 bytes, at {{.*}}, strides [8 * {{.*}}, 8]
// RESULT: poly: checked({{.*}}: ran cpu
// RESULT: poly: checked({{.*}}: original (the nest is left early)
// RESULT: thrown after 154
[[gnu::noinline]] void checked(int n, Vector &a) {
  for (int j = 0; j < n; ++j)
    for (int i = 0; i < n; ++i)
      a.at(i * n + j) += 1;
}

// CHECK-LABEL: region nested(
// CHECK: rank 2, 8 bytes, rows at
// RESULT: poly: nested({{.*}}: ran cpu
// RESULT: last 12
[[gnu::noinline]] void nested(std::vector<Vector> &a) {
  for (std::size_t i = 1; i < a.size(); ++i)
    for (std::size_t j = 0; j < a[i].size(); ++j)
      a[i][j] += a[i - 1][j];
}

int main(int argc, char **) {
  int n = 9 + argc;
  Vector a(n * n);
  checked(n, a);
  a.resize(95);
  try {
    checked(n, a);
  } catch (const std::out_of_range &) {
    std::fprintf(stderr, "thrown after %g\n", std::accumulate(a.begin(), a.end(), 0.0));
  }
  std::vector<Vector> rows(n + 2, Vector(n, 1));
  nested(rows);
  std::fprintf(stderr, "last %g\n", rows.back().back());
}
