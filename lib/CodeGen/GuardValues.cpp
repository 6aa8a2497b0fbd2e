//===- GuardValues.cpp - The values that the guard computes ---------------===//

#include "poly/CodeGen/Guard.h"
#include "poly/CodeGen/IndexEmitter.h"
#include "poly/Support/IslLoops.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;
using namespace poly;

using Kind = Symbol::Kind;

AllocaInst *poly::createSlot(IRBuilderBase &B, Type *Ty) {
  BasicBlock &Entry = B.GetInsertBlock()->getParent()->getEntryBlock();
  return IRBuilder<>(&Entry, Entry.begin())
      .CreateAlloca(Ty, nullptr, "poly.slot");
}

/// The original may never have looked at a value that is poison.
static Value *frozen(IRBuilderBase &B, Value *V) {
  return isa<Constant>(V) || isGuaranteedNotToBeUndefOrPoison(V)
             ? V
             : B.CreateFreeze(V);
}

Value *Guard::checked(Intrinsic::ID Operation, Value *A, Value *C) {
  Value *Both = B.CreateBinaryIntrinsic(Operation, A, C);
  Fits = B.CreateLogicalAnd(Fits, B.CreateNot(B.CreateExtractValue(Both, 1)));
  return B.CreateExtractValue(Both, 0);
}

Value *Guard::add(Value *A, Value *C) {
  if (match(A, m_Zero()) || match(C, m_Zero()))
    return match(A, m_Zero()) ? C : A;
  return checked(Intrinsic::sadd_with_overflow, A, C);
}

Value *Guard::subtract(Value *A, Value *C) {
  return match(C, m_Zero()) ? A : checked(Intrinsic::ssub_with_overflow, A, C);
}

Value *Guard::multiply(Value *A, Value *C) {
  if (match(A, m_One()) || match(C, m_Zero()))
    return C;
  if (match(C, m_One()) || match(A, m_Zero()))
    return A;
  return checked(Intrinsic::smul_with_overflow, A, C);
}

Value *Guard::number(const Polynomial &P, bool MustFit) {
  if (auto It = Numbers.find({P, MustFit}); It != Numbers.end())
    return It->second;
  bool IsBounded = !P.mentions([&](SymbolId Id) {
    return !Symbols[Id].IsBounded && Symbols[Id].Ty->getScalarSizeInBits() > 32;
  });
  bool Checks = MustFit && !(IsBounded && Symbols.magnitude(P) < 0x1p62);
  Value *Sum = nullptr;
  for (const Polynomial::Term &T : P.terms()) {
    Value *Product = T.Factor == 1 ? nullptr : B.getInt64(T.Factor);
    for (SymbolId Id : T.Symbols) {
      Value *V = symbol(Id);
      V = V->getType()->isPointerTy()
              ? B.CreatePtrToInt(V, B.getInt64Ty())
              : B.CreateIntCast(V, B.getInt64Ty(),
                                !V->getType()->isIntegerTy(1));
      Product = !Product ? V
                : Checks ? multiply(V, Product)
                         : B.CreateMul(V, Product);
    }
    Product = Product ? Product : B.getInt64(1);
    Sum = !Sum     ? Product
          : Checks ? add(Sum, Product)
                   : B.CreateAdd(Sum, Product);
  }
  return Numbers[{P, MustFit}] = Sum ? Sum : B.getInt64(0);
}

Value *Guard::valueOf(const Polynomial &P, Type *Ty) {
  if (std::optional<SymbolId> Only = P.asSymbol();
      Only && Symbols[*Only].Ty == Ty)
    return symbol(*Only);
  if (!Ty->isPointerTy())
    return B.CreateTrunc(number(P, /*MustFit=*/false), Ty);
  std::optional<SymbolId> Base = Symbols.base(P);
  if (!Base)
    return B.CreateIntToPtr(number(P, /*MustFit=*/false), Ty);
  Value *Pointer = symbol(*Base);
  return B.CreatePtrAdd(Pointer,
                        number(P - Polynomial::of(*Base), /*MustFit=*/false));
}

Value *Guard::expression(const isl::ast_expr &Expr,
                         ArrayRef<std::string> Parameters, bool IsCondition) {
  StringMap<Value *> Names;
  for (const std::string &Name : Parameters)
    Names[Name] = number(Polynomial::of(Symbols.named(Name)));
  IndexEmitter Emitter(B, Names, B.getInt64Ty());
  return frozen(B, IsCondition ? Emitter.condition(Expr) : Emitter.value(Expr));
}

Value *Guard::function(const isl::pw_aff &F) {
  if (!count(F.n_piece()))
    return B.getInt64(0);
  isl::pw_aff OfParameters = trimmed(onParameters(F));
  return expression(toExpression(OfParameters), parametersUsed(OfParameters),
                    /*IsCondition=*/false);
}

Value *Guard::copy(const Symbol &S) {
  SmallVector<Value *> Operands;
  const auto &Original = *cast<Instruction>(S.Origin);
  for (auto [Number, P] : enumerate(S.Operands))
    Operands.push_back(valueOf(P, Original.getOperand(Number)->getType()));
  if (Original.isIntDivRem()) {
    Value *&Divisor = Operands[1];
    Value *Traps = B.CreateIsNull(Divisor);
    if (is_contained({Instruction::SDiv, Instruction::SRem},
                     Original.getOpcode()))
      Traps = B.CreateOr(
          Traps,
          B.CreateAnd(
              B.CreateICmpEQ(Divisor, Constant::getAllOnesValue(S.Ty)),
              B.CreateICmpEQ(Operands[0], B.getInt(APInt::getSignedMinValue(
                                              S.Ty->getIntegerBitWidth())))));
    Divisor = B.CreateSelect(Traps, ConstantInt::get(S.Ty, 1), Divisor);
  }
  Instruction *Copy = Original.clone();
  for (auto [Number, Operand] : enumerate(Operands))
    Copy->setOperand(Number, Operand);
  Copy->dropPoisonGeneratingAnnotations();
  Copy->dropUBImplyingAttrsAndMetadata();
  return frozen(B, B.Insert(Copy));
}

Value *Guard::hoistedLoad(SymbolId Id) {
  const Symbol &S = Symbols[Id];
  auto Load = find_if(Assumed.Loads, [&](const model::HoistedLoad &Candidate) {
    return Candidate.Value == Id;
  });
  // Unless it is from a table of the guard's own, the address is only valid if
  // the original gets as far as loading from it.
  if (Load == Assumed.Loads.end()) {
    if (!Symbols.has(S.Operands.front(), Kind::Table))
      return nullptr;
  } else if (Load->Reached) {
    Value *Reached = B.CreateIsNotNull(number(*Load->Reached));
    emitChecksBefore(Load->Position);
    test(Reached, "a loop is empty");
  }
  return frozen(
      B, B.CreateAlignedLoad(S.Ty, valueOf(S.Operands.front(), B.getPtrTy()),
                             Align(1)));
}

Value *Guard::allocate(SymbolId Id) {
  for (auto [Wanted, Slot] : zip(Assumed.Allocations, Allocated)) {
    if (Wanted.Address != Id)
      continue;
    Value *Alignment = B.getInt64(ScratchAlignment);
    Value *Bytes =
        B.CreateAnd(add(number(Wanted.Bytes), Alignment), -ScratchAlignment);
    test(B.CreateICmpULE(Bytes, B.getInt64(MaxParameter)),
         "a size is too large");
    Value *Memory = B.CreateCall(
        B.GetInsertBlock()->getModule()->getOrInsertFunction(
            "aligned_alloc", B.getPtrTy(), B.getInt64Ty(), B.getInt64Ty()),
        {Alignment, Bytes});
    B.CreateStore(Memory, Slot);
    test(B.CreateIsNotNull(Memory), "no scratch memory");
    return Memory;
  }
  // An omitted allocation is only ever compared. It lies where no memory does.
  constexpr uint64_t Nowhere = uint64_t(1) << 62, Apart = uint64_t(1) << 48;
  return B.CreateIntToPtr(B.getInt64(Nowhere + Id * Apart), B.getPtrTy());
}

void Guard::release() {
  for (Value *Slot : Allocated)
    B.CreateCall(B.GetInsertBlock()->getModule()->getOrInsertFunction(
                     "free", B.getVoidTy(), B.getPtrTy()),
                 B.CreateLoad(B.getPtrTy(), Slot));
}

Value *Guard::emitSymbol(SymbolId Id) {
  const Symbol &S = Symbols[Id];
  switch (S.K) {
  case Kind::Outside:
    return frozen(B, S.Origin);
  case Kind::Load:
    return S.Origin ? frozen(B, S.Origin) : hoistedLoad(Id);
  case Kind::Copy:
    return copy(S);
  case Kind::Sum:
    return number(S.Operands.front(), /*MustFit=*/false);
  case Kind::Quotient: {
    Value *Top = number(S.Operands[0]);
    Value *Bottom = B.CreateBinaryIntrinsic(
        Intrinsic::smax, number(S.Operands[1]), B.getInt64(1));
    if (const APInt *Power; match(Bottom, m_Power2(Power)))
      return B.CreateAShr(Top, Power->logBase2());
    return B.CreateAdd(B.CreateSDiv(Top, Bottom),
                       B.CreateAShr(B.CreateSRem(Top, Bottom), 63));
  }
  case Kind::Table: {
    Value *Table = createSlot(B, ArrayType::get(S.Ty, S.Operands.size()));
    for (auto [Number, Pointer] : enumerate(S.Operands)) {
      Value *Entry = valueOf(Pointer, S.Ty);
      B.CreateStore(Entry, B.CreateConstGEP1_64(S.Ty, Table, Number));
    }
    return Table;
  }
  case Kind::Scratch:
    return allocate(Id);
  case Kind::Least:
  case Kind::Greatest:
    return extreme(Id);
  case Kind::Function:
    return function(S.Function);
  case Kind::Entry:
  case Kind::Counter:
  case Kind::Row:
  case Kind::Data:
    return nullptr;
  }
  llvm_unreachable("all kinds are handled");
}

Value *Guard::symbol(SymbolId Id) {
  const Symbol &S = Symbols[Id];
  auto [It, IsNew] = Values.try_emplace(Id);
  Value *V = IsNew ? emitSymbol(Id) : It->second;
  if (!V) {
    // A load whose safety depends on its own result, or that never happens.
    test(B.getFalse(), "a bound cannot be read in advance");
    V = Constant::getNullValue(S.Ty);
  }
  if (IsNew && S.IsBounded && S.Ty->getScalarSizeInBits() > 32) {
    Value *Shifted =
        B.CreateAdd(B.CreateSExt(V, B.getInt64Ty()), B.getInt64(MaxParameter));
    Fits = B.CreateLogicalAnd(
        Fits, B.CreateICmpULE(Shifted, B.getInt64(2 * MaxParameter)));
  }
  return Values[Id] = V;
}

bool Guard::isAvailable(const Polynomial &P) const {
  return !P.mentions([&](SymbolId Id) {
    const Symbol &S = Symbols[Id];
    if (Values.lookup(Id) || (S.K == Kind::Load && S.Origin))
      return false;
    if (S.K == Kind::Least || S.K == Kind::Greatest)
      return !Scanned.contains(Id);
    if (Values.contains(Id))
      return true;
    if (S.K == Kind::Load && none_of(Assumed.Loads, [&](const auto &Load) {
          return Load.Value == Id && !Load.Reached;
        }))
      return true;
    if (S.K == Kind::Function)
      return any_of(parametersUsed(S.Function), [&](StringRef Name) {
        return !isAvailable(Polynomial::of(Symbols.named(Name)));
      });
    return any_of(S.Operands, [&](const Polynomial &Operand) {
      return !isAvailable(Operand);
    });
  });
}
