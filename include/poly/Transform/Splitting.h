//===- Splitting.h - Index-set splitting ------------------------*- C++ -*-===//

#ifndef POLY_TRANSFORM_SPLITTING_H
#define POLY_TRANSFORM_SPLITTING_H

#include "poly/Transform/Part.h"

namespace poly {

/// Cuts a part of one statement before and after the one value of the row
/// that all dependences along it start or end at. Gives the parts in order,
/// or none if there is no such value.
llvm::SmallVector<Part, 0> splitIndexSet(const Part &P, RowId Id);

} // namespace poly

#endif
