// All-pairs shortest path lengths of a complete directed graph with integer
// weights.
//
// check: 0 1 2 7 33 130   small: 22   large: 1000
#include "harness.h"

KERNEL void floyd_warshall(int n, int dist[n][n]) {
  for (int via = 0; via < n; via++)
    for (int from = 0; from < n; from++)
      for (int to = 0; to < n; to++) {
        int detour = dist[from][via] + dist[via][to];
        if (detour < dist[from][to])
          dist[from][to] = detour;
      }
}

void run(int size) {
  int n = size + 1;
  int32_t *dist = new_i32((long)n * n);
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      dist[(long)i * n + j] = i == j ? 0 : dist[(long)i * n + j] + 1;
  TIMED(floyd_warshall(n, (void *)dist));
  digest_bytes(dist, (long)n * n * sizeof *dist);
}
