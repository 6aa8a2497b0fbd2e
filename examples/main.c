// Calls product.c, and prints the sum of the result.

#include <stdio.h>

enum { N = 600 };

void product(int n, double A[n][n], double B[n][n], double C[n][n]);

static double A[N][N], B[N][N], C[N][N];

int main(void) {
  for (int i = 0; i < N; i++)
    for (int j = 0; j < N; j++) {
      A[i][j] = i % 7;
      B[i][j] = j % 5;
    }
  product(N, A, B, C);
  double sum = 0;
  for (int i = 0; i < N; i++)
    for (int j = 0; j < N; j++)
      sum += C[i][j];
  printf("sum %.0f\n", sum);
}
