//===- Reductions.h - Updates that fold values into one ---------*- C++ -*-===//

#ifndef POLY_ANALYSIS_REDUCTIONS_H
#define POLY_ANALYSIS_REDUCTIONS_H

#include "poly/Analysis/Scop.h"

#include "llvm/Analysis/IVDescriptors.h"

namespace poly {

/// `X = X op E`, perhaps under a condition, where nothing else in the statement
/// uses the old or new X. `if (E > X) X = E` counts too.
struct Reduction {
  OpId Load = 0, Store = 0;
  llvm::RecurKind Kind = llvm::RecurKind::None;
  llvm::FastMathFlags Flags;
  /// Any order gives a result that the source allows.
  bool IsReorderable = false;
  /// The ops from the old value to the new. An unrolled window has several.
  llvm::SmallVector<OpId, 2> Links;

  bool owns(OpId Access) const { return Access == Load || Access == Store; }
};

llvm::SmallVector<Reduction, 1> findReductions(const Statement &Stmt);

} // namespace poly

#endif
