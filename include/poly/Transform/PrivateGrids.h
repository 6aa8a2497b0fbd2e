//===- PrivateGrids.h - Overlapped tiles in buffers of their own *- C++ -*-===//

#ifndef POLY_TRANSFORM_PRIVATEGRIDS_H
#define POLY_TRANSFORM_PRIVATEGRIDS_H

#include "poly/Transform/StencilStep.h"

namespace poly {

/// Plans \p Grid in overlapped tiles, and adds the arrays that they need to
/// \p S. Declines if computing an instance twice, or apart, could be noticed.
llvm::Expected<Nest> planOverlapped(Scop &S, const Stencil &Grid,
                                    const Dependences &Deps, const Machine &M,
                                    const Options &Opts, const Budget &Spent);

} // namespace poly

#endif
