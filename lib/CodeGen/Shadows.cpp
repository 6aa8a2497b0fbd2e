//===- Shadows.cpp - Scratch arrays as large as a grid --------------------===//

#include "poly/CodeGen/Shadows.h"
#include "poly/CodeGen/Addresses.h"

using namespace llvm;
using namespace poly;

/// The name of the offset of the element whose subscripts are all zero.
static std::string originName(ArrayId Array) {
  return bufferName(Array) + "origin";
}

Value *poly::layOutShadows(Frame &F, Frame::Scope &Names) {
  Value *Total = F.constant(0), *Line = F.constant(Machine::LineBytes);
  for (const auto &[Array, Subscripts] : F.U.Loops.Shadows) {
    Value *Bytes = F.B.getInt64(F.U.S.Arrays[Array].ElementBytes);
    Value *Origin = Total;
    for (unsigned Dimension : reverse(seq<unsigned>(Subscripts.size()))) {
      Interval Values = F.range(Subscripts[Dimension]);
      Names.bind(strideName(Array, Dimension), Bytes);
      Origin = F.B.CreateSub(Origin, F.B.CreateMul(Values.First, Bytes));
      Bytes = F.B.CreateMul(Bytes, F.max(F.length(Values), F.constant(0)));
    }
    Names.bind(originName(Array), Origin);
    Total = F.B.CreateAdd(Total, F.B.CreateMul(F.divideUp(Bytes, Line), Line));
  }
  return Total;
}

void poly::bindShadows(Frame &F, Frame::Scope &Names, Value *Memory) {
  for (ArrayId Array : make_first_range(F.U.Loops.Shadows))
    Names.bind(bufferName(Array),
               F.B.CreatePtrAdd(Memory, F.Names.at(originName(Array))));
}
