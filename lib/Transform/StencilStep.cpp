//===- StencilStep.cpp - The steps of one time tile -----------------------===//
//
// Within a step a tile is an ordinary nest that fits the cache, so the planner
// distributes it and chooses its kernels.
//
//===----------------------------------------------------------------------===//

#include "poly/Transform/StencilStep.h"
#include "poly/Analysis/Forwarding.h"
#include "poly/Support/IslUtils.h"
#include "poly/Transform/Borders.h"
#include "poly/Transform/Distribution.h"
#include "poly/Transform/Kernel.h"
#include "poly/Transform/Narrowing.h"
#include "poly/Transform/Planner.h"
#include "poly/Transform/Reuse.h"
#include "poly/Transform/TileCores.h"

using namespace llvm;
using namespace poly;

static constexpr RowId TimeRow = 0;
static constexpr const char *StepName = "_step";
/// The rows in a tile are long enough for any kernel.
static constexpr double NominalExtent = 256;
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
  for (Op &Load : Stmt.Ops)
    if (Load.K == Op::Kind::Load && Load.Guard && readsBothSides(Stmt, Load))
      Load.Guard.reset();
}

static Statement prepared(Statement Stmt) {
  unguardEnclosedLoads(Stmt);
  narrowIntegers(Stmt);
  return Stmt;
}

static void keepNeighbours(const Setting &Env, Nest &N) {
  if (auto *V = std::get_if<VectorLoop>(&N.Node))
    if (std::optional<LineUse> Found =
            findReuse(Env.S, *N.Pieces.front().Stmt, V->Step, V->Lanes, Env.M))
      V->Kept = std::move(Found->Kept);
  for (Nest &Child : N.Children)
    keepNeighbours(Env, Child);
}

/// Plans instances that are independent of each other, border by border.
bool StepPlanner::addSweep(StatementId Id, const isl::set &Instances,
                           bool InStep, Nest &Parent) const {
  Scop Variant = Env.S;
  Statement &Stmt = Variant.Statements[Id];
  Stmt = prepared(Stmt);
  Stmt.Domain = Stmt.Domain.intersect(Instances);
  // Over many steps each axis would bound the others, at great cost to isl.
  if (InStep)
    Stmt.Domain = Stmt.Domain.intersect(
        withinBox(dimensionOf(Instances.space(), 0), {StepName, StepName}));
  Setting VariantEnv{Variant, Env.M, Opts, SourceRows, NominalExtent};
  for (Statement &Each : splitAtBorders(Stmt, Variant.Context)) {
    Stmt = std::move(Each);
    Part P(VariantEnv, Id, {});
    if (!addPlanned(InStep ? P.inside(TimeRow, {StepName, StepName}) : P,
                    Parent))
      return false;
    keepNeighbours(Env, Parent.Children.back());
  }
  return true;
}

/// How the rows of a lone recurrence can run together, if they can.
static std::optional<Diagonal> diagonalOf(const Part &P) {
  const Member &M = P.lead();
  if (P.members().size() > 1 || !P.unplaced().empty() || M.Axes.size() < 2 ||
      M.Axes.size() + P.boxes().size() != M.Stmt->depth() ||
      M.Stmt->setsErrno() || M.Axes.back().Step != stepOfLoop(*M.Stmt, 0) ||
      2 * vectorWidth(P, *M.Stmt, M.Axes.back()) < Diagonal::Rows)
    return std::nullopt;
  const Axis &Down = M.Axes.end()[-2];
  if (!P.isParallel(Down.Row))
    return Down.Step == stepOfLoop(*M.Stmt, 1)
               ? findDiagonal(P.env().S, *M.Stmt)
               : std::nullopt;
  // Independent rows need not lag.
  auto Links = findForwardings(*M.Stmt, M.Axes.back().Motions, Down.Motions,
                               Diagonal::Rows);
  if (Down.Scale != 1 || Down.Step.back() || !Links || Links->empty())
    return std::nullopt;
  return Diagonal{0, Down.Step};
}

/// The source's loops, of which the innermost two run along diagonals.
static Nest diagonals(const Part &P, const Diagonal &Slant,
                      const isl::set &InTile) {
  const Member &M = P.lead();
  Piece Own{M.Id, M.Stmt, P.narrowed(M).intersect(InTile)};
  const Rows &All = P.env().Candidates;
  Nest N{VectorLoop{.Coordinate = All[M.Axes.back().Row],
                    .Step = M.Axes.back().Step,
                    .Slant = Slant},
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

static isl::set inTile(const Stencil &Grid, ArrayRef<Phase> Cuts,
                       const Member &M) {
  isl::set Result = isl::set::universe(M.Instances.space());
  for (auto [A, Cut] : zip(Grid.Axes, Cuts))
    Result = Result.intersect(A.instancesIn(M.Id, Cut.Points));
  return Result;
}

std::optional<Nest> StepPlanner::planSteps(const Stencil &Grid,
                                           SmallVector<Phase, 3> Cuts) const {
  Loop Steps = stepsOf(Grid.Axes.front(), Cuts.front().Points, StepName);
  for (Phase &Cut : Cuts)
    Cut.Points = acrossSteps(Cut.Points);
  auto InTile = [&](const Member &M) { return inTile(Grid, Cuts, M); };
  Part Step = Whole.inside(TimeRow, {StepName, StepName});
  CorePlanner Cores(Whole, Grid, Cuts);
  for (const Cluster &Chosen : distribute(Step, Tie::Locals)) {
    Part P = Step.select(Chosen);
    Nest Body{Sequence()};
    bool IsSweep =
        Chosen.size() == 1 && P.dependences().empty() && P.unplaced().empty();
    if (IsSweep) {
      if (!addSweep(P.lead().Id, InTile(P.lead()), true, Body))
        return std::nullopt;
    } else if (std::optional<Diagonal> Slant = diagonalOf(P)) {
      Body.Children.push_back(diagonals(P, *Slant, InTile(P.lead())));
    } else if (!addPlanned(P.restrict(InTile), Body)) {
      return std::nullopt;
    }
    Cores.add(std::move(Body));
    for (const Member &M : P.members())
      Cores.add(M.Id, prepared(*M.Stmt), IsSweep);
  }
  return Cores.plan(std::move(Steps));
}

/// Each line waits for the whole of the line before it. So the lanes take lines
/// of different steps, which lie on one wave through the steps and the fronts.
std::optional<Nest> StepPlanner::planWaves(const Stencil &Grid,
                                           ArrayRef<Phase> Cuts) const {
  Rows Candidates(1);
  for (const Member &M : Whole.members()) {
    isl::pw_aff Wave = dimensionOf(M.Instances.space(), 0);
    for (const GridAxis &A : Grid.Axes)
      Wave = Wave.add(A.ahead(M.Id));
    std::optional<isl::aff> Plain = onlyPiece(Wave);
    if (!Plain || !coefficients(*Plain))
      return std::nullopt;
    Candidates.front()[M.Id] = *Plain;
  }
  append_range(Candidates, SourceRows);
  Setting Skewed{Env.S, Env.M, Opts, Candidates, NominalExtent};
  Part Tile =
      Part(Skewed, Grid.Group, Whole.dependences())
          .restrict([&](const Member &M) { return inTile(Grid, Cuts, M); });
  Loop Waves{{}, Tile.values(0), {"_wave", "_wave"}};
  Nest Body{Sequence()};
  Part Wave = Tile.inside(0, Waves.Tile);
  if (!Wave.isValid() || Wave.members().empty())
    return std::nullopt;
  for (const Cluster &Chosen : distribute(Wave, Tie::Locals)) {
    Part P = Wave.select(Chosen);
    if (std::optional<Diagonal> Slant = diagonalOf(P))
      Body.Children.push_back(diagonals(P, *Slant, P.lead().Instances));
    else if (!addPlanned(P, Body))
      return std::nullopt;
  }
  return around(std::move(Waves), std::move(Body));
}

std::optional<Nest> StepPlanner::planTile(const Stencil &Grid,
                                          ArrayRef<isl::set> Points,
                                          const StencilSizes &Sizes) const {
  SmallVector<Phase, 3> Cuts;
  for (auto [A, Within, Cut] : zip(Grid.Axes, Points, Sizes.Cuts))
    Cuts.push_back(parallelograms(A, Within, Cut.Width, Cut.Granule,
                                  "_cut" + std::to_string(A.Dimension)));
  std::optional<Nest> N =
      Grid.solvesLines() ? planWaves(Grid, Cuts) : std::nullopt;
  if (!N)
    N = planSteps(Grid, Cuts);
  if (N)
    for (Phase &Cut : Cuts)
      N = around(std::move(Cut.Tiles), std::move(*N));
  return N;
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
