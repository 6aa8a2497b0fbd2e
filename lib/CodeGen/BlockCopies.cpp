//===- BlockCopies.cpp - A statement for each vector of a block -----------===//

#include "poly/CodeGen/BlockCopies.h"
#include "poly/Analysis/Reductions.h"

using namespace llvm;
using namespace poly;

BlockSize BlockSize::forEdges() const {
  // With fewer sums under way, each would wait for its own last step.
  constexpr unsigned EnoughSums = 4;
  unsigned Fewer = 1;
  while (Fewer < Vectors && (Vectors % Fewer || Rows * Fewer < EnoughSums))
    ++Fewer;
  return {Rows, Fewer};
}

void BlockSize::forEach(function_ref<void(unsigned, unsigned)> Visit) const {
  for (unsigned Row : seq(Rows))
    for (unsigned Vector : seq(Vectors))
      Visit(Row, Vector);
}

BlockCopies::BlockCopies(Frame &F, const loopir::Body &What,
                         const LaneAxis &Down, const LaneAxis &Across,
                         BlockSize Size, Placer Where)
    : F(F), Stmt(*What.Stmt), Down(Down), Across(Across), Size(Size) {
  Size.forEach([&](unsigned Row, unsigned Vector) {
    Place At = Where(Row, Vector);
    Copies.emplace_back(
        F, What, At.Counters, At.Shape,
        [this, Row, Vector](OpId Id) { return supply(Id, Row, Vector); });
  });
}

Value *BlockCopies::supply(OpId Id, unsigned Row, unsigned Vector) {
  if (const Registers *Variables = Kept.lookup(Id))
    return F.read((*Variables)[Size.number(Row, Vector)]);
  if (Stmt.Ops[Id].K == Op::Kind::Load || is_contained(Packed, Id)) {
    if (!Down.Motions[Id].Varies && Row)
      return at(0, Vector).value(Id);
    if (!Across.Motions[Id].Varies && Vector)
      return at(Row, 0).value(Id);
  }
  return Supply ? Supply(Id, Row, Vector) : nullptr;
}

void BlockCopies::run(Deferrer Defer) {
  F.locate(Stmt.Location);
  // All copies take each link of a chain of updates together, so that only one
  // link's operands need registers.
  for (const Reduction &R : findReductions(Stmt))
    if (Kept.contains(R.Load))
      for (OpId Link : drop_end(R.Links))
        for (BodyEmitter &Copy : Copies)
          Copy.value(Link);
  bool StoresToMemory = any_of(enumerate(Stmt.Ops), [&](const auto &O) {
    return O.value().K == Op::Kind::Store && !Kept.contains(O.index());
  });
  if (MayRepeat && StoresToMemory)
    for (BodyEmitter &Copy : Copies)
      Copy.run([](OpId, Value *, Value *) { return true; });

  Size.forEach(
      [&](unsigned Row, unsigned Vector) { runOne(Row, Vector, Defer); });
}

void BlockCopies::runOne(unsigned Row, unsigned Vector, Deferrer Defer) {
  BodyEmitter &Copy = at(Row, Vector);
  Copy.run([&](OpId Id, Value *Stored, Value *Guard) {
    Stored = Copy.widen(Stored);
    const Registers *Variables = Kept.lookup(Id);
    if (!Variables)
      return Defer && Defer(Id, Row, Vector, Stored);
    Value *Slot = (*Variables)[Size.number(Row, Vector)];
    if (MasksRegisters)
      Guard = Copy.mask(Guard);
    F.B.CreateStore(
        Guard ? F.B.CreateSelect(Guard, Stored, F.read(Slot)) : Stored, Slot);
    return true;
  });
}
