//===- Jamming.h - Whole inner nests in register tiles ----------*- C++ -*-===//

#ifndef POLY_TRANSFORM_JAMMING_H
#define POLY_TRANSFORM_JAMMING_H

#include "poly/Transform/TileSizes.h"

namespace poly {

/// A jammed nest before the loops around it are known.
struct Jamming {
  Kernel K;
  /// One tile for each loop that the nest runs itself, outermost first.
  Tiles Parallel;
  /// Keeps what neighbouring results read in the second cache.
  std::optional<Tile> Strip;

  Nest Shape;
  /// { [x] }: the results. Its dimensions are these rows, named so.
  isl::set Points;
  llvm::SmallVector<RowId, 8> Order;
  llvm::SmallVector<std::string, 8> Names;
};

/// Whether each result of \p P folds a window: several loops of which one is
/// short, or such loops unrolled.
bool foldsWindow(const Part &P);

/// The best way to jam such a part, whose results must be independent. The
/// parameters' names end in \p Suffix.
std::optional<Jamming> shapeJam(const Part &P, const std::string &Suffix);

/// Fits \p J into the tiles that \p P has gained since it was shaped.
Nest placeJam(const Part &P, const Jamming &J);

} // namespace poly

#endif
