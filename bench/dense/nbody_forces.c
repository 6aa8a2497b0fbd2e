// The softened gravitational force on each of n bodies, summed over all pairs.
//
// check: 0 1 2 7 33 130 302   small: 50   large: 12000
#include "harness.h"

#include <math.h>

KERNEL void nbody_forces(int n, double softening, double pos[n][3],
                         double mass[n], double force[n][3]) {
  for (int i = 0; i < n; i++) {
    double fx = 0.0, fy = 0.0, fz = 0.0;
    for (int j = 0; j < n; j++) {
      double dx = pos[j][0] - pos[i][0];
      double dy = pos[j][1] - pos[i][1];
      double dz = pos[j][2] - pos[i][2];
      double r2 = dx * dx + dy * dy + dz * dz + softening * softening;
      double pull = mass[j] / (r2 * sqrt(r2));
      fx += pull * dx;
      fy += pull * dy;
      fz += pull * dz;
    }
    force[i][0] = mass[i] * fx;
    force[i][1] = mass[i] * fy;
    force[i][2] = mass[i] * fz;
  }
}

void run(int size) {
  int n = size + 1;
  double *pos = new_f64(3L * n), *mass = new_f64(n), *force = new_f64(3L * n);
  TIMED(nbody_forces(n, 0.01, (void *)pos, mass, (void *)force));
  digest_f64(force, 3L * n);
}
