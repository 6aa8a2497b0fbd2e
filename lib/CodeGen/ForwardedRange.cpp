//===- ForwardedRange.cpp - A block of recurrences in one vector ----------===//
//
// Each lane works along a row of its own. On diagonals, as in
//
//   D[i][j] = f(D[i][j - 1], D[i - 1][j], D[i - 1][j - 1])
//
// the three operands are the last result, the last result moved up a lane, and
// the one before moved up a lane. Only the lowest lane reads them from memory.
//
//===----------------------------------------------------------------------===//

#include "poly/Analysis/Forwarding.h"
#include "poly/CodeGen/SteadyBlock.h"

using namespace llvm;
using namespace poly;

namespace {

class ForwardedRange {
public:
  explicit ForwardedRange(const SteadyBlock &Block);

  void run();

private:
  BodyEmitter bodyAt(Value *Depth, BodyEmitter::Supplier Supply = nullptr);
  Value *remember(BodyEmitter &Body, OpId Store, Value *Result);
  Value *forward(BodyEmitter &Body, OpId Load);
  void runThroughMemory(Interval Depths);
  Value *runInSquares(Interval Depths);

  const SteadyBlock &Block;
  Frame &F;
  SmallVector<Forwarding, 4> Links;
  unsigned Longest = 0;
  /// Variables for each store's latest results, the newest first.
  SmallDenseMap<OpId, SmallVector<Value *, 2>> History;
};

} // namespace

ForwardedRange::ForwardedRange(const SteadyBlock &Block)
    : Block(Block), F(Block.F),
      Links(findForwardings(Block.Stmt, Block.Depth.Motions,
                            Block.Across.Motions, Block.T.Lanes)
                .value_or(SmallVector<Forwarding, 4>())) {
  for (const Forwarding &Link : Links) {
    Longest = std::max(Longest, Link.Depths);
    Type *Ty =
        FixedVectorType::get(Block.Stmt.Ops[Link.Store].Ty, Block.T.Lanes);
    while (History[Link.Store].size() < Link.Depths)
      History[Link.Store].push_back(F.variable(Ty, Constant::getNullValue(Ty)));
  }
}

BodyEmitter ForwardedRange::bodyAt(Value *Depth, BodyEmitter::Supplier Supply) {
  return {F, Block.Node.What,
          Block.counters(Depth, Block.FirstRow, Block.FirstLane),
          Block.column(Block.FirstLane, false), std::move(Supply)};
}

Value *ForwardedRange::remember(BodyEmitter &Body, OpId Store, Value *Result) {
  Result = Body.widen(Result);
  Value *Newer = Result;
  for (Value *Slot : History[Store])
    F.B.CreateStore(std::exchange(Newer, F.read(Slot)), Slot);
  return Result;
}

Value *ForwardedRange::forward(BodyEmitter &Body, OpId Load) {
  const auto *Link =
      find_if(Links, [&](const Forwarding &L) { return L.Load == Load; });
  if (Link == Links.end())
    return nullptr;
  SmallVector<int> Lower;
  for (unsigned Lane : seq(Block.T.Lanes))
    Lower.push_back(static_cast<int>(Lane - std::min(Lane, Link->Lanes)));
  Value *Moved = F.B.CreateShuffleVector(
      F.read(History[Link->Store][Link->Depths - 1]), Lower);
  for (unsigned Lane : seq(Link->Lanes))
    Moved = Body.loadLane(Load, Lane, Moved);
  return Moved;
}

void ForwardedRange::runThroughMemory(Interval Depths) {
  F.forEach(Depths, F.constant(1), [&](Value *Depth) {
    BodyEmitter Body = bodyAt(Depth);
    Body.run([&](OpId Store, Value *Result, Value *) {
      remember(Body, Store, Result);
      return false;
    });
  });
}

Value *ForwardedRange::runInSquares(Interval Depths) {
  BodyEmitter Start = bodyAt(Depths.First);
  SmallDenseMap<OpId, Value *> Hoisted;
  for (auto [Id, O] : enumerate(Block.Stmt.Ops))
    if (isPlainLoad(O) && !Block.Depth.Motions[Id].Varies)
      Hoisted[Id] = Start.value(Id);

  std::map<OpId, SmallVector<Value *, 8>> Waiting;
  return forSquares(
      Block, Depths, [&](Value *Depth, unsigned Step, Squares Transposed) {
        BodyEmitter Body = bodyAt(Depth, [&](OpId Id) {
          if (Value *Known = Hoisted.lookup(Id))
            return Known;
          Value *Forwarded = forward(Body, Id);
          return Forwarded ? Forwarded : Transposed(Body, Id, 0);
        });
        Body.run([&](OpId Store, Value *Result, Value *) {
          Waiting[Store].push_back(remember(Body, Store, Result));
          return true;
        });
        if (Step + 1 == Block.T.Lanes)
          for (const auto &[Store, Square] : Waiting)
            bodyAt(F.plus(Depth, -int64_t(Step))).storeSquare(Store, Square);
      });
}

void ForwardedRange::run() {
  // The first depths fill the history.
  Interval Rest{F.plus(Block.Depths.First, Longest), Block.Depths.Last};
  runThroughMemory(
      {Block.Depths.First, F.min(F.plus(Rest.First, -1), Rest.Last)});
  F.ifThen(F.holdsAny(Rest),
           [&] { runThroughMemory({runInSquares(Rest), Rest.Last}); });
}

void poly::emitForwardedRange(const SteadyBlock &Block) {
  ForwardedRange(Block).run();
}
