// The sample covariance matrix of the columns of X.
//
// check: 0 1 2 7 33 130 202   small: 24   large: 900
#include "harness.h"

KERNEL void covariance(int samples, int vars, double X[samples][vars],
                       double mean[vars], double C[vars][vars]) {
  for (int a = 0; a < vars; a++)
    mean[a] = 0.0;
  for (int s = 0; s < samples; s++)
    for (int a = 0; a < vars; a++)
      mean[a] += X[s][a];
  for (int a = 0; a < vars; a++)
    mean[a] /= samples;
  for (int a = 0; a < vars; a++)
    for (int b = 0; b <= a; b++) {
      double sum = 0.0;
      for (int s = 0; s < samples; s++)
        sum += (X[s][a] - mean[a]) * (X[s][b] - mean[b]);
      C[a][b] = C[b][a] = sum / (samples - 1);
    }
}

void run(int size) {
  int samples = size + 13, vars = size + 1;
  double *X = new_f64((long)samples * vars), *mean = new_f64(vars),
         *C = new_f64((long)vars * vars);
  TIMED(covariance(samples, vars, (void *)X, mean, (void *)C));
  digest_f64(mean, vars);
  digest_f64(C, (long)vars * vars);
}
