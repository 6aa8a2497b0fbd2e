//===- JamPacks.cpp - The packs of a jammed nest --------------------------===//

#include "poly/CodeGen/JamPacks.h"

using namespace llvm;
using namespace poly;
using namespace poly::loopir;

PackLayout::PackLayout(Frame &F, const Jam &Node)
    : PanelBytes(F.constant(0)), F(F), T(*Node.Shape) {
  Interval Sane{F.constant(0), F.constant(int64_t(T.PackLimit) + 1)};
  for (auto [Number, Leaf] : enumerate(Node.Leaves)) {
    Value *Steps = F.constant(1);
    auto &Own = Ranges.emplace_back();
    if (T.Leaves[Number].Packs.empty())
      continue;
    for (const auto &[Counter, Values] : Leaf.InnerCounters) {
      Own[Counter] = F.range(Values);
      Steps = F.min(F.B.CreateMul(Steps, F.clamp(F.length(Own[Counter]), Sane)),
                    Sane.Last);
    }
    for (OpId Id : T.Leaves[Number].Packs) {
      Starts[{Number, Id}] = PanelBytes;
      uint64_t Line = T.laneCount() * sizeInBytes(Leaf.What.Stmt->Ops[Id].Ty);
      PanelBytes =
          F.B.CreateAdd(PanelBytes, F.B.CreateMul(Steps, F.B.getInt64(Line)));
    }
  }
}

Value *PackLayout::offset(unsigned Leaf, OpId Id,
                          ArrayRef<Value *> Counters) const {
  Value *Steps = F.constant(0);
  for (const auto &[Counter, Values] : Ranges[Leaf])
    Steps = F.B.CreateAdd(F.B.CreateMul(Steps, F.length(Values)),
                          F.B.CreateSub(Counters[Counter], Values.First));
  uint64_t Line = T.laneCount() * sizeInBytes(T.Leaves[Leaf].Stmt->Ops[Id].Ty);
  return F.B.CreateAdd(Starts.at({Leaf, Id}),
                       F.B.CreateMul(Steps, F.B.getInt64(Line)));
}

Value *poly::packsFit(Frame &F, const Code &C) {
  Value *Fits = F.B.getTrue();
  if (const auto *Node = std::get_if<Jam>(&C.Node))
    return F.B.CreateICmpULE(PackLayout(F, *Node).PanelBytes,
                             F.B.getInt64(Node->Shape->PackLimit));
  for (const Code &Child : C.Children)
    Fits = F.B.CreateAnd(Fits, packsFit(F, Child));
  return Fits;
}
