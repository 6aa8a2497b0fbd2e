//===- Contraction.h - Bounded buffers for Local arrays ---------*- C++ -*-===//

#ifndef POLY_TRANSFORM_CONTRACTION_H
#define POLY_TRANSFORM_CONTRACTION_H

#include "poly/Transform/Part.h"

namespace poly {

/// Whether each element of every unplaced Local array lives within one value
/// of the row. Any other loop would keep its buffer from being bounded.
bool confinesLocals(const Part &P, RowId Id);

/// Gives a buffer to each unplaced array whose elements the enclosing loops
/// tell apart, if it is no larger than the caches. \p Contiguous is laid last.
llvm::SmallVector<Buffer, 2> contractLocals(Part &P,
                                            std::optional<RowId> Contiguous);

} // namespace poly

#endif
