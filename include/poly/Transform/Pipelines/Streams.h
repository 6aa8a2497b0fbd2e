//===- Streams.h - A pipeline's traffic with memory -------------*- C++ -*-===//

#ifndef POLY_TRANSFORM_PIPELINES_STREAMS_H
#define POLY_TRANSFORM_PIPELINES_STREAMS_H

#include "poly/Transform/Pipelines/Pipeline.h"

namespace poly {

/// Has the vector loops of \p Sweep, which is stage \p Id in a tile of \p P,
/// prefetch the rows of the next step, and store large results past the caches.
void markStreams(const StageGraph &G, const Pipeline &P, StageId Id,
                 Nest &Sweep);

} // namespace poly

#endif
