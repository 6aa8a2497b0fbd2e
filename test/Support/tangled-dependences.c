// These dependences have hundreds of pieces, on which isl's scheduler would
// take minutes within its budget.
//
// RUN: timeout 100 %cc --target=x86_64-linux-gnu -march=x86-64-v4 -O2 --poly-force -c "%s" -o /dev/null

#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
double fma(double, double, double), sqrt(double);

int tangle(int n, int m, int p, int t, double alpha, int A0_1, int A0_2,
           double A0[restrict], double A1[restrict], int A2_1,
           double A2[restrict], int A3[restrict]) {
  for (int i0 = 0; i0 < m - 1; i0++) {
    for (int i1 = 1; i1 <= n - 1 - 1; i1++) {
      for (int i2 = 2; i2 < n; i2++) {
        double s0 = A0[((n - 2 - i1) * A0_1 + i2) * A0_2 + i0];
        for (int i3 = 0; i3 < n - 2; i3++) {
          s0 += fma(A2[i2 * A2_1 + i3], 0.5, A2[i2 * A2_1 + i3]);
        }
        A0[((n - 2 - i1) * A0_1 + i2) * A0_2 + i0] = s0;
        for (int i3 = (i2 > 19 ? i2 - 19 : 0); i3 < MIN(n, i2 + 19); i3++) {
          A0[(i1 * A0_1 + (i2 + 2)) * A0_2 + i3] =
              MAX(A0[(i1 * A0_1 + (i2 + 2)) * A0_2 + i3],
                  (sqrt(alpha - 0.501) * (0.5 + A1[i2 - 2])));
        }
        for (int i3 = 1; i3 < n - 1; i3++) {
          A2[(i2 - 2) * A2_1 + (i3 + i0)] =
              ((0.5 * A1[A3[i2]] + 0.25 * s0) *
               (A1[i3 + 1] * A0[((i0 + 2) * A0_1 + i1) * A0_2 + (i3 + 1)]));
          if (i0 == i3) {
            A2[(i2 + i1) * A2_1 + (i0 + 2)] =
                ((A1[i3] - A0[(i3 * A0_1 + (i0 + 1)) * A0_2 + (i2 - 2)]) +
                 (0.5 * A1[i3] + 0.25 * s0));
          }
        }
      }
      for (int i2 = 0; i2 < i0 / 2 + 1; i2++) {
        double s1 = MIN(0.3, A0[(i0 * A0_1 + (i1 + 1)) * A0_2 + i2]);
        A0[((2 * i0 + 1) * A0_1 + (i1 + 2)) * A0_2 + i2] = MAX(
            A0[((2 * i0 + 1) * A0_1 + (i1 + 2)) * A0_2 + i2],
            (i2 > 4 ? (0.5 * A1[i1] + 0.25 * s1) : (A2[i1 * A2_1 + i2] * s1)));
      }
      A1[i1 + m - 2 - i0] -=
          ((i1 % 4 == 1 ? 0.25 : A2[i0 * A2_1 + i1]) + (A1[i1] * A1[i1]));
    }
  }
  return 0;
}
