// Several threads may offload at once, on small stacks.
//
// RUN: %emulate -pthread
#define SIZES 33
#include "harness.h"
#include <pthread.h>

struct job {
  int n;
  void *A, *C;
};

KERNEL void square(int n, double A[n][n], double C[n][n]) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++)
        C[i][j] += A[i][k] * A[k][j];
}

static void *work(void *argument) {
  struct job *job = argument;
  for (int round = 0; round < 5; round++)
    square(job->n, job->A, job->C);
  return NULL;
}

void run(int n) {
  struct job jobs[4];
  pthread_t threads[4];
  pthread_attr_t small;
  pthread_attr_init(&small);
  pthread_attr_setstacksize(&small, 64 << 10);
  for (int t = 0; t < 4; t++, n++) {
    jobs[t] = (struct job){n, NEW(double, n * n), NEW(double, n * n)};
    if (pthread_create(&threads[t], &small, work, &jobs[t]))
      abort();
  }
  for (int t = 0; t < 4; t++)
    pthread_join(threads[t], NULL);
}
