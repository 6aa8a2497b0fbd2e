//===- Shares.cpp - Cutting parallel loops for the threads ----------------===//

#include "poly/CodeGen/Shares.h"

using namespace llvm;
using namespace poly;

/// With so many granules for each thread, one more or less matters little.
static constexpr int64_t AmpleGranules = 4;

Shares::Shares(Frame &F, const loopir::Tiles &T, Interval Values)
    : Phase(T.Phase), Tile(T.Tile), Values(Values) {
  int64_t Step = std::min(T.Granule, Tile.Size);
  Granule = F.constant(Step);
  Granules = F.divideUp(F.length(Values), Granule);
  Count = F.divideUp(Granules, F.constant(Tile.Size / Step));
  Most = Granules;
  if (T.Narrowest)
    Most = F.max(
        Count,
        F.B.CreateUDiv(Granules, F.divideUp(F.index(*T.Narrowest), Granule)));
}

void Shares::enter(Frame &F, Frame::Scope &Names, Value *Number) const {
  Value *Each = F.B.CreateUDiv(Granules, Count);
  // The last tiles take what is left over, since the last granule may be short.
  Value *Shorter = F.B.CreateSub(Count, F.B.CreateURem(Granules, Count));
  auto Start = [&](Value *Of) {
    Value *Before =
        F.B.CreateAdd(F.B.CreateMul(Of, Each),
                      F.max(F.B.CreateSub(Of, Shorter), F.constant(0)));
    return F.B.CreateNSWAdd(Values.First, F.B.CreateNSWMul(Before, Granule));
  };
  Names.bind(Tile, {Start(Number),
                    F.min(F.plus(Start(F.plus(Number, 1)), -1), Values.Last)});
}

Value *poly::threadsWithWork(Frame &F, ArrayRef<Shares> Loops, Value *Threads) {
  Value *Tiles = F.constant(1);
  for (const Shares &Loop : Loops)
    Tiles = F.min(F.B.CreateMul(Tiles, F.min(Loop.Most, Threads)), Threads);
  return Tiles;
}

Value *poly::collapse(Frame &F, MutableArrayRef<Shares> Loops, Value *Threads,
                      Value *Fewest) {
  Shares &Loop = Loops.front();
  Value *Even =
      F.B.CreateMul(F.divideUp(F.max(Loop.Count, Fewest), Threads), Threads);
  if (Loops.size() == 1)
    return Loop.Count = F.min(Even, Loop.Most);

  // A short loop is cut only as far as the others cannot make up for.
  // One in phases is cut evenly wherever it can be cut at all.
  Value *Ample = F.B.CreateMul(
      Threads, F.constant(Loop.Phase.empty() ? AmpleGranules : 1));
  Value *Lacking =
      F.divideUp(Ample, threadsWithWork(F, Loops.drop_front(), Ample));
  Loop.Count = F.min(F.B.CreateSelect(F.B.CreateICmpSLT(Loop.Most, Ample),
                                      F.max(Loop.Count, Lacking), Even),
                     Loop.Most);

  auto Divides = [&](Value *Divisor, Value *Dividend) {
    return F.B.CreateIsNull(F.B.CreateURem(Dividend, Divisor));
  };
  Value *Left = F.B.CreateSelect(
      F.B.CreateOr(Divides(Threads, Loop.Count), Divides(Loop.Count, Threads)),
      F.divideUp(Threads, Loop.Count), Threads);
  return F.B.CreateMul(Loop.Count, collapse(F, Loops.drop_front(), Left,
                                            F.divideUp(Fewest, Loop.Count)));
}

void poly::enterTiles(Frame &F, Frame::Scope &Names, ArrayRef<Shares> Loops,
                      Value *Number) {
  for (const Shares &Loop : reverse(Loops.drop_front())) {
    Loop.enter(F, Names, F.B.CreateURem(Number, Loop.Count));
    Number = F.B.CreateUDiv(Number, Loop.Count);
  }
  Loops.front().enter(F, Names, Number);
}
