//===- Resolve.h - From names to statements and rows ------------*- C++ -*-===//
//
// All errors here are BadSchedules.
//
//===----------------------------------------------------------------------===//

#ifndef POLY_TRANSFORM_SCHEDULE_RESOLVE_H
#define POLY_TRANSFORM_SCHEDULE_RESOLVE_H

#include "poly/Transform/Schedule/NamedRows.h"
#include "poly/Transform/Steering.h"

namespace poly {

/// Gives each statement as many names as it has loops: loop1, loop2 and so on.
void nameOtherLoops(LoopNames &Loops, const Scop &S);

/// The names that \p Asked gives to loops. The source's are of no use here,
/// because not every build knows them.
llvm::Expected<LoopNames> loopNamesIn(const RegionSchedule &Asked,
                                      const Scop &S);

/// The statements of the given names, in the source's order.
llvm::Expected<Cluster> statementsNamed(const Names &Given, const Scop &S,
                                        unsigned Line);

/// The statements of \p Group that the keys of \p Asked are about. It checks
/// that they have the loops which those name.
llvm::Expected<Cluster> subjectsOf(const NestSchedule &Asked, const Scop &S,
                                   const LoopNames &Loops,
                                   const Cluster &Group);

/// Whether some key of \p Asked names a loop.
bool namesLoops(const NestSchedule &Asked);

/// All loops around \p Stmt. Those in Interchange trade places, and a tiled
/// loop that is named once has its points after the others.
llvm::SmallVector<LoopChoices::Step, 6>
orderOf(const NestSchedule &Asked, const NamedRows &Named, StatementId Stmt);

LoopChoices choicesOf(const NestSchedule &Asked, const NamedRows &Named,
                      StatementId Stmt);

} // namespace poly

#endif
