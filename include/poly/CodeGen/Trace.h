//===- Trace.h - Which version of a region ran ------------------*- C++ -*-===//

#ifndef POLY_CODEGEN_TRACE_H
#define POLY_CODEGEN_TRACE_H

#include "llvm/IR/IRBuilder.h"

namespace poly {

/// Emits code that prints `poly: FUNCTION:LINE: Outcome` on standard error, the
/// first time that it runs.
void emitTrace(llvm::IRBuilderBase &B, const llvm::DebugLoc &Region,
               const llvm::Twine &Outcome);

/// What the trace and the printers call \p F.
std::string displayName(const llvm::Function &F);

/// `FUNCTION:LINE`
std::string placeInTrace(const llvm::Function &F, const llvm::DebugLoc &Region);

} // namespace poly

#endif
