//===- Slots.cpp - Memory for the arrays that a plan allocates ------------===//

#include "poly/CodeGen/Slots.h"
#include "poly/CodeGen/Addresses.h"
#include "poly/CodeGen/Emitters.h"
#include "poly/Transform/Pipelines/Arrays.h"

using namespace llvm;
using namespace poly;

static const std::string &baseName(const Frame &F, ArrayId Array) {
  return F.U.S.Inputs[F.U.S.Arrays[Array].Base].Name;
}

/// The names of the offset of element zero, and of that between two threads.
static std::string offsetName(ArrayId Array) {
  return bufferName(Array) + "offset";
}
static std::string shareName(ArrayId Array) {
  return bufferName(Array) + "share";
}

static Value *inLines(Frame &F, Value *Bytes) {
  return F.divideUp(Bytes, F.constant(Machine::LineBytes));
}

static Value *inBytes(Frame &F, Value *Lines) {
  return F.B.CreateMul(Lines, F.constant(Machine::LineBytes));
}

static Value *padded(Frame &F, Value *Bytes) {
  return F.B.CreateSelect(F.B.CreateICmpSLT(Bytes, F.constant(PaddedRowBytes)),
                          Bytes,
                          inBytes(F, F.B.CreateOr(inLines(F, Bytes), 1)));
}

/// Gives the bytes that \p T takes from \p Offset on.
static Value *layOut(Frame &F, Frame::Scope &Names, const Slot::Tenant &T,
                     Value *Offset) {
  const Array &A = F.U.S.Arrays[T.Array];
  Value *Bytes = F.B.getInt64(A.ElementBytes);
  for (auto [Step, Subscript] :
       zip(reverse(A.Strides), reverse(T.Subscripts))) {
    Value *Stride = Step.Input ? padded(F, Bytes) : F.constant(Step.Factor);
    if (Step.Input)
      Names.bind(F.U.S.Inputs[*Step.Input].Name, Stride);
    Interval Values = F.range(loopir::lowerRange(F.U.S, Subscript));
    Offset = F.B.CreateSub(Offset, F.B.CreateMul(Values.First, Stride));
    Bytes = F.B.CreateMul(Stride, F.max(F.length(Values), F.constant(0)));
  }
  Names.bind(offsetName(T.Array), Offset);
  return Bytes;
}

bool poly::hasAllSlots(const Plan &P) {
  const Scop &S = P.Source;
  return none_of(seq<ArrayId>(S.Arrays.size()), [&](ArrayId Id) {
    return S.Arrays[Id].LacksMemory &&
           !S.Inputs[S.Arrays[Id].Base].IsInternal &&
           !accessesTo(S, Id).empty();
  });
}

Value *poly::layOutSlots(Frame &F, Frame::Scope &Names) {
  Value *Total = F.constant(0);
  for (const Slot &Each : F.U.Loops.Slots) {
    Value *Bytes = F.constant(0);
    for (const Slot::Tenant &T : Each.Tenants)
      Bytes = F.max(Bytes, layOut(F, Names, T, Total));
    Bytes = inBytes(F, inLines(F, Bytes));
    if (Each.IsPrivate) {
      for (const Slot::Tenant &T : Each.Tenants)
        Names.bind(shareName(T.Array), Bytes);
      Bytes = F.B.CreateMul(Bytes, maxThreads(F));
    }
    Total = F.B.CreateAdd(Total, Bytes);
  }
  return Total;
}

void poly::bindSlots(Frame &F, Frame::Scope &Names, Value *Memory) {
  for (const Slot &Each : F.U.Loops.Slots)
    for (const Slot::Tenant &T : Each.Tenants)
      Names.bind(baseName(F, T.Array),
                 F.B.CreatePtrAdd(Memory, F.Names.at(offsetName(T.Array))));
}

void poly::bindOwnCopy(Frame &F, Frame::Scope &Names, ArrayId Array) {
  const std::string &Base = baseName(F, Array);
  Names.bind(Base, F.B.CreatePtrAdd(F.Names.at(Base),
                                    F.B.CreateMul(F.Names.at(shareName(Array)),
                                                  threadNumber(F))));
}
