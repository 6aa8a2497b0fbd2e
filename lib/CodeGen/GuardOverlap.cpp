//===- GuardOverlap.cpp - Checks that arrays are what they seem -----------===//

#include "poly/CodeGen/Guard.h"

#include "llvm/IR/Module.h"

using namespace llvm;
using namespace poly;
using namespace poly::model;

bool poly::guardAllocates(const Bindings &Ties) {
  return !Ties.Assumed.Allocations.empty() ||
         any_of(Ties.Assumed.Footprints, std::mem_fn(&Footprint::HasRows));
}

Guard::Box Guard::boxOf(const Footprint &F) {
  Box Result{{}, {}, {B.getInt64(0), B.getInt64(F.ElementBytes)}, B.getFalse()};
  for (auto [Number, D] : enumerate(F.Dimensions)) {
    Range Hull{B.getInt64(INT64_MAX), B.getInt64(INT64_MIN)};
    for (const Interval &Part : D.Subscripts) {
      Value *Min = number(Part.Min), *Max = number(Part.Max);
      if (&Part != &D.Subscripts.front()) {
        Min = B.CreateBinaryIntrinsic(Intrinsic::smin, Min, Hull.Min);
        Max = B.CreateBinaryIntrinsic(Intrinsic::smax, Max, Hull.Max);
      }
      if (Part.Taken != 1) {
        Value *Taken = B.CreateIsNotNull(number(Part.Taken));
        Min = B.CreateSelect(Taken, Min, Hull.Min);
        Max = B.CreateSelect(Taken, Max, Hull.Max);
      }
      Hull = {Min, Max};
    }
    if (all_of(D.Subscripts, [](const Interval &I) { return I.Taken != 1; })) {
      Result.IsEmpty = B.CreateICmpSGT(Hull.Min, Hull.Max);
      Hull = {B.CreateSelect(Result.IsEmpty, B.getInt64(0), Hull.Min),
              B.CreateSelect(Result.IsEmpty, B.getInt64(0), Hull.Max)};
    }
    Result.Strides.push_back(number(D.Stride));
    Result.Subscripts.push_back(Hull);
    if (F.HasRows && Number == 0)
      continue;
    Range Bytes = scaled(Result.Strides.back(), Hull);
    Result.Offsets = {add(Result.Offsets.Begin, Bytes.Min),
                      add(Result.Offsets.End, Bytes.Max)};
  }
  return Result;
}

/// Each stride must clear all that the smaller strides span.
Value *Guard::isInjective(const Footprint &F, const Box &Its) {
  SmallVector<Value *> Strides, Spans, Steps;
  for (unsigned D = F.HasRows; D < F.Dimensions.size(); ++D) {
    Value *Stride = Its.Strides[D];
    Strides.push_back(B.CreateBinaryIntrinsic(Intrinsic::smax, Stride,
                                              subtract(B.getInt64(0), Stride)));
    Steps.push_back(subtract(Its.Subscripts[D].Max, Its.Subscripts[D].Min));
    Spans.push_back(multiply(Strides.back(), Steps.back()));
  }
  Value *Holds = B.getTrue();
  for (auto [D, Stride] : enumerate(Strides)) {
    Value *Inner = B.getInt64(F.ElementBytes);
    for (auto [E, Other] : enumerate(Strides))
      if (E != D)
        Inner = add(Inner, B.CreateSelect(B.CreateICmpSLE(Other, Stride),
                                          Spans[E], B.getInt64(0)));
    Holds = B.CreateAnd(
        B.CreateOr(B.CreateICmpSGE(Stride, Inner), B.CreateIsNull(Steps[D])),
        Holds);
  }
  return Holds;
}

Value *Guard::areDisjoint(unsigned First, unsigned Second) {
  auto Locate = [&](unsigned Number) -> Extent {
    Value *Base = number(Assumed.Footprints[Number].Base, /*MustFit=*/false);
    return {add(Base, Boxes[Number].Offsets.Begin),
            add(Base, Boxes[Number].Offsets.End)};
  };
  Extent X = Locate(First), Y = Locate(Second);
  const Box &P = Boxes[First], &Q = Boxes[Second];
  Value *Apart =
      B.CreateOr({B.CreateICmpSLE(X.End, Y.Begin),
                  B.CreateICmpSLE(Y.End, X.Begin), P.IsEmpty, Q.IsEmpty});
  bool AreMatrices = P.Strides.size() == 2 && Q.Strides.size() == 2;
  bool AreFields = !P.Strides.empty() && !Q.Strides.empty() &&
                   Symbols.base(Assumed.Footprints[First].Base) ==
                       Symbols.base(Assumed.Footprints[Second].Base);
  if (!AreMatrices && !AreFields)
    return Apart;

  // Blocks of one matrix may lie side by side, as fields of records do.
  auto Width = [&](const Box &Its, const Extent &Bytes) {
    Value *Rows = subtract(Its.Subscripts[0].Max, Its.Subscripts[0].Min);
    return subtract(subtract(Bytes.End, Bytes.Begin),
                    multiply(Rows, Its.Strides[0]));
  };
  Value *Pitch =
      B.CreateBinaryIntrinsic(Intrinsic::smax, P.Strides[0], B.getInt64(1));
  Value *Shift = B.CreateSRem(subtract(Y.Begin, X.Begin), Pitch);
  Shift =
      B.CreateSelect(B.CreateIsNeg(Shift), B.CreateAdd(Shift, Pitch), Shift);
  return B.CreateOr(
      Apart,
      B.CreateAnd({B.CreateICmpEQ(P.Strides[0], Pitch),
                   B.CreateICmpEQ(Q.Strides[0], Pitch),
                   B.CreateICmpSLE(Width(P, X), Shift),
                   B.CreateICmpSLE(Width(Q, Y), B.CreateSub(Pitch, Shift))}));
}

void Guard::testOverlaps(bool MayScan) {
  auto IsKnown = [&](const Footprint::Dimension &D) {
    return all_of(D.Subscripts, [&](const Interval &Part) {
      return isAvailable(Part.Min) && isAvailable(Part.Max);
    });
  };
  Boxes.resize(Assumed.Footprints.size());
  for (auto [Number, F] : enumerate(Assumed.Footprints)) {
    if (Boxes[Number].IsEmpty || (!MayScan && !all_of(F.Dimensions, IsKnown)))
      continue;
    Boxes[Number] = boxOf(F);
    if (F.IsWritten)
      test(isInjective(F, Boxes[Number]), "a subscript leaves its row");
    for (auto [First, Second] : Assumed.Disjoint)
      if ((First == Number || Second == Number) && Boxes[First].IsEmpty &&
          Boxes[Second].IsEmpty)
        test(areDisjoint(First, Second), "arrays overlap");
  }
}

/// The range must not be empty.
void Guard::forEach(Range Values, function_ref<void(Value *)> Body) {
  test(B.getTrue(), "");
  BasicBlock *Before = B.GetInsertBlock();
  BasicBlock *Loop = BasicBlock::Create(
      B.getContext(), "poly.scan", Before->getParent(), Before->getNextNode());
  B.CreateBr(Loop);
  B.SetInsertPoint(Loop);
  PHINode *Subscript = B.CreatePHI(B.getInt64Ty(), 2);
  Subscript->addIncoming(Values.Min, Before);
  Body(Subscript);
  BasicBlock *Latch = B.GetInsertBlock();
  Subscript->addIncoming(B.CreateAdd(Subscript, B.getInt64(1)), Latch);
  BasicBlock *After = BasicBlock::Create(
      B.getContext(), "poly.guard", Latch->getParent(), Latch->getNextNode());
  B.CreateCondBr(B.CreateICmpSLT(Subscript, Values.Max), Loop, After);
  B.SetInsertPoint(After);
}

static Value *loadEntry(IRBuilderBase &B, Value *Table, Value *Stride,
                        Value *Subscript, int64_t Offset = 0) {
  Value *Bytes =
      B.CreateAdd(B.CreateMul(Subscript, Stride), B.getInt64(Offset));
  return B.CreateFreeze(B.CreateAlignedLoad(
      B.getInt64Ty(), B.CreatePtrAdd(Table, Bytes), Align(1)));
}

void Guard::testUniform(const UniformField &Field) {
  Box Entries = boxOf(Field.Entries);
  Value *Table = valueOf(Field.Entries.Base, B.getPtrTy());
  Value *Wanted = number(Field.Value);
  test(B.CreateNot(Entries.IsEmpty), "a loop is empty");
  forEach(Entries.Subscripts[0], [&](Value *Row) {
    Value *Found = loadEntry(B, Table, Entries.Strides[0], Row);
    if (Field.Subtrahend)
      Found = B.CreateSub(Found, loadEntry(B, Table, Entries.Strides[0], Row,
                                           *Field.Subtrahend));
    test(B.CreateICmpEQ(Found, Wanted), "rows differ in length");
  });
}

/// Counts a footprint without rows as one.
Value *Guard::countRows() {
  Value *Count = B.getInt64(Boxes.size());
  for (auto [F, Its] : zip(Assumed.Footprints, Boxes))
    if (F.HasRows)
      Count =
          add(Count, subtract(Its.Subscripts[0].Max, Its.Subscripts[0].Min));
  return Count;
}

/// A stretch of memory is its first byte, the one past its last, and whether it
/// is written.
static Type *stretchType(IRBuilderBase &B) {
  return ArrayType::get(B.getInt64Ty(), 3);
}

static Value *field(IRBuilderBase &B, Value *Stretches, Value *Number,
                    unsigned Field) {
  return B.CreateGEP(stretchType(B), Stretches, {Number, B.getInt64(Field)});
}

static Function *compareStretches(Module &M) {
  constexpr StringLiteral Name = "poly.compare_stretches";
  if (Function *Existing = M.getFunction(Name))
    return Existing;
  IRBuilder<> B(M.getContext());
  Function *F = Function::Create(
      FunctionType::get(B.getInt32Ty(), {B.getPtrTy(), B.getPtrTy()}, false),
      GlobalValue::InternalLinkage, Name, M);
  F->addFnAttr("poly-generated");
  F->setDoesNotThrow();
  B.SetInsertPoint(BasicBlock::Create(M.getContext(), "", F));
  Value *First = B.CreateLoad(B.getInt64Ty(), F->getArg(0));
  Value *Second = B.CreateLoad(B.getInt64Ty(), F->getArg(1));
  B.CreateRet(
      B.CreateIntrinsic(B.getInt32Ty(), Intrinsic::scmp, {First, Second}));
  return F;
}

/// Sorts all rows and plain arrays by address, and looks for one that begins
/// before an earlier one ends.
void Guard::testRows() {
  Module &M = *B.GetInsertBlock()->getModule();
  Type *Word = B.getInt64Ty();
  SmallVector<Value *> Bases;
  for (auto [F, Its] : zip(Assumed.Footprints, Boxes)) {
    Bases.push_back(valueOf(F.Base, B.getPtrTy()));
    if (F.HasRows)
      test(B.CreateNot(Its.IsEmpty), "a loop is empty");
  }
  Value *Count = countRows();
  Value *Size = B.getInt64(M.getDataLayout().getTypeAllocSize(stretchType(B)));
  Value *Bytes = multiply(Count, Size);
  test(B.getTrue(), "");
  Value *Stretches =
      B.CreateCall(M.getOrInsertFunction("malloc", B.getPtrTy(), Word), Bytes);
  test(B.CreateIsNotNull(Stretches), "no scratch memory");

  Value *Next = B.getInt64(0);
  for (auto [F, Its, Base] : zip(Assumed.Footprints, Boxes, Bases)) {
    auto Record = [&](Value *Number, Value *Origin) {
      B.CreateStore(B.CreateAdd(Origin, Its.Offsets.Begin),
                    field(B, Stretches, Number, 0));
      B.CreateStore(B.CreateAdd(Origin, Its.Offsets.End),
                    field(B, Stretches, Number, 1));
      B.CreateStore(B.getInt64(F.IsWritten), field(B, Stretches, Number, 2));
    };
    if (F.HasRows) {
      Range Rows = Its.Subscripts[0];
      Value *Shift = B.CreateSub(Next, Rows.Min);
      forEach(Rows, [&](Value *Row) {
        Record(B.CreateAdd(Row, Shift),
               loadEntry(B, Base, Its.Strides[0], Row));
      });
      Next = B.CreateAdd(Rows.Max, Shift);
    } else {
      Record(Next, B.CreatePtrToInt(Base, Word));
    }
    Next = B.CreateAdd(Next, B.getInt64(1));
  }
  B.CreateCall(M.getOrInsertFunction("qsort", B.getVoidTy(), B.getPtrTy(), Word,
                                     Word, B.getPtrTy()),
               {Stretches, Count, Size, compareStretches(M)});

  Value *Clash = nullptr;
  BasicBlock *Before = B.GetInsertBlock();
  forEach(
      {B.getInt64(0), B.CreateSub(Count, B.getInt64(1))}, [&](Value *Number) {
        auto Carried = [&](Value *First) {
          PHINode *Phi = B.CreatePHI(First->getType(), 2);
          Phi->addIncoming(First, Before);
          return Phi;
        };
        PHINode *AnyEnd = Carried(B.getInt64(INT64_MIN));
        PHINode *WrittenEnd = Carried(B.getInt64(INT64_MIN));
        PHINode *Clashed = Carried(B.getFalse());
        auto Load = [&](unsigned Field) {
          return B.CreateLoad(Word, field(B, Stretches, Number, Field));
        };
        Value *Begin = Load(0), *End = Load(1),
              *IsWritten = B.CreateIsNotNull(Load(2));
        Clash = B.CreateOr(
            Clashed, B.CreateICmpSLT(
                         Begin, B.CreateSelect(IsWritten, AnyEnd, WrittenEnd)));
        BasicBlock *Here = B.GetInsertBlock();
        Clashed->addIncoming(Clash, Here);
        AnyEnd->addIncoming(
            B.CreateBinaryIntrinsic(Intrinsic::smax, AnyEnd, End), Here);
        WrittenEnd->addIncoming(
            B.CreateSelect(
                IsWritten,
                B.CreateBinaryIntrinsic(Intrinsic::smax, WrittenEnd, End),
                WrittenEnd),
            Here);
      });
  B.CreateCall(M.getOrInsertFunction("free", B.getVoidTy(), B.getPtrTy()),
               Stretches);
  test(B.CreateNot(Clash), "rows overlap");
}
