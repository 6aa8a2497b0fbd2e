//===- ScopBuilder.h - Scops from a few lines of text -----------*- C++ -*-===//

#ifndef POLY_TEST_UNIT_SCOPBUILDER_H
#define POLY_TEST_UNIT_SCOPBUILDER_H

#include "poly/Analysis/Scop.h"

#include "llvm/IR/Module.h"

namespace poly {

/// Builds a Scop over doubles with the one parameter n, which is also the
/// length of every row. An array whose name begins with '_' is Local.
class ScopBuilder {
public:
  ScopBuilder(llvm::Module &M, isl::ctx Ctx);

  /// \p Domain is like "[i, j] : 0 <= j <= i < n". \p Body is in postfix, as in
  /// "A[i,j] 2 * =B[j,i]", with + - * / neg fma sqrt, and = for a store.
  ScopBuilder &add(llvm::ArrayRef<unsigned> Position, llvm::StringRef Domain,
                   llvm::StringRef Body);
  const Scop &get() const { return S; }

private:
  Op access(llvm::StringRef Tuple, llvm::StringRef Word);
  Op compute(llvm::StringRef Word, llvm::SmallVectorImpl<OpId> &Stack);

  llvm::Module &M;
  llvm::Type *Real;
  Scop S;
};

} // namespace poly

#endif
