//===- SizeTest.cpp - When the new loops pay off --------------------------===//

#include "poly/Transform/SizeTest.h"
#include "poly/Support/IslUtils.h"

using namespace llvm;
using namespace poly;

/// Points in the bounding boxes of the deepest statements.
static constexpr uint64_t MinimumPoints = 1 << 17;
/// The same where all that is gained is fewer misses, so that the data must
/// outgrow the caches.
static constexpr uint64_t UncachedPoints = 1 << 20;
static constexpr unsigned MaxProducts = 3;
/// With such a gain, a deep block wins even if it is mostly empty.
static constexpr double OverwhelmingGain = 48;

/// The bounds of single counters, if those are enough to bound \p Domain. The
/// ends of a padded window would split every question into many cases.
static isl::set withoutSlants(const isl::set &Domain) {
  isl::set Plain = withoutDivisions(Domain);
  isl::set Box = isl::set::universe(Plain.space());
  for (const isl::aff &Bound : inequalities(Plain.unshifted_simple_hull()))
    if (auto Slopes = coefficients(Bound);
        Slopes && count_if(*Slopes, identity()) == 1)
      Box = Box.intersect(whereNonNegative(Bound));
  return isl_set_is_bounded(Box.get()) == isl_bool_true ? Box : Plain;
}

isl::pw_aff poly::extentOf(const isl::set &Domain, unsigned Counter) {
  int Position = static_cast<int>(Counter);
  isl::pw_aff Extent =
      Domain.dim_max(Position).sub(Domain.dim_min(Position)).add_constant(1);
  isl::pw_aff Zero = constantOn(Domain.params().space(), 0);
  return Extent.union_add(Zero).coalesce();
}

/// Time tiles gain nothing on a grid that stays in a cache, however many steps
/// there are. Gives the points of such a grid if \p Id is tiled so, or zero.
static uint64_t cachedPoints(const Nest &Root, StatementId Id) {
  uint64_t Points = 0;
  Root.contains([&](const Nest &N) {
    const auto *T = N.as<TimeTiles>();
    if (T && any_of(N.Pieces, [&](const Piece &P) { return P.Id == Id; }))
      Points = T->CachedPoints;
    return Points != 0;
  });
  return Points;
}

static void
weighKernels(const Nest &N, double Times,
             SmallVectorImpl<std::pair<double, const Nest *>> &Found) {
  if (N.isBlocked() || N.as<VectorLoop>())
    Found.emplace_back(Times * N.Cost.Cycles, &N);
  else if (!N.as<TimeTiles>())
    for (const Nest &Child : N.Children)
      weighKernels(Child, Times * N.Cost.Trips, Found);
}

/// The kernels that take at least half as long as the longest, which is first.
static SmallVector<const Nest *> heavyKernels(const Nest &Root) {
  SmallVector<std::pair<double, const Nest *>> Found;
  weighKernels(Root, 1, Found);
  stable_sort(Found,
              [](const auto &A, const auto &B) { return A.first > B.first; });
  SmallVector<const Nest *> Heavy;
  for (auto [Cycles, Kernel] : ArrayRef(Found).take_front(MaxProducts))
    if (2 * Cycles >= Found.front().first)
      Heavy.push_back(Kernel);
  return Heavy;
}

/// The parameters for which \p Domain has so many points in a line. An axis
/// that is never so long is as the cost model has seen it, and passes.
static isl::set whereLong(isl::set Domain, const Direction &Step,
                          int64_t Count) {
  Domain = withoutDivisions(Domain);
  isl::multi_aff Further = Domain.space().identity_multi_aff_on_domain();
  for (auto [Counter, Change] : enumerate(Step))
    Further = Further.set_at(
        Counter, Further.at(Counter).add_constant(Change * (Count - 1)));
  isl::set Long =
      withoutDivisions(Domain.intersect(Domain.preimage(Further)).params());
  return holds(Long.is_empty()) ? Domain.params() : Long;
}

static bool accumulates(const Scop &S, const RegisterTile &T) {
  return motionAlong(S, *T.Kernel.Stmt, T.DepthStep).back().Path ==
         Motion::Walk::Still;
}

/// The parameters for which the blocks or vectors of \p N are mostly full.
static isl::set whereFilled(const Scop &S, const Nest &N, double Gain) {
  if (const auto *V = N.as<VectorLoop>())
    return whereLong(S.Statements[N.Pieces.front().Id].Domain, V->Step,
                     V->Lanes);
  if (const auto *J = N.as<JammedNest>()) {
    const JammedNest::Leaf &Lead = J->Leaves.front();
    isl::set Box = withoutSlants(Lead.Stmt->Domain);
    return whereLong(Box, Lead.LaneStep, J->Lanes / 2)
        .intersect(whereLong(Box, Lead.RowStep, 2));
  }

  const RegisterTile &T = *N.as<RegisterTile>();
  const Statement &Stmt = S.Statements[T.Kernel.Id];
  int64_t Depth = T.RowCount > 1 && T.Lanes > 1 ? 4 : 8;
  int64_t Lanes = std::max<int64_t>(T.Lanes, T.laneCount() / 4);
  if (T.Ordered)
    Depth = 8 * int64_t(std::max(T.Lanes, T.RowCount));
  else if (!accumulates(S, T))
    Depth = Lanes = 4 * int64_t(T.Lanes);
  isl::set Filled = whereLong(Stmt.Domain, T.DepthStep, Depth)
                        .intersect(whereLong(Stmt.Domain, T.LaneStep, Lanes))
                        .intersect(whereLong(Stmt.Domain, T.RowStep,
                                             std::min(T.RowCount, 4U)));
  return Gain < OverwhelmingGain || !T.MasksEdges
             ? Filled
             : Filled.unite(whereLong(Stmt.Domain, T.DepthStep, 8 * Depth));
}

/// A simplex of d dimensions fills one in d! points of its bounding box.
static uint64_t boxOverPoints(const Statement &Stmt) {
  SmallVector<bool> IsSlanted(Stmt.depth());
  for (const isl::basic_set &Convex : disjuncts(withoutSlants(Stmt.Domain)))
    for (const isl::aff &Bound : inequalities(Convex))
      if (auto Slopes = coefficients(Bound);
          Slopes && count_if(*Slopes, identity()) > 1)
        for (auto [Slanted, Slope] : zip(IsSlanted, *Slopes))
          Slanted |= Slope != 0;
  uint64_t Factor = 1;
  for (uint64_t Dimension : seq_inclusive<uint64_t>(
           1, std::max<uint64_t>(1, llvm::count(IsSlanted, true))))
    Factor *= std::min<uint64_t>(Dimension, 4);
  return Factor;
}

SizeTest poly::sizeTestFor(const Scop &S, const Nest &Root, double Gain) {
  SmallVector<const Statement *> Deepest(make_pointer_range(S.Statements));
  auto Dimensions = [](const Statement *Stmt) { return Stmt->depth(); };
  // What only fills or copies is often just a border.
  auto Weight = [&](const Statement *Stmt) {
    return std::pair(Dimensions(Stmt), Stmt->Ops.size() > 2);
  };
  stable_sort(Deepest, [&](const Statement *A, const Statement *B) {
    return Weight(A) > Weight(B);
  });

  SizeTest Test{.Minimum = MinimumPoints * boxOverPoints(*Deepest.front())};
  SmallVector<const Nest *> Heavy = heavyKernels(Root);
  for (const Nest *Kernel : Heavy) {
    const auto *T = Kernel->as<RegisterTile>();
    // A kernel that a flag turns off has no say.
    StatementId Id = T ? T->Kernel.Id : Kernel->Pieces.front().Id;
    isl::set Runs = withoutDivisions(S.Statements[Id].Domain.params());
    isl::set Filled = whereFilled(S, *Kernel, Gain);
    if (Heavy.size() > 1)
      Filled = Filled.unite(Runs.complement());
    Filled = Filled.gist(S.Context).coalesce();
    if (Test.Suitable.is_null() && T && !T->Ordered && !accumulates(S, *T))
      Test.Minimum = UncachedPoints;
    Test.Suitable =
        Test.Suitable.is_null() ? Filled : Test.Suitable.intersect(Filled);
  }
  uint64_t Grid = cachedPoints(Root, Deepest.front() - S.Statements.data());
  if (Grid) {
    Test.Minimum = Grid;
    Deepest.truncate(1);
  }
  for (const Statement *Stmt : ArrayRef(Deepest).take_front(MaxProducts)) {
    if (Dimensions(Stmt) < Dimensions(Deepest.front()))
      break;
    isl::set Domain = withoutSlants(Stmt->Domain);
    auto &Factors = Test.Products.emplace_back();
    for (unsigned Counter : seq(Grid ? 1U : 0U, Stmt->depth()))
      Factors.push_back(extentOf(Domain, Counter).gist(S.Context));
  }
  return Test;
}
