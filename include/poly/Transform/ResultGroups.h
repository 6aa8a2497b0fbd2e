//===- ResultGroups.h - All the work on one set of results ------*- C++ -*-===//

#ifndef POLY_TRANSFORM_RESULTGROUPS_H
#define POLY_TRANSFORM_RESULTGROUPS_H

#include "poly/Transform/Distribution.h"
#include "poly/Transform/Planner.h"

namespace poly {

struct ResultGroup {
  Cluster Members;
  Outcome Planned;
};

/// Plans \p Seed, which folds values into its results, together with those of
/// \p Groups that clear, update or finish the same results one by one. Gives
/// nothing if there are none, or if no register tile can take them all.
std::optional<ResultGroup> planByResults(const Part &Whole,
                                         llvm::ArrayRef<Cluster> Groups,
                                         const Cluster &Seed,
                                         const Budget &Spent);

} // namespace poly

#endif
