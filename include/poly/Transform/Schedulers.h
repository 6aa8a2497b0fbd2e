//===- Schedulers.h - Candidate rows for a group of statements --*- C++ -*-===//

#ifndef POLY_TRANSFORM_SCHEDULERS_H
#define POLY_TRANSFORM_SCHEDULERS_H

#include "poly/Analysis/Dependences.h"
#include "poly/Support/Options.h"
#include "poly/Transform/Plan.h"

namespace poly {

/// The members of all bands of a legal schedule tree, each before those inside
/// it. The tree's sequences are left out: the planner distributes afresh.
using Rows = std::vector<Row>;
using RowId = unsigned;

/// Schedules \p Group, which \p Deps must not leave and enter again. Gives no
/// rows if isl finds none.
Rows schedule(const Scop &S, llvm::ArrayRef<StatementId> Group,
              const Dependences &Deps, Scheduler Algorithm);

/// Makes the innermost row of one statement run over diagonals, along which a
/// recurrence in both of the last two rows has independent points.
Rows skewInnermost(Rows Candidates, int64_t Factor);

} // namespace poly

#endif
