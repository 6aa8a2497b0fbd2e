//===- Relocation.h - A Scop that runs in any rank's memory -----*- C++ -*-===//

#ifndef POLY_TRANSFORM_MPI_RELOCATION_H
#define POLY_TRANSFORM_MPI_RELOCATION_H

#include "poly/Analysis/Scop.h"

namespace poly::mpi {

/// Gives every array new inputs for its base and its long strides. A scalar
/// that lives as long as the region becomes such an array. Declines if another
/// process could not run the statements, or not be sent their data.
llvm::Expected<Scop> relocate(const Scop &S);

/// Whether the relocated array may pass between tiles.
inline bool isShared(const Array &A) {
  return A.Kind != Array::Storage::Local && A.ElementBytes;
}

} // namespace poly::mpi

#endif
