// The table of Levenshtein distances between all prefixes of two four-letter
// strings.
//
// check: 0 1 2 7 33 130 302   small: 70   large: 13000
#include "harness.h"

static inline int min(int a, int b) { return a < b ? a : b; }

KERNEL void edit_distance(int m, int n, const uint8_t *a, const uint8_t *b,
                          int D[m + 1][n + 1]) {
  for (int i = 0; i <= m; i++)
    D[i][0] = i;
  for (int j = 0; j <= n; j++)
    D[0][j] = j;
  for (int i = 1; i <= m; i++)
    for (int j = 1; j <= n; j++) {
      int substitute = D[i - 1][j - 1] + (a[i - 1] != b[j - 1]);
      D[i][j] = min(substitute, min(D[i - 1][j], D[i][j - 1]) + 1);
    }
}

void run(int size) {
  int m = size, n = size + 9;
  long cells = (long)(m + 1) * (n + 1);
  uint8_t *a = new_u8(m), *b = new_u8(n);
  int32_t *D = new_i32(cells);
  for (int i = 0; i < m; i++)
    a[i] %= 4;
  for (int j = 0; j < n; j++)
    b[j] %= 4;
  TIMED(edit_distance(m, n, a, b, (void *)D));
  digest_bytes(D, cells * sizeof *D);
}
