//===- StencilStep.cpp - The steps of one time tile -----------------------===//
//
// Within a step a tile is an ordinary nest that fits the cache, so the planner
// distributes it and chooses its kernels.
//
//===----------------------------------------------------------------------===//

#include "poly/Transform/StencilStep.h"
#include "poly/Analysis/Diagonal.h"
#include "poly/Support/IslUtils.h"
#include "poly/Transform/Borders.h"
#include "poly/Transform/Distribution.h"
#include "poly/Transform/Kernel.h"
#include "poly/Transform/Narrowing.h"
#include "poly/Transform/Planner.h"
#include "poly/Transform/TileShapes.h"

using namespace llvm;
using namespace poly;

static constexpr RowId TimeRow = 0;
static constexpr const char *StepName = "_step";
/// The rows in a tile are long enough for any kernel.
static constexpr double NominalExtent = 256;
/// With more, two rows' addresses no longer fit the registers.
static constexpr int64_t MaxPairedAccesses = 12;
/// The least work that is worth waking a thread for.
static constexpr int64_t PointsPerThread = 1 << 16;

static Options withinTile(Options Opts) {
  Opts.Target = Target::Cpu;
  Opts.Tiling = Tiling::None;
  return Opts;
}

StepPlanner::StepPlanner(const Scop &S, ArrayRef<StatementId> Group,
                         const Dependences &Deps, const Machine &M,
                         const Options &Opts, const Budget &Spent)
    : Opts(withinTile(Opts)),
      SourceRows(schedule(S, Group, Deps, Scheduler::Original)),
      Env{S, M, this->Opts, SourceRows, NominalExtent}, Whole(Env, Group, Deps),
      Spent(Spent) {}

bool StepPlanner::addPlanned(const Part &P, Nest &Parent) const {
  std::optional<Outcome> Planned = planNest(P, {}, Spent);
  if (Planned)
    Parent.Children.push_back(std::move(Planned->Root));
  return Planned.has_value();
}

/// An element between two that are always read from its row exists as well, so
/// its load needs no mask.
static void unguardEnclosedLoads(Statement &Stmt) {
  for (Op &Load : Stmt.Ops) {
    auto IsReadAt = [&](int64_t Side) {
      return any_of(Stmt.Ops, [&](const Op &Other) {
        auto Offsets = Other.isAccess() && isExact(Other)
                           ? offsetBetween(Load, Other)
                           : std::nullopt;
        return Offsets && !Offsets->empty() && Offsets->back() == Side &&
               count_if(*Offsets, identity()) == 1;
      });
    };
    if (Load.K == Op::Kind::Load && Load.Guard && IsReadAt(-1) && IsReadAt(1))
      Load.Guard.reset();
  }
}

/// Rows run in pairs only in a plane: a solid's tile waits for the second cache
/// in any case.
static void markSwept(Nest &N, unsigned Loops = 0) {
  if (auto *V = std::get_if<VectorLoop>(&N.Node)) {
    auto Accesses =
        count_if(N.Pieces.front().Stmt->Ops, std::mem_fn(&Op::isAccess));
    V->SweptRows = Loops == 1 && Accesses <= MaxPairedAccesses ? 2 : 1;
  }
  for (Nest &Child : N.Children)
    markSwept(Child, Loops + (N.as<Loop>() ? 1 : 0));
}

/// Plans instances that are independent of each other, border by border.
bool StepPlanner::addSweep(StatementId Id, const isl::set &Instances,
                           bool InStep, Nest &Parent) const {
  Scop Variant = Env.S;
  Statement &Stmt = Variant.Statements[Id];
  Stmt.Domain = Stmt.Domain.intersect(Instances);
  unguardEnclosedLoads(Stmt);
  narrowIntegers(Stmt);
  Setting VariantEnv{Variant, Env.M, Opts, SourceRows, NominalExtent};
  for (Statement &Each : splitAtBorders(Stmt, Variant.Context)) {
    Stmt = std::move(Each);
    Part P(VariantEnv, Id, {});
    if (!addPlanned(InStep ? P.inside(TimeRow, {StepName, StepName}) : P,
                    Parent))
      return false;
    markSwept(Parent.Children.back());
  }
  return true;
}

static bool runsInDiagonals(const Part &P) {
  const Member &M = P.lead();
  return P.members().size() == 1 && P.unplaced().empty() &&
         M.Axes.size() >= 2 && M.Axes.size() + 1 == M.Stmt->depth() &&
         !M.Stmt->setsErrno() &&
         2 * vectorWidth(P, *M.Stmt, M.Axes.back()) >= Diagonal::Rows &&
         findDiagonal(P.env().S, *M.Stmt);
}

/// The source's loops, of which the innermost two run along diagonals.
static Nest diagonals(const Part &P, const isl::set &InTile) {
  const Member &M = P.lead();
  Piece Own{M.Id, M.Stmt, P.narrowed(M).intersect(InTile)};
  const Rows &All = P.env().Candidates;
  Nest N{VectorLoop{.Coordinate = All[M.Axes.back().Row],
                    .Step = M.Axes.back().Step,
                    .SweptRows = Diagonal::Rows},
         {Own}};
  for (const Axis &A : reverse(ArrayRef(M.Axes).drop_back())) {
    std::string Name = "_row" + std::to_string(A.Row);
    N = around(Loop{All[A.Row], P.values(A.Row), {Name, Name}}, std::move(N));
    N.Pieces = {Own};
  }
  return N;
}

bool StepPlanner::addAll(Nest &Parent) const {
  const Member &Only = Whole.lead();
  return addSweep(Only.Id, Only.Instances, false, Parent);
}

std::optional<Nest> StepPlanner::planSteps(const Stencil &Grid,
                                           ArrayRef<isl::set> Points) const {
  auto InTile = [&](const Member &M) {
    isl::set Result = isl::set::universe(M.Instances.space());
    for (auto [A, Chosen] : zip(Grid.Axes, Points))
      Result = Result.intersect(A.instancesIn(M.Id, acrossSteps(Chosen)));
    return Result;
  };
  Part Step = Whole.inside(TimeRow, {StepName, StepName});
  Nest Body{Sequence()};
  for (const Cluster &Chosen : distribute(Step, Tie::Locals)) {
    Part P = Step.select(Chosen);
    bool IsSweep =
        Chosen.size() == 1 && P.dependences().empty() && P.unplaced().empty();
    if (IsSweep) {
      if (!addSweep(P.lead().Id, InTile(P.lead()), true, Body))
        return std::nullopt;
    } else if (runsInDiagonals(P)) {
      Body.Children.push_back(diagonals(P, InTile(P.lead())));
    } else if (!addPlanned(P.restrict(InTile), Body)) {
      return std::nullopt;
    }
  }
  return around(stepsOf(Grid.Axes.front(), Points.front(), StepName),
                std::move(Body));
}

Team poly::teamFor(const Scop &S, const Stencil &Grid, Loop Dealt,
                   const Options &Opts) {
  Team T{std::move(Dealt)};
  if (Opts.Force)
    return T;
  const Statement &Lead = S.Statements[Grid.Lead];
  for (unsigned Counter : seq(Lead.depth()))
    T.Work.push_back(
        Lead.Domain.apply(dimensionOf(Lead.Domain.space(), Counter).as_map()));
  T.Grain = PointsPerThread;
  return T;
}
