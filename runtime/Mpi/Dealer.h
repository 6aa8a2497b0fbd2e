//===- Dealer.h - Which rank runs which tile, and when ----------*- C++ -*-===//

#ifndef POLY_RUNTIME_MPI_DEALER_H
#define POLY_RUNTIME_MPI_DEALER_H

#include "Elements.h"

#include <array>
#include <map>
#include <optional>

namespace poly::mpi {

/// A rim that leaves nothing out.
constexpr Range NoRim{-(int64_t(1) << 44), int64_t(1) << 44};

struct Task {
  int Rank = 0;
  Tile Whole;
  /// The part of an overlapped tile that needs nothing from its neighbours
  /// on the first axis.
  std::optional<Tile> Interior;
};

/// Tasks that need nothing from each other.
struct Round {
  const PhaseCode &Phase;
  std::vector<Task> Tasks;
  /// Whether it is a band of steps that follows another.
  bool PassesHalos = false;
};

/// Some elements for each of some ranks.
using ByRank = std::map<int, Elements>;

/// Takes the calls of polyMpiPhase().
class Walker {
public:
  /// Gives false to end the walk.
  std::function<bool(const PhaseCode &, const Tile &Whole)> Visit;
};

/// Cuts a region into rounds. Every rank does so, with the same result.
class Dealer {
public:
  Dealer(const Region &Where, void *Inputs, int Ranks)
      : Footprints(Inputs), Where(Where), Inputs(Inputs), Ranks(Ranks) {}

  using Visitor = std::function<bool(const Round &)>;
  /// Goes on while \p Visit gives true.
  void forEachRound(const Visitor &Visit);
  /// The footprints of each rank's tasks.
  ByRank footprints(const Round &R, Usage Which);

  Collector Footprints;

private:
  /// The ranks along each axis.
  using Grid = std::array<int, MaxAxes>;

  Grid gridFor(const PhaseCode &Phase, const Tile &Whole);
  double costOf(const PhaseCode &Phase, Tile Whole, Grid Shape);
  bool deal(const PhaseCode &Phase, const Tile &Whole, const Visitor &Visit);

  const Region &Where;
  void *Inputs;
  int Ranks;
  std::map<const PhaseCode *, Grid> Grids;
};

} // namespace poly::mpi

#endif
