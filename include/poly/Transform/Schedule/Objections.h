//===- Objections.h - The dependence that a request breaks ------*- C++ -*-===//

#ifndef POLY_TRANSFORM_SCHEDULE_OBJECTIONS_H
#define POLY_TRANSFORM_SCHEDULE_OBJECTIONS_H

#include "poly/Transform/Schedule/NamedRows.h"
#include "poly/Transform/Steering.h"

namespace poly {

/// Whether \p D has a pair of instances for some input that passes the guard.
bool occurs(const Scop &S, const Dependence &D);

/// The error that \p Key of \p Asked breaks \p D, with one pair as an example.
llvm::Error objection(const Scop &S, const LoopNames &Loops,
                      const Dependence &D, const NestSchedule &Asked,
                      const std::string &Key);

/// Each gives the pairs of one dependence that the request breaks, if it does.
/// \p Order is the loops around \p Stmt, outermost first.
using Broken = std::optional<Dependence>;
using Steps = llvm::ArrayRef<LoopChoices::Step>;

Broken brokenByFusion(const Part &P);
Broken brokenByOrder(const Part &P, StatementId Stmt, Steps Order);
Broken brokenByJam(const Part &P, StatementId Stmt, Steps Order, RowId Id);
Broken brokenByVectors(const Part &P, StatementId Stmt, RowId Id);
Broken brokenByThreads(const Part &P, StatementId Stmt, Steps Order, RowId Id);

} // namespace poly

#endif
