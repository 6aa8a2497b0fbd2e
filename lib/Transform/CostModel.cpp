//===- CostModel.cpp - How long a nest will take --------------------------===//

#include "poly/Transform/CostModel.h"
#include "poly/Transform/Kernel.h"

using namespace llvm;
using namespace poly;

/// The cycles that a line costs when the first, and the second, cache lacks it.
static constexpr double MissCycles[] = {1, 10};
static constexpr double WavefrontEfficiency = 0.7;
/// Most of it is data that moves between the cores' caches.
static constexpr double ForkCycles = 40000;

static double linesOf(const Part &P, const Member &M, OpId Id) {
  const Op &O = M.Stmt->Ops[Id];
  const Array &A = P.env().S.Arrays[O.Array];
  SmallVector<double, 3> Extents(O.Subscripts.size(), 1);
  double Elements = 1, Scattered = 1;
  for (const Axis &Along : M.Axes) {
    const Motion &Moves = Along.Motions[Id];
    if (Moves.Path == Motion::Walk::Still)
      continue;
    Elements *= P.steps(Along);
    if (Moves.Path == Motion::Walk::Irregular)
      Scattered *= std::max(1.0, P.steps(Along) / 8);
    for (auto [Extent, Slope] : zip(Extents, Moves.Slopes))
      Extent += double(std::abs(Slope)) * (P.steps(Along) - 1);
  }

  double Runs = Scattered, RunBytes = double(A.ElementBytes);
  for (auto [Dimension, Extent] : enumerate(Extents)) {
    Stride Bytes{Dimension + 1 == Extents.size() ? int64_t(A.ElementBytes)
                                                 : Machine::LineBytes};
    if (A.Kind != Array::Storage::Local)
      Bytes = A.Strides[Dimension];
    if (Bytes.Input || std::abs(Bytes.Factor) >= Machine::LineBytes)
      Runs *= Extent;
    else
      RunBytes += (Extent - 1) * double(std::abs(Bytes.Factor));
  }
  return std::min(Elements, Runs * (RunBytes / Machine::LineBytes + 1));
}

double poly::cacheLines(const Part &P) {
  // Accesses that move through one array in the same way share their lines.
  // Loops that are not tiled cover the same elements, whichever rows they are.
  using Path = std::map<SmallVector<int64_t, 3>, std::pair<RowId, bool>>;
  std::map<std::pair<ArrayId, Path>, double> Lines;
  SmallVector<ArrayId, 2> Unplaced = P.unplaced();
  for (const Member &M : P.members())
    for (auto [Id, O] : enumerate(M.Stmt->Ops)) {
      if (!O.isAccess() || is_contained(Unplaced, O.Array))
        continue;
      Path Moves;
      for (const Axis &A : M.Axes)
        if (A.Motions[Id].Path != Motion::Walk::Still)
          Moves[A.Motions[Id].Slopes] = P.tileSize(A.Row)
                                            ? std::pair(A.Row, A.IsDisplaced)
                                            : std::pair(~0U, false);
      double &Known = Lines[{O.Array, Moves}];
      Known = std::max(Known, linesOf(P, M, Id));
    }
  return sum_of(make_second_range(Lines), 0.0);
}

/// The first \p Uncounted caches' traffic has yet to be counted.
static double cycles(const Nest &N, const Machine &M, unsigned Uncounted) {
  const uint64_t Capacity[] = {M.L1Bytes, M.L2Bytes};
  bool IsLeaf = N.Children.empty() || N.isBlocked();
  // A loop keeps what it reuses if one iteration's data fits.
  double Needed = IsLeaf || N.as<Sequence>() ? N.Cost.CacheLines
                                             : N.Children[0].Cost.CacheLines;
  double Total = N.Cost.Cycles;
  for (; Uncounted && (IsLeaf || Needed * Machine::LineBytes <=
                                     double(Capacity[Uncounted - 1]));
       --Uncounted)
    Total += N.Cost.CacheLines * MissCycles[Uncounted - 1];
  if (!IsLeaf)
    for (const Nest &Child : N.Children)
      Total += N.Cost.Trips * cycles(Child, M, Uncounted);

  const auto *Threads = N.as<Team>();
  if (!Threads)
    return Total;
  double Speedup =
      NominalThreads * (Threads->Pipelined ? WavefrontEfficiency : 1);
  return std::min(Total, Total / Speedup + ForkCycles);
}

double poly::totalCycles(const Nest &N, const Machine &M) {
  return cycles(N, M, std::size(MissCycles));
}

/// Whether LLVM's loop vectorizer would take the loop over \p Id.
static bool vectorizesAsWritten(const Part &P, RowId Id) {
  return none_of(P.members(),
                 [](const Member &M) { return M.Stmt->setsErrno(); }) &&
         (P.members().size() == 1 || P.isParallel(Id));
}

static Nest asWritten(const Part &P, unsigned Depth) {
  Nest N{Sequence()};
  N.Cost.CacheLines = cacheLines(P);
  std::map<unsigned, SmallVector<unsigned>> Siblings;
  for (auto [Place, M] : enumerate(P.members()))
    Siblings[M.Stmt->Position[Depth]].push_back(Place);

  for (const auto &Chosen : make_second_range(Siblings)) {
    Part Body = P.select(Chosen);
    const Member &First = Body.members().front();
    Nest &Child = N.Children.emplace_back(Nest{Loop()});
    Child.Cost.CacheLines = cacheLines(Body);
    if (First.Stmt->depth() == Depth)
      continue;

    auto Loops =
        make_filter_range(seq<RowId>(P.env().Candidates.size()), [&](RowId Id) {
          return P.env().Candidates[Id].contains(First.Id);
        });
    RowId Id = *std::next(Loops.begin(), Depth);
    if (all_of(Body.members(),
               [&](const Member &M) { return M.Stmt->depth() == Depth + 1; })) {
      for (const Member &M : Body.members())
        Child.Cost.Cycles +=
            Body.instances(M) *
            plainKernel(Body, M, M.axis(Id), vectorizesAsWritten(Body, Id))
                .Cycles;
      continue;
    }
    if (const Axis *A = Body.lead().axis(Id))
      Child.Cost.Trips = Body.steps(*A);
    std::string Name = "_c" + std::to_string(Depth);
    Child.Children.push_back(
        asWritten(Body.inside(Id, {Name, Name}), Depth + 1));
  }
  return N;
}

double poly::cyclesAsWritten(const Part &P) {
  return totalCycles(asWritten(P, 0), P.env().M);
}
