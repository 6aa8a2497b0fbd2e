// What runs on rank 0 alone, and how a job ends.
//
// REQUIRES: mpi
// DEFINE: %{run} = env OMP_NUM_THREADS=1 mpirun -n 2
// RUN: %cc --poly-target=mpi --poly-trace "%s" -lm -o "%t"
//
// RUN: echo 7 | %{run} "%t" large > "%t.out" 2> "%t.err"
// RUN: FileCheck %s --check-prefix=ONCE --match-full-lines --implicit-check-not={{.}} < "%t.out"
// RUN: FileCheck %s --check-prefix=RAN < "%t.err"
// ONCE:      constructor
// ONCE-NEXT: read 7
// ONCE-NEXT: right
// RAN: heavy:{{[0-9]+}}: ran mpi
//
// RUN: "%t" large < /dev/null 2>&1 | FileCheck %s --check-prefixes=CHECK -DWHY='there is only one rank'
// RUN: %{run} "%t" small 2>&1 | FileCheck %s -DWHY='sending would cost more than it saves'
// RUN: env POLY_MPI_BANDWIDTH=0.001 %{run} "%t" large < /dev/null 2>&1 \
// RUN:   | FileCheck %s -DWHY='sending would cost more than it saves'
// RUN: %{run} "%t" thread 2>&1 | FileCheck %s -DWHY='this is not the main thread'
// RUN: %{run} "%t" fork 2>&1 | FileCheck %s -DWHY='the process is a forked child'
// RUN: %{run} "%t" exec 2>&1 | FileCheck %s -DWHY='there is only one rank'
// RUN: %{run} "%t" upward 2>&1 | FileCheck %s -DWHY='the floating-point mode is not the default'
// CHECK-DAG: heavy:{{[0-9]+}}: not distributed ([[WHY]])
// CHECK-DAG: right
//
// RUN: not env POLY_MPI_BANDWIDTH=fast %{run} "%t" large < /dev/null 2>&1 | FileCheck %s --check-prefix=BAD
// BAD: rank 0 cannot use POLY_MPI_BANDWIDTH; give a number of GB/s above 0
//
// RUN: sh -c 'for how in exit _exit abort; do timeout 60 "$@" $how; echo "status $?"; done' \
// RUN:   sh %{run} "%t" 2> /dev/null | FileCheck %s --check-prefix=STATUS
// STATUS: status 42
// STATUS: status 43
// STATUS: status 134
#include <fenv.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define PLAIN __attribute__((noinline, optnone))

__attribute__((noinline)) void heavy(long n, double *x, double *y) {
  for (long i = 0; i < n; i++)
    for (long j = 0; j < n; j++)
      y[i] += x[j] / (x[i] + x[j]);
}

/// Checks the last result, which a worker would compute.
PLAIN static void *attempt(void *size) {
  long n = (long)size;
  double *x = malloc(n * sizeof *x), *y = calloc(n, sizeof *y), last = 0;
  for (long i = 0; i < n; i++)
    x[i] = i + 1;
  heavy(n, x, y);
  for (long j = 0; j < n; j++)
    last += x[j] / (x[n - 1] + x[j]);
  puts(last == y[n - 1] ? "right" : "wrong");
  return NULL;
}

PLAIN __attribute__((constructor)) static void announce(void) {
  puts("constructor");
  fflush(stdout);
}

PLAIN int main(int argc, char **argv) {
  void *large = (void *)12000;
  const char *how = argv[1];
  if (!strcmp(how, "large")) {
    int number = 0;
    if (scanf("%d", &number) == 1)
      printf("read %d\n", number);
    attempt(large);
  } else if (!strcmp(how, "small")) {
    attempt((void *)1100);
  } else if (!strcmp(how, "thread")) {
    pthread_t thread;
    pthread_create(&thread, NULL, attempt, large);
    pthread_join(thread, NULL);
  } else if (!strcmp(how, "upward")) {
    fesetround(FE_UPWARD);
    attempt(large);
  } else if (!strcmp(how, "exit")) {
    exit(42);
  } else if (!strcmp(how, "_exit")) {
    _exit(43);
  } else if (!strcmp(how, "abort")) {
    abort();
  } else if (fork()) {
    wait(NULL);
  } else if (!strcmp(how, "fork")) {
    attempt(large);
  } else {
    execl(argv[0], argv[0], "small", NULL);
  }
  return 0;
}
