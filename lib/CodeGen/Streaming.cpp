//===- Streaming.cpp - Vector loops over arrays in memory -----------------===//
//
// Only whole cache lines gain from going past the caches. So a row runs in
// three parts: up to its first whole line, the whole lines, and the rest.
//
//===----------------------------------------------------------------------===//

#include "poly/CodeGen/Streaming.h"
#include "poly/Support/IslUtils.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicsX86.h"

using namespace llvm;
using namespace poly;
using namespace poly::loopir;

static constexpr StringLiteral Bypasses = "_bypasses", PartFirst = "_part",
                               PartLast = "_partlast";

static SmallVector<Value *> countersAt(Frame &F, const VectorFor &V,
                                       Value *At) {
  Frame::Scope Names(F);
  Names.bind(V.Header.Iterator, At);
  return map_to_vector(V.Each.Counters,
                       [&](const Expr &Counter) { return F.index(Counter); });
}

static Value *addressAhead(Frame &F, const Body &What, OpId Access,
                           ArrayRef<Value *> Counters, const Direction &Step) {
  SmallVector<Value *> Moved;
  for (auto [Counter, Change] : zip(Counters, Step))
    Moved.push_back(F.plus(Counter, Change));
  return BodyEmitter(F, What, Moved).address(Access);
}

void poly::prefetchAhead(Frame &F, const Body &What,
                         ArrayRef<Value *> Counters) {
  for (const auto &[Access, Step] : What.Streams->Prefetches) {
    auto Prefetch = [&] {
      F.prefetch(2, addressAhead(F, What, Access, Counters, Step));
    };
    if (Access == What.Streams->Bypass)
      F.ifThen(F.B.CreateNot(F.Names.at(Bypasses)), Prefetch);
    else
      Prefetch();
  }
}

void poly::storeBypassing(Frame &F, function_ref<StoreInst *()> Store) {
  F.ifThen(
      F.Names.at(Bypasses),
      [&] {
        StoreInst *Made = Store();
        Made->setAlignment(Align(sizeInBytes(Made->getAccessType())));
        Made->setMetadata(LLVMContext::MD_nontemporal,
                          MDNode::get(F.B.getContext(), ConstantAsMetadata::get(
                                                            F.B.getInt32(1))));
      },
      [&] { Store(); });
}

void poly::drainStreams(Frame &F) {
  if (F.Fn->getParent()->getTargetTriple().isX86() &&
      any_of(instructions(F.Fn), [](const Instruction &I) {
        return I.hasMetadata(LLVMContext::MD_nontemporal);
      }))
    F.B.CreateIntrinsic(Intrinsic::x86_sse_sfence, {});
}

static Value *isLarge(Frame &F, const Streaming &Wanted) {
  Value *Points = F.constant(1);
  for (const isl::set &Values : Wanted.Extents)
    Points =
        F.B.CreateMul(Points, F.length(F.range(lowerRange(F.U.S, Values))));
  return F.B.CreateICmpUGE(Points, F.B.getInt64(Wanted.Minimum));
}

/// The steps whose stores fill whole lines.
static Interval wholeLines(Frame &F, const VectorFor &V, OpId Store,
                           Interval Steps) {
  auto Bytes = int64_t(sizeInBytes(V.Each.What.Stmt->Ops[Store].Ty));
  Value *Start = F.B.CreatePtrToInt(
      BodyEmitter(F, V.Each.What, countersAt(F, V, Steps.First)).address(Store),
      F.B.getInt64Ty());
  Value *Before = F.B.CreateUDiv(
      F.B.CreateAnd(F.B.CreateNeg(Start), Machine::LineBytes - 1),
      F.constant(Bytes));
  Value *First =
      F.min(F.B.CreateNSWAdd(Steps.First, Before), F.plus(Steps.Last, 1));
  Value *After = F.B.CreateURem(F.length({First, Steps.Last}),
                                F.constant(Machine::LineBytes / Bytes));
  return {First, F.B.CreateNSWSub(Steps.Last, After)};
}

void poly::emitStream(Frame &F, const VectorFor &V,
                      function_ref<void(const VectorFor &)> Plain) {
  const Streaming &Wanted = V.Shape.Streams;
  VectorFor Part = V;
  Part.Each.What.Streams = &Wanted;
  if (!Wanted.Bypass)
    return Plain(Part);

  Interval Steps{F.index(V.Header.First), F.index(V.Header.Last)};
  isl::space Parameters = isl::space::unit(F.U.S.ctx());
  Part.Header.First = toExpression(parameterOn(Parameters, PartFirst));
  Part.Header.Last = toExpression(parameterOn(Parameters, PartLast));
  F.ifThen(F.holdsAny(Steps), [&] {
    // The lines at both ends are written through the cache.
    for (const auto &[Access, Step] : Wanted.Prefetches)
      if (Access == Wanted.Bypass)
        for (Value *End : {Steps.First, Steps.Last})
          F.prefetch(1, addressAhead(F, V.Each.What, Access,
                                     countersAt(F, V, End), Step));
    Value *Large = isLarge(F, Wanted);
    Interval Lines = wholeLines(F, V, *Wanted.Bypass, Steps);
    auto Among = [&](Value *Number, Value *Head, Value *Middle, Value *Tail) {
      return F.B.CreateSelect(
          F.B.CreateIsNeg(Number), Head,
          F.B.CreateSelect(F.B.CreateIsNull(Number), Middle, Tail));
    };
    Value *Sides = F.B.CreateZExt(Large, F.B.getInt64Ty());
    Lines = {F.B.CreateSelect(Large, Lines.First, Steps.First),
             F.B.CreateSelect(Large, Lines.Last, Steps.Last)};
    F.forEach({F.B.CreateNeg(Sides), Sides}, F.constant(1), [&](Value *Number) {
      Frame::Scope Names(F);
      Names.bind(PartFirst, Among(Number, Steps.First, Lines.First,
                                  F.plus(Lines.Last, 1)));
      Names.bind(PartLast, Among(Number, F.plus(Lines.First, -1), Lines.Last,
                                 Steps.Last));
      Names.bind(Bypasses, F.B.CreateAnd(Large, F.B.CreateIsNull(Number)));
      Plain(Part);
    });
  });
}
