//===- Sparse.h - Nests in which data bounds a loop -------------*- C++ -*-===//

#ifndef POLY_TRANSFORM_SPARSE_H
#define POLY_TRANSFORM_SPARSE_H

#include "poly/Support/Machine.h"
#include "poly/Transform/Plan.h"

namespace poly {

/// Plans a Scop that has segments, or declines if nothing would be gained. It
/// opens its own isl budget.
llvm::Expected<Plan> planSparse(Scop S, const Machine &M, const Options &Opts);

} // namespace poly

#endif
