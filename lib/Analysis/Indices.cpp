//===- Indices.cpp - Integers and addresses as polynomials ----------------===//

#include "Indices.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace llvm;
using namespace llvm::PatternMatch;
using namespace poly;
using namespace poly::model;

using Kind = Symbol::Kind;

constexpr unsigned MaxRecursion = 200;

bool model::isIndexType(const Type *Ty) {
  return Ty->isPointerTy()
             ? Ty->getPointerAddressSpace() == 0
             : Ty->isIntegerTy() && Ty->getIntegerBitWidth() <= 64;
}

static unsigned bitsOf(const Value *V) {
  return V->getType()->isPointerTy() ? 64 : V->getType()->getIntegerBitWidth();
}

/// The result of \p I, whose operands are extended or not.
static Index resultOf(const Value &I, const Polynomial &P, bool IsExtended) {
  if (IsExtended || bitsOf(&I) == 64)
    return {P};
  return {P.wrapped(bitsOf(&I)), P.isConstant()};
}

Index Indices::evaluate(Value *V, Place &At) {
  V = N.resolve(V);
  if (!isIndexType(V->getType()) || N.hasFailed())
    return {Symbols.data(V)};
  if (const auto *Integer = dyn_cast<ConstantInt>(V))
    return {bitsOf(V) == 1 ? Integer->isOne() : Integer->getSExtValue()};
  if (isa<UndefValue>(V))
    return {0};
  if (auto It = Evaluated.find({V, &At}); It != Evaluated.end())
    return It->second;

  SaveAndRestore Deeper(Recursion, Recursion + 1);
  const Block *Definer = N.definer(V);
  Index Result;
  if (Recursion > MaxRecursion) {
    Result = {Definer ? Symbols.data(V) : Symbols.outside(V)};
  } else if (Definer && !Definer->Where->In->contains(At.In)) {
    // The value is left over from the last iteration of finished loops.
    Result = evaluate(V, *Definer->Where);
    for (const Level *L = Definer->Where->In; !L->contains(At.In);
         L = L->Parent)
      Result.Value = L->Listed && Symbols.depth(Result.Value) >= L->Depth
                         ? Symbols.data(V)
                         : Symbols.withCounter(Result.Value, L->Depth, L->Last);
    if (Symbols.has(Result.Value, Kind::Data))
      Result = {Symbols.data(V)};
  } else if (auto *I = dyn_cast<Instruction>(V)) {
    Result = evaluateInstruction(*I, At);
  } else {
    auto *GEP = dyn_cast<GEPOperator>(V);
    std::optional<Index> Address = GEP ? address(*GEP, At) : std::nullopt;
    Result = Address ? *Address : Index{Symbols.outside(V)};
  }
  return Evaluated[{V, &At}] = Result;
}

Index Indices::evaluateInstruction(Instruction &I, Place &At) {
  Block *Definer = N.definer(&I);
  std::optional<Index> Result;
  if (bitsOf(&I) == 1)
    return opaque(I, At);
  if (isMoved(I)) {
    Result = valueWith(Moved->historyOf(&I), I.getType());
  } else if (Definer && N.Finder.roleOf(I) == Role::Allocates) {
    Result = Index{Symbols.scratch(&I)};
  } else if (auto *Phi = dyn_cast<PHINode>(&I)) {
    if (Definer)
      Result = Definer->isHeader()
                   ? induction(*Phi)
                   : merge(*Phi, Definer->Entries, *Definer->Where);
  } else if (auto *Load = dyn_cast<LoadInst>(&I)) {
    Result = load(*Load, At);
  } else if (auto *GEP = dyn_cast<GEPOperator>(&I)) {
    Result = address(*GEP, At);
  } else if (auto *Cast = dyn_cast<CastInst>(&I)) {
    Result = conversion(*Cast, At);
  } else if (auto *Select = dyn_cast<SelectInst>(&I)) {
    Result = select(*Select, At);
  } else if (auto *Compare = dyn_cast<CmpIntrinsic>(&I); Compare && Definer) {
    Result = ordering(*Compare, At);
  } else if (auto *Call = dyn_cast<IntrinsicInst>(&I)) {
    Result = extremum(*Call, At);
  } else if (isa<FreezeInst>(I)) {
    // The flags that made it extended may be what makes it poison.
    Polynomial P = evaluate(I.getOperand(0), At).Value;
    Result = resultOf(I, P,
                      P.asSymbol() && Symbols.isFixed(P) &&
                          Symbols[*P.asSymbol()].Ty == I.getType());
  } else if (I.isIntDivRem() || match(&I, m_Shr(m_Value(), m_Value()))) {
    Result = division(I, At);
  } else {
    Result = arithmetic(I, At);
    if (!Result && I.isBitwiseLogicOp())
      Result = bitwise(I, At);
  }
  constexpr unsigned MaxTerms = 64, MaxDegree = 8;
  if (Result && Result->Value.terms().size() <= MaxTerms &&
      Result->Value.degree() <= MaxDegree)
    return *Result;
  return opaque(I, At);
}

static bool canCopyToGuard(const Instruction &I) {
  // The guard makes its divisions safe.
  return !isa<PHINode, LoadInst>(I) &&
         (I.isIntDivRem() ? I.getType()->isIntegerTy()
                          : isSafeToSpeculativelyExecute(&I));
}

/// The operands that a Copy symbol lists.
static iterator_range<Use *> valueOperands(Instruction &I) {
  auto *Call = dyn_cast<CallBase>(&I);
  return Call ? Call->args() : I.operands();
}

Index Indices::opaque(Instruction &I, Place &At) {
  if (!N.definer(&I))
    return {Symbols.outside(&I)};
  if (std::optional<Index> Bound = reloadedBound(I))
    return *Bound;
  if (canCopyToGuard(I)) {
    SmallVector<Polynomial> Operands;
    for (Value *Operand : valueOperands(I)) {
      std::optional<Polynomial> P = isIndexType(Operand->getType())
                                        ? evaluate(Operand, At).Value
                                        : fixed(Operand);
      if (!P || !Symbols.isFixed(*P))
        break;
      Operands.push_back(*P);
    }
    if (Operands.size() == size_t(size(valueOperands(I))))
      return {Symbols.copy(I, Operands)};
  }
  if (!I.getType()->isIntegerTy() || bitsOf(&I) == 1)
    return {Symbols.data(&I)};

  constexpr unsigned MaxTableBits = 20;
  KnownBits Known = computeKnownBits(&I, N.Layout);
  ConstantRange Range =
      computeConstantRange(&I, /*ForSigned=*/true)
          .intersectWith(ConstantRange::fromKnownBits(Known, true),
                         ConstantRange::Signed);
  if (!Range.isEmptySet() && Range.getMinSignedBits() <= MaxTableBits)
    return {Symbols.data(&I, {Range.getSignedMin().getSExtValue(),
                              Range.getSignedMax().getSExtValue()})};
  if (I.getOpcode() == Instruction::URem ||
      I.getOpcode() == Instruction::SRem) {
    std::optional<Polynomial> Divisor = exact(I.getOperand(1), At);
    if (Divisor && Symbols.isFixed(*Divisor)) {
      N.require(*Divisor, 1, INT64_MAX, At, failure::Wraps);
      bool IsSigned = I.getOpcode() == Instruction::SRem;
      return {Symbols.data(&I, {IsSigned ? 1 - *Divisor : 0, *Divisor - 1})};
    }
  }
  return {Symbols.data(&I)};
}

std::optional<Polynomial> Indices::fixed(Value *V) {
  V = N.resolve(V);
  if (!N.definer(V))
    return Symbols.outside(V);
  if (auto It = Fixed.find(V); It != Fixed.end())
    return It->second;
  auto &I = *cast<Instruction>(V);
  if (N.Finder.roleOf(I) == Role::Allocates)
    return Symbols.scratch(&I);
  SaveAndRestore Deeper(Recursion, Recursion + 1);
  if (Recursion > MaxRecursion || !canCopyToGuard(I))
    return std::nullopt;
  SmallVector<Polynomial> Operands;
  for (Value *Operand : valueOperands(I)) {
    std::optional<Polynomial> P = fixed(Operand);
    if (!P)
      return Fixed[V] = std::nullopt;
    Operands.push_back(*P);
  }
  return Fixed[V] = Symbols.copy(I, Operands);
}

std::optional<Polynomial> Indices::fit(const Index &X, unsigned Bits,
                                       Place &At) {
  const Polynomial &P = X.Value;
  if (Symbols.has(P, Kind::Data) || Symbols.hasAddress(P))
    return std::nullopt;
  if (!X.IsExtended)
    N.require(P, minIntN(Bits), maxIntN(Bits), At, failure::Wraps);
  else if (P.degree() == 1 && Symbols.isAffine(P) && !P.asSymbol())
    Symbols.bound(P);
  else if (!P.isConstant() && !P.asSymbol())
    N.require(P, INT64_MIN, INT64_MAX, At, failure::Wraps);
  return P;
}

std::optional<Polynomial> Indices::exact(Value *V, Place &At) {
  if (!isIndexType(V->getType()))
    return std::nullopt;
  return fit(evaluate(V, At), bitsOf(V), At);
}

std::optional<Polynomial> Indices::nonNegative(Value *V, Place &At) {
  std::optional<Polynomial> P = exact(V, At);
  if (!P || (P->isConstant() && P->constant() < 0))
    return std::nullopt;
  N.require(*P, 0, INT64_MAX, At, failure::Wraps);
  return P;
}

std::optional<Index> Indices::arithmetic(Instruction &I, Place &At) {
  unsigned Opcode = I.getOpcode();
  bool KeepsSign = isa<OverflowingBinaryOperator>(I) && I.hasNoSignedWrap();
  User *Source = &I;
  WithOverflowInst *Checked;
  if (match(&I, m_ExtractValue<0>(m_WithOverflowInst(Checked)))) {
    Opcode = Checked->getBinaryOp();
    Source = Checked;
  } else if (match(&I, m_DisjointOr(m_Value(), m_Value()))) {
    Opcode = Instruction::Add;
    KeepsSign = true;
  } else if (match(&I, m_Not(m_Value()))) {
    Index X = evaluate(I.getOperand(0), At);
    return resultOf(I, -1 - X.Value, X.IsExtended);
  }
  if (!is_contained({Instruction::Add, Instruction::Sub, Instruction::Mul,
                     Instruction::Shl},
                    Opcode))
    return std::nullopt;

  Index A = evaluate(Source->getOperand(0), At);
  Index B = evaluate(Source->getOperand(1), At);
  KeepsSign &= A.IsExtended && B.IsExtended;
  if (Opcode == Instruction::Add)
    return resultOf(I, withoutAddresses(A.Value + B.Value), KeepsSign);
  if (Opcode == Instruction::Sub)
    return resultOf(I, withoutAddresses(A.Value - B.Value), KeepsSign);
  if (Opcode == Instruction::Mul)
    return resultOf(I, A.Value * B.Value, KeepsSign);
  uint64_t Shift = B.Value.constant();
  if (!B.Value.isConstant() || Shift >= std::min(bitsOf(&I), 63U))
    return std::nullopt;
  return resultOf(I, A.Value * (int64_t(1) << Shift), KeepsSign);
}

std::optional<Index> Indices::address(GEPOperator &GEP, Place &At) {
  SmallMapVector<Value *, APInt, 4> Scaled;
  APInt Offset(64, 0);
  if (!GEP.collectOffset(N.Layout, 64, Scaled, Offset))
    return std::nullopt;
  Polynomial Address =
      evaluate(GEP.getPointerOperand(), At).Value + Offset.getSExtValue();
  for (auto &[Subscript, Bytes] : Scaled) {
    if (!isIndexType(Subscript->getType()) || bitsOf(Subscript) == 1)
      return std::nullopt;
    Index X = evaluate(Subscript, At);
    std::optional<Polynomial> P =
        X.IsExtended ? X.Value : fit(X, bitsOf(Subscript), At);
    if (!P)
      return std::nullopt;
    Address += *P * Bytes.getSExtValue();
  }
  return Index{Address};
}

/// Whether only the low \p Bits of what is computed from \p Wide are used, as
/// when LLVM widens a counter that may be negative with a zero extension.
static bool isOnlyTruncated(const Instruction &Wide, unsigned Bits) {
  constexpr unsigned MaxValues = 32;
  SmallSetVector<const User *, 8> Slice(from_range, Wide.users());
  for (unsigned I = 0; I < Slice.size(); ++I) {
    const auto *User = cast<Instruction>(Slice[I]);
    const auto *Trunc = dyn_cast<TruncInst>(User);
    if (Trunc && bitsOf(Trunc) <= Bits && !Trunc->hasNoSignedWrap())
      continue;
    if (I > MaxValues ||
        !is_contained<unsigned>({Instruction::PHI, Instruction::Add,
                                 Instruction::Sub, Instruction::Mul},
                                User->getOpcode()))
      return false;
    Slice.insert_range(User->users());
  }
  return true;
}

std::optional<Index> Indices::conversion(CastInst &Cast, Place &At) {
  Value *Source = Cast.getOperand(0);
  if (!isIndexType(Source->getType()))
    return std::nullopt;
  unsigned Bits = bitsOf(Source);
  if (Bits == 1) {
    isl::set True = N.definer(Source) ? condition(Source, At) : isl::set();
    if (True.is_null() || !involvesCounters(True))
      return std::nullopt;
    return Index{function(indicator(True), 1, At) *
                 (isa<SExtInst>(Cast) ? -1 : 1)};
  }
  Index X = evaluate(Source, At);
  if (auto *Trunc = dyn_cast<TruncInst>(&Cast))
    return resultOf(Cast, X.Value, X.IsExtended && Trunc->hasNoSignedWrap());
  if (isa<IntToPtrInst>(Cast) && !Symbols.base(X.Value))
    return std::nullopt;
  if (!isa<SExtInst, ZExtInst>(Cast))
    return Bits == bitsOf(&Cast) ? std::optional(X) : std::nullopt;
  if (X.IsExtended && (isa<SExtInst>(Cast) || Cast.hasNonNeg()))
    return X;
  if (isa<ZExtInst>(Cast) && Bits >= 32 && isOnlyTruncated(Cast, Bits))
    return Index{X.Value};
  if (std::optional<Index> Listed = ofLists(Cast, X, At))
    return Listed;
  // Bytes and shorts use their sign bit too often to assume otherwise.
  if (Symbols.has(X.Value, Kind::Data) || Symbols.hasAddress(X.Value) ||
      (Bits < 32 && Symbols.isFixed(X.Value)))
    return std::nullopt;
  if (isa<SExtInst>(Cast))
    return Index{fit(X, Bits, At).value_or(X.Value)};
  if (X.Value.isConstant())
    return Index{int64_t(X.Value.constant() & maxUIntN(Bits))};
  N.require(X.Value, 0, X.IsExtended ? INT64_MAX : maxUIntN(Bits), At,
            failure::Wraps);
  return Index{X.Value};
}

Polynomial Indices::function(const isl::pw_aff &F, double Magnitude,
                             Place &At) {
  return Symbols.function(simplifiedOn(F, N.known(At)), Magnitude);
}

std::optional<Polynomial> Indices::divideExactly(const Polynomial &P,
                                                 int64_t Divisor, Place &At) {
  // Of each term, one factor is taken to be a multiple: a stride in bytes.
  Polynomial Rest = P;
  for (;;) {
    Rest = N.withEquals(Rest);
    Polynomial Odd = Rest.filter(
        [&](const Polynomial::Term &T) { return T.Factor % Divisor != 0; });
    if (Odd.isZero())
      return Rest.dividedBy(Divisor);
    auto Rank = [&](SymbolId Id) {
      const Symbol &S = Symbols[Id];
      if (S.Depth || S.K == Kind::Quotient || !S.Ty->isIntegerTy(64))
        return 0;
      return S.K == Kind::Load || isa_and_present<LoadInst>(S.Origin) ? 2 : 1;
    };
    const Monomial &Factors = Odd.leading().Symbols;
    const SymbolId *Best = max_element(
        Factors, [&](SymbolId A, SymbolId B) { return Rank(A) < Rank(B); });
    if (Best == Factors.end() || !Rank(*Best))
      return std::nullopt;
    Polynomial Whole = Polynomial::of(*Best);
    Polynomial Multiple = Symbols.quotient(Whole, Divisor) * Divisor;
    N.Requirements.push_back(
        {Whole - Multiple, 0, 0, false, &At, N.Now, failure::Stride});
    N.addEqual(*Best, Multiple);
  }
}

std::optional<Polynomial> Indices::floorQuotient(const Polynomial &P,
                                                 int64_t Divisor, Place &At) {
  if (std::optional<Polynomial> Whole = P.withoutConstant().dividedBy(Divisor))
    return *Whole + floorDivide(P.constant(), Divisor);
  if (Symbols.isFixed(P))
    return Symbols.quotient(P, Divisor);
  if (!Symbols.isAffine(P) || Divisor > MaxParameter)
    return std::nullopt;
  return function(
      N.affine(P, At).scale_down(isl::val(N.Ctx, long(Divisor))).floor(),
      Symbols.magnitude(P) / Divisor + 1, At);
}

std::optional<Index> Indices::division(Instruction &I, Place &At) {
  unsigned Opcode = I.getOpcode(), Bits = bitsOf(&I);
  bool IsRemainder = Opcode == Instruction::SRem || Opcode == Instruction::URem;
  bool IsSigned = Opcode == Instruction::SDiv || Opcode == Instruction::SRem ||
                  Opcode == Instruction::AShr;
  Value *Top = I.getOperand(0);
  const auto *Constant = dyn_cast<ConstantInt>(I.getOperand(1));
  if (!Constant) {
    if (I.isShift() || !N.definer(&I))
      return std::nullopt;
    Polynomial P = evaluate(Top, At).Value;
    Polynomial Period = evaluate(I.getOperand(1), At).Value;
    if (Symbols.isFixed(P) || !Symbols.isFixed(Period) || Period.isZero())
      return std::nullopt;
    // What is left of a slice after some of its rows.
    Polynomial Offset = Symbols.factor(P).Offset;
    if (std::optional<Polynomial> Rows = (P - Offset).dividedBy(Period);
        Rows && !Period.isConstant() && nonNegative(Top, At) &&
        exact(I.getOperand(1), At)) {
      N.require(Period, 1, INT64_MAX, At, failure::Stride);
      Polynomial Whole = Symbols.quotient(Offset, Period);
      return Index{IsRemainder ? Offset - Whole * Period : Whole + *Rows};
    }
    // A periodic subscript, like (i + 1) % n, is assumed to wrap only once.
    if (!IsRemainder || !Symbols.isAffine(P - Period) ||
        any_of(P.terms(), [](const auto &T) {
          return !T.Symbols.empty() && T.Factor != 1 && T.Factor != -1;
        }))
      return std::nullopt;
    if (!(IsSigned ? exact(Top, At) : nonNegative(Top, At)) ||
        !nonNegative(I.getOperand(1), At))
      return std::nullopt;
    if (IsSigned)
      N.require(P + Period, 1, INT64_MAX, At, failure::Wraps);
    N.require(2 * Period - P, 1, INT64_MAX, At, failure::Wraps);
    isl::set Past = whereNonNegative(N.affine(P - Period, At));
    return cases({{Past.complement(), {P}}, {Past, {P - Period}}}, At);
  }

  int64_t Divisor = Constant->getSExtValue();
  if (Divisor <= 0 || (I.isShift() && Divisor >= std::min(Bits, 62U)))
    return std::nullopt;
  if (I.isShift())
    Divisor = int64_t(1) << Divisor;
  Index X = evaluate(Top, At);
  if (Symbols.has(X.Value, Kind::Data) || Symbols.hasAddress(X.Value))
    return ofLists(I, X, At);
  if (std::optional<Polynomial> Low = X.Value.dividedBy(Divisor);
      Low && I.isShift()) {
    // Shifting up and down again is how LLVM extends part of a register.
    unsigned Kept = Bits - Constant->getZExtValue();
    N.require(*Low, IsSigned ? minIntN(Kept) : 0,
              IsSigned ? maxIntN(Kept) : maxUIntN(Kept), At, failure::Wraps);
    return Index{*Low};
  }

  std::optional<Polynomial> P =
      IsSigned ? exact(Top, At) : nonNegative(Top, At);
  if (!P)
    return std::nullopt;
  constexpr int64_t WidestElement = 16;
  bool ScalesStride = Opcode == Instruction::AShr && P->degree() > 1 &&
                      Divisor <= WidestElement;
  if (ScalesStride || (!IsRemainder && I.isExact() && P->asSymbol()))
    if (std::optional<Polynomial> Q = divideExactly(*P, Divisor, At))
      return Index{*Q};

  std::optional<Polynomial> Down = floorQuotient(*P, Divisor, At);
  if (!Down)
    return std::nullopt;
  auto Result = [&](const Polynomial &Q) {
    return Index{IsRemainder ? *P - Q * Divisor : Q};
  };
  if (IsSigned && !I.isShift() && !N.isNonNegative(*P, At)) {
    if (Symbols.isFixed(*P))
      return std::nullopt;
    std::optional<Polynomial> Up = floorQuotient(-*P, Divisor, At);
    if (!Up || !Symbols.isAffine(*P))
      return std::nullopt;
    isl::set Positive = whereNonNegative(N.affine(*P, At));
    return cases(
        {{Positive, Result(*Down)}, {Positive.complement(), Result(-*Up)}}, At);
  }
  Polynomial Value = Result(*Down).Value;
  // As one symbol, a remainder stays in one subscript.
  if (IsRemainder && !Symbols.isFixed(Value) && Symbols.isAffine(Value))
    return Index{function(N.affine(Value, At), Divisor, At)};
  if (IsRemainder && Value.degree() > 0 && Symbols.isFixed(Value))
    return std::nullopt;
  return Index{Value};
}

std::optional<Index> Indices::bitwise(Instruction &I, Place &At) {
  const auto *Constant = dyn_cast<ConstantInt>(I.getOperand(1));
  if (!Constant)
    return std::nullopt;
  const APInt &Mask = Constant->getValue();
  Index X = evaluate(I.getOperand(0), At);
  if (Symbols.has(X.Value, Kind::Data) || Symbols.hasAddress(X.Value))
    return std::nullopt;
  bool IsAnd = I.getOpcode() == Instruction::And;
  // A wide mask is a zero extension, less the low bits that are known anyway.
  if (IsAnd && Mask.isShiftedMask() && !Mask.isNegative() &&
      Mask.getActiveBits() >= 31) {
    Polynomial Low = X.Value.wrapped(Mask.getActiveBits());
    int64_t Unit = int64_t(1) << Mask.countr_zero();
    if (!Low.withoutConstant().dividedBy(Unit) && Symbols.isFixed(Low))
      return std::nullopt;
    N.require(Low, 0, Mask.getSExtValue() + (Unit - 1), At, failure::Wraps);
    std::optional<Polynomial> Units = floorQuotient(Low, Unit, At);
    return Units ? std::optional(Index{*Units * Unit}) : std::nullopt;
  }
  if (Symbols.isFixed(X.Value) || !Symbols.isAffine(X.Value))
    return std::nullopt;

  auto LowBits = [&](unsigned Count) {
    isl::val Modulus(N.Ctx, long(1) << Count);
    return function(N.affine(X.Value, At).mod(Modulus), 1 << Count, At);
  };
  constexpr unsigned MaxBits = 16;
  if (IsAnd && Mask.isMask() && Mask.countr_one() <= MaxBits)
    return Index{LowBits(Mask.countr_one())};
  if (IsAnd && Mask.isNegatedPowerOf2() && Mask.countr_zero() <= MaxBits)
    return resultOf(I, X.Value - LowBits(Mask.countr_zero()), X.IsExtended);
  if (I.getOpcode() != Instruction::Xor || !Mask.isMask() ||
      Mask.countr_one() > MaxBits || Mask.isNegative())
    return std::nullopt;
  return resultOf(
      I, X.Value + Mask.getSExtValue() - 2 * LowBits(Mask.countr_one()),
      X.IsExtended);
}

/// The lesser of a length and of what is left of an array, as in Rust's chunks
/// and step_by, is taken to be the length.
std::optional<Index> Indices::fullChunk(Value *Length, Value *Left, Place &At) {
  if (!Symbols.isFixed(evaluate(Length, At).Value))
    return std::nullopt;
  Value *Divisor = nullptr, *Dividend;
  if (match(Left, m_Add(m_UDiv(m_Value(Dividend), m_Value(Divisor)), m_One())))
    Left = Dividend;
  else
    Divisor = nullptr;
  Polynomial Rest = evaluate(Left, At).Value;
  if ((Divisor && !Symbols.isFixed(evaluate(Divisor, At).Value)) ||
      Symbols.isFixed(Rest) ||
      any_of(Symbols.factor(Rest).Products, [&](const Factored::Product &P) {
        return !Symbols.isAffine(P.Varying) || P.Varying.leading().Factor > 0;
      }))
    return std::nullopt;
  std::optional<Polynomial> Full = nonNegative(Length, At);
  std::optional<Polynomial> Step = Divisor ? nonNegative(Divisor, At) : 1;
  if (!Full || !Step || !nonNegative(Left, At))
    return std::nullopt;
  N.require(Rest - (Divisor ? (*Full - 1) * *Step : *Full), 0, INT64_MAX, At,
            failure::Stride);
  return Index{*Full};
}

std::optional<Index> Indices::extremum(IntrinsicInst &Call, Place &At) {
  Intrinsic::ID Id = Call.getIntrinsicID();
  auto *MinMax = dyn_cast<MinMaxIntrinsic>(&Call);
  bool Subtracts = Id == Intrinsic::usub_sat;
  if (!MinMax && !Subtracts && Id != Intrinsic::abs)
    return std::nullopt;
  Value *Left = Call.getArgOperand(0), *Right = Call.getArgOperand(1);
  bool IsMax = Id != Intrinsic::smin && Id != Intrinsic::umin;
  bool ClampsSize = IsMax && Id != Intrinsic::abs &&
                    match(Right, m_SpecificInt_ICMP(ICmpInst::ICMP_ULE,
                                                    APInt(bitsOf(Left), 2)));
  if (!N.definer(&Call) && !ClampsSize)
    return std::nullopt;

  Polynomial A = evaluate(Left, At).Value;
  Polynomial B = Id == Intrinsic::abs ? -A : evaluate(Right, At).Value;
  if (Symbols.isFixed(A) && Symbols.isFixed(B)) {
    // Front ends clamp sizes at zero, and real sizes are above it.
    Polynomial Sizes = A.withoutConstant();
    if (!ClampsSize || Sizes.isZero() ||
        any_of(Sizes.terms(), [](const auto &T) { return T.Factor < 0; }) ||
        !exact(Left, At))
      return std::nullopt;
    N.require(A, B.constant(), INT64_MAX, At, failure::Empty);
    return Index{Subtracts ? A - B : A};
  }
  if (!Symbols.isAffine(A) || !Symbols.isAffine(B)) {
    if (Symbols.isFixed(B))
      std::swap(Left, Right);
    return IsMax ? std::nullopt : fullChunk(Left, Right, At);
  }
  if (Id == Intrinsic::abs) {
    N.require(A, -maxIntN(bitsOf(Left)), maxIntN(bitsOf(Left)), At,
              failure::Wraps);
  } else {
    for (Value *Operand : {Left, Right})
      if (!(MinMax && MinMax->isSigned() ? exact(Operand, At)
                                         : nonNegative(Operand, At)))
        return std::nullopt;
  }
  isl::pw_aff F = N.affine(A, At), G = N.affine(B, At);
  Polynomial Result =
      function(IsMax ? F.max(G) : F.min(G),
               std::max(Symbols.magnitude(A), Symbols.magnitude(B)), At);
  return Index{Subtracts ? Result - B : Result};
}

std::optional<Index> Indices::ordering(CmpIntrinsic &Compare, Place &At) {
  auto Side = [&](Value *V) {
    return Compare.isSigned() ? exact(V, At) : nonNegative(V, At);
  };
  std::optional<Polynomial> A = Side(Compare.getLHS()),
                            B = Side(Compare.getRHS());
  if (!A || !B || !Symbols.isAffine(*A - *B))
    return std::nullopt;
  return cases({{whereNonNegative(N.affine(*B - *A - 1, At)), {-1}},
                {whereZero(N.affine(*A - *B, At)), {0}},
                {whereNonNegative(N.affine(*A - *B - 1, At)), {1}}},
               At);
}

std::optional<Index> Indices::byData(Value *Condition, const Index &Then,
                                     const Index &Else) {
  Polynomial Distance = Then.Value - Else.Value;
  if (!Symbols.isFixed(Distance) || Symbols.hasAddress(Distance) ||
      Symbols.isFixed(Else.Value))
    return std::nullopt;
  return Index{Else.Value +
                   Distance * Symbols.data(N.resolve(Condition), {0, 1}),
               Then.IsExtended && Else.IsExtended};
}

/// Whether a loop of the region ends when its counter reaches \p Bound.
static bool endsLoop(const Value &Bound, const Nest &N) {
  return any_of(Bound.users(), [&](const User *Test) {
    const auto *Compare = dyn_cast<ICmpInst>(Test);
    const Loop *L =
        Compare ? N.Finder.Loops.getLoopFor(Compare->getParent()) : nullptr;
    return L && L->getLatchCmpInst() == Compare &&
           any_of(N.R.Loops, [&](const Loop *Top) { return Top->contains(L); });
  });
}

std::optional<Index> Indices::select(SelectInst &Select, Place &At) {
  // flang makes all extents zero if one is.
  Value *Other, *Extent;
  if (match(&Select, m_Select(m_SpecificICmp(ICmpInst::ICMP_EQ, m_Value(Other),
                                             m_Zero()),
                              m_Zero(), m_Value(Extent))) &&
      !isa<Constant>(Extent) && endsLoop(Select, N) && fixed(Other) &&
      assume(Select.getCondition(), false, N.top(), failure::Empty))
    return evaluate(Extent, At);
  if (!N.definer(&Select))
    return std::nullopt;
  isl::set True = condition(Select.getCondition(), At);
  if (True.is_null())
    return byData(Select.getCondition(), evaluate(Select.getTrueValue(), At),
                  evaluate(Select.getFalseValue(), At));
  if (holds(N.known(At).is_subset(True)))
    return evaluate(Select.getTrueValue(), At);
  if (holds(N.known(At).is_disjoint(True)))
    return evaluate(Select.getFalseValue(), At);
  // Each side need only behave where it is chosen.
  Place &Then = N.addPlace(At.In, At.Domain.intersect(True));
  Place &Else = N.addPlace(At.In, At.Domain.subtract(True));
  Index A = evaluate(Select.getTrueValue(), Then);
  Index B = evaluate(Select.getFalseValue(), Else);
  if (!involvesCounters(True) && Symbols.isFixed(A.Value) &&
      Symbols.isFixed(B.Value))
    return std::nullopt;
  // LLVM writes (t % 2) * n as a select. As a product it keeps its stride.
  Polynomial Distance = A.Value - B.Value;
  if (Symbols.isFixed(Distance) && !Symbols.hasAddress(Distance) &&
      !Distance.isConstant() &&
      (Distance.degree() > 1 || holds(True.involves_locals()))) {
    isl::pw_aff Flag = indicator(True);
    for (int64_t Phase : {0, 1}) {
      if (!At.depth())
        break;
      isl::pw_aff Parity =
          N.affine(Symbols.counter(std::max(1U, depthUsed(Flag))) + Phase, At)
              .mod(isl::val(N.Ctx, 2));
      if (holds(Parity.is_equal(Flag)))
        Flag = Parity;
    }
    return Index{B.Value + Distance * function(Flag, 1, At),
                 A.IsExtended && B.IsExtended};
  }
  return cases({{True, A}, {True.complement(), B}}, At);
}

bool Indices::isZeroOn(Polynomial P, const isl::set &Domain) {
  if (P.isConstant() || Symbols.isAffine(P))
    return P.isZero();
  for (const isl::aff &Equality : equalities(Domain)) {
    Polynomial Zero = Symbols.function(Equality, 0);
    unsigned Depth = Symbols.depth(Zero);
    if (!Depth || Symbols.has(Zero, Kind::Function))
      continue;
    Polynomial Counter = Symbols.counter(Depth);
    for (const Polynomial &Value : {Counter - Zero, Counter + Zero})
      if (Symbols.depth(Value) < Depth)
        P = Symbols.withCounter(P, Depth, Value);
  }
  return P.isZero();
}

std::optional<Index> Indices::cases(ArrayRef<std::pair<isl::set, Index>> Cases,
                                    Place &At) {
  const Polynomial &First = Cases.front().second.Value;
  bool IsExtended =
      all_of(Cases, [](const auto &Case) { return Case.second.IsExtended; });
  if (all_of(Cases, [&](const auto &C) { return C.second.Value == First; }))
    return Index{First, IsExtended};

  // PRE leaves phis like (i == 0 ? 0 : n * i), where one case fits all.
  for (const Index &Candidate : make_second_range(Cases))
    if (!Symbols.has(Candidate.Value, Kind::Data) &&
        all_of(Cases, [&](const auto &Case) {
          return isZeroOn(Case.second.Value - Candidate.Value,
                          N.known(At).intersect(Case.first));
        }))
      return Index{Candidate.Value, IsExtended};

  // What the cases share need not be affine.
  Polynomial Shared = Symbols.isAffine(First) ? 0 : First;
  isl::pw_aff Choice;
  double Magnitude = 0;
  for (const auto &[Where, X] : Cases) {
    Polynomial Own = X.Value - Shared;
    if (!Symbols.isAffine(Own))
      return std::nullopt;
    isl::pw_aff Piece = N.affine(Own, At).intersect_domain(Where);
    Choice = &Where == &Cases.front().first
                 ? Piece
                 : Choice.union_add(Piece.subtract_domain(Choice.domain()));
    Magnitude = std::max(Magnitude, Symbols.magnitude(Own));
  }
  return Index{Shared + function(Choice, Magnitude, At), IsExtended};
}
