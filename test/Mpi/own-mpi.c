// RUN: not poly-clang -O3 --poly-target=mpi -c "%s" -o /dev/null 2>&1 | FileCheck %s
// RUN: not poly-clang -O0 --poly-target=mpi -c "%s" -o /dev/null 2>&1 | FileCheck %s
// CHECK: own-mpi.c' calls MPI_Init, but --poly-target=mpi is for programs that do not use MPI themselves; use --poly-target=openmp
//
// RUN: poly-clang -O3 --poly-target=openmp -c "%s" -o "%t.o"
// RUN: not poly-clang --poly-target=mpi "%t.o" -lmpi -o "%t" 2>&1 | FileCheck %s --check-prefix=LINK
// LINK: '-lmpi' links MPI, but --poly-target=mpi is for programs
//
// RUN: poly-clang -O3 --poly-target=mpi -DMPI_Init=mpi_add -c "%s" -o /dev/null
int MPI_Init(int *, char ***);

int main(int argc, char **argv) { return MPI_Init(&argc, &argv); }
