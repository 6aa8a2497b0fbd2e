//===- Colours.h - One form for red-black sweeps ----------------*- C++ -*-===//

#ifndef POLY_TRANSFORM_COLOURS_H
#define POLY_TRANSFORM_COLOURS_H

#include "poly/Analysis/Scop.h"

namespace poly {

/// Makes each colour of a sweep in place a statement of its own, whose counters
/// are its place on the grid. The order of all instances stays the same.
void separateColours(Scop &S);

} // namespace poly

#endif
