//===- StencilStep.h - The steps of one time tile ---------------*- C++ -*-===//

#ifndef POLY_TRANSFORM_STENCILSTEP_H
#define POLY_TRANSFORM_STENCILSTEP_H

#include "poly/Transform/Part.h"
#include "poly/Transform/StencilSizes.h"
#include "poly/Transform/TileShapes.h"

namespace poly {

/// Plans what runs in a tile, in the source's order and without threads. It
/// fails where the planner does.
class StepPlanner {
public:
  StepPlanner(const Scop &S, llvm::ArrayRef<StatementId> Group,
              const Dependences &Deps, const Machine &M, const Options &Opts,
              const Budget &Spent);
  StepPlanner(const StepPlanner &) = delete;

  /// The tile that has \p Points on each axis, in parallelograms.
  std::optional<Nest> planTile(const Stencil &Grid,
                               llvm::ArrayRef<isl::set> Points,
                               const StencilSizes &Sizes) const;
  /// Adds to \p Parent all of a lone statement without dependences.
  bool addAll(Nest &Parent) const;

private:
  std::optional<Nest> planSteps(const Stencil &Grid,
                                llvm::SmallVector<Phase, 3> Cuts) const;
  std::optional<Nest> planWaves(const Stencil &Grid,
                                llvm::ArrayRef<Phase> Cuts) const;
  bool addPlanned(const Part &P, Nest &Parent) const;
  bool addSweep(StatementId Id, const isl::set &Instances, bool InStep,
                Nest &Parent) const;

  Options Opts;
  Rows SourceRows;
  Setting Env;
  Part Whole;
  const Budget &Spent;
};

/// A team for \p Dealt, with as many threads as the grid has work for.
Team teamFor(const Scop &S, const Stencil &Grid, Loop Dealt,
             const Options &Opts);

template <typename Kind> Nest around(Kind Node, Nest Body) {
  Nest N{std::move(Node)};
  N.Children.push_back(std::move(Body));
  return N;
}

} // namespace poly

#endif
