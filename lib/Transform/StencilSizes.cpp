//===- StencilSizes.cpp - Time tiles that fit the caches ------------------===//
//
// Tiles follow each other along the first axis. A tile is thin there, so that
// each of its steps finds most of its data in the nearest cache that can hold a
// few slices. What its slope leaves for the next tile waits in the cache behind
// that one, which so limits the height of a band.
//
//===----------------------------------------------------------------------===//

#include "poly/Transform/StencilSizes.h"
#include "poly/Analysis/AccessPattern.h"
#include "poly/Analysis/Diagonal.h"
#include "poly/Transform/Kernel.h"
#include "poly/Transform/Steering.h"

#include <cmath>

using namespace llvm;
using namespace poly;

static constexpr int64_t MinSteps = 2, MaxSteps = 64;
/// A tile of a plane: its rows, and those around them that a step touches.
static constexpr int64_t PlaneRows = 8, PlaneHalo = 4;
/// The rows that a band's slope leaves behind, at least, beside long rows.
static constexpr int64_t LeastRise = 48;
/// Where the lanes are steps: a band's, and the lines of a tile.
static constexpr int64_t WaveSteps = 16, WaveLines = 512;
/// A tile of a solid: its planes, and the length of its rows.
static constexpr int64_t Planes = 4, LongestRow = 512;

/// An array that holds several time levels or components has a constant or
/// periodic subscript for them, and counts once for each that is named.
static int64_t pointBytes(const Scop &S, const Stencil &Grid) {
  int64_t Bytes = 0;
  for (const auto &[Field, Space] : Grid.Fields) {
    size_t Most = 1;
    for (StatementId Id : Grid.Group) {
      SmallVector<const Op *> Levels;
      for (const Op &O : S.Statements[Id].Ops) {
        auto SameLevel = [&](const Op *Known) {
          return all_of(seq<unsigned>(O.Subscripts.size()), [&](unsigned At) {
            return is_contained(Space, At) ||
                   isl_pw_aff_plain_is_equal(
                       O.Subscripts[At].Affine.get(),
                       Known->Subscripts[At].Affine.get()) == isl_bool_true;
          });
        };
        if (O.isAccess() && O.Array == Field && none_of(Levels, SameLevel))
          Levels.push_back(&O);
      }
      Most = std::max(Most, Levels.size());
    }
    Bytes += int64_t(Most * S.Arrays[Field].ElementBytes);
  }
  return Bytes;
}

static int64_t lanesOf(const Scop &S, const Stencil &Grid, const Machine &M) {
  return std::max<int64_t>(1, M.VectorBytes /
                                  elementBytes(S.Statements[Grid.Lead]));
}

StencilSizes poly::overlappedSizesFor(const Scop &S, const Stencil &Grid,
                                      const Machine &M) {
  StencilSizes Sizes{MaxSteps, {}, pointBytes(S, Grid)};
  int64_t Lanes = lanesOf(S, Grid, M);
  // Rows are longer than the other sides, for the vectors' sake. A buffer need
  // only fit the last cache, since it is cut again for the others.
  constexpr int64_t RowLength = 4, HaloShare = 3, SecondCaches = 8;
  int64_t Points =
      SecondCaches * int64_t(M.L2Bytes) / Sizes.PointBytes / RowLength;
  int64_t Side =
      std::max<int64_t>(4, std::lround(std::pow(Points, 1.0 / Grid.Rank)));
  for (const GridAxis &A : Grid.Axes) {
    bool IsRow = A.Dimension + 1 == Grid.Rank;
    Sizes.Cuts.push_back(
        IsRow ? StencilSizes::Cut{divideCeilSigned(RowLength * Side, Lanes) *
                                      Lanes,
                                  Lanes}
              : StencilSizes::Cut{Side});
    Sizes.Steps =
        std::clamp(2 * Sizes.Cuts.back().Width / HaloShare / (A.spread() + 1),
                   MinSteps, Sizes.Steps);
  }
  return Sizes;
}

StencilSizes poly::sizesFor(const Scop &S, const Stencil &Grid,
                            const Machine &M) {
  StencilSizes Sizes{.PointBytes = pointBytes(S, Grid)};
  int64_t Lanes = lanesOf(S, Grid, M);
  int64_t Near = int64_t(M.L1Bytes) / Sizes.PointBytes;
  int64_t Far = int64_t(M.L2Bytes) / Sizes.PointBytes;
  int64_t Slope = std::max<int64_t>(1, Grid.Axes.front().Ahead.Slope);
  bool IsInPlace = !Grid.Axes.back().Behind;
  // Vectors of less than a line are fed in time from one cache further out, and
  // larger tiles spend less on their edges.
  bool IsPatient = M.VectorBytes < Machine::LineBytes;

  // By dimension of the grid.
  SmallVector<int64_t, 3> Widths(Grid.Rank, 1);
  if (Grid.Rank == 1) {
    Widths = {Near / 2};
    Sizes.Steps = Near / 4 / Slope;
  } else if (Grid.Rank == 2) {
    // A sweep in place waits for its own results. However many fields there
    // are, each row must be long enough for the prefetchers.
    int64_t Room = IsInPlace ? Far / 4 : IsPatient ? Far / 2 : Near;
    auto Shortest = int64_t(M.L1Bytes / (IsPatient ? 8 : 24) /
                            elementBytes(S.Statements[Grid.Lead]));
    Widths = {PlaneRows, std::max(Room / (PlaneRows + PlaneHalo), Shortest)};
    Sizes.Steps = std::max(Far / 2 / (Widths[1] + 1),
                           std::min(LeastRise, Widths[1] / 4)) /
                  Slope;
  } else {
    Widths.back() = std::clamp<int64_t>(Near / 2, 1, LongestRow);
    Widths[Grid.Rank - 2] = (IsPatient ? 4 : 1) * Far / Widths.back() / Planes;
    Widths[Grid.Rank - 3] = Planes;
    Sizes.Steps = 3 * Widths[Grid.Rank - 2] / 2 / Slope;
  }
  Sizes.Steps = std::clamp(Sizes.Steps, MinSteps, MaxSteps) / 2 * 2;
  if (Grid.solvesLines()) {
    Sizes.Steps = WaveSteps;
    Widths.front() = WaveLines;
  }
  for (const GridAxis &A : Grid.Axes) {
    int64_t Granule = A.Dimension + 1 == Grid.Rank ? Lanes : 1;
    if (IsInPlace && A.Dimension + 2 == Grid.Rank)
      Granule = Diagonal::Rows;
    else if (!IsInPlace && Grid.Rank > 1 && A.Dimension == 0)
      Granule = RowsTogether;
    int64_t Width = Widths[A.Dimension] / (A.IsFolded ? 2 : 1);
    Sizes.Cuts.push_back(
        {std::max<int64_t>(Granule > 1 ? 1 : 2, Width / Granule) * Granule,
         Granule});
  }
  return Sizes;
}

StencilSizes poly::steered(StencilSizes Sizes, const Stencil &Grid,
                           const Options &Opts) {
  if (!Opts.Asked || Opts.Asked->TimeSizes.size() <= Grid.Rank)
    return Sizes;
  if (int64_t Steps = Opts.Asked->TimeSizes.front())
    Sizes.Steps = wholeGranules(Steps, MinSteps);
  auto Widths = ArrayRef(Opts.Asked->TimeSizes).take_back(Grid.Rank);
  for (auto [A, Cut] : zip(Grid.Axes, Sizes.Cuts))
    if (int64_t Width = Widths[A.Dimension])
      Cut.Width = wholeGranules(Width, Cut.Granule);
  return Sizes;
}

SmallVector<int64_t, 4> poly::byDimension(const StencilSizes &Sizes,
                                          const Stencil &Grid) {
  SmallVector<int64_t, 4> Result(1 + Grid.Rank);
  Result.front() = Sizes.Steps;
  for (auto [A, Cut] : zip(Grid.Axes, Sizes.Cuts))
    Result[1 + A.Dimension] = Cut.Width;
  return Result;
}
