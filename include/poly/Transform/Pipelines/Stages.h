//===- Stages.h - A region as a sequence of stages --------------*- C++ -*-===//

#ifndef POLY_TRANSFORM_PIPELINES_STAGES_H
#define POLY_TRANSFORM_PIPELINES_STAGES_H

#include "poly/Transform/Distribution.h"
#include "poly/Transform/Pipelines/Arrays.h"

#include "llvm/ADT/BitVector.h"

namespace poly {

using StageId = unsigned;

/// Statements that cannot be distributed.
struct Stage {
  Cluster Members;
  /// One statement whose instances are independent.
  bool IsSweep = false;
  /// At nominal sizes, with all data in the nearest cache.
  double Cycles = 0;
  /// The later stages that depend on this one.
  llvm::BitVector Dependents;
};

struct StageGraph {
  /// Has no stages if the caller's Budget fails.
  StageGraph(const Scop &S, const Dependences &Deps, const Machine &M,
             const Options &Opts);

  const Scop &S;
  const Dependences &Deps;
  const Machine &M;
  const Options &Opts;
  double NominalExtent;
  /// In a legal order.
  std::vector<Stage> Stages;
  std::vector<StageId> StageOf;

  struct ArrayUse {
    Accesses All;
    llvm::BitVector Users, Writers;
    /// For each subscript, unless one is computed: { [x] }, and how many values
    /// that holds if that is known.
    llvm::SmallVector<isl::set, 3> Subscripts;
    llvm::SmallVector<std::optional<int64_t>, 3> Extents;
  };
  std::vector<ArrayUse> Arrays;

  double nominal(std::optional<int64_t> Extent) const {
    return Extent ? double(*Extent) : NominalExtent;
  }
};

} // namespace poly

#endif
