//===- Remarks.h - Telling the user what happened ---------------*- C++ -*-===//

#ifndef POLY_SUPPORT_REMARKS_H
#define POLY_SUPPORT_REMARKS_H

#include "llvm/IR/DebugLoc.h"
#include "llvm/Support/Error.h"

namespace llvm {
class BasicBlock;
} // namespace llvm

namespace poly {

/// \p Where, or the call that brought it in from another file, such as a
/// library's iterator.
llvm::DebugLoc userLocation(const llvm::DebugLoc &Where);

/// For -Rpass=poly. \p Nest is the first block of the nest.
void remarkOptimized(const llvm::BasicBlock &Nest, const llvm::DebugLoc &Where,
                     llvm::StringRef Summary);

/// For -Rpass-missed=poly. A Decline's own location overrides \p Where.
void remarkMissed(const llvm::BasicBlock &Nest, const llvm::DebugLoc &Where,
                  llvm::Error Reason);

/// For -Rpass-missed=poly: a request that an optimized nest does not meet.
void remarkUnmet(const llvm::BasicBlock &Nest, const llvm::DebugLoc &Where,
                 llvm::StringRef Note);

} // namespace poly

#endif
