//===- Errno.h - Leaving errno as the source would --------------*- C++ -*-===//
//
// Errors are noted in a record that all threads share, with the place in the
// source's order of the call that raised them. The last one wins.
//
//===----------------------------------------------------------------------===//

#ifndef POLY_CODEGEN_ERRNO_H
#define POLY_CODEGEN_ERRNO_H

#include "poly/CodeGen/Frame.h"

namespace poly {

/// Runs \p Body in the region's entry, and then sets the caller's errno to the
/// last error noted, or back to what it was: malloc and libomp may change it.
void withErrnoKept(Frame &F, Frame::Emit Body);

/// Notes the errors of the function's square roots, before it returns.
void flushDomainErrors(Frame &F);

/// Runs \p Call, op \p Id of the instance at \p Counters, and notes its error.
llvm::Value *callNotingErrno(Frame &F, const Statement &Stmt, OpId Id,
                             llvm::ArrayRef<llvm::Value *> Counters,
                             llvm::function_ref<llvm::Value *()> Call);

} // namespace poly

#endif
