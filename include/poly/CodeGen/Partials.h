//===- Partials.h - Folding partial results together ------------*- C++ -*-===//

#ifndef POLY_CODEGEN_PARTIALS_H
#define POLY_CODEGEN_PARTIALS_H

#include "poly/CodeGen/Frame.h"

namespace poly {

/// Folds \p Partial into the element at \p Pointer. If that changes nothing,
/// the source may not have touched it, and neither does this.
void foldInto(Frame &F, const PartialResults &Fold, llvm::Value *Pointer,
              llvm::Value *Partial);

/// These take the start of one thread's scratch memory. The first fills its
/// copy with neutral values, and the second has \p Names lead to the copy.
void clearPartial(Frame &F, const loopir::Partial &Copy, llvm::Value *Scratch);
void bindPartial(Frame &F, Frame::Scope &Names, const loopir::Partial &Copy,
                 llvm::Value *Scratch);
void foldPartial(Frame &F, const loopir::Partial &Copy, llvm::Value *Scratch);

} // namespace poly

#endif
