//===- Tiles.h - The loops of a pipeline ------------------------*- C++ -*-===//

#ifndef POLY_TRANSFORM_PIPELINES_TILES_H
#define POLY_TRANSFORM_PIPELINES_TILES_H

#include "poly/Transform/Pipelines/Pipeline.h"

namespace poly {

struct TiledPipeline {
  Nest Root;
  std::vector<Slot> Buffers;
  /// The parameters for which the tiles' kernels are mostly full.
  isl::set Suitable;
};

/// Plans \p P, and lays its buffers out in \p S, which has the arrays of G's
/// Scop. It opens its own isl budgets.
llvm::Expected<TiledPipeline> planTiles(Scop &S, const StageGraph &G,
                                        const Pipeline &P);

} // namespace poly

#endif
