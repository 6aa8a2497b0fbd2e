//===- Transposition.h - Temporaries laid out for their uses ----*- C++ -*-===//

#ifndef POLY_TRANSFORM_PIPELINES_TRANSPOSITION_H
#define POLY_TRANSFORM_PIPELINES_TRANSPOSITION_H

#include "poly/Analysis/Scop.h"

namespace poly {

/// Reorders the subscripts of temporaries, so that they are contiguous along
/// the same loops as the arrays beside them. Those are left without memory.
void transposeTemporaries(Scop &S);

} // namespace poly

#endif
