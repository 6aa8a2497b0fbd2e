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

namespace {

class TimeTiler {
public:
  TimeTiler(const Scop &S, const Stencil &Grid, const Dependences &Deps,
            const Machine &M, const Options &Opts, const Budget &Spent);

  std::optional<Nest> run(const TileShape &Shape);

private:
  /// For each axis, the points that the enclosing loops have chosen.
  using Region = SmallVector<isl::set, 3>;

  std::optional<Nest> cacheTiles(Region Chosen);
  Nest wavefront(Loop Tiles, Loop Along, Nest Body);
  Nest parallel(const TimeBands &Cut, Loop Tiles, Nest Body);
  std::optional<Nest> pipeline(const TimeBands &Cut, Region Chosen);
  std::optional<Nest> phases(const TimeBands &Cut, Region Chosen);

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

std::optional<Nest> TimeTiler::cacheTiles(Region Chosen) {
  SmallVector<Loop, 3> Loops;
  for (auto [A, Points, Cut] : zip(Grid.Axes, Chosen, Sizes.Cuts)) {
    Phase Finer = parallelograms(A, Points, Cut.Width, Cut.Granule,
                                 "_cut" + std::to_string(A.Dimension));
    Loops.push_back(Finer.Tiles);
    Points = Finer.Points;
  }
  std::optional<Nest> N = Inside.planSteps(Grid, Chosen);
  if (!N)
    return std::nullopt;
  for (Loop &L : Loops)
    N = around(std::move(L), std::move(*N));
  return N;
}

Nest TimeTiler::wavefront(Loop Tiles, Loop Along, Nest Body) {
  Team T = teamFor(S, Grid, std::move(Tiles), Opts);
  T.Pipelined = std::move(Along);
  return around(std::move(T), std::move(Body));
}

Nest TimeTiler::parallel(const TimeBands &Cut, Loop Tiles, Nest Body) {
  if (!HasThreads)
    return around(std::move(Tiles), std::move(Body));
  Team T = teamFor(S, Grid, std::move(Tiles), Opts);
  if (Cut.WidthPerStep) {
    isl::space Parameters = isl::space::unit(S.ctx());
    T.Dealt.Granule = 1;
    T.Narrowest = isl::pw_aff(parameterOn(Parameters, Cut.Bands.Tile.Last))
                      .sub(parameterOn(Parameters, Cut.Bands.Tile.First))
                      .add_constant(1)
                      .scale(Cut.WidthPerStep);
  }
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
  std::optional<Nest> N = cacheTiles(Chosen);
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

std::optional<Nest> TimeTiler::phases(const TimeBands &Cut, Region Chosen) {
  Nest Band{Sequence()};
  for (const Phase &Each : Cut.Phases) {
    Chosen[0] = Each.Points;
    std::optional<Nest> N = cacheTiles(Chosen);
    if (!N)
      return std::nullopt;
    Band.Children.push_back(parallel(Cut, Each.Tiles, std::move(*N)));
  }
  Loop Bands = Cut.Bands;
  // Lower bands have narrower tiles, of which there can be one for each thread.
  if (HasThreads && Cut.WidthPerStep) {
    isl::pw_aff Place = Grid.Axes.front().Places.at(Grid.Lead);
    Bands.Room = S.Statements[Grid.Lead].Domain.apply(
        Place.scale_down(Cut.WidthPerStep).floor().as_map());
  }
  return around(std::move(Bands), std::move(Band));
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
  Region Chosen(Grid.Axes.size(), Cut.Steps);
  std::optional<Nest> N =
      Cut.IsPipelined ? pipeline(Cut, Chosen) : phases(Cut, Chosen);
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
