//===- Recurrences.h - A recurrence in each lane ----------------*- C++ -*-===//

#ifndef POLY_CODEGEN_RECURRENCES_H
#define POLY_CODEGEN_RECURRENCES_H

#include "poly/CodeGen/BodyEmitter.h"

namespace poly {

using BodyAtDepth =
    llvm::function_ref<BodyEmitter(llvm::Value *, BodyEmitter::Supplier)>;

/// Runs a full vector of \p Width lanes over \p Depths, which hold some.
/// findForwardings() must have accepted \p Stmt for these axes.
void emitRecurrences(Frame &F, const Statement &Stmt, const LaneAxis &Depth,
                     const LaneAxis &Across, unsigned Width, Interval Depths,
                     BodyAtDepth BodyAt);

} // namespace poly

#endif
