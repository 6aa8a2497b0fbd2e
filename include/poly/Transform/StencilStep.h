//===- StencilStep.h - One step of one time tile ----------------*- C++ -*-===//

#ifndef POLY_TRANSFORM_STENCILSTEP_H
#define POLY_TRANSFORM_STENCILSTEP_H

#include "poly/Transform/Part.h"

namespace poly {

/// Plans the instances that \p InTile gives for each statement. \p Step has the
/// source's rows, and lies inside a loop over single steps. Gives nothing if
/// the planner does.
std::optional<Nest> planStep(const Part &Step,
                             llvm::function_ref<isl::set(StatementId)> InTile,
                             const Budget &Spent);

} // namespace poly

#endif
