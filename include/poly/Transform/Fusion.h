//===- Fusion.h - Grouping statements, and each group's rows ----*- C++ -*-===//

#ifndef POLY_TRANSFORM_FUSION_H
#define POLY_TRANSFORM_FUSION_H

#include "poly/Analysis/Dependences.h"
#include "poly/Support/Machine.h"
#include "poly/Transform/Plan.h"

namespace poly {

struct Choice {
  Nest Root;
  /// The cost model's cycles, for these loops and for the source's.
  double Cycles = 0, CyclesAsWritten = 0;
  /// What stands against the time tiles that were asked for.
  std::string Obstacle;
};

/// Distributes \p S into the smallest groups, plans each under the candidate
/// schedules, and fuses groups again where that saves passes over memory.
/// It opens its own isl budgets, and may add scratch arrays to \p S.
llvm::Expected<Choice> chooseLoops(Scop &S, const Dependences &Deps,
                                   const Machine &M, const Options &Opts);

} // namespace poly

#endif
