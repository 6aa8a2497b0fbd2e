//===- Privatization.h - Temporaries in place of other arrays ---*- C++ -*-===//

#ifndef POLY_TRANSFORM_PIPELINES_PRIVATIZATION_H
#define POLY_TRANSFORM_PIPELINES_PRIVATIZATION_H

#include "poly/Analysis/Dependences.h"

namespace poly {

/// An array whose accesses could go to a temporary that is undefined on entry.
struct Private {
  ArrayId Of = 0;
  /// The outermost loops around all accesses, each iteration of which has
  /// elements of its own.
  unsigned Loops = 0;
  /// Set by privatize(), unless the first or last values are too irregular.
  std::optional<ArrayId> Copy;
};

/// The arrays that keep stages from being cut into independent tiles: scratch
/// that each iteration rewrites, visible arrays that a later stencil reads,
/// and temporaries that begin as zeros.
llvm::SmallVector<Private> findPrivates(const Scop &S, const Dependences &Deps);

/// Redirects the accesses. New statements give the copy the values that are
/// read before they are written, and give the array its last values if it lives
/// on. That makes \p Deps stale.
void privatize(Scop &S, const Dependences &Deps,
               llvm::MutableArrayRef<Private> Wanted);

} // namespace poly

#endif
