//===- Segment.h - Some statements, planned on their own --------*- C++ -*-===//

#ifndef POLY_TRANSFORM_PIPELINES_SEGMENT_H
#define POLY_TRANSFORM_PIPELINES_SEGMENT_H

#include "poly/Transform/Distribution.h"

namespace poly {

/// Plans \p Members of \p S as if they were a region, and appends their nests
/// to \p Parent. Gives the parameters for which the kernels are mostly full on
/// the domains of \p Whole, or null for all. It may add arrays to \p S.
llvm::Expected<isl::set> planSegment(Scop &S, const Scop &Whole,
                                     const Dependences &Deps, Cluster Members,
                                     const Machine &M, const Options &Opts,
                                     Nest &Parent);

} // namespace poly

#endif
