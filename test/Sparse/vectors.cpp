// Lists and matrices in std::vector, with and without bounds checks.
//
// RUN: poly-clang++ -O3 --poly-force --poly-trace "%s" -o "%t"
// RUN: "%t" 2>&1 | FileCheck %s

// CHECK: poly: {{.*}}multiply{{.*}}: ran cpu
// CHECK: poly: {{.*}}checked{{.*}}: ran cpu
// CHECK: same 1
// CHECK: poly: {{.*}}checked{{.*}}: original (the nest is left early)
// CHECK: threw after 10 rows
#include <algorithm>
#include <cstdio>
#include <stdexcept>
#include <vector>

struct Matrix {
  std::size_t rows;
  std::vector<std::size_t> start;
  std::vector<int> column;
  std::vector<double> value;
};

[[gnu::noinline]] void multiply(const Matrix &a, std::size_t n,
                                const std::vector<double> &b,
                                std::vector<double> &c) {
  for (std::size_t i = 0; i < a.rows; ++i)
    for (std::size_t e = a.start[i]; e != a.start[i + 1]; ++e)
      for (std::size_t j = 0; j < n; ++j)
        c[i * n + j] += a.value[e] * b[a.column[e] * n + j];
}

[[gnu::noinline]] void checked(const Matrix &a, const std::vector<double> &x,
                               std::vector<double> &y) {
  for (std::size_t i = 0; i < a.rows; ++i) {
    double sum = 0;
    for (std::size_t e = a.start.at(i); e < a.start.at(i + 1); ++e)
      sum += a.value.at(e) * x.at(a.column.at(e));
    y.at(i) = sum;
  }
}

int main(int n, char **) {
  Matrix a{20, {0}};
  std::vector<double> x, y(a.rows), z(a.rows), partial(a.rows);
  for (int i = 0; i < 20; ++i) {
    for (int e = 0; e < 3; ++e) {
      a.column.push_back((i + 7 * e) % 20);
      a.value.push_back(e + 1);
    }
    a.start.push_back(a.column.size());
    x.push_back(i + 1);
  }
  multiply(a, n, x, y);
  checked(a, x, z);
  std::fprintf(stderr, "same %d\n", y == z);
  a.column[30] = 20;
  try {
    checked(a, x, partial);
  } catch (const std::out_of_range &) {
    std::fprintf(stderr, "threw after %td rows\n",
                 std::find(partial.begin(), partial.end(), 0) - partial.begin());
  }
}
