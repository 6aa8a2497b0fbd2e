//===- RegisterTiling.h - Blocks that run from registers --------*- C++ -*-===//

#ifndef POLY_TRANSFORM_REGISTERTILING_H
#define POLY_TRANSFORM_REGISTERTILING_H

#include "poly/Transform/Kernel.h"

namespace poly {

/// Works out where the blocks of \p K are steady. \p P must allow its axes and
/// its repeats, which must be all that the lead has. Gives nothing if no block
/// has a long steady range. The parameters' names end in \p Suffix.
std::optional<RegisterTile> shapeBlocks(Part P, const Kernel &K,
                                        const std::string &Suffix);

/// Fits \p T into the cache tiles that \p P has gained since it was shaped.
/// Gives the part that the blocks leave to other code, if there is any.
std::optional<Part> placeBlocks(const Part &P, const Kernel &K,
                                RegisterTile &T);

} // namespace poly

#endif
