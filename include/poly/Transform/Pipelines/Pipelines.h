//===- Pipelines.h - Regions whose nests pass arrays on ---------*- C++ -*-===//
//
// The steps that shrink or remove temporaries, in the order in which they run.
// All open their own isl budgets.
//
//===----------------------------------------------------------------------===//

#ifndef POLY_TRANSFORM_PIPELINES_PIPELINES_H
#define POLY_TRANSFORM_PIPELINES_PIPELINES_H

#include "poly/Transform/Fusion.h"

namespace poly {

/// Splits, inlines and transposes temporaries. Gives whether any is gone.
bool simplifyTemporaries(Scop &S, const Options &Opts);

struct FusedStages {
  Nest Root;
  std::vector<Slot> Buffers;
  SizeTest Size;
};

/// Plans all of \p S with its pipelines in tiles, and changes it to suit. Gives
/// nothing, and changes nothing, if it has none. \p HasInlined says that a lone
/// sweep may be what is left of one.
std::optional<FusedStages> fuseStages(Scop &S, const Dependences &Deps,
                                      const Machine &M, const Options &Opts,
                                      bool HasInlined);

/// Without pipelines: lays out the temporaries that lack memory, fills them
/// with their zeros, and lets stages work in place.
llvm::Error keepTemporariesWhole(Scop &S, Dependences &Deps,
                                 const Options &Opts);

/// Gives slots to the arrays of \p P that still lack memory.
llvm::Error addSlots(Plan &P, const Options &Opts);

} // namespace poly

#endif
