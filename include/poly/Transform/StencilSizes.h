//===- StencilSizes.h - Time tiles that fit the caches ----------*- C++ -*-===//

#ifndef POLY_TRANSFORM_STENCILSIZES_H
#define POLY_TRANSFORM_STENCILSIZES_H

#include "poly/Support/Machine.h"
#include "poly/Transform/Stencil.h"

namespace poly {

/// The rows along the first axis that share their neighbours in registers.
constexpr int64_t RowsTogether = 2;

struct StencilSizes {
  /// The height of a band.
  int64_t Steps = 2;
  /// For each axis, the parallelograms that one thread runs in turn.
  struct Cut {
    int64_t Width = 1, Granule = 1;
  };
  llvm::SmallVector<Cut, 3> Cuts;
  /// What all fields hold for one point of the grid.
  int64_t PointBytes = 1;
};

StencilSizes sizesFor(const Scop &S, const Stencil &Grid, const Machine &M);

/// Tiles that are about as long on each axis, so that their halos are small.
StencilSizes overlappedSizesFor(const Scop &S, const Stencil &Grid,
                                const Machine &M);

/// \p Sizes, but for those that a schedule file gives.
StencilSizes steered(StencilSizes Sizes, const Stencil &Grid,
                     const Options &Opts);

/// \p Sizes as TimeTiles holds them.
llvm::SmallVector<int64_t, 4> byDimension(const StencilSizes &Sizes,
                                          const Stencil &Grid);

} // namespace poly

#endif
