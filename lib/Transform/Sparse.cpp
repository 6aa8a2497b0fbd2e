//===- Sparse.cpp - Nests in which data bounds a loop ---------------------===//
//
// for (i)                            parallel for (i)
//   for (j)                            for (J in strips of 8 vectors)
//     for (e in segment i)      =>       for (e in segment i)
//       C[i][j] += v[e] * B[c[e]][j];      C[i][J] += v[e] * B[c[e]][J];
//
// The loops keep the source's order, so that each segment is known where it is
// needed. But one parallel loop may run a strip of values at once, around the
// segment whether the source has it there or inside. Threads take the rows.
//
//===----------------------------------------------------------------------===//

#include "poly/Transform/Sparse.h"
#include "poly/Analysis/Reductions.h"
#include "poly/Support/Decline.h"
#include "poly/Support/IslLoops.h"
#include "poly/Transform/Describe.h"
#include "poly/Transform/SizeTest.h"
#include "poly/Transform/SourceLoops.h"
#include "poly/Transform/Threads.h"

#include "llvm/ADT/SmallSet.h"

using namespace llvm;
using namespace poly;

static constexpr unsigned MaxVectors = 8, SpareRegisters = 4;
/// Rows differ in work, so threads take them in many small tiles.
static constexpr int64_t RowsInTile = 512;
/// Threads that share a strided array's rows need so many bytes of each.
static constexpr int64_t NarrowestShare = 512;
static constexpr double ScalarCycles = 2, LaneCycles = 0.25;
/// Points of the loops without segments, and of those the lanes.
static constexpr uint64_t MinimumPoints = 1 << 13;
static constexpr int64_t MinimumLanes = 8;

namespace {

/// What the enclosing loops have settled.
struct Surroundings {
  /// { : parameters }, what their bounds imply.
  isl::set Known;
  /// The counter that runs in strips.
  std::optional<unsigned> Lanes;
  /// The counter of which a team has dealt a tile.
  std::optional<unsigned> Dealt;
};

class SparsePlanner {
public:
  SparsePlanner(const Scop &S, const Machine &M, const Options &Opts)
      : S(S), M(M), Opts(Opts), Loops(S) {}

  Expected<Nest> run();
  const Dependences &dependences() const { return Loops.dependences(); }
  SizeTest sizeTest() const;

private:
  Nest sequence(ArrayRef<StatementId> Statements, unsigned Depth,
                const Surroundings &Around);
  Nest plan(const SourceNest &N, const Surroundings &Around);
  Nest instance(StatementId Id, const Surroundings &Around) const;
  SourceLoop loop(const SourceNest &N, unsigned Counter,
                  Surroundings &Around) const;

  bool mayRunTogether(const SourceNest &N, unsigned Counter) const;
  unsigned laneCount(const SourceNest &N, unsigned Counter) const;
  bool waitsForSums(const SourceNest &N) const;
  unsigned vectorCount(const SourceNest &N, unsigned Counter) const;
  std::optional<SourceLoop> strips(const SourceNest &N,
                                   Surroundings &Around) const;
  std::optional<std::pair<unsigned, int64_t>>
  sharedCounter(const SourceNest &N) const;
  std::optional<Nest> team(const SourceNest &N, Surroundings Around);
  const Statement &deepest(const SourceNest &N) const;
  bool holdsDenseNest(const SourceNest &N) const;

  const Scop &S;
  const Machine &M;
  const Options &Opts;
  SourceLoops Loops;
  /// The first statement that gains from strips, and their counter.
  std::optional<std::pair<const Statement *, unsigned>> Served;
  bool HasTeam = false;
};

} // namespace

static Box dealtTile(int64_t Size = UnlimitedTile) {
  return {"_dealt", "_dealtlast", Size};
}

static bool isLocal(const Scop &S, const Op &O) {
  return O.isAccess() && S.Arrays[O.Array].Kind == Array::Storage::Local;
}

const Statement &SparsePlanner::deepest(const SourceNest &N) const {
  return S.Statements[*max_element(N.Statements, [&](auto A, auto B) {
    const Statement &X = S.Statements[A], &Y = S.Statements[B];
    return std::pair(X.Segments.size(), X.depth()) <
           std::pair(Y.Segments.size(), Y.depth());
  })];
}

/// Whether all of \p N can run once for a strip of \p Counter's values. What
/// lacks the counter is repeated for each strip, so it may only set scalars.
bool SparsePlanner::mayRunTogether(const SourceNest &N,
                                   unsigned Counter) const {
  if (Loops.selectsSegments(N, Counter) || !Loops.isParallel(N, Counter))
    return false;
  isl::set Values = Loops.values(N, Counter, N.Depth);
  if (disjuncts(Values).size() != 1 || holds(Values.involves_locals()))
    return false;
  SmallSet<ArrayId, 4> Written, Repeated;
  for (StatementId Id : N.Statements) {
    const Statement &Stmt = S.Statements[Id];
    bool HasCounter = Stmt.depth() > Counter;
    for (const Op &O : Stmt.Ops) {
      bool IsStore = O.K == Op::Kind::Store;
      unsigned Rank = isLocal(S, O) ? S.Arrays[O.Array].Rank : 0;
      if (HasCounter ? IsStore && isLocal(S, O) && Rank <= Counter
                     : O.SetsErrno || (IsStore && Rank <= N.Depth))
        return false;
      if (HasCounter ? IsStore : O.isAccess())
        (HasCounter ? Written : Repeated).insert(O.Array);
    }
    if (!HasCounter)
      continue;
    isl::set Own = SourceLoops::instances(Stmt, N.Depth);
    isl::set Rectangle = Own.eliminate(isl::dim::set, Counter, 1)
                             .intersect(Values.preimage(isl::multi_aff(
                                 dimensionOf(Stmt.Domain.space(), Counter))));
    if ((Counter > N.Depth && Loops.segmentOf(Stmt, Counter)) ||
        !holds(Rectangle.intersect_params(S.Context).is_subset(Own)))
      return false;
  }
  return none_of(Repeated, [&](ArrayId Id) { return Written.contains(Id); });
}

/// The lanes of a vector along \p Counter. One if that would need a gather.
unsigned SparsePlanner::laneCount(const SourceNest &N, unsigned Counter) const {
  uint64_t Widest = 1;
  for (StatementId Id : N.Statements) {
    const Statement &Stmt = S.Statements[Id];
    if (Stmt.depth() <= Counter)
      continue;
    if (!canVectorize(S, Stmt))
      return 1;
    for (auto [O, Moves] : zip(Stmt.Ops, motionAlong(S, Stmt, Counter)))
      if (!isLocal(S, O) && !Moves.isContiguous() &&
          Moves.Path != Motion::Walk::Still)
        return 1;
    Widest = std::max(Widest, elementBytes(Stmt));
  }
  return M.VectorBytes / Widest;
}

/// Whether an inner loop of \p N waits for each step of a sum in order.
bool SparsePlanner::waitsForSums(const SourceNest &N) const {
  return any_of(N.Statements, [&](StatementId Id) {
    const Statement &Stmt = S.Statements[Id];
    return Stmt.depth() > N.Depth + 1 &&
           any_of(findReductions(Stmt), [&](const Reduction &R) {
             return !R.IsReorderable &&
                    motionAlong(S, Stmt, Stmt.depth() - 1)[R.Store].Path ==
                        Motion::Walk::Still;
           });
  });
}

/// As many as leave a register for each result of the innermost statements.
unsigned SparsePlanner::vectorCount(const SourceNest &N,
                                    unsigned Counter) const {
  unsigned Results = 0, Ops = 0;
  for (StatementId Id : N.Statements) {
    const Statement &Stmt = S.Statements[Id];
    Ops += Stmt.depth() > Counter ? Stmt.Ops.size() : 0;
    if (Stmt.depth() == Loops.depthOf(N))
      Results += count_if(Stmt.Ops,
                          [](const Op &O) { return O.K == Op::Kind::Store; });
  }
  constexpr unsigned LongestStrip = 800;
  return bit_floor(
      std::clamp(std::min((M.VectorRegisters - SpareRegisters) / Results,
                          LongestStrip / Ops),
                 1U, MaxVectors));
}

SourceLoop SparsePlanner::loop(const SourceNest &N, unsigned Counter,
                               Surroundings &Around) const {
  isl::set Values = withoutDivisions(Loops.values(N, Counter, N.Depth));
  isl::aff Value = dimensionOf(Values.space(), 0);
  if (Around.Dealt == Counter)
    Values = Values.intersect(withinBox(Value, dealtTile()));
  SourceLoop L{Counter, Values.gist_params(Around.Known),
               Loops.segmentOf(Loops.first(N), Counter)};
  std::string Name = sourceCounter(Counter);
  if (disjuncts(Values).size() == 1)
    Around.Known = Around.Known.intersect(
        Values.intersect(withinBox(Value, {Name, Name})).params());
  return L;
}

/// Vectors, along \p N's own counter or around a segment along an inner one.
/// Or else scalars side by side, whose sums then overlap.
std::optional<SourceLoop> SparsePlanner::strips(const SourceNest &N,
                                                Surroundings &Around) const {
  auto Take = [&](unsigned Counter, unsigned Lanes, unsigned Vectors) {
    SourceLoop L = loop(N, Counter, Around);
    if (Counter != N.Depth)
      L.Segment.reset();
    L.Lanes = Lanes;
    L.Vectors = Vectors;
    Around.Lanes = Counter;
    return L;
  };
  unsigned Depth = Loops.depthOf(N);
  bool IsSegment = Loops.segmentOf(Loops.first(N), N.Depth).has_value();
  if (IsSegment)
    for (unsigned Counter : reverse(seq(N.Depth + 1, Depth)))
      if (unsigned Lanes = laneCount(N, Counter);
          Lanes > 1 && mayRunTogether(N, Counter))
        return Take(Counter, Lanes, vectorCount(N, Counter));

  bool IsInnermost = Depth == N.Depth + 1;
  unsigned Lanes = laneCount(N, N.Depth);
  bool Gains = Lanes > 1 ? !IsSegment || !IsInnermost : waitsForSums(N);
  if (!Gains || !mayRunTogether(N, N.Depth))
    return std::nullopt;
  unsigned Vectors = IsInnermost ? 1 : vectorCount(N, N.Depth);
  return Lanes * Vectors > 1 ? std::optional(Take(N.Depth, Lanes, Vectors))
                             : std::nullopt;
}

/// The counter that threads share, and its granule: the rows, or where those
/// scatter their results, the lanes.
std::optional<std::pair<unsigned, int64_t>>
SparsePlanner::sharedCounter(const SourceNest &N) const {
  if (Loops.segmentOf(Loops.first(N), N.Depth) ||
      !Loops.hasSegments(N, N.Depth))
    return std::nullopt;
  bool IsOfRows = Loops.selectsSegments(N, N.Depth);
  if (IsOfRows && Loops.isParallel(N, N.Depth))
    return {{N.Depth, 1}};
  for (unsigned Counter :
       seq(N.Depth, IsOfRows ? Loops.depthOf(N) : N.Depth + 1))
    if (mayRunTogether(N, Counter))
      return {{Counter, laneCount(N, Counter) > 1 && !Opts.Force
                            ? NarrowestShare / elementBytes(deepest(N))
                            : 1}};
  return std::nullopt;
}

std::optional<Nest> SparsePlanner::team(const SourceNest &N,
                                        Surroundings Around) {
  if (Opts.Target != Target::OpenMP || Around.Dealt || Around.Lanes)
    return std::nullopt;
  auto Shared = sharedCounter(N);
  if (!Shared)
    return std::nullopt;
  auto [Counter, Granule] = *Shared;
  auto ValuesOf = [&](unsigned Inner) {
    return withoutDivisions(Loops.values(N, Inner, N.Depth));
  };
  bool IsOfRows = Loops.selectsSegments(N, Counter);
  Team T{{{},
          ValuesOf(Counter),
          dealtTile(IsOfRows ? RowsInTile : UnlimitedTile),
          Granule}};
  T.Balance = IsOfRows ? Team::Load::Falling : Team::Load::Even;

  Around.Dealt = Counter;
  Nest Inner = plan(N, Around);
  if (!Opts.Force) {
    // Disjoint segments together have as many values as their loop.
    const Statement &Lead = deepest(N);
    for (unsigned Own : seq(N.Depth, Lead.depth()))
      if (none_of(Lead.Segments, [&](unsigned Number) {
            return S.Segments[Number].Row == Own;
          }))
        T.Work.push_back(withoutDivisions(
            Loops.values({N.Depth, {StatementId(&Lead - S.Statements.data())}},
                         Own, N.Depth)));
    T.Grain = int64_t(CyclesPerThread / (Served ? LaneCycles : ScalarCycles));
  }
  HasTeam = true;
  return Nest{std::move(T), {}, {std::move(Inner)}};
}

Nest SparsePlanner::instance(StatementId Id, const Surroundings &Around) const {
  auto Stmt = std::make_shared<Statement>(S.Statements[Id]);
  for (Op &O : Stmt->Ops)
    if (isLocal(S, O) && S.Arrays[O.Array].Rank <= Around.Lanes.value_or(~0U))
      O.Subscripts.clear();
  Statement Unbounded{isl::set::universe(Stmt->Domain.space())};
  isl::set Runs =
      SourceLoops::instances(*Stmt, Stmt->depth()).params().gist(Around.Known);
  isl::set Instances =
      SourceLoops::instances(Unbounded, Stmt->depth()).intersect_params(Runs);
  return {Instance(), {{Id, Stmt, Instances}}};
}

/// The Local arrays with \p Depth subscripts live for one pass through here.
Nest SparsePlanner::sequence(ArrayRef<StatementId> Statements, unsigned Depth,
                             const Surroundings &Around) {
  Nest Result{Sequence()};
  for (const SourceNest &N : Loops.nestsOf(Statements, Depth))
    Result.Children.push_back(plan(N, Around));
  SmallSet<ArrayId, 4> Held;
  for (StatementId Id : Statements)
    for (const Op &O : S.Statements[Id].Ops)
      if (isLocal(S, O) && S.Arrays[O.Array].Rank == Depth &&
          Depth <= Around.Lanes.value_or(~0U) && Held.insert(O.Array).second)
        Result = Nest{Buffer{O.Array}, {}, {std::move(Result)}};
  return Result;
}

Nest SparsePlanner::plan(const SourceNest &N, const Surroundings &Around) {
  if (!Loops.isLoop(N))
    return instance(N.Statements.front(), Around);
  if (Around.Lanes == N.Depth)
    return sequence(N.Statements, N.Depth + 1, Around);
  if (std::optional<Nest> Shared = team(N, Around))
    return std::move(*Shared);

  Surroundings Inside = Around;
  std::optional<SourceLoop> L = Around.Lanes ? std::nullopt : strips(N, Inside);
  if (!L)
    L = loop(N, N.Depth, Inside);
  else if (!Served && Loops.hasSegments(N, N.Depth))
    Served = {&deepest(N), L->Counter};
  return {*L,
          {},
          {L->Counter == N.Depth ? sequence(N.Statements, N.Depth + 1, Inside)
                                 : plan(N, Inside)}};
}

/// Whether \p N has a nest beside the rows that is better planned alone.
bool SparsePlanner::holdsDenseNest(const SourceNest &N) const {
  if (!Loops.hasSegments(N, N.Depth))
    return Loops.depthOf(N) > N.Depth + (N.Depth ? 1 : 0);
  return !Loops.selectsSegments(N, N.Depth) &&
         any_of(Loops.nestsOf(N.Statements, N.Depth + 1),
                [&](const SourceNest &Inner) { return holdsDenseNest(Inner); });
}

Expected<Nest> SparsePlanner::run() {
  auto All = to_vector(seq<StatementId>(S.Statements.size()));
  if (any_of(Loops.nestsOf(All, 0),
             [&](const SourceNest &N) { return holdsDenseNest(N); }))
    return decline("the dense loops beside the sparse ones are planned alone");
  Nest Root = sequence(All, 0, {S.Context});
  if (!Served && !HasTeam && !Opts.Force)
    return decline(
        "a loop's bounds depend on data, and no dense loop around "
        "or inside it can run in strips" +
        Twine(Opts.Target == Target::OpenMP ? " or in threads" : ""));
  return Root;
}

/// The length of the segments is not known before the guard has read them.
SizeTest SparsePlanner::sizeTest() const {
  SizeTest Test{.Minimum = MinimumPoints, .NeedsThreads = !Served};
  const Statement &Lead =
      Served ? *Served->first
             : deepest({0, to_vector(seq<StatementId>(S.Statements.size()))});
  isl::set Domain = withoutDivisions(Lead.Domain);
  auto &Factors = Test.Products.emplace_back();
  for (unsigned Counter : seq(Lead.depth())) {
    if (Loops.segmentOf(Lead, Counter))
      continue;
    Factors.push_back(extentOf(Domain, Counter).gist(S.Context));
    // Where the strips are segments, it is the sums that must be long.
    bool Matters = Served && (Counter == Served->second ||
                              (Loops.segmentOf(Lead, Served->second) &&
                               Counter + 1 == Lead.depth()));
    if (Matters && !constantValue(Factors.back()))
      Test.Suitable =
          whereNonNegative(Factors.back().add_constant(-MinimumLanes)).params();
  }
  return Test;
}

Expected<Plan> poly::planSparse(Scop S, const Machine &M, const Options &Opts) {
  if (any_of(S.Arrays, std::mem_fn(&Array::LacksMemory)))
    return decline("the temporaries of sparse loops keep their memory");
  Budget Spent(S.ctx(), Opts.Budget);
  Plan P{std::move(S)};
  SparsePlanner Planner(P.Source, M, Opts);
  if (Error E = Spent.check("finding the dependences"))
    return E;
  if (Opts.PrintDependences)
    print(errs(), P.Source, Planner.dependences());
  Expected<Nest> Root = Planner.run();
  if (Root && !Opts.Force)
    P.Size = Planner.sizeTest();
  if (Error E = Spent.check("ordering the loops")) {
    consumeError(Root.takeError());
    return E;
  }
  if (!Root)
    return Root.takeError();
  P.Root = std::move(*Root);
  describe(P, Opts, "a loop's bounds depend on data");
  if (Opts.PrintSchedule)
    print(errs(), P);
  return P;
}
