//===- Shadows.h - Scratch arrays as large as a grid ------------*- C++ -*-===//

#ifndef POLY_CODEGEN_SHADOWS_H
#define POLY_CODEGEN_SHADOWS_H

#include "poly/CodeGen/Frame.h"

namespace poly {

/// Names the strides of each shadow, in the region's entry. Gives the bytes
/// that they take together, to be passed to bindShadows().
llvm::Value *layOutShadows(Frame &F, Frame::Scope &Names);
void bindShadows(Frame &F, Frame::Scope &Names, llvm::Value *Memory);

} // namespace poly

#endif
