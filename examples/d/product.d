// C += A * B in D, with its bounds checks. main.c calls it.

void multiply(size_t n, const double[] a, const double[] b, double[] c) {
  foreach (i; 0 .. n)
    foreach (j; 0 .. n)
      foreach (k; 0 .. n)
        c[i * n + j] += a[i * n + k] * b[k * n + j];
}

extern (C) void product(int n, double* a, double* b, double* c) {
  const size_t size = size_t(n) * n;
  multiply(n, a[0 .. size], b[0 .. size], c[0 .. size]);
}
