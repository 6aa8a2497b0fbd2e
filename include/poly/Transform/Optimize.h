//===- Optimize.h - From a Scop to the plan of its new loops ----*- C++ -*-===//

#ifndef POLY_TRANSFORM_OPTIMIZE_H
#define POLY_TRANSFORM_OPTIMIZE_H

#include "poly/Analysis/Scop.h"
#include "poly/Support/Machine.h"
#include "poly/Support/Options.h"
#include "poly/Transform/Plan.h"

namespace poly {

struct Consultation;

/// Chooses the fastest plan for \p S, or declines if none beats the source.
/// Where \p HasSource is false there are no loops to beat, and any plan will
/// do. With \p User, it does as that asks, and tells what it chose. It opens
/// its own isl budgets.
llvm::Expected<Plan> optimize(Scop S, const Machine &M, const Options &Opts,
                              bool HasSource = true,
                              Consultation *User = nullptr);

} // namespace poly

#endif
