//===- Tiles.cpp - The loops of a pipeline --------------------------------===//
//
// A blur along x into t, and then along y, with a sliding window:
//
//   for each tile [Y, Ylast] x [X, Xlast]
//     for (y = Y - 2; y <= Ylast; y++) {
//       for (x = X; x <= Xlast; x++)
//         t[(y + 1) % 3][x - X] = in[y + 1][x - 1] + in[y + 1][x + 1];
//       for (x = X; x <= Xlast && y >= Y; x++)
//         out[y][x] = t[(y - 1) % 3][x - X] + t[(y + 1) % 3][x - X];
//     }
//
//===----------------------------------------------------------------------===//

#include "poly/Transform/Pipelines/Tiles.h"
#include "poly/Support/Decline.h"
#include "poly/Support/IslLoops.h"
#include "poly/Transform/Pipelines/Lifetimes.h"
#include "poly/Transform/Pipelines/Segment.h"
#include "poly/Transform/Pipelines/Streams.h"
#include "poly/Transform/StencilStep.h"

#include <numeric>

using namespace llvm;
using namespace poly;

static constexpr const char *RowName = "_row";
/// The least work that is worth waking a thread for.
static constexpr double CyclesPerThread = 40'000;

namespace {

class Tiler {
public:
  Tiler(Scop &S, const StageGraph &G, const Pipeline &P)
      : S(S), G(G), P(P), Opts(G.Opts) {
    Opts.Target = Target::Cpu;
    if (Opts.Tiling != Tiling::None)
      Opts.Tiling = Tiling::Rect;
  }

  Expected<TiledPipeline> run();

private:
  bool slides(const Cut &C) const {
    return P.Sliding && &C == &P.Cuts[*P.Sliding];
  }
  Box boxOf(const Cut &C) const;
  Slot::Tenant layOutBuffer(ArrayId Array);
  void confine(Statement &Stmt, StatementId Id) const;
  Error addSweep(StageId Id, Nest &Body);
  Error addPlanned(const Cluster &Members, Nest &Body);
  Error addStages(Nest &Body);
  Loop loopOver(const Cut &C) const;
  Loop slidingLoop(const Cut &C) const;
  Team teamOver(ArrayRef<Loop> Loops) const;
  bool hidesParallelism() const;
  Expected<Nest> inParallel(ArrayRef<Loop> Loops, Nest Body);

  Scop &S;
  const StageGraph &G;
  const Pipeline &P;
  /// Those within a tile.
  Options Opts;
  /// The instances of one tile, or of one step of its window.
  Scop Tile;
  TiledPipeline Result;
};

} // namespace

Box Tiler::boxOf(const Cut &C) const {
  std::string Name = "_cut" + std::to_string(&C - P.Cuts.begin());
  return {Name, C.Size == 1 ? Name : Name + "last", C.Size};
}

static isl::set interval(isl::ctx Ctx, int64_t Count) {
  isl::aff Value = dimensionOf(isl::space(Ctx, 0, 1), 0);
  return whereNonNegative(Value).intersect(
      whereNonNegative(Value.neg().add_constant(Count - 1)));
}

Slot::Tenant Tiler::layOutBuffer(ArrayId Array) {
  SmallVector<isl::set, 3> Subscripts = G.Arrays[Array].Subscripts;
  for (const Cut &C : P.Cuts)
    Subscripts[C.Places.Arrays.at(Array).Subscript] =
        interval(S.ctx(), std::max<int64_t>(1, C.elements(Array, slides(C))));
  return relocate(S, Array, Subscripts);
}

/// Keeps the instances of the current tile, and sends them to its buffers.
void Tiler::confine(Statement &Stmt, StatementId Id) const {
  isl::space Space = Stmt.Domain.space();
  for (const Cut &C : P.Cuts) {
    auto PlaceOf = [&](StringRef Units, int64_t Offset) {
      return isl::pw_aff(
          parameterOn(Space, Units).scale(C.Unit).add_constant(Offset));
    };
    const Alignment::OfStatement &Own = C.Places.Statements.at(Id);
    const Cut::Reach &R = C.Reaches.at(G.StageOf[Id]);
    isl::pw_aff Place = Own.Coordinate.scale(Own.Scale);
    Box Ends = boxOf(C);
    isl::set Inside =
        Place.ge_set(PlaceOf(Ends.First, R.Low))
            .intersect(
                Place.le_set(PlaceOf(slides(C) ? RowName : Ends.Last, R.High)));
    if (slides(C))
      Inside = Inside.intersect(
          Place.ge_set(PlaceOf(RowName, R.Low + C.overlap(R))));
    // The planner takes its extents from the instances.
    if (!P.Sliding)
      Inside = Inside.intersect(
          PlaceOf(Ends.Last, 0).lt_set(PlaceOf(Ends.First, C.Size * C.Unit)));
    Stmt.Domain = Stmt.Domain.intersect(Inside);

    for (Op &O : Stmt.Ops) {
      if (!O.isAccess() || !is_contained(P.Buffered, O.Array))
        continue;
      auto [Subscript, Scale] = C.Places.Arrays.at(O.Array);
      isl::pw_aff &Index = O.Subscripts[Subscript].Affine;
      int64_t Low = divideCeilSigned(C.Spans.at(O.Array).Whole.Low, Scale);
      Index = slides(C)
                  ? Index.mod(std::max<int64_t>(1, C.elements(O.Array, true)))
                  : Index.sub(parameterOn(Space, Ends.First)
                                  .scale(C.Unit / Scale)
                                  .add_constant(Low));
    }
  }
}

Error Tiler::addSweep(StageId Id, Nest &Body) {
  Budget Spent(S.ctx(), Opts.Budget);
  Nest &Sweep = Body.Children.emplace_back(Nest{Sequence()});
  if (!StepPlanner(Tile, G.Stages[Id].Members, {}, G.M, Opts, Spent)
           .addAll(Sweep))
    return decline("a stage of the pipeline cannot be planned");
  markStreams(G, P, Id, Sweep);
  return Spent.check("planning a stage");
}

Error Tiler::addPlanned(const Cluster &Members, Nest &Body) {
  Expected<isl::set> Filled =
      planSegment(Tile, G.S, G.Deps, Members, G.M, Opts, Body);
  if (!Filled)
    return Filled.takeError();
  if (!Filled->is_null())
    Result.Suitable = Result.Suitable.intersect(*Filled);
  return Error::success();
}

/// Whether it reads one element of each of its arrays.
static bool isElementWise(const Statement &Stmt) {
  SmallSet<ArrayId, 4> Read;
  return all_of(Stmt.Ops, [&](const Op &O) {
    return O.K != Op::Kind::Load || Read.insert(O.Array).second;
  });
}

/// What is element-wise stays with the sums beside it, whose kernels may take
/// it in.
Error Tiler::addStages(Nest &Body) {
  bool HasSums = any_of(P.Stages.set_bits(),
                        [&](StageId Id) { return !G.Stages[Id].IsSweep; });
  Cluster Together;
  for (StageId Id : P.Stages.set_bits()) {
    const Stage &Next = G.Stages[Id];
    if (!Next.IsSweep ||
        (HasSums && isElementWise(G.S.Statements[Next.Members.front()]))) {
      Together.append(Next.Members);
      continue;
    }
    if (Error E = addPlanned(std::exchange(Together, {}), Body))
      return E;
    if (Error E = addSweep(Id, Body))
      return E;
  }
  return addPlanned(Together, Body);
}

/// The tiles must hold every instance whose effect outlasts its tile.
Loop Tiler::loopOver(const Cut &C) const {
  isl::set Units = isl::set::empty(isl::space(S.ctx(), 0, 1));
  for (const auto &[Id, Own] : C.Places.Statements) {
    const Statement &Stmt = G.S.Statements[Id];
    if (!Stmt.setsErrno() && none_of(Stmt.Ops, [&](const Op &O) {
          return isStore(O) && !is_contained(P.Buffered, O.Array) &&
                 (O.Subscripts.empty() ||
                  G.S.Arrays[O.Array].Kind != Array::Storage::Local);
        }))
      continue;
    isl::aff Unit = Own.Coordinate.scale(Own.Scale)
                        .add_constant(-C.Reaches.at(G.StageOf[Id]).High)
                        .scale_down(C.Unit)
                        .ceil();
    Units =
        Units
            .unite(withoutDivisions(
                Stmt.Domain.intersect_params(S.Context).apply(Unit.as_map())))
            .coalesce();
  }
  constexpr int64_t LineOfBytes = Machine::LineBytes, RowsOfBlocks = 24;
  bool IsLine = C.Places.Arrays.at(C.Places.First).Subscript + 1 ==
                G.S.Arrays[C.Places.First].Rank;
  return {{},
          Units,
          boxOf(C),
          slides(C) ? 1
                    : std::gcd(C.Size, IsLine ? LineOfBytes : RowsOfBlocks)};
}

/// It starts early, until the buffers hold what the first results need.
Loop Tiler::slidingLoop(const Cut &C) const {
  int64_t Overlap = 0;
  for (const Cut::Reach &R : make_second_range(C.Reaches))
    Overlap = std::max(Overlap, C.overlap(R));
  isl::space Line(S.ctx(), 0, 1);
  isl::pw_aff Row = dimensionOf(Line, 0);
  isl::aff First = parameterOn(Line, boxOf(C).First)
                       .add_constant(-divideCeilSigned(Overlap, C.Unit));
  return {
      {},
      Row.ge_set(First).intersect(Row.le_set(parameterOn(Line, boxOf(C).Last))),
      {RowName, RowName}};
}

Team Tiler::teamOver(ArrayRef<Loop> Loops) const {
  Team T{Loops.front()};
  append_range(T.Collapsed, Loops.drop_front());
  if (Opts.Force)
    return T;
  const Stage *Heaviest = nullptr;
  double Cycles = 0;
  for (StageId Id : P.Stages.set_bits()) {
    Cycles += G.Stages[Id].Cycles;
    if (!Heaviest || G.Stages[Id].Cycles > Heaviest->Cycles)
      Heaviest = &G.Stages[Id];
  }
  const Statement &Deepest = G.S.Statements[*max_element(
      Heaviest->Members, [&](StatementId A, StatementId B) {
        return G.S.Statements[A].depth() < G.S.Statements[B].depth();
      })];
  for (unsigned Counter : seq(Deepest.depth())) {
    T.Work.push_back(withoutDivisions(Deepest.Domain.apply(
        dimensionOf(Deepest.Domain.space(), Counter).as_map())));
    Cycles /= G.nominal(fixedExtent(T.Work.back()));
  }
  T.Grain = int64_t(std::clamp(CyclesPerThread / Cycles, 1.0, 1e9));
  return T;
}

/// Whether some product has a long parallel loop that no cut divides.
bool Tiler::hidesParallelism() const {
  return any_of(P.Stages.set_bits(), [&](StageId Id) {
    return any_of(G.Stages[Id].Members, [&](StatementId Member) {
      const Statement &Stmt = G.S.Statements[Member];
      const Array &Sums = G.S.Arrays[Stmt.Ops.back().Array];
      return P.Cuts.size() < Sums.Rank && Sums.Rank < Stmt.depth();
    });
  });
}

/// The parameters for which \p Values, { [x] }, spans at least \p Count.
static isl::set whereSpanning(const isl::set &Values, int64_t Count) {
  isl::aff Further = dimensionOf(Values.space(), 0).add_constant(Count - 1);
  return withoutDivisions(
      Values.intersect(Values.preimage(isl::multi_aff(Further))).params());
}

/// Runs \p Body for the parameters in \p Condition.
static Nest onlyWhere(const isl::set &Condition, Nest Body) {
  isl::set Once = interval(Condition.ctx(), 1).intersect_params(Condition);
  return around(Loop{{}, Once, {"_where", "_where"}}, std::move(Body));
}

static Nest inTurn(ArrayRef<Loop> Loops, Nest Body) {
  for (const Loop &L : reverse(Loops))
    Body = around(L, std::move(Body));
  return Body;
}

/// Threads take tiles. If those may be too few, they also get a version in
/// which they share each stage of a tile.
Expected<Nest> Tiler::inParallel(ArrayRef<Loop> Loops, Nest Body) {
  for (Slot &Each : Result.Buffers)
    Each.IsPrivate = true;
  for (ArrayId Array : P.Buffered)
    Body = around(Buffer{Array}, std::move(Body));
  Nest Dealt = around(teamOver(Loops), std::move(Body));
  if (!hidesParallelism())
    return Dealt;

  constexpr int64_t AmpleUnits = 256;
  isl::set Ample = isl::set::empty(S.Context.space());
  for (const Loop &L : Loops)
    Ample = Ample.unite(whereSpanning(L.Values, AmpleUnits));
  isl::set Few = S.Context.subtract(Ample).coalesce();
  if (holds(Few.is_empty()))
    return Dealt;
  Opts.Target = Target::OpenMP;
  Nest Shared{Sequence()}, Either{Sequence()};
  if (Error E = addStages(Shared))
    return E;
  Either.Children.push_back(onlyWhere(Ample.coalesce(), std::move(Dealt)));
  Either.Children.push_back(onlyWhere(Few, inTurn(Loops, std::move(Shared))));
  return Either;
}

Expected<TiledPipeline> Tiler::run() {
  // Each stage has a budget of its own within this one.
  Budget Spent(S.ctx(), Opts.Budget * P.Stages.count());
  SmallVector<Slot::Tenant> Buffers;
  for (ArrayId Array : P.Buffered)
    Buffers.push_back(layOutBuffer(Array));
  Tile = S;
  for (StageId Id : P.Stages.set_bits())
    for (StatementId Stmt : G.Stages[Id].Members)
      confine(Tile.Statements[Stmt], Stmt);
  SmallVector<Loop, 0> Loops;
  for (const Cut &C : P.Cuts)
    Loops.push_back(loopOver(C));
  constexpr int64_t ShortestRow = 32;
  ArrayId First = P.Cuts.back().Places.First;
  const isl::set &Columns = G.Arrays[First].Subscripts.back();
  Result.Suitable = P.Sliding && !fixedExtent(Columns)
                        ? whereSpanning(Columns, ShortestRow)
                        : isl::set::universe(S.Context.space());
  if (Error E = Spent.check("tiling the pipeline"))
    return E;

  Nest Body{Sequence()};
  if (Error E = addStages(Body))
    return E;
  if (P.Sliding)
    Body = around(slidingLoop(P.Cuts[*P.Sliding]), std::move(Body));
  // A second version of the tile may group and order its stages differently.
  bool TakeTurns =
      !P.Sliding && (G.Opts.Target != Target::OpenMP || !hidesParallelism());
  Result.Buffers =
      shareSlots(Buffers, TakeTurns ? ArrayRef(Body.Children) : ArrayRef(Body));
  if (G.Opts.Target != Target::OpenMP)
    Result.Root = inTurn(Loops, std::move(Body));
  else if (Error E = inParallel(Loops, std::move(Body)).moveInto(Result.Root))
    return E;
  Result.Suitable = Result.Suitable.gist(S.Context).coalesce();
  if (Error E = Spent.check("tiling the pipeline"))
    return E;
  return std::move(Result);
}

Expected<TiledPipeline> poly::planTiles(Scop &S, const StageGraph &G,
                                        const Pipeline &P) {
  return Tiler(S, G, P).run();
}
