//===- Streams.h - The steps that shape a chain of stages -------*- C++ -*-===//

#ifndef POLY_TRANSFORM_GPU_STREAMS_H
#define POLY_TRANSFORM_GPU_STREAMS_H

#include "poly/Transform/Gpu/Plan.h"
#include "poly/Transform/Stencil.h"

namespace poly::gpu {

/// In a tight block a thread has fewer cells, and so more registers for each.
enum class Room : uint8_t { Ample, Tight };

/// Sets the lags, the halos and the shape of the block. Gives false if a
/// thread's registers or the block's shared memory would not do, or if most of
/// the tile would be halo.
bool fitBlock(StreamKernel &K, Tiling Shape, Room Size);

/// Cuts the grid into split or hexagonal tiles of the block's size. \p Sweeps
/// are the stages of one step. Gives false if the block is too narrow.
bool cutStream(StreamKernel &K, llvm::ArrayRef<GridAxis> Axes,
               llvm::ArrayRef<StatementId> Sweeps, Tiling Shape);

} // namespace poly::gpu

#endif
