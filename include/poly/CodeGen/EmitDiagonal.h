//===- EmitDiagonal.h - A sweep in place, in vectors ------------*- C++ -*-===//

#ifndef POLY_CODEGEN_EMITDIAGONAL_H
#define POLY_CODEGEN_EMITDIAGONAL_H

#include "poly/CodeGen/Frame.h"

namespace poly {

/// Runs \p V for the current value of \p Outer and for those that follow it in
/// one Diagonal. They are the statement's innermost loops, and form a box.
void emitDiagonal(Frame &F, const loopir::For &Outer,
                  const loopir::VectorFor &V);

} // namespace poly

#endif
