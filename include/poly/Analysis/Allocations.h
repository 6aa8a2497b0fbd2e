//===- Allocations.h - Objects that only their function sees ----*- C++ -*-===//

#ifndef POLY_ANALYSIS_ALLOCATIONS_H
#define POLY_ANALYSIS_ALLOCATIONS_H

#include "poly/Analysis/Regions.h"
#include "poly/Analysis/Scop.h"

namespace poly {

/// A stack or heap object whose address never leaves its function, with all
/// that is done to it.
struct Allocation {
  /// An alloca, an allocating call, or the stacksave that opens a scope.
  llvm::Instruction *Source = nullptr;
  /// The loads, stores, memsets and copies that may touch it.
  llvm::SmallVector<llvm::Instruction *> Reads, Writes;
  /// The calls that free it.
  llvm::SmallVector<llvm::Instruction *, 2> Releases;
  /// Whether the allocator clears it.
  bool IsCleared = false;

  /// Whether one of \p Uses can run once control has come to \p From, and
  /// before the object is made afresh.
  bool reaches(const llvm::Instruction &From,
               llvm::ArrayRef<llvm::Instruction *> Uses) const;
  /// What it holds if only the writes that pass \p HasRun may have happened.
  /// Undefined bytes may as well be zero, so a fill need not be complete.
  Array::Contents
  contents(llvm::function_ref<bool(const llvm::Instruction &)> HasRun) const;
};

/// Gives nothing if \p Source allocates nothing, or its address may escape.
std::optional<Allocation> traceAllocation(llvm::Instruction &Source,
                                          const RegionFinder &Finder);

/// The one object that \p Pointer leads into, unless it is null or dangling.
std::optional<Allocation> allocationBehind(llvm::Value &Pointer,
                                           const RegionFinder &Finder);

/// Whether \p Write is a store or memset of zeros.
bool writesZeros(const llvm::Instruction &Write);

} // namespace poly

#endif
