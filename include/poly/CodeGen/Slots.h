//===- Slots.h - Memory for the arrays that a plan allocates ----*- C++ -*-===//

#ifndef POLY_CODEGEN_SLOTS_H
#define POLY_CODEGEN_SLOTS_H

#include "poly/CodeGen/Frame.h"

namespace poly {

/// Whether the planner has laid out every array that lacks memory.
bool hasAllSlots(const Plan &P);

/// Binds the strides of all tenants, and gives the bytes that the slots take.
llvm::Value *layOutSlots(Frame &F, Frame::Scope &Names);
/// Binds their bases, for a private slot to that of the first thread.
void bindSlots(Frame &F, Frame::Scope &Names, llvm::Value *Memory);
/// Within a team, binds the base of \p Array to the current thread's copy.
void bindOwnCopy(Frame &F, Frame::Scope &Names, ArrayId Array);

} // namespace poly

#endif
