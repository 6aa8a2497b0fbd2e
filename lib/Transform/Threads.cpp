//===- Threads.cpp - Which loops a team shares ----------------------------===//

#include "poly/Transform/Threads.h"
#include "poly/Support/IslUtils.h"
#include "poly/Transform/Contraction.h"
#include "poly/Transform/PartialResults.h"
#include "poly/Transform/Steering.h"

#include <cmath>
#include <numeric>

using namespace llvm;
using namespace poly;

static constexpr int64_t WavefrontTile = 64, LongestWavefrontTile = 1024;
static constexpr double ManySteps = 16, AmpleSteps = 4096;
/// One thread clears and folds all partial results, so each must earn much
/// more.
static constexpr double CyclesPerPartial = 32;
static constexpr size_t MaxCollapsed = 2;

/// The other parallel rows among \p Legal, until there are steps enough for any
/// team. Their tiles stay whole unless threads need them cut.
static Tiles collapsedRows(const Part &P, Tiles Legal, RowId Dealt) {
  auto KnownSteps = [&](RowId Id) {
    return P.lead().axis(Id)->Extent ? P.steps(*P.lead().axis(Id)) : 1;
  };
  Tiles Collapsed;
  double Steps = KnownSteps(Dealt);
  // Outer rows first, so that the shares are contiguous.
  sort(Legal, [](const Tile &A, const Tile &B) { return A.Row < B.Row; });
  for (const Tile &T : Legal)
    if (T.Row != Dealt && Steps < AmpleSteps &&
        Collapsed.size() < MaxCollapsed && P.isParallel(T.Row) &&
        !P.tileSize(T.Row)) {
      Collapsed.push_back({T.Row, UnlimitedTile, T.Granule});
      Steps *= KnownSteps(T.Row);
    }
  return Collapsed;
}

/// Threads that rewrite narrow strips side by side lose their lines to each
/// other's prefetchers, and are slower than one thread.
static Tile widened(const Part &P, Tile T) {
  for (const Member &M : P.members()) {
    const Axis *A = M.axis(T.Row);
    auto Narrowest = int64_t(P.env().M.L1Bytes / 24 / elementBytes(*M.Stmt));
    if (A && A->Motions.back().isContiguous() && 4 * T.Size < Narrowest) {
      T.Granule *= divideCeilSigned(Narrowest, T.Granule);
      T.Size = T.Granule;
    }
  }
  return T;
}

std::optional<Sharing> poly::shareAmongThreads(const Part &P,
                                               ArrayRef<Tile> Wanted) {
  Tiles Legal;
  copy_if(Wanted, std::back_inserter(Legal), [&](const Tile &T) {
    return P.allows(T.Row) && confinesLocals(P, T.Row) &&
           (P.env().Opts.Force || P.steps(*P.lead().axis(T.Row)) >= ManySteps);
  });
  steerThreads(P, Legal);

  for (Tile T : Legal)
    if (P.isParallel(T.Row)) {
      if (T.Size == 1 || (T.IsOptional && P.unplaced().empty()))
        T.Size = P.tileSize(T.Row).value_or(UnlimitedTile);
      return Sharing{widened(P, T), std::nullopt,
                     collapsedRows(P, Legal, T.Row)};
    }

  if (std::optional<Sharing> Folded = shareReductions(P, Legal))
    return Folded;
  if (Legal.size() < 2 ||
      is_contained({Tiling::None, Tiling::Rect}, P.env().Opts.Tiling))
    return std::nullopt;
  for (Tile &T : Legal)
    if (T.Size == 1)
      T.Size = WavefrontTile;
    else if (T.IsOptional)
      T.Size = std::min(T.Size,
                        std::max<int64_t>(1, LongestWavefrontTile / T.Granule) *
                            T.Granule);
  return Sharing{widened(P, Legal[0]), Legal[1]};
}

/// Adds up the bounds that tie the dealt row to another: each that loosens as
/// the row rises gives later tiles more work.
static Team::Load balanceAlong(const Member &M, const Axis &Dealt) {
  auto Slope = [](ArrayRef<int64_t> Coefficients, const Axis &A) {
    return std::inner_product(A.Step.begin(), A.Step.end(),
                              Coefficients.begin(), int64_t(0));
  };
  std::optional<int64_t> Trend;
  for (const isl::basic_set &Convex : disjuncts(M.Instances))
    for (const isl::aff &Bound : inequalities(Convex))
      if (auto Coefficients = coefficients(Bound))
        if (Slope(*Coefficients, Dealt) && count_if(M.Axes, [&](const Axis &A) {
                                             return Slope(*Coefficients, A);
                                           }) > 1)
          Trend = Trend.value_or(0) + Slope(*Coefficients, Dealt);
  if (!Trend)
    return Team::Load::Even;
  return *Trend > 0 ? Team::Load::Rising : Team::Load::Falling;
}

void poly::weighTeam(const Part &P, RowId Dealt, const Kernel &K, Team &T) {
  const Member &Lead = P.lead();
  T.Balance = balanceAlong(Lead, *Lead.axis(Dealt));
  if (P.env().Opts.Force)
    return;
  for (const Axis &A : Lead.Axes)
    T.Work.push_back(P.values(A.Row));
  double Cycles = CyclesPerThread;
  for (const PartialResults &Copy : T.Partials)
    Cycles += CyclesPerPartial * double(product_of(Copy.Extents));
  T.Grain = std::max<int64_t>(1, std::lround(Cycles / K.Cycles));
}
