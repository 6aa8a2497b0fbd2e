//===- Offload.h - From a Scop to its plan for a GPU ------------*- C++ -*-===//

#ifndef POLY_TRANSFORM_GPU_OFFLOAD_H
#define POLY_TRANSFORM_GPU_OFFLOAD_H

#include "poly/Support/Machine.h"
#include "poly/Transform/Gpu/Plan.h"

namespace poly::gpu {

/// Declines if the device cannot give the host's bits, or if the data cannot be
/// copied safely. \p Host says how the source rounds. It opens its own budgets.
llvm::Expected<Plan> offload(Scop S, const Machine &Host, const Options &Opts);

} // namespace poly::gpu

#endif
