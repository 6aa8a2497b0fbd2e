//===- Plan.h - A region as phases of tiles for MPI's ranks -----*- C++ -*-===//
//
// The number of ranks is not affine, so a phase describes one tile, whose ends
// are isl parameters. The run-time library chooses their values.
//
//===----------------------------------------------------------------------===//

#ifndef POLY_TRANSFORM_MPI_PLAN_H
#define POLY_TRANSFORM_MPI_PLAN_H

#include "poly/Support/MpiAbi.h"
#include "poly/Transform/Plan.h"

#include <array>

namespace poly::mpi {

/// The parameters for the fields of a Tile.
Box alongBox();
Box dealtBox(unsigned Axis);
Box rimBox();
/// All their names, in the order of the fields.
llvm::SmallVector<std::string> tileParameters();

struct Phase {
  Pattern Kind = Pattern::Alone;
  /// As in PhaseCode.
  bool IsCyclic = false;
  int64_t Slope = 0, MostSteps = 0;
  /// { [x] }: the values that the tiles cover. Along may be null.
  isl::set Along;
  llvm::SmallVector<isl::set, MaxAxes> Dealt;

  /// { Stmt[i] } for each statement: what a tile answers for, what it computes
  /// to that end, and the part of the latter within the tile's rims.
  struct Instances {
    isl::set Owned, Computed, WithinRims;
  };
  std::map<StatementId, Instances> Statements;

  /// { Array[x] }, by Usage.
  std::map<ArrayId, std::array<isl::set, UsageCount>> Footprints;
  /// The processor's plan for WithinRims.
  std::shared_ptr<const poly::Plan> Kernel;
};

/// Runs its children on all ranks, for each of the values.
struct SequentialLoop {
  std::string Counter;
  /// { [x] }
  isl::set Values;
};

struct Step {
  std::variant<Sequence, SequentialLoop, Phase> Node;
  std::vector<Step> Children;

  /// Visits the nodes of one kind, in order.
  template <typename Kind, typename Self, typename Visitor>
  static void forEach(Self &Root, const Visitor &Visit) {
    if (auto *Own = std::get_if<Kind>(&Root.Node))
      Visit(*Own);
    for (auto &Child : Root.Children)
      forEach<Kind>(Child, Visit);
  }
  bool usesWorkers() const;
};

struct Plan {
  /// Relocated has further inputs, for the storage that each rank gives it.
  Scop Source, Relocated;
  Step Root;
  SizeTest Size;
  std::string TilingName, Summary;
};

/// The names of the sequential loops' counters.
llvm::SmallVector<std::string> countersOf(const Step &Root);

void print(llvm::raw_ostream &OS, const Plan &P);

} // namespace poly::mpi

#endif
