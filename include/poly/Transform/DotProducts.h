//===- DotProducts.h - Narrow products, several at a time -------*- C++ -*-===//

#ifndef POLY_TRANSFORM_DOTPRODUCTS_H
#define POLY_TRANSFORM_DOTPRODUCTS_H

#include "poly/Analysis/Scop.h"
#include "poly/Support/Machine.h"

namespace poly {

/// Has each sum of narrow integer products take as many steps at once as \p M's
/// dot products do. The result is meaningless if the caller's Budget fails.
void formDotProducts(Scop &S, const Machine &M);

} // namespace poly

#endif
