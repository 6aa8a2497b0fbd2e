//===- TimeTiling.h - A stencil's loops on a processor ----------*- C++ -*-===//

#ifndef POLY_TRANSFORM_TIMETILING_H
#define POLY_TRANSFORM_TIMETILING_H

#include "poly/Support/Machine.h"
#include "poly/Transform/TileShapes.h"

namespace poly {

/// Plans \p Group in tiles that reach through time, if it is a stencil. Says in
/// \p Obstacle why a shape that was asked for does not apply. It may add
/// scratch arrays to \p S.
std::optional<Nest> tileThroughTime(Scop &S, llvm::ArrayRef<StatementId> Group,
                                    const Dependences &Deps, const Machine &M,
                                    const Options &Opts, const Budget &Spent,
                                    std::string &Obstacle);

} // namespace poly

#endif
