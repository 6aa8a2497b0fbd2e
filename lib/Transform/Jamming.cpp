//===- Jamming.cpp - Whole inner nests in register tiles ------------------===//
//
// for (o) for (x) {                     for (O += 6) for (X += 16) {
//   sum = 0;                              sum[6][16] = 0;
//   for (c) for (s)               =>      for (c) for (s)
//     sum += in[c][x + s] * ...;            sum[6][16] += ...;
//   out[o][x] = max(sum, 0);              out[O..][X..] = max(sum, 0);
// }                                     }
//
// A convolution's sums run over several loops, each too short for a register
// tile of its own.
//
//===----------------------------------------------------------------------===//

#include "poly/Transform/Jamming.h"
#include "poly/Support/IslLoops.h"
#include "poly/Transform/CostModel.h"
#include "poly/Transform/JammedLeaves.h"
#include "poly/Transform/KernelCost.h"

using namespace llvm;
using namespace poly;

/// What masks in the inner loops cost.
static constexpr double PaddedLanes = 1.25;

static bool isInner(const Axis &A, ArrayRef<bool> OfResult) {
  std::optional<unsigned> Counter = onlyCounter(A.Step);
  return Counter && !OfResult[*Counter];
}

static SmallVector<const Axis *, 4> innerAxes(const Member &M) {
  SmallVector<bool, 8> OfResult = resultCounters(*M.Stmt);
  SmallVector<const Axis *, 4> Inner;
  for (const Axis &A : M.Axes)
    if (isInner(A, OfResult))
      Inner.push_back(&A);
  return Inner;
}

/// The members that are copies of the lead for other places of a window.
static unsigned tapsOf(const Part &P) {
  const Statement &Lead = *P.lead().Stmt;
  return count_if(P.members(), [&](const Member &M) {
    return M.Stmt->depth() == Lead.depth() &&
           std::ranges::equal(M.Stmt->Ops, Lead.Ops,
                              [](const Op &A, const Op &B) {
                                return A.K == B.K && A.Array == B.Array;
                              });
  });
}

bool poly::foldsWindow(const Part &P) {
  constexpr unsigned FewestTaps = 3;
  SmallVector<const Axis *, 4> Inner = innerAxes(P.lead());
  if (Inner.size() > 1 &&
      any_of(Inner, [&](const Axis *A) { return P.steps(*A) <= WidestWindow; }))
    return true;
  return !Inner.empty() &&
         std::max(tapsOf(P), linksOfChain(*P.lead().Stmt)) >= FewestTaps;
}

/// Whether each point of a block reads data of its own, unlike in a product.
static bool streams(const Statement &Stmt, const Kernel &K) {
  return any_of(seq<OpId>(Stmt.Ops.size()), [&](OpId Id) {
    return Stmt.Ops[Id].K == Op::Kind::Load && K.Depth->Motions[Id].Varies &&
           K.Rows->Motions[Id].Varies && K.Lanes->Motions[Id].Varies;
  });
}

/// A product's lanes are packed if they are strided, or if other loops can use
/// them again.
static void addPacks(const Part &P, Kernel &K) {
  const Statement &Stmt = *P.lead().Stmt;
  if (!K.Rows || streams(Stmt, K) || P.env().Opts.Tiling == Tiling::None)
    return;
  K.LanePacks = packsOf(P, Stmt, K.Rows->Motions, K.Lanes->Motions);
  K.Repeats = findRepeats(P, P.lead(), K);
  if (K.Repeats.empty() && none_of(neededOps(Stmt, K.LanePacks), [&](OpId Id) {
        return K.Lanes->Motions[Id].Path >= Motion::Walk::Strided;
      }))
    K.LanePacks.clear();
}

/// Among equals the inner loops come first, as a batch is often short.
static SmallVector<Kernel, 0> rankJams(const Part &P,
                                       ArrayRef<const Axis *> Points) {
  const Member &Lead = P.lead();
  SmallVector<const Axis *, 4> Inner = innerAxes(Lead);
  double Passes = tapsOf(P);
  for (const Axis *A : drop_end(Inner))
    Passes *= P.steps(*A);
  SmallVector<const Axis *, 4> RowChoices(reverse(Points));
  RowChoices.push_back(nullptr);

  SmallVector<Kernel, 0> Ranked;
  for (const Axis *Lanes : reverse(Points))
    for (const Axis *Rows : RowChoices) {
      Kernel K{.Depth = Inner.back(),
               .Rows = Rows,
               .Lanes = Lanes,
               .Width = vectorWidth(P, *Lead.Stmt, *Lanes),
               .Passes = Passes};
      if (Rows == Lanes || K.Width == 1)
        continue;
      addPacks(P, K);
      std::optional<Kernel> Sized = sizeBlocks(P, Lead, K);
      if (!Sized)
        continue;
      if (!K.LanePacks.empty() && K.Repeats.empty())
        Sized->Cycles += double(K.LanePacks.size()) / P.steps(*Rows);
      Ranked.push_back(*Sized);
    }
  stable_sort(Ranked, [](const Kernel &A, const Kernel &B) {
    return A.Cycles < B.Cycles;
  });
  return Ranked;
}

/// The rows whose windows stay in a cache from one outer step to the next.
static std::optional<Tile> stripOf(const Part &P, const Jamming &J) {
  const Kernel &K = J.K;
  if (!K.Rows || !streams(*P.lead().Stmt, K) || J.Parallel.size() < 3 ||
      P.env().Opts.Tiling == Tiling::None)
    return std::nullopt;
  Part Step = P.select(unsigned(&P.lead() - P.members().begin()));
  for (const Tile &T : drop_end(J.Parallel, 2))
    Step.resize(T.Row, 1);
  int64_t Granule = 2 * int64_t(K.RowCount);
  Tile Strip{K.Rows->Row, 16 * Granule, Granule};
  return shrinkToFit(Step, Strip) ? std::optional(Strip) : std::nullopt;
}

static std::optional<Jamming> shape(const Part &P, const Kernel &K,
                                    ArrayRef<const Axis *> Points,
                                    const std::string &Suffix) {
  Jamming J{K};
  JammedNest T{K.RowCount, K.Vectors, K.Width};
  for (const auto &[Id, Tile] : P.boxes())
    if (Tile.Size == 1) {
      J.Order.push_back(Id);
      J.Names.push_back(Tile.First);
    }
  auto Add = [&](const Axis &A, int64_t Granule) {
    J.Order.push_back(A.Row);
    J.Names.push_back("_j" + Suffix + "_" + std::to_string(A.Row));
    J.Parallel.push_back({A.Row, Granule, Granule, /*IsOptional=*/true});
    return Box{J.Names.back(), J.Names.back()};
  };
  for (const Axis *A : Points)
    if (!K.uses(*A) && !is_contained(K.Repeats, A))
      T.Outer.push_back({.Tile = Add(*A, 1)});
  for (const Axis *A : K.Repeats)
    T.Repeats.push_back({.Tile = Add(*A, 1)});
  T.FirstRow = K.Rows ? Add(*K.Rows, K.RowCount).First : "_j" + Suffix;
  T.LaneBox = Add(*K.Lanes, K.laneCount());
  T.LaneBox.Last += "last";
  if (!K.LanePacks.empty()) {
    T.PackTarget = P.env().M.L2Bytes / 2;
    T.PackLimit = 8 * P.env().M.L2Bytes;
  }
  T.Ahead = (K.Rows ? K.Rows : K.Lanes)->Step;
  for (int64_t &Change : T.Ahead)
    Change *= K.RowCount;
  if (!T.Outer.empty() && T.Repeats.empty())
    T.Ahead = P.lead().axis(J.Parallel[T.Outer.size() - 1].Row)->Step;
  J.Shape = {std::move(T)};
  if (!findLeaves(P, J))
    return std::nullopt;
  J.Strip = stripOf(P, J);
  return J;
}

std::optional<Jamming> poly::shapeJam(const Part &P,
                                      const std::string &Suffix) {
  const Member &Lead = P.lead();
  SmallVector<const Axis *, 4> Inner = innerAxes(Lead), Points;
  for (const Axis &A : Lead.Axes) {
    if (is_contained(Inner, &A) ? P.tileSize(A.Row).has_value()
                                : !P.isParallel(A.Row))
      return std::nullopt;
    if (!is_contained(Inner, &A))
      Points.push_back(&A);
  }
  SmallVector<Kernel, 0> Ranked = rankJams(P, Points);
  std::optional<Jamming> Best;
  for (const Kernel &Each : ArrayRef(Ranked).take_front(3)) {
    if (Best && Best->K.Cycles <= Each.Cycles)
      break;
    std::optional<Jamming> J = shape(P, Each, Points, Suffix);
    if (!J)
      continue;
    // Where padding cuts the lanes, a small image has few full blocks.
    if (any_of(J->Shape.as<JammedNest>()->Leaves,
               [](const auto &Leaf) { return !Leaf.Lanes.is_null(); }))
      J->K.Cycles *= PaddedLanes;
    if (!Best || J->K.Cycles < Best->K.Cycles)
      Best = std::move(J);
  }
  return Best;
}

Nest poly::placeJam(const Part &P, const Jamming &J) {
  Nest N = J.Shape;
  auto &T = std::get<JammedNest>(N.Node);
  isl::space Space = J.Points.space();
  isl::set Points = J.Points;
  for (auto [Dimension, Id] : enumerate(J.Order))
    if (P.tileSize(Id))
      Points = Points.intersect(
          withinBox(dimensionOf(Space, Dimension), P.boxes().lookup(Id)));

  auto Values = [&](const isl::set &Of, unsigned Dimension) {
    return withoutDivisions(Of.apply(dimensionOf(Space, Dimension).as_map()));
  };
  unsigned Next = J.Order.size() - J.Parallel.size();
  T.AllLanes = Values(Points, J.Order.size() - 1);
  for (Loop &L : concat<Loop>(T.Outer, T.Repeats)) {
    L.Values = Values(Points, Next);
    Points = Points.intersect(withinBox(dimensionOf(Space, Next++), L.Tile));
  }
  isl::set Zero =
      isl::set::universe(loopSpace(Space.ctx(), 1)).fix_si(isl::dim::set, 0, 0);
  T.AllRows = J.K.Rows
                  ? Values(Points, Next)
                  : Zero.intersect_params(withoutDivisions(Points.params()));

  N.Pieces = P.pieces();
  N.Cost.CacheLines = cacheLines(P);
  for (const Member &M : P.members())
    N.Cost.Cycles += P.instances(M) * J.K.Cycles;
  return N;
}
