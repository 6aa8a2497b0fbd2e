//===- RareCalls.h - Calls kept off the vector path -------------*- C++ -*-===//

#ifndef POLY_CODEGEN_RARECALLS_H
#define POLY_CODEGEN_RARECALLS_H

#include "poly/Analysis/Scop.h"

#include "llvm/IR/IRBuilder.h"

namespace poly {

/// \p O's RarePart for each lane of \p Args, in a cold block that runs only if
/// the i1 \p IsNeeded is true. Otherwise the result is arbitrary.
llvm::Value *emitRareCall(llvm::IRBuilderBase &B, const Op &O,
                          llvm::ArrayRef<llvm::Value *> Args,
                          llvm::Value *IsNeeded);

} // namespace poly

#endif
