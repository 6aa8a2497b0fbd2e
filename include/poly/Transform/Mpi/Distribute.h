//===- Distribute.h - From a Scop to its plan for MPI's ranks ---*- C++ -*-===//

#ifndef POLY_TRANSFORM_MPI_DISTRIBUTE_H
#define POLY_TRANSFORM_MPI_DISTRIBUTE_H

#include "poly/Support/Machine.h"
#include "poly/Transform/Mpi/Plan.h"

namespace poly::mpi {

/// Like optimize(). \p Opts has the target for the tiles' kernels. Whether the
/// ranks pay off is left to the run-time library.
llvm::Expected<Plan> spreadOverRanks(const Scop &S, const Machine &M,
                                     const Options &Opts);

} // namespace poly::mpi

#endif
