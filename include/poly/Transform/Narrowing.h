//===- Narrowing.h - Integer arithmetic in fewer bits -----------*- C++ -*-===//

#ifndef POLY_TRANSFORM_NARROWING_H
#define POLY_TRANSFORM_NARROWING_H

#include "poly/Analysis/Scop.h"

namespace poly {

/// Undoes C's promotion of small integers where their ranges show that no
/// result changes, so that a vector holds more of them. Renumbers the ops.
void narrowIntegers(Statement &Stmt);

} // namespace poly

#endif
