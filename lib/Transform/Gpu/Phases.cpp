//===- Phases.cpp - Split, hexagonal and diamond tiles on a GPU -----------===//
//
// The shape cuts the first axis. Its bands run on the host, a phase is a launch
// and a tile is a block. Parallelograms cut the other axes into pieces that
// stay in the multiprocessor's cache, and the block takes those in turn.
//
// One axis of a solid gives few blocks. Split tiles compose, so there they cut
// two, in bands that are twice as tall for the same number of launches.
//
//===----------------------------------------------------------------------===//

#include "poly/Support/Decline.h"
#include "poly/Support/IslUtils.h"
#include "poly/Transform/Gpu/Kernels.h"
#include "poly/Transform/TileShapes.h"

using namespace llvm;
using namespace poly;
using namespace poly::gpu;

static const Box StepName{"_step", "_step"};

/// The shapes get the same launches for each step, and the same proportions.
static TileSize sizeFor(const Stencil &Grid, const GridAxis &A, Tiling Shape,
                        unsigned CutAxes) {
  int64_t Spread = std::max<int64_t>(1, Grid.Axes.front().spread());
  int64_t Steps = 32, Period = 8192;
  if (Grid.Rank > 1) {
    Steps = 2 * CutAxes * std::max<int64_t>(1, 16 / Grid.Rank / Spread);
    Period = 2 * std::max(Spread, A.spread()) * Steps / CutAxes;
  }
  return {Steps,
          Shape == Tiling::Split ? Period : (Period + Spread * Steps / 2) / 2};
}

/// \p Own holds a phase for each of the first axes.
static PhaseKernel kernelFor(const Part &P, ArrayRef<const Member *> Sweeps,
                             const Stencil &Grid, const TimeBands &Cut,
                             ArrayRef<Phase> Own) {
  const Scop &S = P.env().S;
  PhaseKernel K;
  SmallVector<isl::set, 3> Chosen;
  for (const Phase &Each : Own) {
    K.Blocks.push_back({Each.Tiles.Values, Each.Tiles.Tile});
    Chosen.push_back(Each.Points);
  }
  for (const GridAxis &A : drop_begin(Grid.Axes, Own.size())) {
    int64_t Width = A.Dimension + 1 < Grid.Rank ? 16 : Grid.Rank > 2 ? 64 : 256;
    Phase Finer = parallelograms(A, Cut.Steps, Width, 1,
                                 "_cut" + std::to_string(A.Dimension));
    K.Loops.push_back({Finer.Tiles.Values, Finer.Tiles.Tile});
    Chosen.push_back(Finer.Points);
  }
  K.Loops.push_back(
      {stepsOf(Grid.Axes.front(), Own.front().Points, StepName.First).Values,
       StepName});

  for (const Member *M : Sweeps) {
    isl::set Instances = M->Instances.intersect(
        withinBox(dimensionOf(M->Instances.space(), 0), StepName));
    for (auto [A, Points] : zip(Grid.Axes, Chosen))
      Instances =
          Instances.intersect(A.instancesIn(M->Id, acrossSteps(Points)));
    // The halves of a folded axis lie far apart, so each gets its own box.
    Instances = Instances.intersect_params(S.Context).coalesce();
    for (const isl::basic_set &Convex :
         disjuncts(isl::manage(isl_set_make_disjoint(Instances.release())))) {
      Counters Named(S, {M->Id, M->Stmt, Convex}, "_r");
      K.Sweeps.push_back({Named.What, Named.All});
    }
  }
  return K;
}

Expected<Step> gpu::phasedTiles(const Part &P, Tiling Shape) {
  Expected<SmallVector<const Member *>> Sweeps = sweepsOf(P);
  if (!Sweeps)
    return Sweeps.takeError();
  Expected<Stencil> Grid = stencilOf(P);
  if (!Grid)
    return Grid.takeError();

  bool CutsTwo =
      Shape == Tiling::Split && Grid->Axes.size() > 2 && Grid->Axes[1].Behind;
  auto CutAlong = [&](const GridAxis &A) {
    return findShape(Shape)->Cut(A, sizeFor(*Grid, A, Shape, 1 + CutsTwo));
  };
  TimeBands Cut = CutAlong(Grid->Axes.front());
  Step Bands{HostLoop{{Cut.Bands.Values, Cut.Bands.Tile}}};
  auto Launch = [&](ArrayRef<Phase> Own) {
    Bands.Children.push_back({kernelFor(P, *Sweeps, *Grid, Cut, Own)});
  };
  for (const Phase &First : Cut.Phases) {
    if (!CutsTwo) {
      Launch(First);
      continue;
    }
    for (const Phase &Second : CutAlong(Grid->Axes[1]).Phases)
      Launch({First, Second});
  }
  weighTimeLoop(Bands, P);
  return Bands;
}
