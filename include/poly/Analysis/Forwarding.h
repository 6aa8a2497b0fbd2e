//===- Forwarding.h - Recurrences that registers can carry ------*- C++ -*-===//

#ifndef POLY_ANALYSIS_FORWARDING_H
#define POLY_ANALYSIS_FORWARDING_H

#include "poly/Analysis/AccessPattern.h"

namespace poly {

/// A load that reads what a store of its own statement wrote this many depths
/// earlier, and this many lanes lower.
struct Forwarding {
  OpId Load = 0, Store = 0;
  unsigned Depths = 1, Lanes = 0;
};

/// As formsSquares(), but the depth may also walk backward.
bool formsSquaresEitherWay(const Motion &Lanes, Motion Depth, unsigned Width);

/// For a statement that runs in vectors, and whose stores are contiguous along
/// the depth. Gives nothing unless these are the only loads that can see one of
/// its stores, so that the stores may wait until they fill a square.
std::optional<llvm::SmallVector<Forwarding, 4>>
findForwardings(const Statement &Stmt, llvm::ArrayRef<Motion> Depth,
                llvm::ArrayRef<Motion> Lanes, unsigned Width);

} // namespace poly

#endif
