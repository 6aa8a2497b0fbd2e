//===- TileCores.h - Sweeps and steps that share registers ------*- C++ -*-===//

#ifndef POLY_TRANSFORM_TILECORES_H
#define POLY_TRANSFORM_TILECORES_H

#include "poly/Transform/GridSweep.h"
#include "poly/Transform/Part.h"
#include "poly/Transform/TileShapes.h"

namespace poly {

/// Collects the nests of one step, and fuses their sweeps over the core of each
/// parallelogram.
class CorePlanner {
public:
  /// \p Cuts have chosen the parallelogram.
  CorePlanner(const Part &Whole, const Stencil &Grid,
              llvm::ArrayRef<Phase> Cuts)
      : Whole(Whole), S(Whole.env().S), Grid(Grid), Cuts(Cuts) {}

  /// Adds the next nest of the step, and then each statement that it runs. In a
  /// sweep, no instance depends on another of the same step.
  void add(Nest Plain) { Stages.push_back({std::move(Plain)}); }
  void add(StatementId Id, const Statement &Stmt, bool IsSweep);

  /// Runs the nests for each of \p Steps.
  Nest plan(Loop Steps) const;

private:
  struct Border {
    llvm::SmallVector<isl::set, 3> Spans;
    unsigned ThinAxis = 0;
  };
  struct Stage {
    Nest Plain;
    std::vector<GridSweep> Sweeps;
    std::vector<Border> Borders;
    /// Whether those hold all its instances.
    bool IsKnown = true;
  };
  /// Some stages over some steps, as one statement.
  struct Fused {
    llvm::ArrayRef<Stage> Stages;
    int64_t Steps = 1, Rows = 1;
    unsigned Lanes = 1;
    Statement Stmt;
    Reuse Kept;
  };

  bool addBorder(StatementId Id, const isl::set &Instances);
  std::optional<Fused> fuse(llvm::ArrayRef<Stage> Run, int64_t Steps,
                            int64_t Rows) const;
  std::optional<Fused> fuseFirst(llvm::ArrayRef<Stage> Left) const;
  Nest loopsOf(const Fused &Kernel, const Box &Steps) const;
  Nest withCore(const Fused &Kernel, const Box &Steps, Nest Rest) const;
  static Nest unfused(llvm::ArrayRef<Stage> Run);

  const Part &Whole;
  const Scop &S;
  const Stencil &Grid;
  llvm::ArrayRef<Phase> Cuts;
  std::vector<Stage> Stages;
};

} // namespace poly

#endif
