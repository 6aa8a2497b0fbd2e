//===- Phases.cpp - Split, hexagonal and diamond tiles on a GPU -----------===//
//
// The shape cuts the first axis. Its bands run on the host, a phase is a launch
// and a tile is a block. Parallelograms cut the other axes into pieces that
// stay in the multiprocessor's cache, and the block takes those in turn.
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

/// All shapes get the same height, and repeat after the same distance.
static TileSize sizeFor(const Stencil &Grid, Tiling Shape) {
  int64_t Spread = std::max<int64_t>(1, Grid.Axes.front().spread());
  int64_t Steps = 32, Period = 8192;
  if (Grid.Rank > 1) {
    Steps = 2 * std::max<int64_t>(1, 16 / Grid.Rank / Spread);
    Period = 2 * Spread * Steps;
  }
  return {Steps,
          Shape == Tiling::Split ? Period : (Period + Spread * Steps / 2) / 2};
}

static PhaseKernel kernelFor(const Part &P, ArrayRef<const Member *> Sweeps,
                             const Stencil &Grid, const TimeBands &Cut,
                             const Phase &Own) {
  const Scop &S = P.env().S;
  PhaseKernel K{{Own.Tiles.Values, Own.Tiles.Tile}};
  SmallVector<isl::set, 3> Chosen{Own.Points};
  for (const GridAxis &A : drop_begin(Grid.Axes)) {
    int64_t Width = A.Dimension + 1 < Grid.Rank ? 16 : Grid.Rank > 2 ? 64 : 256;
    Phase Finer = parallelograms(A, Cut.Steps, Width, 1,
                                 "_cut" + std::to_string(A.Dimension));
    K.Loops.push_back({Finer.Tiles.Values, Finer.Tiles.Tile});
    Chosen.push_back(Finer.Points);
  }
  K.Loops.push_back(
      {stepsOf(Grid.Axes.front(), Own.Points, StepName.First).Values,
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
  SmallVector<StatementId> Group;
  for (const Member &M : P.members())
    Group.push_back(M.Id);
  Expected<Stencil> Grid = findStencil(P.env().S, Group, P.dependences());
  if (!Grid)
    return Grid.takeError();
  if (!Grid->Axes.front().Behind)
    return decline("the sweep works in place");

  TimeBands Cut =
      findShape(Shape)->Cut(Grid->Axes.front(), sizeFor(*Grid, Shape));
  Step Bands{HostLoop{{Cut.Bands.Values, Cut.Bands.Tile}}};
  for (const Phase &Each : Cut.Phases)
    Bands.Children.push_back({kernelFor(P, *Sweeps, *Grid, Cut, Each)});
  weighTimeLoop(Bands, P);
  return Bands;
}
