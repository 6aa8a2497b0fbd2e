//===- Threads.h - Which loops a team shares --------------------*- C++ -*-===//

#ifndef POLY_TRANSFORM_THREADS_H
#define POLY_TRANSFORM_THREADS_H

#include "poly/Transform/TileSizes.h"

namespace poly {

/// A size that leaves it to the run time to cut one tile for each thread.
constexpr int64_t UnlimitedTile = int64_t(1) << 24;

/// The least work that is worth waking a thread for.
constexpr double CyclesPerThread = 10'000;

/// The tiles to deal, and for a wavefront the tiles that follow each other.
struct Sharing {
  Tile Dealt;
  std::optional<Tile> Pipelined;
  /// Further parallel rows, for when the dealt one turns out to be short.
  Tiles Collapsed;
  llvm::SmallVector<PartialResults, 0> Partials;
};

/// Picks among \p Wanted the first parallel row, or else two for a wavefront.
std::optional<Sharing> shareAmongThreads(const Part &P,
                                         llvm::ArrayRef<Tile> Wanted);

/// Fills in how much work \p T has, and how it is spread over row \p Dealt.
void weighTeam(const Part &P, RowId Dealt, const Kernel &K, Team &T);

} // namespace poly

#endif
