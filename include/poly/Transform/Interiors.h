//===- Interiors.h - Windows that meet no border ----------------*- C++ -*-===//

#ifndef POLY_TRANSFORM_INTERIORS_H
#define POLY_TRANSFORM_INTERIORS_H

#include "poly/Analysis/Scop.h"

namespace poly {

/// Where a window's subscripts are clamped or wrap around, gives the results
/// whose whole window lies inside a statement of their own, with plain ones.
void separateInteriors(Scop &S);

} // namespace poly

#endif
