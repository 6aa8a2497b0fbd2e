//===- Reuse.h - Loads that registers can serve -----------------*- C++ -*-===//

#ifndef POLY_TRANSFORM_REUSE_H
#define POLY_TRANSFORM_REUSE_H

#include "poly/Support/Machine.h"
#include "poly/Transform/Plan.h"

namespace poly {

struct LineUse {
  Reuse Kept;
  /// The lines of memory that the lanes walk along, and the vectors that pass
  /// from each iteration to the next.
  unsigned Lines = 0, Carried = 0;
};

/// Whether some value takes several registers. Such a sweep waits for its
/// arithmetic, and has no registers to spare.
bool widens(const Statement &Stmt);

/// For vectors of \p Lanes instances along \p Step, in which a load sees only
/// the stores that stand before it in \p Stmt. Gives nothing if registers
/// cannot serve all such loads. A statement whose stores come last has none.
std::optional<LineUse> findReuse(const Scop &S, const Statement &Stmt,
                                 const Direction &Step, unsigned Lanes,
                                 const Machine &M);

} // namespace poly

#endif
