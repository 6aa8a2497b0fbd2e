#include <stdio.h>

__attribute__((noinline)) void product(int n, double A[n][n], double B[n][n],
                                       double C[n][n]) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++)
        C[i][j] += A[i][k] * B[k][j];
}

enum { N = 300 };
static double A[N][N], B[N][N], C[N][N];

int main(void) {
  A[1][2] = 6;
  B[2][3] = 7;
  product(N, A, B, C);
#pragma omp parallel num_threads(2)
  printf("result %g\n", C[1][3]);
}
