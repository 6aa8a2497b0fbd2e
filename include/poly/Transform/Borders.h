//===- Borders.h - Splitting off periodic and clamped borders ---*- C++ -*-===//

#ifndef POLY_TRANSFORM_BORDERS_H
#define POLY_TRANSFORM_BORDERS_H

#include "poly/Analysis/Scop.h"

namespace poly {

/// Cuts \p Stmt into disjoint convex parts in which no subscript has pieces,
/// so that the interior has plain vector accesses. Gives \p Stmt alone if the
/// parts would be too many. The caller must be free to reorder its instances.
std::vector<Statement> splitAtBorders(const Statement &Stmt,
                                      const isl::set &Context);

} // namespace poly

#endif
