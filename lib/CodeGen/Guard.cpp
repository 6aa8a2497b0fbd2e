//===- Guard.cpp - The checks before a new version ------------------------===//

#include "poly/CodeGen/Guard.h"
#include "poly/Support/IslLoops.h"

#include "llvm/IR/Module.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;
using namespace poly;
using namespace poly::model;

void Guard::test(Value *Holds, StringRef Failure) {
  Value *InRange = std::exchange(Fits, B.getTrue());
  for (auto [Condition, Reason] :
       {std::pair(InRange, StringRef("a size is too large")),
        std::pair(Holds, Failure)}) {
    if (match(Condition, m_One()))
      continue;
    BasicBlock *Here = B.GetInsertBlock();
    BasicBlock *Next = BasicBlock::Create(
        B.getContext(), "poly.guard", Here->getParent(), Here->getNextNode());
    B.CreateCondBr(Condition, Next, OnFailure(Reason));
    B.SetInsertPoint(Next);
  }
}

/// As a double, which cannot overflow.
Value *Guard::work(const SizeTest &Size) {
  Value *Total = nullptr;
  for (const auto &Factors : Size.Products) {
    Value *Product = nullptr;
    for (const isl::pw_aff &Factor : Factors) {
      Value *Count =
          B.CreateSIToFP(B.CreateBinaryIntrinsic(
                             Intrinsic::smax, function(Factor), B.getInt64(0)),
                         B.getDoubleTy());
      Product = Product ? B.CreateFMul(Product, Count) : Count;
    }
    Product = Product ? Product : ConstantFP::get(B.getDoubleTy(), 1);
    Total = Total ? B.CreateFAdd(Total, Product) : Product;
  }
  return Total;
}

Guard::Range Guard::scaled(Value *Factor, Range Values) {
  Value *A = multiply(Factor, Values.Min), *C = multiply(Factor, Values.Max);
  if (match(Factor, m_NonNegative()))
    return {A, C};
  return {B.CreateBinaryIntrinsic(Intrinsic::smin, A, C),
          B.CreateBinaryIntrinsic(Intrinsic::smax, A, C)};
}

void Guard::emitCheck(unsigned Number) {
  if (IsChecked[Number])
    return;
  IsChecked[Number] = true;
  const Check &C = Assumed.Checks[Number];
  Value *Offset = number(C.Offset);
  Range Total{Offset, Offset};
  for (const Check::Product &P : C.Products) {
    Value *Factor = number(P.Factor);
    Range Part = scaled(Factor, {number(P.Values.Min), number(P.Values.Max)});
    Total = {add(Total.Min, Part.Min), add(Total.Max, Part.Max)};
  }
  Value *Unused = B.CreateIsNull(number(C.Applies));
  Value *Holds =
      C.NonZero ? B.CreateOr(B.CreateICmpSGT(Total.Min, B.getInt64(0)),
                             B.CreateIsNeg(Total.Max))
                : B.CreateAnd(B.CreateICmpSGE(Total.Min, B.getInt64(C.Min)),
                              B.CreateICmpSLE(Total.Max, B.getInt64(C.Max)));
  test(B.CreateOr(Holds, Unused), C.Failure);
}

void Guard::emitChecksBefore(Order Position) {
  for (auto [Number, C] : enumerate(Assumed.Checks))
    if (!IsChecked[Number] && C.Position < Position && isAvailable(C.Offset) &&
        isAvailable(C.Applies) &&
        all_of(
            C.Products,
            [&](const Check::Product &P) {
              return isAvailable(P.Factor) && isAvailable(P.Values.Min) &&
                     isAvailable(P.Values.Max);
            }))
      emitCheck(Number);
}

void Guard::emit(const SizeTest &Size) {
  constexpr StringLiteral TooSmall = "too little work";
  while (Allocated.size() < Assumed.Allocations.size())
    B.CreateStore(Constant::getNullValue(B.getPtrTy()),
                  Allocated.emplace_back(createSlot(B, B.getPtrTy())));
  Value *Work = work(Size);
  if (Work)
    test(B.CreateFCmpOGE(Work, ConstantFP::get(B.getDoubleTy(), Size.Minimum)),
         TooSmall);
  if (!Size.Suitable.is_null())
    test(B.CreateIsNotNull(function(indicator(Size.Suitable))),
         "the sizes do not suit the new loops");

  if (Size.NeedsThreads) {
    auto Ask = [&](StringRef Name) {
      return B.CreateCall(B.GetInsertBlock()->getModule()->getOrInsertFunction(
          Name, B.getInt32Ty()));
    };
    Value *IsOutermost = B.CreateIsNull(Ask("omp_in_parallel"));
    test(B.CreateAnd(IsOutermost, B.CreateICmpSGT(Ask("omp_get_max_threads"),
                                                  B.getInt32(1))),
         "there is only one thread");
  }

  // In the source's order, so that each check precedes the loads it protects.
  for (const HoistedLoad &Load : Assumed.Loads)
    symbol(Load.Value);
  for (SymbolId Id = 0; Id < Symbols.size(); ++Id)
    if (Symbols[Id].IsBounded && isAvailable(Polynomial::of(Id)))
      symbol(Id);
  for (unsigned Number = 0; Number < Assumed.Checks.size(); ++Number)
    emitCheck(Number);

  testOverlaps(/*MayScan=*/true);

  bool HasRows = any_of(Assumed.Footprints, std::mem_fn(&Footprint::HasRows));
  // Sorting a row costs about as much as this many iterations.
  constexpr double WorkPerRow = 600;
  if (HasRows && Work) {
    Value *Rows = B.CreateSIToFP(countRows(), B.getDoubleTy());
    test(B.CreateFCmpOGE(
             Work,
             B.CreateFMul(Rows, ConstantFP::get(B.getDoubleTy(), WorkPerRow))),
         TooSmall);
  }
  for (const UniformField &Field : Assumed.UniformFields)
    testUniform(Field);
  if (HasRows)
    testRows();
}
