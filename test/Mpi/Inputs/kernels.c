// kernels NAME SIZE [STEPS] runs one kernel, and prints a hash of its results.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define KERNEL __attribute__((noinline))
#define PLAIN __attribute__((noinline, optnone))

KERNEL void product(long n, double A[n][n], double B[n][n], double C[n][n]) {
  for (long i = 0; i < n; i++)
    for (long j = 0; j < n; j++) {
      C[i][j] = 0;
      for (long k = 0; k < n; k++)
        C[i][j] += A[i][k] * B[k][j];
    }
}

KERNEL void plate(long steps, long n, double u[n][n], double v[n][n]) {
  for (long t = 0; t < steps; t++) {
    for (long i = 1; i < n - 1; i++)
      for (long j = 1; j < n - 1; j++)
        v[i][j] =
            0.25 * (u[i - 1][j] + u[i + 1][j] + u[i][j - 1] + u[i][j + 1]);
    for (long i = 1; i < n - 1; i++)
      for (long j = 1; j < n - 1; j++)
        u[i][j] =
            0.25 * (v[i - 1][j] + v[i + 1][j] + v[i][j - 1] + v[i][j + 1]);
  }
}

KERNEL void sums(long rows, long n, uint64_t A[rows][n], uint64_t *totals) {
  for (long i = 0; i < rows; i++)
    for (long j = 0; j < n; j++)
      totals[i] += A[i][j] * j;
}

PLAIN static void *filled(long count) {
  double *data = malloc(count * sizeof *data);
  for (long i = 0; i < count; i++)
    data[i] = 1 + 1.0 / (1 + i % 1009);
  return data;
}

PLAIN static void show(const uint64_t *words, long count) {
  uint64_t hash = 0;
  for (long i = 0; i < count; i++)
    hash = (hash ^ hash >> 31 ^ words[i]) * 0x9e3779b97f4a7c15u;
  printf("result %016llx\n", (unsigned long long)hash);
}

PLAIN int main(int argc, char **argv) {
  long n = atol(argv[2]), steps = argc > 3 ? atol(argv[3]) : 1;
  if (!strcmp(argv[1], "sums")) {
    // Few of these pages ever exist on rank 0.
    uint64_t *A = calloc(2 * n, sizeof *A), totals[2] = {0};
    for (long i = 1; i < 2 * n; i += 1000003)
      A[i] = i;
    sums(2, n, (void *)A, totals);
    show(totals, 2);
    return 0;
  }
  void *first = filled(n * n), *second = filled(n * n);
  if (!strcmp(argv[1], "plate")) {
    plate(steps, n, first, second);
    show(second, n * n);
  } else {
    void *third = filled(n * n);
    for (long call = 0; call < steps; call++)
      product(n, second, third, first);
  }
  show(first, n * n);
  return 0;
}
