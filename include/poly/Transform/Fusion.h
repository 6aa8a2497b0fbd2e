//===- Fusion.h - Grouping statements, and each group's rows ----*- C++ -*-===//

#ifndef POLY_TRANSFORM_FUSION_H
#define POLY_TRANSFORM_FUSION_H

#include "poly/Analysis/Dependences.h"
#include "poly/Support/Machine.h"
#include "poly/Transform/Distribution.h"
#include "poly/Transform/Planner.h"

namespace poly {

/// How one group of statements was planned.
struct Origin {
  Cluster Group;
  Scheduler Algorithm = Scheduler::Original;
  /// None for time tiles.
  Rows Candidates;
  Strategy How;
};

struct Choice {
  /// A sequence, with a child for each of Origins.
  Nest Root;
  std::vector<Origin> Origins;
  /// The cost model's cycles, for these loops and for the source's.
  double Cycles = 0, CyclesAsWritten = 0;
  /// What stands against the time tiles that were asked for.
  std::string Obstacle;
};

/// What the cost model takes for an extent that is known only at run time.
double nominalExtent(const Scop &S);

/// Distributes \p S into the smallest groups, plans each under the candidate
/// schedules, and fuses groups again where that saves passes over memory.
/// It opens its own isl budgets, and may add scratch arrays to \p S. With a
/// \p Count it plans only the first so many statements.
llvm::Expected<Choice>
chooseLoops(Scop &S, const Dependences &Deps, const Machine &M,
            const Options &Opts, std::optional<unsigned> Count = std::nullopt);

} // namespace poly

#endif
