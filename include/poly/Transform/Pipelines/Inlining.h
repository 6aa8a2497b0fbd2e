//===- Inlining.h - Temporaries that shrink to a register -------*- C++ -*-===//

#ifndef POLY_TRANSFORM_PIPELINES_INLINING_H
#define POLY_TRANSFORM_PIPELINES_INLINING_H

#include "poly/Analysis/Scop.h"

namespace poly {

/// Computes the elements of arrays that die where they are read, if that is no
/// more work. Gives whether any array is gone. It opens its own isl budget.
bool inlineStages(Scop &S, uint64_t Operations);

} // namespace poly

#endif
