//===- Observe.h - The choices that a planned nest shows --------*- C++ -*-===//

#ifndef POLY_TRANSFORM_SCHEDULE_OBSERVE_H
#define POLY_TRANSFORM_SCHEDULE_OBSERVE_H

#include "poly/Transform/Schedule/NamedRows.h"
#include "poly/Transform/Steering.h"

namespace poly {

/// The loops that lead to the bulk of \p Stmt's instances in \p Root.
LoopChoices observe(const Nest &Root, const NamedRows &Named, StatementId Stmt);

/// The statements of \p Group that have the most loops.
Cluster deepest(const Scop &S, const Cluster &Group);

/// What a schedule file would say to ask for \p Root.
NestSchedule scheduleOf(const Nest &Root, const Scop &S, const LoopNames &Loops,
                        const NamedRows &Named, const Options &Opts);

} // namespace poly

#endif
