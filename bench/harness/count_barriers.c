// Counts the teams that Poly's code starts, each of which ends in one barrier.
// Link with -Wl,--wrap=__kmpc_push_num_threads.
#include <stdio.h>

static long teams;

void __real___kmpc_push_num_threads(void *location, int thread, int count);

void __wrap___kmpc_push_num_threads(void *location, int thread, int count) {
  teams++;
  __real___kmpc_push_num_threads(location, thread, count);
}

__attribute__((destructor)) static void report(void) {
  fprintf(stderr, "barriers: %ld\n", teams);
}
