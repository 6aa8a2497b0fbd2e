//===- PartialResults.h - Reductions over threads ---------------*- C++ -*-===//

#ifndef POLY_TRANSFORM_PARTIALRESULTS_H
#define POLY_TRANSFORM_PARTIALRESULTS_H

#include "poly/Transform/Threads.h"

namespace poly {

/// Shares the first of \p Wanted, all of which \p P allows, that carries only
/// reductions in any order, each into a few elements.
std::optional<Sharing> shareReductions(const Part &P,
                                       llvm::ArrayRef<Tile> Wanted);

} // namespace poly

#endif
