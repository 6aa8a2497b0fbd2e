//===- BuildScop.h - From LLVM IR to a Scop ---------------------*- C++ -*-===//

#ifndef POLY_ANALYSIS_BUILDSCOP_H
#define POLY_ANALYSIS_BUILDSCOP_H

#include "poly/Analysis/Assumptions.h"
#include "poly/Analysis/Regions.h"
#include "poly/Analysis/Scop.h"
#include "poly/Support/Options.h"

namespace poly {

/// A value that the region defines and later code uses.
struct LiveOut {
  /// An instruction of the region, or a phi of its exit.
  llvm::Instruction *Original = nullptr;
  /// The guard can compute it, or else the Scop stores it through an input.
  std::optional<Polynomial> Value;
  InputId Slot = 0;
};

/// A field of a descriptor that the region's loop would have left changed.
struct WriteBack {
  Polynomial Address;
  llvm::Type *Ty = nullptr;
  /// After the first iteration, the second, and so on. Those from Lead on
  /// repeat.
  llvm::SmallVector<Polynomial, 2> Values;
  unsigned Lead = 0;
  /// Counted from zero.
  Polynomial LastIteration;
};

/// How a Scop is tied to the function that it came from.
struct Bindings {
  SymbolTable Symbols;
  /// The value of each of the Scop's inputs. A live-out's slot has none.
  std::vector<std::optional<Polynomial>> Inputs;
  std::vector<LiveOut> LiveOuts;
  std::vector<WriteBack> WriteBacks;
  model::Assumptions Assumed;
  /// Stack objects whose lifetime begins or ends in the region.
  llvm::SmallVector<llvm::Value *> ScopedObjects;
};

struct ModelledRegion {
  Scop Program;
  Bindings Ties;
  /// Whether it rests on a guess, so that a version without is worth having.
  bool IsGuess = false;
  /// Whether ordinary runs may fail its guard, so that the nests inside the
  /// original are worth optimizing too.
  bool IsBold = false;
};

/// Models \p R, or says why it cannot. It does not change the function.
llvm::Expected<ModelledRegion> buildScop(const Region &R, RegionFinder &Finder,
                                         isl::ctx Ctx, const Options &Opts,
                                         bool MayGuess);

} // namespace poly

#endif
