//===- TimeTiling.cpp - A stencil's loops on a processor ------------------===//
//
// The shape cuts the first axis into tiles for threads. Parallelograms then cut
// every axis for the caches:
//
//   for each band, each phase and each tile of the shape
//     for each parallelogram of the last axis, ..., of the first axis
//       for each step
//         for each statement: its loops, with vectors along the rows
//
//===----------------------------------------------------------------------===//

#include "poly/Transform/TimeTiling.h"
#include "poly/Support/IslUtils.h"
#include "poly/Transform/PrivateGrids.h"
#include "poly/Transform/StencilSizes.h"
#include "poly/Transform/StencilStep.h"
#include "poly/Transform/Threads.h"

using namespace llvm;
using namespace poly;

/// Tiles of a fixed size cannot be evened out, so they must be many.
static constexpr int64_t FixedWidthInTiles = 8;
/// How much longer the second axis must be, to be cut in place of the first.
static constexpr int64_t SecondAxisHandicap = 4;

namespace {

class TimeTiler {
public:
  TimeTiler(const Scop &S, const Stencil &Grid, const Dependences &Deps,
            const Machine &M, const Options &Opts, const Budget &Spent);

  std::optional<Nest> run(const TileShape &Shape);

private:
  /// For each axis, the points that the enclosing loops have chosen.
  using Region = SmallVector<isl::set, 3>;

  Nest wavefront(Loop Tiles, Loop Along, Nest Body);
  std::optional<Nest> pipeline(const TimeBands &Cut, Region Chosen);
  std::optional<Nest> alone(const TimeBands &Cut, Region Chosen);
  std::optional<Nest> collapsed(const TileShape &Shape, TileSize Size,
                                Region Chosen);

  const Scop &S;
  const Stencil &Grid;
  const Machine &M;
  const Options &Opts;
  bool HasThreads;
  StencilSizes Sizes;
  StepPlanner Inside;
};

} // namespace

TimeTiler::TimeTiler(const Scop &S, const Stencil &Grid,
                     const Dependences &Deps, const Machine &M,
                     const Options &Opts, const Budget &Spent)
    : S(S), Grid(Grid), M(M), Opts(Opts),
      HasThreads(Opts.Target == Target::OpenMP),
      Sizes(steered(sizesFor(S, Grid, M), Grid, Opts)),
      Inside(S, Grid.Group, Deps, M, Opts, Spent) {}

Nest TimeTiler::wavefront(Loop Tiles, Loop Along, Nest Body) {
  Team T = teamFor(S, Grid, std::move(Tiles), Opts);
  T.Pipelined = std::move(Along);
  return around(std::move(T), std::move(Body));
}

/// The tiles of the first axis follow each other along the second, or through
/// the bands if there is no second.
std::optional<Nest> TimeTiler::pipeline(const TimeBands &Cut, Region Chosen) {
  std::optional<Loop> Along;
  if (HasThreads) {
    Chosen[0] = Cut.Phases.front().Points;
    if (Grid.Axes.size() > 1) {
      Phase Second = parallelograms(Grid.Axes[1], Chosen[1], UnlimitedTile,
                                    Sizes.Cuts[1].Granule, "_stage");
      Along = Second.Tiles;
      Chosen[1] = Second.Points;
    }
  }
  std::optional<Nest> N = Inside.planTile(Grid, Chosen, Sizes);
  if (!N)
    return std::nullopt;
  Loop Tiles = Cut.Phases.front().Tiles;
  if (Along)
    N = wavefront(Tiles, *Along, std::move(*N));
  if (Along || !HasThreads)
    return around(Cut.Bands, std::move(*N));
  PointSpace P(Grid.Axes.front());
  Tiles.Values = P.values(P.Ahead, P.A.Points);
  return wavefront(Tiles, Cut.Bands, std::move(*N));
}

/// The shape's tiles along the first axis, and along no other.
std::optional<Nest> TimeTiler::alone(const TimeBands &Cut, Region Chosen) {
  Phase Only = Cut.Either.value_or(Cut.Phases.front());
  Chosen[0] = Only.Points;
  std::optional<Nest> N = Inside.planTile(Grid, Chosen, Sizes);
  if (!N)
    return std::nullopt;
  std::string Name = std::exchange(Only.Tiles.Phase, "");
  N = HasThreads ? around(teamFor(S, Grid, Only.Tiles, Opts), std::move(*N))
                 : around(Only.Tiles, std::move(*N));
  if (Cut.Either) {
    isl::space Line(S.ctx(), 0, 1);
    isl::set Both =
        PointSpace::span(dimensionOf(Line, 0), constantOn(Line, 0), 2);
    N = around(Loop{{}, Both, {Name, Name}}, std::move(*N));
  }
  return around(Cut.Bands, std::move(*N));
}

/// Tiles that are sized at run time. The second axis is cut as well, if the
/// first is too short for the threads.
std::optional<Nest> TimeTiler::collapsed(const TileShape &Shape, TileSize Size,
                                         Region Chosen) {
  Loop Bands = PointSpace(Grid.Axes.front()).bands(Size.Steps);
  isl::space Parameters = isl::space::unit(S.ctx());
  isl::pw_aff Height = isl::pw_aff(parameterOn(Parameters, Bands.Tile.Last))
                           .sub(parameterOn(Parameters, Bands.Tile.First))
                           .add_constant(1);
  Bands.Room = isl::set::empty(isl::space(S.ctx(), 0, 1));
  SmallVector<Loop, 2> Loops;
  for (auto [A, Points] : zip(ArrayRef(Grid.Axes).take_front(2), Chosen)) {
    if (!A.Behind)
      break;
    TimeBands Cut = Shape.Cut(A, Size);
    Points = Cut.Either->Points;
    Loop &L = Loops.emplace_back(Cut.Either->Tiles);
    L.Granule = 1;
    L.Narrowest =
        Height.scale(Cut.WidthPerStep).add_constant(!Cut.WidthPerStep);
    // Lower bands have narrower tiles, of which each thread can have one.
    int64_t Width = std::max<int64_t>(1, Cut.WidthPerStep) *
                    (Loops.size() > 1 ? SecondAxisHandicap : 1);
    Bands.Room = Bands.Room.unite(S.Statements[Grid.Lead].Domain.apply(
        A.Places.at(Grid.Lead).scale_down(Width).floor().as_map()));
  }
  std::optional<Nest> N = Inside.planTile(Grid, Chosen, Sizes);
  if (!N)
    return std::nullopt;
  Team T = teamFor(S, Grid, Loops.front(), Opts);
  T.Collapsed.append(std::next(Loops.begin()), Loops.end());
  return around(std::move(Bands), around(std::move(T), std::move(*N)));
}

std::optional<Nest> TimeTiler::run(const TileShape &Shape) {
  const GridAxis &First = Grid.Axes.front();
  TileSize Size{Sizes.Steps, UnlimitedTile};
  int64_t Fixed = FixedWidthInTiles * Sizes.Cuts.front().Width;
  if (Shape.Name == Tiling::Hexagonal)
    Size.Width = Fixed;
  if (Shape.Name == Tiling::Diamond)
    Size.Steps = std::max(Size.Steps, Fixed / (First.spread() + 1));
  TimeBands Cut = Shape.Cut(First, Size);
  if (Grid.solvesLines())
    Cut.Bands.Granule = Diagonal::Rows;
  Region Chosen(Grid.Axes.size(), Cut.Steps);
  std::optional<Nest> N = Cut.IsPipelined ? pipeline(Cut, Chosen)
                          : HasThreads && Cut.Either
                              ? collapsed(Shape, Size, Chosen)
                              : alone(Cut, Chosen);
  if (!N)
    return std::nullopt;

  TimeTiles Root{.Shape = Shape.Name, .Sizes = byDimension(Sizes, Grid)};
  // A sweep in place gains from overlapping its recurrences at any size.
  if (First.Behind)
    Root.CachedPoints = M.L2Bytes / Sizes.PointBytes;
  return around(std::move(Root), std::move(*N));
}

/// Split tiles let all threads start at once, and waste nothing. One thread
/// would make a single trapezoid of each band, which parallelograms then cut.
static const TileShape &chooseShape(const Stencil &Grid, const Options &Opts,
                                    std::string &Obstacle) {
  bool HasBothFronts = Grid.Axes.front().Behind.has_value();
  if (const TileShape *Asked = findShape(Opts.Tiling);
      Asked && Opts.Tiling != Tiling::Overlapped) {
    if (HasBothFronts || !Asked->NeedsBothFronts)
      return *Asked;
    Obstacle = "the sweep works in place";
  }
  return *findShape(HasBothFronts && Opts.Target == Target::OpenMP
                        ? Tiling::Split
                        : Tiling::Wavefront);
}

/// Where each step writes a level of its own, every value goes to memory
/// whatever the order. A sweep in place along a line is one long recurrence.
static bool gainsFromTimeTiles(const Scop &S, const Stencil &Grid) {
  const Statement &Lead = S.Statements[Grid.Lead];
  Direction Later(Lead.depth());
  Later.front() = 1;
  Motion::Walk Path = motionAlong(S, Lead, Later).back().Path;
  return (Path == Motion::Walk::Still || Path == Motion::Walk::Irregular) &&
         (Grid.Rank > 1 || Grid.Axes.front().Behind);
}

std::optional<Nest> poly::tileThroughTime(Scop &S, ArrayRef<StatementId> Group,
                                          const Dependences &Deps,
                                          const Machine &M, const Options &Opts,
                                          const Budget &Spent,
                                          std::string &Obstacle) {
  bool IsAsked = findShape(Opts.Tiling);
  if (!IsAsked && (Opts.Tiling == Tiling::None || Opts.Tiling == Tiling::Rect ||
                   Opts.Scheduler != Scheduler::Auto))
    return std::nullopt;
  Expected<Stencil> Grid = findStencil(S, Group, Deps);
  if (!Grid) {
    std::string Reason = toString(Grid.takeError());
    if (IsAsked)
      Obstacle = Reason;
    return std::nullopt;
  }
  if (Spent.failed() || (!IsAsked && !gainsFromTimeTiles(S, *Grid)))
    return std::nullopt;
  std::optional<Nest> N;
  if (Opts.Tiling == Tiling::Overlapped)
    if (Error E = planOverlapped(S, *Grid, Deps, M, Opts, Spent).moveInto(N))
      Obstacle = toString(std::move(E));
  if (!N)
    N = TimeTiler(S, *Grid, Deps, M, Opts, Spent)
            .run(chooseShape(*Grid, Opts, Obstacle));
  if (N)
    for (StatementId Id : Group)
      N->Pieces.push_back({Id, std::make_shared<Statement>(S.Statements[Id]),
                           S.Statements[Id].Domain});
  return N;
}
