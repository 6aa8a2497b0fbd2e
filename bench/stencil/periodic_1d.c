// Lax-Wendroff advection around a ring, from u into v and back in each step.
// check: 0 1 2 7 33 130   small: 14   large: 3000
#include "harness.h"

KERNEL void periodic_1d(int steps, int n, double courant, double u[n],
                        double v[n]) {
  double behind = 0.5 * courant * (courant + 1.0);
  double here = 1.0 - courant * courant;
  double ahead = 0.5 * courant * (courant - 1.0);
  for (int t = 0; t < steps; t++) {
    for (int i = 0; i < n; i++)
      v[i] = behind * u[(i + n - 1) % n] + here * u[i] + ahead * u[(i + 1) % n];
    for (int i = 0; i < n; i++)
      u[i] = behind * v[(i + n - 1) % n] + here * v[i] + ahead * v[(i + 1) % n];
  }
}

void run(int size) {
  int n = size * (size + 3) + 1, steps = size <= 500 ? size + 1 : 14;
  double *u = new_f64(n), *v = new_f64(n);
  TIMED(periodic_1d(steps, n, 0.4, u, v));
  digest_f64(u, n);
  digest_f64(v, n);
}
