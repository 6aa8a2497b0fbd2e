// C += A * B, over vectors of vectors.

#include <cstdio>
#include <numeric>
#include <vector>

using Matrix = std::vector<std::vector<double>>;

void product(const Matrix &A, const Matrix &B, Matrix &C) {
  for (size_t i = 0; i < A.size(); i++)
    for (size_t j = 0; j < B[0].size(); j++)
      for (size_t k = 0; k < B.size(); k++)
        C[i][j] += A[i][k] * B[k][j];
}

int main() {
  const size_t n = 600;
  Matrix A(n, std::vector<double>(n)), B = A, C = A;
  for (size_t i = 0; i < n; i++)
    for (size_t j = 0; j < n; j++) {
      A[i][j] = i % 7;
      B[i][j] = j % 5;
    }
  product(A, B, C);
  double sum = 0;
  for (const auto &row : C)
    sum = std::accumulate(row.begin(), row.end(), sum);
  std::printf("sum %.0f\n", sum);
}
