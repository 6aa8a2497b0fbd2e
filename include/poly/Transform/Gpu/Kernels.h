//===- Kernels.h - The kinds of kernel, and when each applies ---*- C++ -*-===//
//
// Each function gives nothing if its kind cannot run the part.
//
//===----------------------------------------------------------------------===//

#ifndef POLY_TRANSFORM_GPU_KERNELS_H
#define POLY_TRANSFORM_GPU_KERNELS_H

#include "poly/Transform/Gpu/Plan.h"
#include "poly/Transform/Part.h"
#include "poly/Transform/Stencil.h"

namespace poly::gpu {

std::optional<Step> pointKernel(const Part &P);
std::optional<Step> hostStep(const Part &P);
std::optional<Step> reductionKernel(const Part &P);
std::optional<Step> productKernel(const Part &P);

// In these \p P has the source's rows, and no loop around it.

/// \p Shape is overlapped, split or hexagonal.
llvm::Expected<Step> streamedTiles(const Part &P, Tiling Shape);
/// \p Shape is split, hexagonal or diamond.
llvm::Expected<Step> phasedTiles(const Part &P, Tiling Shape);
/// Declines unless the fronts of \p P bound a step's values in its first axis.
llvm::Expected<Stencil> stencilOf(const Part &P);
/// The statements of a time loop, in an order in which each can run all its
/// instances of a step at once.
llvm::Expected<llvm::SmallVector<const Member *>> sweepsOf(const Part &P);

/// The rows that pointKernel() gives to threads, the best coalesced last.
llvm::SmallVector<RowId> threadRows(const Part &P);

/// Whether \p Array dies, and \p P alone uses it and first writes what it
/// reads.
bool ownsArray(const Part &P, ArrayId Array);

/// The pace of \p Stmt with one thread for each point.
Pace plainPace(const Statement &Stmt);

/// Sets the load and the time of \p Kernel, which runs all of \p P with one
/// thread for each point of the lead's axes \p Parallel.
void weigh(Step &Kernel, const Part &P, llvm::ArrayRef<const Axis *> Parallel,
           Pace Speed);

/// The same for a time loop, whose first axis alone is sequential.
void weighTimeLoop(Step &Tiled, const Part &P);

/// A statement whose counters are parameters.
struct Counters {
  /// \p Prefix starts the parameters' names.
  Counters(const Scop &S, const Piece &P, llvm::StringRef Prefix);

  /// The counter that a step along \p A raises, if it changes no other.
  static std::optional<unsigned> along(const Axis &A);

  Selected What;
  /// One for each counter.
  Dimensions All;
  /// { Stmt[i] }: all combinations of the counters' values.
  isl::set Hull;
};

/// The box that valuesOf() spans.
isl::set boxAround(const isl::set &Set);

} // namespace poly::gpu

#endif
