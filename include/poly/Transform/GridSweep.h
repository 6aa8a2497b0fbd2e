//===- GridSweep.h - A statement as a box on the grid -----------*- C++ -*-===//

#ifndef POLY_TRANSFORM_GRIDSWEEP_H
#define POLY_TRANSFORM_GRIDSWEEP_H

#include "poly/Analysis/AccessPattern.h"
#include "poly/Transform/Stencil.h"

namespace poly {

/// For each axis, a convex hull { [step, ahead] } of \p Instances of \p Id.
llvm::SmallVector<isl::set, 3> spansOf(const Scop &S, const Stencil &Grid,
                                       StatementId Id,
                                       const isl::set &Instances);

/// A statement whose counters are the step, and then the front ahead along each
/// axis, whatever loops the source has.
struct GridSweep {
  StatementId Id = 0;
  Statement Stmt;
  /// The domain is the product of these, { [step, ahead] }.
  llvm::SmallVector<isl::set, 3> Spans;
  /// For one colour of a chequerboard, the op that tells it from the other.
  /// That one is computed too, and stores back what it held.
  std::optional<OpId> Colour;
};

/// \p Stmt is statement \p Id or a part of it, and its instances in one step
/// are independent. Gives nothing unless they form a box or a colour of one,
/// and all its rows are contiguous. \p Grid has an axis for each dimension.
std::optional<GridSweep> asGridSweep(const Scop &S, const Stencil &Grid,
                                     StatementId Id, const Statement &Stmt);

/// Whether \p Stmt always reads the two elements beside that of \p Access.
bool readsBothSides(const Statement &Stmt, const Op &Access);

/// One step along the rows of such a statement.
Direction alongRows(const Stencil &Grid);

/// Calls \p Visit for each function of the counters in \p Stmt.
void forEachFunction(Statement &Stmt,
                     llvm::function_ref<void(isl::pw_aff &)> Visit);

} // namespace poly

#endif
