//===- TileSizes.h - Cache tiles around a kernel ----------------*- C++ -*-===//

#ifndef POLY_TRANSFORM_TILESIZES_H
#define POLY_TRANSFORM_TILESIZES_H

#include "poly/Transform/Kernel.h"

namespace poly {

struct Tile {
  RowId Row = 0;
  /// One stands for a plain loop.
  int64_t Size = 1;
  int64_t Granule = 1;
  /// The kernel does as well without it. The size serves buffers and threads.
  bool IsOptional = false;
};

using Tiles = llvm::SmallVector<Tile, 4>;

/// One tile for each axis of \p M, outermost first.
Tiles tilesAround(const Part &P, const Member &M, const Kernel &K);

/// Shrinks \p Wanted until their data fills half of the second cache. Gives
/// false if even the smallest sensible tiles overflow all of it.
bool shrinkToFit(const Part &P, llvm::MutableArrayRef<Tile> Wanted);

} // namespace poly

#endif
