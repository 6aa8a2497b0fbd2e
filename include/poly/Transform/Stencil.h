//===- Stencil.h - How fast dependences spread over a grid ------*- C++ -*-===//
//
// A stencil is a group of statements in one loop, the time loop, whose
// dependences move a bounded distance over a grid in each step. Along one axis
// of the grid, an instance at step t and place x lies on two fronts:
//
//   ahead  = x + Ahead.Slope * t + Ahead.Shifts[Stmt]
//   behind = x - Behind.Slope * t - Behind.Shifts[Stmt]
//
// Along every dependence, ahead never falls and behind never rises. All tile
// shapes are cut along these fronts.
//
//===----------------------------------------------------------------------===//

#ifndef POLY_TRANSFORM_STENCIL_H
#define POLY_TRANSFORM_STENCIL_H

#include "poly/Analysis/Dependences.h"

#include <map>

namespace poly {

/// How far a front moves in a whole step, and how far it has come within the
/// step when it reaches each statement.
struct Front {
  int64_t Slope = 0;
  std::map<StatementId, int64_t> Shifts;

  int64_t lastShift() const {
    return *llvm::max_element(llvm::make_second_range(Shifts));
  }
};

/// The dimensions of a set of points, { [step, ahead, behind] }.
enum PointDimension : uint8_t { StepAt, AheadAt, BehindAt };

struct GridAxis {
  /// Which dimension of the grid this is. The last runs along rows.
  unsigned Dimension = 0;
  /// { Stmt[i] -> [x] }. A periodic axis is folded in the middle, which brings
  /// its ends together. Then the function has a piece for each half.
  std::map<StatementId, isl::pw_aff> Places;
  bool IsFolded = false;
  Front Ahead;
  /// An in-place sweep has none: within a step its values travel any distance.
  /// A statement's two shifts add up to between zero and spread().
  std::optional<Front> Behind;
  /// { [step, ahead, behind] } of all instances, or a few more.
  isl::set Points;

  /// How much the fronts draw apart in a step.
  int64_t spread() const { return Ahead.Slope + (Behind ? Behind->Slope : 0); }
  /// { Stmt[i] }: where the statement lies in \p Tile, a set of points. Its
  /// domain is not applied.
  isl::set instancesIn(StatementId Stmt, const isl::set &Tile) const;
  /// { Stmt[i] -> [ahead] }
  isl::pw_aff ahead(StatementId Stmt) const;
  /// { [step, ahead] }: the same as instancesIn(), along the front ahead.
  isl::set aheadIn(StatementId Stmt, const isl::set &Tile) const;
};

struct Stencil {
  /// In the source's order. The first counter of each is the step.
  llvm::SmallVector<StatementId, 4> Group;
  /// The deepest statement.
  StatementId Lead = 0;
  /// The dimensions of the grid, and those of them that can be cut.
  unsigned Rank = 0;
  llvm::SmallVector<GridAxis, 3> Axes;
  /// For each array that lies on the grid, its subscript for each dimension.
  std::map<ArrayId, llvm::SmallVector<unsigned, 3>> Fields;

  /// Whether several statements work in place along lines that cannot be cut.
  bool solvesLines() const {
    return Group.size() > 1 && Axes.size() < Rank && !Axes.front().Behind;
  }
};

/// Declines unless \p Group, which \p Deps must not leave and enter again, is a
/// stencil with at least one axis. Runs under the caller's Budget.
llvm::Expected<Stencil> findStencil(const Scop &S,
                                    llvm::ArrayRef<StatementId> Group,
                                    const Dependences &Deps);

} // namespace poly

#endif
