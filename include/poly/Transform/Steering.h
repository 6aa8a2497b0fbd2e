//===- Steering.h - Where the planner heeds a schedule file -----*- C++ -*-===//
//
// A request only chooses among what the planner has found legal. So none can
// give wrong code, and one that is illegal is simply not met.
//
//===----------------------------------------------------------------------===//

#ifndef POLY_TRANSFORM_STEERING_H
#define POLY_TRANSFORM_STEERING_H

#include "poly/Transform/TileSizes.h"

namespace poly {

/// What is asked of one statement's loops, or what they came to be.
struct LoopChoices {
  struct Step {
    RowId Row = 0;
    bool IsTile = false;

    bool operator==(const Step &) const = default;
  };

  /// Outermost first. If there are any, they hold the points of every axis.
  llvm::SmallVector<Step, 6> Order;
  std::map<RowId, int64_t> TileSizes, Copies;
  std::optional<llvm::SmallVector<RowId, 2>> Vectors, Threads;
  std::optional<bool> Packs;

  /// Whether the row is vectorized or jammed, which takes it out of the order.
  bool blocks(RowId Id) const {
    return Copies.contains(Id) || (Vectors && llvm::is_contained(*Vectors, Id));
  }
};

/// What is asked of one nest.
struct Steering {
  std::map<StatementId, LoopChoices> Statements;
  /// How many statements must share a loop.
  size_t Fused = 0;
  /// As in TimeTiles, with zero for what is not asked.
  llvm::SmallVector<int64_t, 4> TimeSizes;
};

/// What is asked of \p M, if anything.
const LoopChoices *askedOf(const Part &P, const Member &M);

/// Whether a tile of the size that was asked for is around \p P on the row.
bool hasAskedTile(const Part &P, RowId Id);

/// The loop that must come next in \p P, if one is asked for and is legal. The
/// member \p Lead would like the kernel \p K within \p Wanted.
std::optional<Tile> nextAskedLoop(const Part &P, const Member &Lead,
                                  const Kernel &K, llvm::ArrayRef<Tile> Wanted);

/// Whether \p Inner is to be vectorized even if that seems slower.
bool asksForVectors(const Part &P, const Member &M, const Axis &Inner);

/// Keeps and reshapes those of \p Blocked that do as \p Asked says. \p Plain
/// becomes the plain loop that comes nearest.
void steerKernels(const Part &P, const Member &M, const LoopChoices &Asked,
                  llvm::SmallVectorImpl<Kernel> &Blocked, Kernel &Plain);

/// Keeps those of \p Legal that threads are to share, at the sizes asked for.
void steerThreads(const Part &P, Tiles &Legal);

/// \p Size, or the granules that fit in it. At least one does.
inline int64_t wholeGranules(int64_t Size, int64_t Granule) {
  return std::max<int64_t>(1, Size / Granule) * Granule;
}

} // namespace poly

#endif
