//===- Phases.cpp - Which loops are dealt to the ranks --------------------===//
//
// A group of statements that cannot be parted becomes the first of these:
//
//   1. bands of a stencil's steps;
//   2. tiles along its parallel rows;
//   3. parts of its index set, each with a parallel row;
//   4. a wavefront over two rows, of the source or of isl's scheduler;
//   5. a sequential loop around smaller groups; or
//   6. one tile on rank 0.
//
//===----------------------------------------------------------------------===//

#include "poly/Transform/Mpi/Phases.h"
#include "poly/Support/IslUtils.h"
#include "poly/Transform/Contraction.h"
#include "poly/Transform/Distribution.h"
#include "poly/Transform/Splitting.h"

#include "llvm/ADT/SmallVectorExtras.h"

using namespace llvm;
using namespace poly;
using namespace poly::mpi;

/// A row that is known to be shorter is dealt only for want of another.
static constexpr int64_t LongRow = 16;
/// isl's scheduler grows too fast with more statements than this.
static constexpr unsigned MaxScheduledStatements = 6;

namespace {

/// Neighbouring statements of one part, with the rows to deal them along.
struct Group {
  Cluster Members;
  SmallVector<Row, 3> Parallel;
  double Instances = 0;
};

class Mapper {
public:
  Mapper(unsigned MostAxes, const Budget &Spent)
      : MostAxes(MostAxes), Spent(Spent) {}

  Step map(const Part &P);

private:
  bool join(const Part &P, Group &Earlier, const Group &Later) const;
  std::optional<Step> mapDependent(const Part &P);
  std::optional<Step> afterRescheduling(const Part &P);
  std::optional<Step> inLoop(const Part &P);

  unsigned MostAxes;
  const Budget &Spent;
};

} // namespace

/// Whether some bound ties the row to another counter.
static bool isSlanted(const Member &M, const isl::aff &Coordinate) {
  std::optional<Direction> Own = coefficients(Coordinate);
  auto Crosses = [&](const isl::aff &Bound) {
    std::optional<Direction> Other = coefficients(Bound);
    if (!Own || !Other)
      return false;
    for (auto [A, B] : zip(*Own, *Other))
      for (auto [C, D] : zip(*Own, *Other))
        if (A && B && A * D != B * C)
          return true;
    return false;
  };
  return any_of(disjuncts(M.Instances), [&](const isl::basic_set &Convex) {
    return any_of(inequalities(Convex), Crosses);
  });
}

/// Over all steps of the loops around \p P, so that a tile keeps its rank.
static isl::set allValues(const Part &P, const Row &Coordinate) {
  isl::set Values = isl::set::empty(isl::space(P.env().S.ctx(), 0, 1));
  for (const Member &M : P.members())
    Values = Values.unite(
        withoutDivisions(M.Stmt->Domain.apply(Coordinate.at(M.Id).as_map())));
  return Values.coalesce();
}

static Step phaseOf(const Part &P, ArrayRef<Row> Dealt,
                    const Row *Along = nullptr) {
  Phase Result{Dealt.empty() ? Pattern::Alone
               : Along       ? Pattern::Wavefront
                             : Pattern::Parallel};
  if (Along)
    Result.Along = allValues(P, *Along);
  for (const Row &Coordinate : Dealt) {
    Result.Dealt.push_back(allValues(P, Coordinate));
    Result.IsCyclic |= isSlanted(P.lead(), Coordinate.at(P.lead().Id));
  }
  for (const Piece &Each : P.pieces()) {
    isl::set Tile = Each.Instances;
    if (Along)
      Tile = Tile.intersect(withinBox(Along->at(Each.Id), alongBox()));
    for (auto [Axis, Coordinate] : enumerate(Dealt))
      Tile = Tile.intersect(withinBox(Coordinate.at(Each.Id), dealtBox(Axis)));
    Result.Statements[Each.Id] = {Tile, Tile, Tile};
  }
  return {std::move(Result)};
}

/// The lead's rows that pass \p Test: the long ones, if there are any.
static SmallVector<Row, 3> rowsWhere(const Part &P,
                                     function_ref<bool(RowId)> Test) {
  SmallVector<Row, 3> Long, Short;
  for (const Axis &A : P.lead().Axes)
    if (Test(A.Row))
      (A.Extent.value_or(LongRow) < LongRow ? Short : Long)
          .push_back(P.env().Candidates[A.Row]);
  return Long.empty() ? Short : Long;
}

static SmallVector<Row, 3> parallelRows(const Part &P) {
  return rowsWhere(P, [&](RowId Id) { return P.isParallel(Id); });
}

static std::optional<Step> wavefront(const Part &P) {
  SmallVector<Row, 3> Band = rowsWhere(
      P, [&](RowId Id) { return P.allows(Id) && confinesLocals(P, Id); });
  if (Band.size() < 2)
    return std::nullopt;
  return phaseOf(P, Band[1], Band.data());
}

/// A part that has one value of the row runs on the rank that owns that.
static std::optional<Step> afterSplitting(const Part &P) {
  for (const Axis &A : P.lead().Axes) {
    Step All{Sequence()};
    for (const Part &Cut : splitIndexSet(P, A.Row))
      All.Children.push_back(phaseOf(Cut, P.env().Candidates[A.Row]));
    if (!All.Children.empty())
      return All;
  }
  return std::nullopt;
}

std::optional<Step> Mapper::afterRescheduling(const Part &P) {
  const Setting &Env = P.env();
  if (!P.boxes().empty() || Env.Opts.Scheduler == Scheduler::Original ||
      P.members().size() > MaxScheduledStatements || P.lead().Axes.size() < 2)
    return std::nullopt;
  Budget Search(Env.S.ctx(), Env.Opts.Budget / 4);
  auto Ids = map_to_vector(P.members(), [](const Member &M) { return M.Id; });
  Rows Others = schedule(Env.S, Ids, P.dependences(), Scheduler::Pluto);
  Setting Skewed{Env.S, Env.M, Env.Opts, Others, Env.NominalExtent};
  Part Again(Skewed, Ids, P.dependences());
  if (!Again.isValid() || Search.failed())
    return std::nullopt;
  SmallVector<Row, 3> Parallel = parallelRows(Again);
  std::optional<Step> Mapped =
      Parallel.empty()
          ? wavefront(Again)
          : phaseOf(Again, ArrayRef(Parallel).take_front(MostAxes));
  return Search.failed() ? std::nullopt : Mapped;
}

std::optional<Step> Mapper::inLoop(const Part &P) {
  std::optional<RowId> Carrier = firstCarrier(P);
  if (!Carrier || !confinesLocals(P, *Carrier))
    return std::nullopt;
  std::string Name = "_turn" + std::to_string(P.boxes().size());
  Step Around{SequentialLoop{Name, P.values(*Carrier)}};
  Around.Children.push_back(map(P.inside(*Carrier, {Name, Name})));
  return Around.usesWorkers() ? std::optional(Around) : std::nullopt;
}

std::optional<Step> Mapper::mapDependent(const Part &P) {
  if (std::optional<Step> Mapped = afterSplitting(P))
    return Mapped;
  if (std::optional<Step> Mapped = wavefront(P))
    return Mapped;
  // A new Budget would forget that this one has failed.
  if (Spent.failed())
    return std::nullopt;
  if (std::optional<Step> Mapped = afterRescheduling(P))
    return Mapped;
  return inLoop(P);
}

/// Lets dependent groups share their tiles, if the heavier keeps its rows.
/// Those that stay on rank 0 always share one.
bool Mapper::join(const Part &P, Group &Earlier, const Group &Later) const {
  auto Holds = [&](const Group &G, StatementId Id) {
    return any_of(G.Members,
                  [&](unsigned At) { return P.members()[At].Id == Id; });
  };
  Dependences Across;
  copy_if(P.dependences(), std::back_inserter(Across),
          [&](const Dependence &D) {
            return Holds(Earlier, D.Source.Stmt) && Holds(Later, D.Sink.Stmt);
          });
  bool IsLaterHeavier = Later.Instances > Earlier.Instances;
  const Group &Heavy = IsLaterHeavier ? Later : Earlier;
  const Group &Light = IsLaterHeavier ? Earlier : Later;
  if (Heavy.Parallel.empty() ? !Light.Parallel.empty() : Across.empty())
    return false;

  Group Both{Earlier.Members, {}, Heavy.Instances};
  Both.Members.append(Later.Members);
  for (const Row &Wanted : ArrayRef(Heavy.Parallel).take_front(MostAxes)) {
    Row Common;
    auto Matches = [&](const Row &Other) {
      for (unsigned At : Both.Members) {
        StatementId Id = P.members()[At].Id;
        Common[Id] = (Holds(Heavy, Id) ? Wanted : Other).at(Id);
      }
      return all_of(Across, [&](const Dependence &D) {
        return holds(
            D.Pairs.is_subset(Common[D.Source.Stmt].as_map().apply_range(
                Common[D.Sink.Stmt].as_map().reverse())));
      });
    };
    if (none_of(Light.Parallel, Matches))
      return false;
    Both.Parallel.push_back(Common);
  }
  Earlier = std::move(Both);
  return true;
}

Step Mapper::map(const Part &P) {
  if (Spent.failed() || !P.isValid())
    return phaseOf(P, {});
  Step All{Sequence()};
  std::optional<Group> Open;
  for (const Cluster &Next : distribute(P, Tie::Locals)) {
    Part Own = P.select(Next);
    Group G{Next, parallelRows(Own), Own.instances(Own.lead())};
    std::optional<Step> Special;
    if (P.boxes().empty())
      if (std::optional<Phase> Bands = overlappedPhase(Own, MostAxes))
        Special = Step{std::move(*Bands)};
    if (!Special && G.Parallel.empty())
      Special = mapDependent(Own);
    if (Special) {
      All.Children.push_back(std::move(*Special));
      Open.reset();
      continue;
    }
    if (Open && join(P, *Open, G))
      All.Children.pop_back();
    else
      Open = std::move(G);
    All.Children.push_back(
        phaseOf(P.select(Open->Members),
                ArrayRef(Open->Parallel).take_front(MostAxes)));
  }
  return All;
}

Step mpi::mapToRanks(const Part &Whole, unsigned MostAxes,
                     const Budget &Spent) {
  return Mapper(MostAxes, Spent).map(Whole);
}
