//===- JammedLeaves.h - What a jammed block runs ----------------*- C++ -*-===//

#ifndef POLY_TRANSFORM_JAMMEDLEAVES_H
#define POLY_TRANSFORM_JAMMEDLEAVES_H

#include "poly/Transform/Jamming.h"

namespace poly {

/// The most steps of a loop that counts as a window.
constexpr double WidestWindow = 32;

/// The values of \p Stmt that change with the lanes and not with the rows, and
/// that nothing in \p P writes.
llvm::SmallVector<OpId, 2> packsOf(const Part &P, const Statement &Stmt,
                                   llvm::ArrayRef<Motion> Down,
                                   llvm::ArrayRef<Motion> Across);

/// Fills in the points of \p J, and the leaves, results, breaks and children of
/// its shape. Gives false if \p P cannot be jammed so.
bool findLeaves(const Part &P, Jamming &J);

} // namespace poly

#endif
