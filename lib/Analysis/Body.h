//===- Body.h - The expression graph of one statement -----------*- C++ -*-===//

#ifndef POLY_LIB_ANALYSIS_BODY_H
#define POLY_LIB_ANALYSIS_BODY_H

#include "Indices.h"

#include "llvm/ADT/SetVector.h"

namespace poly::model {

/// Some neighbouring stores, with all that they compute.
struct Body {
  llvm::SmallVector<const Access *, 2> Stores;
  std::vector<Op> Ops;
  /// The divisions and calls that it does.
  llvm::SmallSetVector<llvm::Instruction *, 2> Costly;
  /// The values that it can neither recompute nor find in memory.
  llvm::SmallSetVector<llvm::Value *, 2> Missing;

  const Point &start() const { return Stores.front()->At; }
};

/// Recomputes each stored value from loads that still give what they gave, so
/// that no scalar crosses from one statement to another. \p Done are the calls
/// that set errno in earlier statements.
Body buildBody(Nest &N, Indices &Values, llvm::ArrayRef<const Access *> Stores,
               const llvm::SmallPtrSetImpl<llvm::Instruction *> &Done);

/// A body without stores, whose i64 \p Results are \p Numbers at \p At.
Body buildNumbers(Nest &N, Indices &Values, const Point &At,
                  llvm::ArrayRef<Polynomial> Numbers,
                  llvm::SmallVectorImpl<OpId> &Results);

} // namespace poly::model

#endif
