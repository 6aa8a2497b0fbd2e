//===- Body.cpp - The expression graph of one statement -------------------===//

#include "Body.h"
#include "Memory.h"
#include "Steps.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace llvm;
using namespace llvm::PatternMatch;
using namespace poly;
using namespace poly::model;

namespace {

using Condition = std::optional<OpId>;

class BodyBuilder {
public:
  BodyBuilder(Nest &N, Indices &Values, ArrayRef<const Access *> Stores,
              const SmallPtrSetImpl<Instruction *> &Done);
  Body build();
  Body build(ArrayRef<Polynomial> Numbers, SmallVectorImpl<OpId> &Results);

private:
  OpId add(Op New);
  OpId constant(Constant *C);
  OpId compute(unsigned Opcode, Type *Ty, ArrayRef<OpId> Operands);
  OpId polynomial(const Polynomial &P, Type *Ty);
  OpId symbol(SymbolId Id);
  OpId missing(Value *V);

  OpId value(Value *V);
  OpId findOrCompute(Instruction &I);
  OpId recompute(Instruction &I);
  OpId address(GetElementPtrInst &GEP);
  std::optional<OpId> rarePart(Instruction &I);
  OpId choice(PHINode &Phi);
  OpId load(const Access &A);
  std::optional<SymbolId> flagIn(const Element &E) const;
  OpId loadEither(Value *Condition, const Access &Then, const Access &Else);
  OpId negated(OpId Test);
  OpId reaches(SwitchInst &Switch, const BasicBlock *To);
  Op access(const Access &A, Op::Kind K);

  Condition both(Condition A, Condition B);
  Condition inDomain(const Place &Where);
  Condition runs(const Block *Decider, const Block *Given);
  Condition taken(const Edge &E, const Block *Given);
  Condition happens(const Point &P);

  Nest &N;
  Indices &Values;
  const SmallPtrSetImpl<Instruction *> &Done;
  Body Result;
  /// Where all the loads happen.
  Point At;
  Type *BoolTy, *IndexTy;
  DenseMap<Value *, OpId> OpOf;
  DenseMap<std::pair<const Block *, const Block *>, Condition> Runs;
  SmallVector<std::pair<Element, OpId>> Loaded;
  unsigned Recursion = 0;
};

} // namespace

BodyBuilder::BodyBuilder(Nest &N, Indices &Values,
                         ArrayRef<const Access *> Stores,
                         const SmallPtrSetImpl<Instruction *> &Done)
    : N(N), Values(Values), Done(Done), At(Stores.front()->At),
      BoolTy(Type::getInt1Ty(At.In->IR->getContext())),
      IndexTy(Type::getInt64Ty(At.In->IR->getContext())) {
  Result.Stores.assign(Stores.begin(), Stores.end());
  for (const Access *Store : Stores) {
    while (!At.In->dominates(Store->At.In))
      At.In = At.In->Dominator;
    if (Store->At.On != At.On)
      At.On = nullptr;
  }
  // The body also runs when data has sent control down another path.
  At.AfterAnyPath = true;
}

OpId BodyBuilder::add(Op New) {
  Result.Ops.push_back(std::move(New));
  return Result.Ops.size() - 1;
}

OpId BodyBuilder::constant(Constant *C) {
  return add({.K = Op::Kind::Constant, .Ty = C->getType(), .Constant = C});
}

OpId BodyBuilder::compute(unsigned Opcode, Type *Ty, ArrayRef<OpId> Operands) {
  return add({.K = Op::Kind::Compute,
              .Ty = Ty,
              .Operands = to_vector<3>(Operands),
              .Opcode = Opcode});
}

OpId BodyBuilder::missing(Value *V) {
  Result.Missing.insert(V);
  return constant(PoisonValue::get(V->getType()));
}

/// As an i64.
OpId BodyBuilder::symbol(SymbolId Id) {
  const Symbol &S = N.Symbols[Id];
  if (S.Depth && S.K != Symbol::Kind::Data &&
      !N.Symbols.isAffine(Polynomial::of(Id))) {
    N.fail("a subscript is too irregular");
    return constant(PoisonValue::get(IndexTy));
  }
  if (S.Depth && S.K != Symbol::Kind::Data)
    return add({.K = Op::Kind::Affine,
                .Ty = IndexTy,
                .Affine = N.affine(Polynomial::of(Id), *At.Where)});
  OpId Own = S.Depth ? value(S.Origin)
                     : add({.K = Op::Kind::Input, .Ty = S.Ty, .Input = Id});
  if (S.Ty == IndexTy)
    return Own;
  return compute(S.Ty->isPointerTy() ? Instruction::PtrToInt
                 : S.Ty == BoolTy    ? Instruction::ZExt
                                     : Instruction::SExt,
                 IndexTy, Own);
}

OpId BodyBuilder::polynomial(const Polynomial &P, Type *Ty) {
  if (Ty->isPointerTy())
    return compute(Instruction::IntToPtr, Ty, polynomial(P, IndexTy));
  // A parameter would cost the guard a range check, and isl a dimension.
  bool IsPlain = !P.mentions([&](SymbolId Id) {
    return !N.Symbols[Id].Depth && !N.Symbols[Id].IsBounded;
  });
  if (IsPlain && N.Symbols.isAffine(P))
    return add(
        {.K = Op::Kind::Affine, .Ty = Ty, .Affine = N.affine(P, *At.Where)});
  std::optional<OpId> Sum;
  for (const Polynomial::Term &T : P.terms()) {
    std::optional<OpId> Product;
    if (T.Factor != 1 || T.Symbols.empty())
      Product = constant(ConstantInt::getSigned(IndexTy, T.Factor));
    for (SymbolId Id : T.Symbols)
      Product = Product
                    ? compute(Instruction::Mul, IndexTy, {*Product, symbol(Id)})
                    : symbol(Id);
    Sum = Sum ? compute(Instruction::Add, IndexTy, {*Sum, *Product}) : Product;
  }
  return Ty == IndexTy ? *Sum : compute(Instruction::Trunc, Ty, *Sum);
}

Condition BodyBuilder::both(Condition A, Condition B) {
  if (!A || !B)
    return A ? A : B;
  // Unlike an and, this hides a B that was never meant to be computed.
  return compute(Instruction::Select, BoolTy,
                 {*A, *B, constant(ConstantInt::getFalse(BoolTy))});
}

Condition BodyBuilder::inDomain(const Place &Where) {
  if (!Where.In->contains(At.Where->In) || &Where == At.Where)
    return std::nullopt;
  isl::set Domain = atDepth(Where.Domain, At.Where->depth());
  isl::set Known = N.known(*At.Where);
  if (holds(Known.is_subset(Domain)))
    return std::nullopt;
  return add({.K = Op::Kind::Affine,
              .Ty = BoolTy,
              .Affine = indicator(Domain.gist(Known))});
}

OpId BodyBuilder::negated(OpId Test) {
  return compute(Instruction::Xor, BoolTy,
                 {Test, constant(ConstantInt::getTrue(BoolTy))});
}

OpId BodyBuilder::reaches(SwitchInst &Switch, const BasicBlock *To) {
  bool IsDefault = Switch.getDefaultDest() == To;
  Condition Any;
  for (auto Case : Switch.cases()) {
    if ((Case.getCaseSuccessor() == To) == IsDefault)
      continue;
    OpId Equal =
        compute(Instruction::ICmp, BoolTy,
                {value(Switch.getCondition()), constant(Case.getCaseValue())});
    Result.Ops[Equal].Predicate = CmpInst::ICMP_EQ;
    Any = Any ? compute(Instruction::Or, BoolTy, {*Any, Equal}) : Equal;
  }
  if (!Any)
    return constant(ConstantInt::getBool(BoolTy, IsDefault));
  return IsDefault ? negated(*Any) : *Any;
}

Condition BodyBuilder::taken(const Edge &E, const Block *Given) {
  Condition Before = runs(E.Decider, Given);
  if (!E.Condition)
    return Before;
  // A segment that runs is not empty.
  for (const Level *L = At.Where->In; L; L = L->Parent)
    if (L->Listed && L->Listed->Test == &E)
      return Before;
  if (auto *Switch = dyn_cast<SwitchInst>(E.From->IR->getTerminator()))
    return both(Before, reaches(*Switch, E.To));
  OpId Test = value(E.Condition);
  return both(Before, E.OnTrue ? Test : negated(Test));
}

/// Whether data lets \p Decider run, if it lets \p Given run.
Condition BodyBuilder::runs(const Block *Decider, const Block *Given) {
  if (!Decider || Decider == Given)
    return std::nullopt;
  if (auto It = Runs.find({Decider, Given}); It != Runs.end())
    return It->second;
  Condition Any;
  for (const Edge *E : Decider->Entries) {
    Condition Here =
        Decider->Entries.size() > 1 ? inDomain(*E->Where) : std::nullopt;
    Here = both(Here, taken(*E, Given));
    if (!Here)
      return Runs[{Decider, Given}] = std::nullopt;
    Any = Any ? compute(Instruction::Select, BoolTy,
                        {*Any, constant(ConstantInt::getTrue(BoolTy)), *Here})
              : Here;
  }
  return Runs[{Decider, Given}] = Any;
}

Condition BodyBuilder::happens(const Point &P) {
  Condition Here =
      P.In->dominates(At.In) && !P.On ? std::nullopt : inDomain(*P.Where);
  return both(Here,
              P.On ? taken(*P.On, nullptr) : runs(P.In->Decider, nullptr));
}

Op BodyBuilder::access(const Access &A, Op::Kind K) {
  Op New{.K = K, .Ty = A.Ty, .Array = A.Target.Array, .Alignment = A.Alignment};
  for (const Polynomial &P : A.Target.Subscripts)
    New.Subscripts.push_back(N.Symbols.isAffine(P)
                                 ? Subscript{N.affine(P, *At.Where)}
                                 : Subscript{{}, polynomial(P, IndexTy)});
  if (K == Op::Kind::Store ||
      N.Shapes[A.Target.Array].Kind != Array::Storage::Local)
    New.Guard = happens(A.At);
  return New;
}

/// The condition that chooses between two affine elements, if there is one.
std::optional<SymbolId> BodyBuilder::flagIn(const Element &E) const {
  SmallSetVector<SymbolId, 2> Data;
  E.Address.mentions([&](SymbolId Id) {
    if (N.Symbols[Id].K == Symbol::Kind::Data)
      Data.insert(Id);
    return false;
  });
  if (Data.size() == 1 && N.Symbols[Data[0]].Ty == BoolTy)
    return Data[0];
  return std::nullopt;
}

OpId BodyBuilder::loadEither(Value *Condition, const Access &Then,
                             const Access &Else) {
  OpId Test = value(Condition);
  auto Arm = [&](const Access &A, OpId IsChosen) {
    Op New = access(A, Op::Kind::Load);
    New.Guard = both(New.Guard, IsChosen);
    return add(std::move(New));
  };
  return compute(Instruction::Select, Then.Ty,
                 {Test, Arm(Then, Test), Arm(Else, negated(Test))});
}

OpId BodyBuilder::load(const Access &A) {
  if (A.Condition)
    return loadEither(A.Condition, A, *A.Otherwise);
  // a[c ? i : i + 1] becomes c ? a[i] : a[i + 1], which needs no gather.
  if (std::optional<SymbolId> Flag = flagIn(A.Target)) {
    auto Given = [&](bool Truth) {
      Access Own = A;
      for (Polynomial &P : Own.Target.Subscripts)
        P = P.substitute([&](SymbolId Id) {
          return Id == Flag ? Polynomial(Truth) : Polynomial::of(Id);
        });
      return Own;
    };
    return loadEither(N.Symbols[*Flag].Origin, Given(true), Given(false));
  }
  for (const auto &[Target, Id] : Loaded)
    if (Target == A.Target && Result.Ops[Id].Ty == A.Ty)
      return Id;
  OpId Id = add(access(A, Op::Kind::Load));
  if (!Result.Ops[Id].Guard)
    Loaded.emplace_back(A.Target, Id);
  return Id;
}

OpId BodyBuilder::choice(PHINode &Phi) {
  const Block &B = *N.definer(&Phi);
  auto ValueOn = [&](const Edge *E) {
    return value(Phi.getIncomingValueForBlock(E->From->IR));
  };
  OpId Chosen = ValueOn(B.Entries.front());
  for (const Edge *E : drop_begin(B.Entries)) {
    if (ValueOn(E) == ValueOn(B.Entries.front()))
      continue;
    Condition Here = taken(*E, B.Dominator->Decider);
    Chosen = Here ? compute(Instruction::Select, Phi.getType(),
                            {*Here, ValueOn(E), Chosen})
                  : ValueOn(E);
  }
  return Chosen;
}

OpId BodyBuilder::address(GetElementPtrInst &GEP) {
  SmallMapVector<Value *, APInt, 4> Scaled;
  APInt Offset(64, 0);
  GEP.collectOffset(N.Layout, 64, Scaled, Offset);
  OpId Sum = compute(
      Instruction::Add, IndexTy,
      {compute(Instruction::PtrToInt, IndexTy, value(GEP.getPointerOperand())),
       constant(ConstantInt::get(IndexTy, Offset))});
  for (auto &[Subscript, Bytes] : Scaled) {
    OpId Wide = value(Subscript);
    if (Subscript->getType() != IndexTy)
      Wide = compute(Instruction::SExt, IndexTy, Wide);
    Sum = compute(
        Instruction::Add, IndexTy,
        {Sum, compute(Instruction::Mul, IndexTy,
                      {Wide, constant(ConstantInt::get(IndexTy, Bytes))})});
  }
  return compute(Instruction::IntToPtr, GEP.getType(), Sum);
}

static bool isCostly(const Instruction &I) {
  const auto *Call = dyn_cast<CallInst>(&I);
  if (!Call)
    return I.getOpcode() == Instruction::FDiv ||
           I.getOpcode() == Instruction::FRem ||
           (I.isIntDivRem() && !isa<Constant>(I.getOperand(1)));
  return is_contained({Intrinsic::not_intrinsic, Intrinsic::sqrt,
                       Intrinsic::exp, Intrinsic::exp2, Intrinsic::log,
                       Intrinsic::log2, Intrinsic::log10, Intrinsic::pow,
                       Intrinsic::sin, Intrinsic::cos, Intrinsic::tan,
                       Intrinsic::tanh},
                      Call->getIntrinsicID());
}

/// One half of the result of a call like __muldc3.
std::optional<OpId> BodyBuilder::rarePart(Instruction &I) {
  Value *Whole = nullptr;
  uint64_t Part = 0;
  if (auto *Extract = dyn_cast<ExtractValueInst>(&I))
    std::tie(Whole, Part) =
        std::pair(Extract->getOperand(0), Extract->getIndices()[0]);
  else if (!match(&I, m_ExtractElt(m_Value(Whole), m_ConstantInt(Part))))
    return std::nullopt;
  auto *Call = dyn_cast<CallInst>(Whole);
  const Block *Definer = N.definer(Whole);
  if (!Call || !Definer || !Definer->Decider || Definer != N.definer(&I) ||
      !isComplexArithmetic(Call->getCalledOperand()->getName()))
    return std::nullopt;
  Op New{.K = Op::Kind::Compute,
         .Ty = I.getType(),
         .Opcode = Instruction::Call,
         .Callee = Call->getCalledFunction(),
         .RarePart = Part};
  for (Value *Argument : Call->args())
    New.Operands.push_back(value(Argument));
  New.Guard = happens(N.pointOf(*Call));
  Result.Costly.insert(Call);
  return add(std::move(New));
}

OpId BodyBuilder::recompute(Instruction &I) {
  if (std::optional<OpId> Part = rarePart(I))
    return *Part;
  auto *Call = dyn_cast<CallInst>(&I);
  auto *GEP = dyn_cast<GetElementPtrInst>(&I);
  if (GEP && isIndexType(I.getType()) && all_of(GEP->indices(), [](Value *V) {
        return isIndexType(V->getType());
      }))
    return address(*GEP);
  if (I.getType()->isAggregateType() ||
      !isa<UnaryOperator, BinaryOperator, CastInst, CmpInst, SelectInst,
           FreezeInst, CallInst>(I)) {
    N.fail("the nest holds an instruction that Poly does not model: " +
               Twine(I.getOpcodeName()),
           I.getDebugLoc());
    return missing(&I);
  }

  Op New{.K = Op::Kind::Compute, .Ty = I.getType(), .Opcode = I.getOpcode()};
  for (Value *Operand : Call ? Call->args() : I.operands())
    New.Operands.push_back(value(Operand));
  if (isa<FPMathOperator>(I))
    New.Flags = I.getFastMathFlags();
  if (auto *Compare = dyn_cast<CmpInst>(&I))
    New.Predicate = Compare->getPredicate();
  if (Call) {
    New.Callee = Call->getCalledFunction();
    New.SetsErrno = N.Finder.roleOf(I) == Role::SetsErrno;
  }
  if (!isSafeToSpeculativelyExecute(&I)) {
    Condition Guard = happens(N.pointOf(I));
    if (Call)
      New.Guard = Guard;
    else if (Guard)
      New.Operands[1] = compute(
          Instruction::Select, New.Ty,
          {*Guard, New.Operands[1], constant(ConstantInt::get(New.Ty, 1))});
  }
  if (isCostly(I) || New.SetsErrno)
    Result.Costly.insert(&I);
  return add(std::move(New));
}

OpId BodyBuilder::findOrCompute(Instruction &I) {
  auto *Phi = dyn_cast<PHINode>(&I);
  const Access *Own = N.LoadOf.lookup(&I);
  if (Values.isMoved(I)) {
    Polynomial P = Values.evaluate(&I, *At.Where).Value;
    if (N.Symbols.isFixed(P))
      return polynomial(P, I.getType());
    N.fail("a field of the records that are swapped is used as data; copy it "
           "to a local variable before the loops",
           I.getDebugLoc());
    return missing(&I);
  }
  if (Phi && !Own && Values.isInduction(*Phi))
    return polynomial(Values.evaluate(Phi, *At.Where).Value, I.getType());
  if (const Access *Holder = findHolder(N, &I, At))
    return load(*Holder);

  Point Origin = N.pointOf(I);
  if (!Origin.Where->In->contains(At.Where->In))
    return missing(&I);
  if (Own) {
    // It may come after the first store, or in an arm of a condition.
    Point Start = At;
    --Start.Position;
    auto IsChanged = [&](const Access *A) {
      return A && (Origin.Position > At.Position
                       ? isOverwritten(N, A->Target, Start, Origin)
                       : isOverwritten(N, A->Target, Origin, At));
    };
    return IsChanged(Own) || IsChanged(Own->Otherwise) ? missing(&I)
                                                       : load(*Own);
  }
  if (Phi && isSelect(N, *Phi))
    return choice(*Phi);
  if (Phi || isa<LoadInst>(I)) {
    N.fail("a row's address or length is used as a value", I.getDebugLoc());
    return missing(&I);
  }
  if (N.Finder.roleOf(I) == Role::SetsErrno
          ? Origin.Where != At.Where || Done.contains(&I)
          : isCostly(I) && Origin.Where->In != At.Where->In)
    return missing(&I);
  return recompute(I);
}

OpId BodyBuilder::value(Value *V) {
  constexpr unsigned MaxRecursion = 500;
  V = N.resolve(V);
  if (auto It = OpOf.find(V); It != OpOf.end())
    return It->second;
  SaveAndRestore Deeper(Recursion, Recursion + 1);
  if (Recursion > MaxRecursion || V->getType()->isMetadataTy())
    N.fail("an expression in the nest is too complex");
  if (N.hasFailed())
    return 0;
  OpId Id;
  if (isa<UndefValue>(V))
    Id = constant(Constant::getNullValue(V->getType()));
  else if (auto *C = dyn_cast<Constant>(V); C && C->isManifestConstant())
    Id = constant(C);
  else if (std::optional<Polynomial> Fixed = Values.fixed(V))
    Id = add({.K = Op::Kind::Input,
              .Ty = V->getType(),
              .Input = Fixed->leading().Symbols.front()});
  else
    Id = findOrCompute(*cast<Instruction>(V));
  return OpOf[V] = Id;
}

/// Replaces both arms of a branch by what decides the branch itself.
static void joinArms(SmallVectorImpl<const Block *> &Deciders) {
  auto ForkOf = [](const Block *B) {
    return B && B->Entries.size() == 1 && B->Entries.front()->Condition
               ? B->Entries.front()
               : nullptr;
  };
  while (const Edge *Last = ForkOf(Deciders.back())) {
    auto *Other = find_if(Deciders, [&](const Block *B) {
      const Edge *E = ForkOf(B);
      return E && E->From == Last->From && E->OnTrue != Last->OnTrue;
    });
    if (Other == Deciders.end())
      return;
    Deciders.erase(Other);
    Deciders.back() = Last->Decider;
  }
}

Body BodyBuilder::build() {
  struct Write {
    const Access *First;
    Op Store;
    /// It happens where any of these runs.
    SmallVector<const Block *, 2> Deciders;
  };
  SmallVector<Write, 2> Writes;
  for (const Access *A : Result.Stores) {
    OpId Stored = A->Source ? load(*A->Source) : value(A->Value);
    Op Store = access(*A, Op::Kind::Store);
    Store.Operands = {Stored};
    // The arms of a condition that store to one element become one store.
    auto Previous = find_if(reverse(Writes), [&](const Write &W) {
      return W.Store.Array == Store.Array;
    });
    if (Previous == Writes.rend() || !Store.Guard || !Previous->Store.Guard ||
        A->At.On || Previous->First->At.On ||
        Previous->First->Target != A->Target ||
        Previous->Store.Ty != Store.Ty || !isAffine(N, A->Target)) {
      Writes.push_back({A, std::move(Store), {A->At.In->Decider}});
      continue;
    }
    Op &Both = Previous->Store;
    Both.Operands = {compute(Instruction::Select, Store.Ty,
                             {*Store.Guard, Stored, Both.Operands.front()})};
    Both.Alignment = std::min(Both.Alignment, Store.Alignment);
    Previous->Deciders.push_back(A->At.In->Decider);
    joinArms(Previous->Deciders);
    Both.Guard =
        Previous->Deciders.size() == 1
            ? runs(Previous->Deciders.front(), nullptr)
            : compute(Instruction::Or, BoolTy, {*Both.Guard, *Store.Guard});
  }
  for (Write &W : Writes)
    Result.Ops.push_back(std::move(W.Store));
  return std::move(Result);
}

Body BodyBuilder::build(ArrayRef<Polynomial> Numbers,
                        SmallVectorImpl<OpId> &Results) {
  for (const Polynomial &P : Numbers)
    Results.push_back(polynomial(P, IndexTy));
  Result.Stores.clear();
  return std::move(Result);
}

Body model::buildNumbers(Nest &N, Indices &Values, const Point &At,
                         ArrayRef<Polynomial> Numbers,
                         SmallVectorImpl<OpId> &Results) {
  Access Anchor{At};
  SmallPtrSet<Instruction *, 1> None;
  return BodyBuilder(N, Values, &Anchor, None).build(Numbers, Results);
}

Body model::buildBody(Nest &N, Indices &Values, ArrayRef<const Access *> Stores,
                      const SmallPtrSetImpl<Instruction *> &Done) {
  return BodyBuilder(N, Values, Stores, Done).build();
}
