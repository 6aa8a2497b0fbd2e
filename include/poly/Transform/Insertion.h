//===- Insertion.h - Adding a statement to a Scop ---------------*- C++ -*-===//

#ifndef POLY_TRANSFORM_INSERTION_H
#define POLY_TRANSFORM_INSERTION_H

#include "poly/Analysis/Scop.h"

namespace poly {

/// Adds \p Twin, which has the name and the place of statement \p Id, after it.
/// They share the first \p Shared loops, and the name gains \p Suffix.
void insertAfter(Scop &S, StatementId Id, Statement Twin, unsigned Shared,
                 llvm::StringRef Suffix);

} // namespace poly

#endif
