// Times product.c as built without and with Poly, and compares the results.

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { N = 1000 };

typedef void Product(int n, double A[n][n], double B[n][n], double C[n][n]);
Product plain_product, product;

static double A[N][N], B[N][N], Plain[N][N], Poly[N][N];

static double now(void) {
  struct timespec t;
  clock_gettime(CLOCK_MONOTONIC, &t);
  return t.tv_sec + 1e-9 * t.tv_nsec;
}

static double seconds(Product *multiply, double C[N][N]) {
  double start = now();
  multiply(N, A, B, C);
  return now() - start;
}

int main(void) {
  for (int i = 0; i < N; i++)
    for (int j = 0; j < N; j++) {
      A[i][j] = drand48();
      B[i][j] = drand48();
      Plain[i][j] = Poly[i][j] = drand48();
    }

  double without = seconds(plain_product, Plain), with = seconds(product, Poly);
  int agree = memcmp(Plain, Poly, sizeof Plain) == 0;
  printf("\nA product of two %d x %d matrices, on one thread:\n", N, N);
  printf("  without Poly  %7.3f s\n", without);
  printf("  with Poly     %7.3f s  (%.1fx)\n", with, without / with);
  printf("The bits %s.\n", agree ? "agree" : "DIFFER");
  return !agree;
}
