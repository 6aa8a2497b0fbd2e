//===- OwnMpi.cpp - Programs that call MPI themselves ---------------------===//

#include "poly/Plugin/OwnMpi.h"

#include "llvm/IR/Module.h"

using namespace llvm;

/// The standard reserves these prefixes. Other libraries use "mpi_" in C, but
/// without the underscore that ends a Fortran name.
static bool isMpiRoutine(StringRef Name) {
  return Name.starts_with("MPI_") || Name.starts_with("PMPI_") ||
         (Name.starts_with("mpi_") && Name.ends_with("_"));
}

Error poly::checkLeavesMpiToPoly(const Module &M) {
  for (const Function &F : M)
    if (F.isDeclaration() && !F.use_empty() && isMpiRoutine(F.getName()))
      return createStringError(
          "'" + M.getSourceFileName() + "' calls " + F.getName() +
          ", but --poly-target=mpi is for programs that do not use MPI "
          "themselves; use --poly-target=openmp");
  return Error::success();
}
