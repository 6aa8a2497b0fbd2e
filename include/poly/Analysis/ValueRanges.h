//===- ValueRanges.h - The values that integer ops can take -----*- C++ -*-===//

#ifndef POLY_ANALYSIS_VALUERANGES_H
#define POLY_ANALYSIS_VALUERANGES_H

#include "poly/Analysis/Scop.h"

#include "llvm/IR/ConstantRange.h"

namespace poly {

/// A range for each op, from types and constants alone. That of an op which is
/// no integer is meaningless.
std::vector<llvm::ConstantRange> rangesOf(const Statement &Stmt);

} // namespace poly

#endif
