//===- TileCores.cpp - Sweeps and steps that share registers --------------===//
//
// Two rows of one vector are a parallelogram as well, so all sweeps of a few
// steps may run over them before any goes on. They become one statement, in
// which each takes what those before it have stored from registers:
//
//   for (i = ...; i += 2)
//     for (j = ...; j += 8) {
//       v[i .. i + 1][j .. j + 7]     = f(u);
//       u[i - 1 .. i][j - 1 .. j + 6] = f(v);
//     }
//
//===----------------------------------------------------------------------===//

#include "poly/Transform/TileCores.h"
#include "poly/Support/IslLoops.h"
#include "poly/Transform/Borders.h"
#include "poly/Transform/Kernel.h"
#include "poly/Transform/Reuse.h"
#include "poly/Transform/StencilStep.h"

#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace poly;

/// A statement that spans no more places along some axis is a border.
static constexpr int64_t BorderWidth = 8;
/// Each tile tests them all.
static constexpr size_t MaxBorders = 32;
/// Each line takes an address register, or a load of its address.
static constexpr unsigned MaxLines = 14;
/// Larger loops are not held decoded, and take long to compile.
static constexpr size_t MaxOps = 400;

/// { x -> x + Distances }
static isl::multi_aff translation(const isl::space &Space,
                                  ArrayRef<int64_t> Distances) {
  isl::multi_aff Moved = Space.identity_multi_aff_on_domain();
  for (auto [At, Distance] : enumerate(Distances))
    Moved = Moved.set_at(At, Moved.at(At).add_constant(Distance));
  return Moved;
}

bool CorePlanner::addBorder(StatementId Id, const isl::set &Instances) {
  SmallVector<isl::set, 3> Spans = spansOf(S, Grid, Id, Instances);
  const auto *Thin = find_if(Spans, [](const isl::set &Span) {
    return holds(Span.is_disjoint(
        Span.preimage(translation(Span.space(), {0, BorderWidth}))));
  });
  if (Thin == Spans.end())
    return false;
  Stages.back().Borders.push_back({Spans, unsigned(Thin - Spans.begin())});
  return true;
}

void CorePlanner::add(StatementId Id, const Statement &Stmt, bool IsSweep) {
  Stage &Own = Stages.back();
  auto Add = [&](const Statement &Each) {
    if (addBorder(Id, Each.Domain))
      return true;
    std::optional<GridSweep> Sweep =
        IsSweep ? asGridSweep(S, Grid, Id, Each) : std::nullopt;
    if (Sweep)
      Own.Sweeps.push_back(std::move(*Sweep));
    return Sweep.has_value();
  };
  Own.IsKnown = Own.IsKnown && Grid.Axes.size() == Grid.Rank &&
                none_of(Grid.Axes, std::mem_fn(&GridAxis::IsFolded)) &&
                (Add(Stmt) || all_of(splitAtBorders(Stmt, S.Context), Add));
}

/// Appends \p Stmt's ops, for the instance that lies \p Distances further.
static void appendMoved(Statement &To, Statement Stmt,
                        ArrayRef<int64_t> Distances, const isl::id &Name) {
  isl::pw_multi_aff Moved = isl::manage(isl_multi_aff_set_tuple_id(
      translation(Stmt.Domain.space(), Distances).release(), isl_dim_in,
      Name.copy()));
  forEachFunction(Stmt, [&](isl::pw_aff &F) { F = F.pullback(Moved); });
  OpId First = To.Ops.size();
  for (Op &O : Stmt.Ops) {
    for (OpId &Operand : O.Operands)
      Operand += First;
    if (O.Guard)
      *O.Guard += First;
    for (Subscript &Sub : O.Subscripts)
      if (Sub.Computed)
        *Sub.Computed += First;
  }
  append_range(To.Ops, Stmt.Ops);
}

/// Gives nothing unless the registers suffice, and something is shared.
std::optional<CorePlanner::Fused>
CorePlanner::fuse(ArrayRef<Stage> Run, int64_t Steps, int64_t Rows) const {
  SmallVector<const GridSweep *> Sweeps;
  size_t Borders = 0;
  for (const Stage &Each : Run) {
    if (!Each.IsKnown)
      return std::nullopt;
    append_range(Sweeps, make_pointer_range(Each.Sweeps));
    Borders += Each.Borders.size();
  }
  if (Sweeps.empty() || Borders > MaxBorders)
    return std::nullopt;

  Fused Result{Run, Steps, Rows, UINT_MAX, Sweeps.front()->Stmt};
  std::string Text = formatv("steps{0}_rows{1}", Steps, Rows);
  for (const GridSweep *Sweep : Sweeps) {
    Text += "_" + S.Statements[Sweep->Id].name();
    Result.Lanes =
        std::min(Result.Lanes, vectorWidth(Whole, Sweep->Stmt, Axis()));
    if (Result.Lanes == 1 || widens(Sweep->Stmt))
      return std::nullopt;
  }
  isl::id Name = namedId(S.ctx(), Text);
  Statement &Stmt = Result.Stmt;
  Stmt.Domain = isl::set::universe(Stmt.Domain.space()).set_tuple_id(Name);
  Stmt.Ops.clear();
  std::vector<OpId> Colours;
  for (int64_t Step : seq(Steps))
    for (const GridSweep *Sweep : Sweeps)
      for (int64_t Row : seq(Rows)) {
        if (Sweep->Colour)
          Colours.push_back(Stmt.Ops.size() + *Sweep->Colour);
        appendMoved(Stmt, Sweep->Stmt, {Step, Row}, Name);
        if (Stmt.Ops.size() > MaxOps)
          return std::nullopt;
      }

  const Machine &M = Whole.env().M;
  std::optional<LineUse> Use =
      findReuse(S, Stmt, alongRows(Grid), Result.Lanes, M);
  if (!Use || Use->Lines > MaxLines || Use->Carried > M.VectorRegisters * 3 / 4)
    return std::nullopt;
  Result.Kept = std::move(Use->Kept);
  Result.Kept.Periodic = std::move(Colours);
  // The rows of a single sweep need nothing from each other.
  Result.Kept.IsWhole = Steps > 1 || Sweeps.size() > 1;
  return Result;
}

/// The longest run at the start of \p Left that fuses.
std::optional<CorePlanner::Fused>
CorePlanner::fuseFirst(ArrayRef<Stage> Left) const {
  int64_t Rows = Grid.Rank == 1 ? 1 : RowsTogether;
  std::optional<Fused> Best;
  size_t First =
      find_if(Left, [](const Stage &Each) { return !Each.Sweeps.empty(); }) -
      Left.begin();
  for (size_t Last : seq(First, Left.size())) {
    std::optional<Fused> Longer = fuse(Left.take_front(Last + 1), 1, Rows);
    if (!Longer)
      break;
    Best = std::move(Longer);
  }
  return Best;
}

Nest CorePlanner::loopsOf(const Fused &Kernel, const Box &Steps) const {
  isl::space Space = Kernel.Stmt.Domain.space();
  isl::aff Column = dimensionOf(Space, Grid.Rank);
  isl::set Row = withinBox(dimensionOf(Space, 0), {Steps.First, Steps.First})
                     .intersect(withinBox(Column, Cuts.back().Tiles.Tile));
  SmallVector<Loop, 2> Outer;
  for (auto [At, Cut] : enumerate(Cuts.drop_back())) {
    std::string Name = "_line" + std::to_string(At);
    int64_t Rows = At ? 1 : Kernel.Rows;
    Outer.push_back(
        {{},
         withinBox(dimensionOf(loopSpace(S.ctx(), 1), 0), Cut.Tiles.Tile),
         {Name, Name + "last", Rows},
         Rows});
    Row = Row.intersect(withinBox(dimensionOf(Space, 1 + At), {Name, Name}));
  }
  Nest N{VectorLoop{.Coordinate = {{Grid.Lead, Column}},
                    .Step = alongRows(Grid),
                    .Lanes = Kernel.Lanes,
                    .Kept = Kernel.Kept},
         {{Grid.Lead, std::make_shared<Statement>(Kernel.Stmt), Row}}};
  for (Loop &L : reverse(Outer))
    N = around(std::move(L), std::move(N));
  return N;
}

Nest CorePlanner::withCore(const Fused &Kernel, const Box &Steps,
                           Nest Rest) const {
  isl::space Plane = loopSpace(S.ctx(), 2);
  isl::set InSteps = withinBox(dimensionOf(Plane, StepAt), Steps);
  auto Places = [](const isl::set &Points) {
    return Points.project_out(isl::dim::set, StepAt, 1);
  };
  Core Inner;
  for (auto [A, Cut] : zip(Grid.Axes, Cuts)) {
    isl::set InAll = InSteps;
    for (const Stage &Each : Kernel.Stages)
      for (const GridSweep &Sweep : Each.Sweeps)
        InAll = InAll.intersect(Sweep.Spans[A.Dimension])
                    .intersect(A.aheadIn(Sweep.Id, Cut.Points));
    // It is convex, so the first and the last step tell for those between.
    Inner.Sides.push_back(
        {Cut.Tiles.Tile,
         Places(InAll
                    .intersect(
                        InAll.preimage(translation(Plane, Kernel.Steps - 1)))
                    .intersect(withinBox(dimensionOf(Plane, StepAt),
                                         {Steps.First, Steps.First})))});
  }
  Inner.Sides.front().Granule = Kernel.Rows;
  if (Kernel.Kept.IsWhole)
    Inner.Sides.back().Granule = Kernel.Lanes;
  for (const Stage &Each : Kernel.Stages)
    for (const Border &Thin : Each.Borders) {
      Inner.Borders.push_back({{}, Thin.ThinAxis});
      for (const isl::set &Span : Thin.Spans)
        Inner.Borders.back().Places.push_back(Places(Span.intersect(InSteps)));
    }
  Nest N = around(std::move(Inner), std::move(Rest));
  N.Children.push_back(loopsOf(Kernel, Steps));
  return N;
}

Nest CorePlanner::unfused(ArrayRef<Stage> Run) {
  Nest N{Sequence()};
  for (const Stage &Each : Run)
    append_range(N.Children, Each.Plain.Children);
  return N;
}

Nest CorePlanner::plan(Loop Steps) const {
  Nest Step{Sequence()};
  for (ArrayRef<Stage> Left = Stages; !Left.empty();) {
    std::optional<Fused> Kernel = fuseFirst(Left);
    ArrayRef<Stage> Run = Kernel ? Kernel->Stages : Left.take_front();
    // A step of one sweep is fused with the next.
    if (Kernel && Run.size() == Stages.size() && !Kernel->Kept.IsWhole)
      if (std::optional<Fused> Pair = fuse(Run, 2, Kernel->Rows)) {
        Loop Pairs{{}, Steps.Values, {"_steps", "_stepslast", 2}, 2};
        Steps.Values =
            withinBox(dimensionOf(Steps.Values.space(), 0), Pairs.Tile);
        return around(Pairs,
                      withCore(*Pair, Pairs.Tile, around(Steps, unfused(Run))));
      }
    if (Kernel && (Kernel->Kept.IsWhole || Kernel->Rows > 1))
      Step.Children.push_back(withCore(*Kernel, Steps.Tile, unfused(Run)));
    else
      append_range(Step.Children, unfused(Run).Children);
    Left = Left.drop_front(Run.size());
  }
  return around(std::move(Steps), std::move(Step));
}
