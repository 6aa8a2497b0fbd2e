//===- EmitDot.h - Sums of narrow products ----------------------*- C++ -*-===//

#ifndef POLY_CODEGEN_EMITDOT_H
#define POLY_CODEGEN_EMITDOT_H

#include "poly/CodeGen/Frame.h"

namespace poly {

/// \p Args are all i32, or all vectors of them.
llvm::Value *emitDot(Frame &F, const DotProduct &Dot,
                     llvm::ArrayRef<llvm::Value *> Args);

} // namespace poly

#endif
