//===- Phases.h - The kinds of phase, and when each applies -----*- C++ -*-===//
//
// These fill in a phase's instances, and run under the caller's Budget.
//
//===----------------------------------------------------------------------===//

#ifndef POLY_TRANSFORM_MPI_PHASES_H
#define POLY_TRANSFORM_MPI_PHASES_H

#include "poly/Transform/Mpi/Plan.h"
#include "poly/Transform/Part.h"

namespace poly::mpi {

/// Cuts \p Whole, which has the source's rows, into phases whose tiles are
/// dealt along at most \p MostAxes axes.
Step mapToRanks(const Part &Whole, unsigned MostAxes, const Budget &Spent);

/// Gives nothing unless \p P, around which there is no loop, is a stencil that
/// does not work in place.
std::optional<Phase> overlappedPhase(const Part &P, unsigned MostAxes);

} // namespace poly::mpi

#endif
