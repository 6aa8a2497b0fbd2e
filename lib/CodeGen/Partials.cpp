//===- Partials.cpp - Folding partial results together --------------------===//

#include "poly/CodeGen/Partials.h"
#include "poly/CodeGen/Addresses.h"

#include "llvm/Analysis/IVDescriptors.h"
#include "llvm/Transforms/Utils/LoopUtils.h"

using namespace llvm;
using namespace poly;
using namespace poly::loopir;

static Value *neutral(const PartialResults &Fold) {
  return getRecurrenceIdentity(Fold.Kind, Fold.Ty, Fold.Flags);
}

static Value *differ(Frame &F, Value *Left, Value *Right) {
  Type *Bits = F.B.getIntNTy(Left->getType()->getScalarSizeInBits());
  return F.B.CreateFreeze(F.B.CreateICmpNE(F.B.CreateBitCast(Left, Bits),
                                           F.B.CreateBitCast(Right, Bits)));
}

void poly::foldInto(Frame &F, const PartialResults &Fold, Value *Pointer,
                    Value *Partial) {
  IRBuilderBase::FastMathFlagGuard Restore(F.B);
  F.B.setFastMathFlags(Fold.Flags);
  F.ifThen(differ(F, Partial, neutral(Fold)), [&] {
    Value *Old = F.B.CreateAlignedLoad(Fold.Ty, Pointer, Fold.Alignment);
    F.markAccess(Old, Fold.Array);
    Value *New =
        RecurrenceDescriptor::isMinMaxRecurrenceKind(Fold.Kind)
            ? createMinMaxOp(F.B, Fold.Kind, Old, Partial)
            : F.B.CreateNAryOp(RecurrenceDescriptor::getOpcode(Fold.Kind),
                               {Old, Partial});
    F.ifThen(differ(F, New, Old), [&] {
      F.markAccess(F.B.CreateAlignedStore(New, Pointer, Fold.Alignment),
                   Fold.Array);
    });
  });
}

/// Visits each element's number, and its place in the copy.
static void forElements(Frame &F, const Partial &Copy, Value *Scratch,
                        function_ref<void(Value *, Value *)> Visit) {
  Value *Start = F.B.CreatePtrAdd(Scratch, F.B.getInt64(Copy.Offset));
  F.forEach({F.constant(0), F.constant(product_of(Copy.Shape->Extents) - 1)},
            F.constant(1), [&](Value *Number) {
              Visit(Number, F.B.CreateGEP(Copy.Shape->Ty, Start, Number));
            });
}

void poly::clearPartial(Frame &F, const Partial &Copy, Value *Scratch) {
  forElements(F, Copy, Scratch, [&](Value *, Value *Own) {
    F.B.CreateStore(neutral(*Copy.Shape), Own);
  });
}

void poly::bindPartial(Frame &F, Frame::Scope &Names, const Partial &Copy,
                       Value *Scratch) {
  const PartialResults &Fold = *Copy.Shape;
  Value *Offset = F.B.getInt64(Copy.Offset);
  auto Stride = int64_t(sizeInBytes(Fold.Ty));
  for (unsigned Dimension : reverse(seq<unsigned>(Fold.Extents.size()))) {
    Names.bind(strideName(Fold.Array, Dimension), F.constant(Stride));
    Offset =
        F.B.CreateSub(Offset, F.B.CreateMul(F.index(Copy.Origins[Dimension]),
                                            F.constant(Stride)));
    Stride *= Fold.Extents[Dimension];
  }
  Names.bind(bufferName(Fold.Array), F.B.CreatePtrAdd(Scratch, Offset));
}

void poly::foldPartial(Frame &F, const Partial &Copy, Value *Scratch) {
  const PartialResults &Fold = *Copy.Shape;
  forElements(F, Copy, Scratch, [&](Value *Number, Value *Own) {
    SmallVector<Value *, 2> Subscripts(Fold.Extents.size());
    for (unsigned Dimension : reverse(seq<unsigned>(Subscripts.size()))) {
      Value *Extent = F.constant(Fold.Extents[Dimension]);
      Subscripts[Dimension] = F.B.CreateAdd(F.index(Copy.Origins[Dimension]),
                                            F.B.CreateURem(Number, Extent));
      Number = F.B.CreateUDiv(Number, Extent);
    }
    foldInto(F, Fold, addressOf(F, Fold.Array, Subscripts),
             F.B.CreateLoad(Fold.Ty, Own));
  });
}
