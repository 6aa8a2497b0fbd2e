// A region is found wherever its library is loaded. The program itself has none.
//
// REQUIRES: mpi
// DEFINE: %{cc} = %cc --poly-target=mpi --poly-force --poly-trace "%s"
// RUN: %{cc} -DLIBRARY -shared -fPIC -o "%t.so" && cp "%t.so" "%t.late.so"
// RUN: %{cc} "%t.so" -Wl,--as-needed -ffast-math -o "%t"
// RUN: mpirun -n 2 "%t" "%t.late.so" 2> "%t.err" | FileCheck %s --match-full-lines --implicit-check-not={{.}}
// RUN: FileCheck %s --check-prefix=TRACE < "%t.err"
//
// TRACE: halve:{{[0-9]+}}: ran mpi
// TRACE: halve:{{[0-9]+}}: not distributed (the workers have not loaded this library)
//
// -ffast-math makes the program flush subnormal numbers to zero, and so must
// the workers.
// CHECK: 00000000 00000000
// CHECK: 00000000 00000000
#ifdef LIBRARY
void halve(long n, float A[n][n]) {
  for (long i = 0; i < n; i++)
    for (long j = 0; j < n; j++)
      A[j][i] *= 0.5f;
}
#else
#include <dlfcn.h>
#include <stdio.h>

typedef void Kernel(long n, void *A);
Kernel halve;

__attribute__((noinline, optnone)) static void show(Kernel *kernel) {
  unsigned smallest[64];
  for (int i = 0; i < 64; i++)
    smallest[i] = 0x00800000;
  kernel(8, smallest);
  printf("%08x %08x\n", smallest[0], smallest[63]);
}

int main(int argc, char **argv) {
  show(halve);
  show((Kernel *)dlsym(dlopen(argv[1], RTLD_NOW), "halve"));
}
#endif
