//===- Recurrences.cpp - A recurrence in each lane ------------------------===//
//
// Each lane works along a row of its own. On diagonals, as in
//
//   D[i][j] = f(D[i][j - 1], D[i - 1][j], D[i - 1][j - 1])
//
// the three operands are the last result, the last result moved up a lane, and
// the one before moved up a lane. Only the lowest lane reads them from memory.
//
//===----------------------------------------------------------------------===//

#include "poly/CodeGen/Recurrences.h"
#include "poly/Analysis/Forwarding.h"
#include "poly/CodeGen/SteadyBlock.h"

using namespace llvm;
using namespace poly;

namespace {

struct Recurrences {
  using Square = SmallVector<Value *, 8>;

  void run(Interval Depths);
  Value *remember(BodyEmitter &Body, OpId Store, Value *Result);
  Value *forward(BodyEmitter &Body, OpId Load);
  void runThroughMemory(Interval Depths);
  void runSquare(Value *First, const SmallDenseMap<OpId, Value *> &Hoisted);
  Value *runInSquares(Interval Depths);

  Frame &F;
  const Statement &Stmt;
  const LaneAxis &Along, &Across;
  unsigned Width;
  BodyAtDepth BodyAt;
  SmallVector<Forwarding, 4> Links;
  /// Variables for each store's latest results, the newest first.
  SmallDenseMap<OpId, SmallVector<Value *, 2>> History{0};
};

} // namespace

Value *Recurrences::remember(BodyEmitter &Body, OpId Store, Value *Result) {
  Result = Body.widen(Result);
  Value *Newer = Result;
  for (Value *Slot : History[Store])
    F.B.CreateStore(std::exchange(Newer, F.read(Slot)), Slot);
  return Result;
}

Value *Recurrences::forward(BodyEmitter &Body, OpId Load) {
  const auto *Link =
      find_if(Links, [&](const Forwarding &L) { return L.Load == Load; });
  if (Link == Links.end())
    return nullptr;
  SmallVector<int> Lower;
  for (unsigned Lane : seq(Width))
    Lower.push_back(static_cast<int>(Lane - std::min(Lane, Link->Lanes)));
  Value *Moved = F.B.CreateShuffleVector(
      F.read(History[Link->Store][Link->Depths - 1]), Lower);
  for (unsigned Lane : seq(Link->Lanes))
    Moved = Body.loadLane(Load, Lane, Moved);
  return Moved;
}

void Recurrences::runThroughMemory(Interval Depths) {
  F.forEach(Depths, F.constant(1), [&](Value *Depth) {
    BodyEmitter Body = BodyAt(Depth, nullptr);
    Body.run([&](OpId Store, Value *Result, Value *) {
      remember(Body, Store, Result);
      return false;
    });
  });
}

void Recurrences::runSquare(Value *First,
                            const SmallDenseMap<OpId, Value *> &Hoisted) {
  // A square lies in memory order, so a backward walk begins at its last depth.
  auto IsBackward = [&](OpId Id) {
    return Along.Motions[Id].Path == Motion::Walk::Backward;
  };
  auto Lowest = [&](OpId Id) {
    return BodyAt(F.plus(First, IsBackward(Id) ? Width - 1 : 0), nullptr);
  };
  std::map<OpId, Square> Loaded, Waiting;
  for (unsigned Step : seq(Width)) {
    auto Place = [&](OpId Id) {
      return IsBackward(Id) ? Width - 1 - Step : Step;
    };
    BodyEmitter Own = BodyAt(F.plus(First, Step), nullptr);
    BodyEmitter Body = BodyAt(F.plus(First, Step), [&](OpId Id) -> Value * {
      if (Value *Known = Hoisted.lookup(Id))
        return Known;
      if (Value *Forwarded = forward(Own, Id))
        return Forwarded;
      if (!isPlainLoad(Stmt.Ops[Id]) ||
          !formsSquaresEitherWay(Across.Motions[Id], Along.Motions[Id], Width))
        return nullptr;
      if (!Step)
        Loaded[Id] = Lowest(Id).loadSquare(Id);
      return Loaded.at(Id)[Place(Id)];
    });
    Body.run([&](OpId Store, Value *Result, Value *) {
      Result = remember(Body, Store, Result);
      // A square of double registers would be spilled while it waits.
      if (sizeInBytes(Result->getType()) > F.U.M.VectorBytes)
        return false;
      Waiting[Store].resize(Width);
      Waiting[Store][Place(Store)] = Result;
      return true;
    });
  }
  for (const auto &[Store, Results] : Waiting)
    Lowest(Store).storeSquare(Store, Results);
}

Value *Recurrences::runInSquares(Interval Depths) {
  BodyEmitter Start = BodyAt(Depths.First, nullptr);
  SmallDenseMap<OpId, Value *> Hoisted;
  for (auto [Id, O] : enumerate(Stmt.Ops))
    if (isPlainLoad(O) && !Along.Motions[Id].Varies)
      Hoisted[Id] = Start.value(Id);
  return F.forEach({Depths.First, F.plus(Depths.Last, 1 - int64_t(Width))},
                   F.constant(Width),
                   [&](Value *First) { runSquare(First, Hoisted); });
}

void Recurrences::run(Interval Depths) {
  unsigned Longest = 0;
  for (const Forwarding &Link : Links) {
    Longest = std::max(Longest, Link.Depths);
    Type *Ty = FixedVectorType::get(Stmt.Ops[Link.Store].Ty, Width);
    while (History[Link.Store].size() < Link.Depths)
      History[Link.Store].push_back(F.variable(Ty, Constant::getNullValue(Ty)));
  }
  // The first depths fill the history.
  Interval Rest{F.plus(Depths.First, Longest), Depths.Last};
  runThroughMemory({Depths.First, F.min(F.plus(Rest.First, -1), Rest.Last)});
  F.ifThen(F.holdsAny(Rest),
           [&] { runThroughMemory({runInSquares(Rest), Rest.Last}); });
}

void poly::emitRecurrences(Frame &F, const Statement &Stmt,
                           const LaneAxis &Depth, const LaneAxis &Across,
                           unsigned Width, Interval Depths,
                           BodyAtDepth BodyAt) {
  Recurrences{F,
              Stmt,
              Depth,
              Across,
              Width,
              BodyAt,
              findForwardings(Stmt, Depth.Motions, Across.Motions, Width)
                  .value_or(SmallVector<Forwarding, 4>())}
      .run(Depths);
}

void poly::emitForwardedRange(const SteadyBlock &Block) {
  emitRecurrences(
      Block.F, Block.Stmt, Block.Depth, Block.Across, Block.T.Lanes,
      Block.Depths, [&](Value *Depth, BodyEmitter::Supplier Supply) {
        return BodyEmitter(
            Block.F, Block.Node.What,
            Block.counters(Depth, Block.FirstRow, Block.FirstLane),
            Block.column(Block.FirstLane, false), std::move(Supply));
      });
}
