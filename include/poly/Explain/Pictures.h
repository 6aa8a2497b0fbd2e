//===- Pictures.h - Iterations, dependences and tiles to draw ---*- C++ -*-===//

#ifndef POLY_EXPLAIN_PICTURES_H
#define POLY_EXPLAIN_PICTURES_H

#include "poly/Support/Report.h"
#include "poly/Transform/Schedule/NamedRows.h"

namespace poly {

/// A few views of the deepest statement of \p P, at small sizes. They are
/// meaningless if the caller's Budget fails.
std::vector<Picture> picturesOf(const Plan &P, const Dependences &Deps,
                                const LoopNames &Counters);

} // namespace poly

#endif
