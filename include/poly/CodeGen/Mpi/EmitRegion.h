//===- EmitRegion.h - A plan for MPI's ranks as functions -------*- C++ -*-===//

#ifndef POLY_CODEGEN_MPI_EMITREGION_H
#define POLY_CODEGEN_MPI_EMITREGION_H

#include "poly/Support/Machine.h"
#include "poly/Transform/Mpi/Plan.h"

namespace poly::mpi {

/// Like emitFunction(): adds an internal function that takes the inputs of
/// P.Source and returns a Ran. With a trace, the region is named \p Place.
llvm::Expected<llvm::Function *>
emitRegion(const Plan &P, llvm::Function &Original, const Machine &M,
           const Options &Opts, llvm::StringRef Place);

} // namespace poly::mpi

#endif
