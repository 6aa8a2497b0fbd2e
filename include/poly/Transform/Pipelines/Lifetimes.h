//===- Lifetimes.h - When a temporary holds which values --------*- C++ -*-===//

#ifndef POLY_TRANSFORM_PIPELINES_LIFETIMES_H
#define POLY_TRANSFORM_PIPELINES_LIFETIMES_H

#include "poly/Transform/Plan.h"

namespace poly {

/// Gives a temporary of its own to each set of accesses that hands no value to
/// another: to the turns of a reused buffer, and to the planes of a workspace.
void separateLifetimes(Scop &S);

/// Lets an element-wise statement write its temporary over an input that dies
/// there, if \p MayShare that input and that output. Gives whether any does.
bool overwriteInputs(Scop &S,
                     llvm::function_ref<bool(ArrayId, ArrayId)> MayShare);

/// Puts arrays in one slot if no nest of \p Steps, which run in turn, lies
/// within the lifetimes of both.
std::vector<Slot> shareSlots(llvm::ArrayRef<Slot::Tenant> Tenants,
                             llvm::ArrayRef<Nest> Steps);

} // namespace poly

#endif
