//===- Axes.h - The ways a statement can still move -------------*- C++ -*-===//

#ifndef POLY_TRANSFORM_AXES_H
#define POLY_TRANSFORM_AXES_H

#include "poly/Transform/Schedulers.h"

namespace poly {

/// A row along which a statement moves while its other axes, and the rows that
/// enclosing loops have fixed, stand still.
struct Axis {
  RowId Row = 0;
  Direction Step;
  /// What one step adds to the row. Only axes of scale one have no holes.
  int64_t Scale = 1;
  /// The number of the row's values, if a constant bounds it.
  std::optional<int64_t> Extent;
  /// A guess at that number, if the axis runs over a convolution's window.
  std::optional<int64_t> Window;
  /// Whether the row is shifted by a parameter, and so far from the same
  /// counter of other statements.
  bool IsDisplaced = false;
  std::vector<Motion> Motions;
};

/// For each counter, whether it chooses the element of some store.
llvm::SmallVector<bool, 8> resultCounters(const Statement &Stmt);

/// The counter, if \p Step adds one to it and nothing to any other.
std::optional<unsigned> onlyCounter(llvm::ArrayRef<int64_t> Step);

/// Takes from \p Free, in order, the rows that add a dimension to \p P with
/// \p Fixed held still. Gives nothing unless they span it.
std::optional<llvm::SmallVector<Axis, 3>>
findAxes(const Scop &S, const Piece &P, const Rows &Candidates,
         llvm::ArrayRef<RowId> Fixed, llvm::ArrayRef<RowId> Free);

/// The most values that \p Set, { [x] }, spans for any parameters.
std::optional<int64_t> constantExtent(const isl::set &Set);

} // namespace poly

#endif
