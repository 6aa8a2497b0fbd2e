//===- Footprints.h - The data that some instances use ----------*- C++ -*-===//

#ifndef POLY_ANALYSIS_FOOTPRINTS_H
#define POLY_ANALYSIS_FOOTPRINTS_H

#include "poly/Analysis/Dependences.h"

namespace poly {

/// Sets of elements, { Array[x] }. None is a hull.
struct ArrayFootprint {
  /// What may be read or written, and what certainly is.
  isl::set Possible, Certain;
  /// What may be read before these instances have written it.
  isl::set LiveIn;
  /// What is certainly written, and what else may be.
  isl::set Written, PerhapsWritten;
};

/// { Array[x] }, empty.
isl::set noElements(const Scop &S, ArrayId Array);

/// The footprint on \p Array of \p Instances, { Stmt[i] }: a region, a tile or
/// a rank's share. The result is meaningless if the caller's Budget fails.
ArrayFootprint footprintOf(const Scop &S, const Dependences &Deps,
                           ArrayId Array, const isl::union_set &Instances);

} // namespace poly

#endif
