//===- Distribute.cpp - From a Scop to its plan for MPI's ranks -----------===//

#include "poly/Transform/Mpi/Distribute.h"
#include "poly/Analysis/DeadIterations.h"
#include "poly/Analysis/Footprints.h"
#include "poly/Support/Decline.h"
#include "poly/Support/IslLoops.h"
#include "poly/Transform/Mpi/Phases.h"
#include "poly/Transform/Mpi/Relocation.h"
#include "poly/Transform/Optimize.h"
#include "poly/Transform/SizeTest.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/Type.h"

using namespace llvm;
using namespace poly;
using namespace poly::mpi;

/// Only large inputs are worth sending.
static constexpr double NominalExtent = 2048;
/// With fewer, rank 0 is done before the others have woken.
static constexpr uint64_t MinimumPoints = 1 << 20;

namespace {

class Distributor {
public:
  Distributor(mpi::Plan &P, const Machine &M, const Options &Opts)
      : P(P), S(P.Relocated), M(M), Opts(Opts) {}

  Error run();

private:
  Error analyze();
  Error planPhases(unsigned MostAxes);
  Error findFootprints(Phase &Tile) const;
  Error planKernel(Phase &Tile) const;
  void describe();

  mpi::Plan &P;
  Scop &S;
  const Machine &M;
  const Options &Opts;
  Dependences Deps;
};

} // namespace

/// What is known of a tile's parameters.
static isl::set contextOf(const Scop &S, const Phase &Tile) {
  isl::set Known = S.Context;
  auto LiesIn = [&](const Box &Ends, const isl::set &Values) {
    isl::set Hull =
        isl::basic_set(isl::manage(isl_set_simple_hull(Values.copy())));
    isl::aff Value = dimensionOf(Hull.space(), 0);
    Known = Known.intersect(Hull.intersect(withinBox(Value, Ends)).params());
    for (const std::string &End : {Ends.First, Ends.Last})
      Known = Known.intersect(
          Hull.intersect(withinBox(Value, {End, End})).params());
  };
  if (!Tile.Along.is_null())
    LiesIn(alongBox(), Tile.Along);
  for (auto [Axis, Values] : enumerate(Tile.Dealt))
    LiesIn(dealtBox(Axis), Values);
  return Known;
}

Error Distributor::analyze() {
  Budget Spent(S.ctx(), Opts.Budget);
  Deps = findDependences(S);
  if (!Spent.failed())
    removeDeadIterations(S, Deps);
  isl::union_set All = isl::union_set::empty(S.ctx());
  for (const Statement &Stmt : S.Statements)
    All = All.unite(Stmt.Domain);
  for (auto [Id, A] : enumerate(S.Arrays)) {
    if (!isShared(A) || !A.Rank)
      continue;
    ArrayFootprint Used = footprintOf(S, {}, Id, All);
    if (!holds(Used.Possible.is_subset(Used.Certain)) && !Spent.failed())
      return decline("some elements are used only under a condition, so they "
                     "may not exist to be sent");
  }
  if (S.Statements.empty() && !Spent.failed())
    return decline("nothing that the loops compute is used");
  return Spent.check("finding the dependences");
}

Error Distributor::findFootprints(Phase &Tile) const {
  Budget Spent(S.ctx(), Opts.Budget);
  isl::set Known = contextOf(S, Tile);
  isl::union_set Owned = isl::union_set::empty(S.ctx()), Computed = Owned;
  for (const auto &[Id, Instances] : Tile.Statements) {
    Owned = Owned.unite(Instances.Owned.intersect_params(Known));
    Computed = Computed.unite(Instances.Computed.intersect_params(Known));
  }
  for (auto [Id, A] : enumerate(S.Arrays)) {
    if (!isShared(A))
      continue;
    ArrayFootprint Used = footprintOf(S, Deps, Id, Computed);
    if (holds(Used.Possible.is_empty()))
      continue;
    // An element that may keep its value must have that value to begin with.
    isl::set Needed = Used.LiveIn.unite(Used.PerhapsWritten);
    ArrayFootprint Own =
        Tile.Kind == Pattern::Overlapped ? footprintOf(S, {}, Id, Owned) : Used;
    Tile.Footprints[Id] = {Needed, Own.Written.unite(Own.PerhapsWritten),
                           Used.Possible};
    for (isl::set &Elements : Tile.Footprints[Id])
      Elements = Elements.coalesce().gist_params(Known);
  }
  return Spent.check("finding what to send");
}

/// A tile is a region of its own, whose ends are further inputs.
Error Distributor::planKernel(Phase &Tile) const {
  Scop Own = S;
  {
    Budget Spent(S.ctx(), Opts.Budget);
    Own.Context = contextOf(S, Tile);
    Own.Statements.clear();
    for (const auto &[Id, Instances] : Tile.Statements)
      Own.Statements.emplace_back(S.Statements[Id]).Domain =
          Instances.WithinRims.coalesce().gist_params(Own.Context);
    if (Error E = Spent.check("cutting the tiles"))
      return E;
  }
  Type *Word = Type::getInt64Ty(S.Inputs.back().Ty->getContext());
  for (const auto &Names : {countersOf(P.Root), tileParameters()})
    for (const std::string &Name : Names)
      Own.Inputs.push_back({Name, Word});

  Options Quiet = Opts;
  Quiet.PrintDependences = Quiet.PrintSchedule = false;
  Expected<poly::Plan> Kernel =
      optimize(std::move(Own), M, Quiet, /*HasSource=*/false);
  if (!Kernel)
    return Kernel.takeError();
  Tile.Kernel = std::make_shared<poly::Plan>(std::move(*Kernel));
  return Error::success();
}

Error Distributor::planPhases(unsigned MostAxes) {
  {
    Budget Spent(S.ctx(), Opts.Budget);
    auto All = to_vector(seq<StatementId>(S.Statements.size()));
    Rows SourceRows = schedule(S, All, Deps, Scheduler::Original);
    Setting Env{S, M, Opts, SourceRows, NominalExtent};
    P.Root = mapToRanks(Part(Env, All, Deps), MostAxes, Spent);
    if (Error E = Spent.check("dealing the loops to ranks"))
      return E;
  }
  if (!P.Root.usesWorkers())
    return decline("too few of the iterations can run in parallel");
  SmallVector<Phase *> Phases;
  Step::forEach<Phase>(P.Root, [&](Phase &Each) { Phases.push_back(&Each); });
  for (auto Complete : {&Distributor::findFootprints, &Distributor::planKernel})
    for (Phase *Each : Phases)
      if (Error E = (this->*Complete)(*Each))
        return E;
  return Error::success();
}

void Distributor::describe() {
  SmallSetVector<StringRef, 4> Features;
  Tiling Shape = Tiling::None;
  Step::forEach<Phase>(P.Root, [&](const Phase &Each) {
    if (Each.Kind == Pattern::Parallel)
      Features.insert(Each.IsCyclic ? "cyclic tiles" : "blocks");
    if (Each.Kind == Pattern::Wavefront)
      Features.insert("a wavefront");
    if (Each.Kind == Pattern::Overlapped)
      Features.insert("bands of steps");
    Tiling Inner = Tiling::None;
    consumeError(parseName(Inner, Each.Kernel->TilingName));
    Shape = std::max(Shape, Inner);
  });
  P.TilingName = name(Shape);
  P.Summary = "MPI ranks with " + join(Features, ", ");
}

Error Distributor::run() {
  if (Error E = analyze())
    return E;
  if (Error E = planPhases(MaxAxes)) {
    // With one axis the sets are simpler.
    bool HasTwoAxes = false;
    Step::forEach<Phase>(P.Root, [&](const Phase &Each) {
      HasTwoAxes |= Each.Dealt.size() > 1;
    });
    if (!HasTwoAxes)
      return E;
    consumeError(std::move(E));
    if (Error Again = planPhases(1))
      return Again;
  }
  describe();
  if (Opts.Force)
    return Error::success();
  Budget Spent(S.ctx(), Opts.Budget);
  P.Size = sizeTestFor(S, {});
  P.Size.Minimum = MinimumPoints;
  return Spent.check("counting the iterations");
}

Expected<mpi::Plan> mpi::spreadOverRanks(const Scop &S, const Machine &M,
                                         const Options &Opts) {
  Expected<Scop> Relocated = relocate(S);
  if (!Relocated)
    return Relocated.takeError();
  mpi::Plan P{S, std::move(*Relocated)};
  if (Error E = Distributor(P, M, Opts).run())
    return E;
  if (Opts.PrintSchedule)
    print(errs(), P);
  return P;
}
