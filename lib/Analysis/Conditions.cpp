//===- Conditions.cpp - Branch conditions as sets -------------------------===//

#include "Indices.h"

#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace llvm;
using namespace llvm::PatternMatch;
using namespace poly;
using namespace poly::model;

/// Conditions are not cached, so their depth must stay small.
constexpr unsigned RecursionPerLevel = 16, MaxRecursion = 200;

std::optional<std::pair<Polynomial, Polynomial>>
Indices::sides(ICmpInst &Compare, Place &At) {
  Value *Left = Compare.getOperand(0), *Right = Compare.getOperand(1);
  if (!isIndexType(Left->getType()) || Left->getType()->isIntegerTy(1) ||
      isa<ConstantPointerNull>(Right))
    return std::nullopt;
  Polynomial A = evaluate(Left, At).Value, B = evaluate(Right, At).Value;
  if (Symbols.has(A, Symbol::Kind::Data) || Symbols.has(B, Symbol::Kind::Data))
    return ComparesLists ? listedSides(Compare, At) : std::nullopt;
  if (std::optional<SymbolId> Base = Symbols.base(A);
      Base && Symbols[*Base].K == Symbol::Kind::Scratch &&
      isa<ConstantPointerNull>(Right))
    return std::pair<Polynomial, Polynomial>(1, 0);
  if (Symbols.hasAddress(A) || Symbols.hasAddress(B)) {
    if (Left->getType()->isIntegerTy() && !Left->getType()->isIntegerTy(64))
      return std::nullopt;
    if (std::optional<Polynomial> Distance =
            fit({withoutAddresses(A - B)}, 64, At))
      return std::pair(*Distance, Polynomial());
    return std::nullopt;
  }
  std::optional<Polynomial> X = exact(Left, At), Y = exact(Right, At);
  return X && Y ? std::optional(std::pair(*X, *Y)) : std::nullopt;
}

/// No object spans the ends of the address space, so addresses compare as
/// their distance does.
static CmpInst::Predicate predicateOf(const ICmpInst &Compare, bool OnAddress) {
  return OnAddress || Compare.hasSameSign() ? Compare.getSignedPredicate()
                                            : Compare.getPredicate();
}

/// Where \p P is zero, or is not negative.
isl::set Indices::solve(Polynomial P, bool IsEquation, Place &At) {
  isl::set All = isl::set::universe(loopSpace(N.Ctx, At.depth()));
  Polynomial Variable = P.withoutConstant();
  if (Variable.isZero() ||
      (Variable.degree() == 1 && Symbols.isAffine(Variable) &&
       Symbols.magnitude(Variable) < std::abs(double(P.constant())))) {
    Symbols.bound(Variable);
    return (IsEquation ? P.isZero() : P.constant() >= 0) ? All
                                                         : All.complement();
  }
  if (int64_t Common = Variable.content(); Common > 1)
    if (std::optional<Polynomial> Smaller = Variable.dividedBy(Common)) {
      if (IsEquation && P.constant() % Common)
        return All.complement();
      P = *Smaller + floorDivide(P.constant(), Common);
    }

  // A distance in bytes between addresses is taken to be whole elements.
  if (Polynomial Offset = Symbols.factor(P).Offset;
      Symbols.has(Offset, Symbol::Kind::Sum))
    if (int64_t Step = (P - Offset).content(); Step > 1 && IsEquation)
      if (std::optional<Polynomial> Steps = divideExactly(Offset, Step, At))
        P = (P - Offset).dividedBy(Step).value_or(0) + *Steps;

  if (!Symbols.isAffine(P)) {
    // A loop with a run-time step: Step * i + Offset becomes i + Offset / Step.
    Factored Parts = Symbols.factor(P);
    if (Parts.Products.size() != 1)
      return {};
    auto [Step, Varying] = Parts.Products.front();
    int64_t Scale = Varying.content();
    Varying = Varying.dividedBy(Scale).value_or(Varying);
    if (!Symbols.isAffine(Varying) || Symbols.hasAddress(P) ||
        Step * Scale * Varying + Parts.Offset != P)
      return {};
    N.require(Step, 1, INT64_MAX, At, failure::Stride);
    Step = Step * Scale;
    Polynomial Steps = Symbols.quotient(Parts.Offset, Step);
    if (IsEquation)
      N.require(Parts.Offset - Steps * Step, 0, 0, At, failure::Stride);
    P = Varying + Steps;
    if (!Symbols.isAffine(P))
      return {};
  }
  isl::pw_aff F = N.affine(P, At);
  return IsEquation ? whereZero(F) : whereNonNegative(F);
}

isl::set Indices::comparison(ICmpInst &Compare, Place &At, bool IsBound) {
  auto Sides = sides(Compare, At);
  if (!Sides)
    return {};
  auto [A, B] = *Sides;
  CmpInst::Predicate Predicate = predicateOf(
      Compare, Symbols.hasAddress(evaluate(Compare.getOperand(0), At).Value));
  if (ICmpInst::isGT(Predicate) || ICmpInst::isLE(Predicate))
    std::swap(A, B);
  // With constants this large the difference may wrap.
  if (Symbols.magnitude(A.constant()) + Symbols.magnitude(B.constant()) >
      0x1p62) {
    constexpr int64_t Far = int64_t(1) << 61;
    auto Clamp = [&](const Polynomial &P) {
      return P.isConstant() ? std::clamp(P.constant(), -Far, Far) : P;
    };
    if (A.isConstant() == B.isConstant() || A.degree() + B.degree() > 1 ||
        !Symbols.isAffine(A.isConstant() ? B : A))
      return {};
    A = Clamp(A);
    B = Clamp(B);
  }

  bool IsEquation = ICmpInst::isEquality(Predicate);
  isl::set Result = solve(IsEquation ? B - A : B - A - 1, IsEquation, At);
  if (Result.is_null())
    return {};
  if (ICmpInst::isUnsigned(Predicate)) {
    // Each negative side turns the signed answer round.
    for (const Polynomial &Side : {A, B}) {
      if (N.isNonNegative(Side, At))
        continue;
      if (!Side.isConstant() &&
          (IsBound || Symbols.isFixed(Side) || !Symbols.isAffine(Side))) {
        N.require(Side, 0, INT64_MAX, At, failure::Wraps);
        continue;
      }
      isl::set Positive = solve(Side, /*IsEquation=*/false, At);
      Result =
          Result.intersect(Positive).unite(Result.unite(Positive).complement());
    }
  }
  bool IsNegated = Predicate == ICmpInst::ICMP_NE ||
                   ICmpInst::isGE(Predicate) || ICmpInst::isLE(Predicate);
  return IsNegated ? Result.complement() : Result;
}

/// Where a header phi is true that flips in each iteration, as LLVM makes of a
/// parity, or that is constant after the first, as in a loop that runs twice.
isl::set Indices::carriedFlag(PHINode &Phi, Place &At, bool IsBound) {
  const Block &Header = *N.definer(&Phi);
  const Level &L = *Header.Where->In;
  Value *Next = nextValue(Phi, *L.Source);
  if (!Next || Header.Entries.size() != 1 ||
      (!isa<ConstantInt>(Next) && !match(Next, m_Not(m_Specific(&Phi)))))
    return {};
  const Edge &Entry = *Header.Entries.front();
  isl::set First = condition(Phi.getIncomingValueForBlock(Entry.From->IR),
                             *Entry.Where, IsBound);
  if (First.is_null())
    return {};
  First = atDepth(First, At.depth());
  isl::pw_aff Passed = N.affine(Symbols.counter(L.Depth) - L.First, At);
  if (auto *Later = dyn_cast<ConstantInt>(Next)) {
    isl::set Start = whereZero(Passed);
    return Later->isOne() ? First.unite(Start.complement())
                          : First.intersect(Start);
  }
  isl::set Odd = whereZero(Passed.add_constant(1).mod(isl::val(N.Ctx, 2)));
  return First.subtract(Odd).unite(Odd.subtract(First)).coalesce();
}

static bool joinsFloatTests(Value *V) {
  return match(V, m_LogicalOp(m_FCmp(m_Value(), m_Value()),
                              m_FCmp(m_Value(), m_Value())));
}

isl::set Indices::condition(Value *V, Place &At, bool IsBound) {
  V = N.resolve(V);
  SaveAndRestore Deeper(Recursion, Recursion + RecursionPerLevel);
  if (N.hasFailed() || Recursion > MaxRecursion)
    return {};
  const Block *Definer = N.definer(V);
  Value *Left, *Right;
  bool IsAnd = match(V, m_LogicalAnd());
  if (joinsFloatTests(V)) {
    // One flag will do, as for a complex beta == 0.
  } else if (match(V, m_SpecificICmp(ICmpInst::ICMP_SLT,
                                     m_Xor(m_Value(Left), m_Value(Right)),
                                     m_Zero())) &&
             !fixed(V) && fixed(Right)) {
    // Fortran's modulo asks if the signs differ.
    if (std::optional<Polynomial> P = exact(Left, At);
        P && nonNegative(Right, At))
      return solve(-1 - *P, /*IsEquation=*/false, At);
  } else if (match(V, m_LogicalOp(m_Value(Left), m_Value(Right)))) {
    isl::set A = condition(Left, At, IsBound);
    isl::set B = A.is_null() ? A : condition(Right, At, IsBound);
    if (!B.is_null())
      return (IsAnd ? A.intersect(B) : A.unite(B)).coalesce();
  } else if (match(V, m_Not(m_Value(Left)))) {
    isl::set A = condition(Left, At, IsBound);
    return A.is_null() ? A : A.complement();
  } else if (match(V, m_Freeze(m_Value(Left)))) {
    return condition(Left, At, IsBound);
  } else if (auto *Compare = dyn_cast<ICmpInst>(V)) {
    // As a set, an open test like mode != 0 would split every domain in two.
    isl::set Result = comparison(*Compare, At, IsBound);
    if (!Result.is_null() &&
        (!Compare->isEquality() || IsBound || involvesCounters(Result) ||
         holds(N.known(At).is_subset(Result)) ||
         holds(N.known(At).is_disjoint(Result)) ||
         !Symbols.isFixed(evaluate(V, At).Value)))
      return Result;
  } else if (match(V, m_Trunc(m_Value(Left))) && isIndexType(Left->getType())) {
    Polynomial P = evaluate(Left, At).Value;
    if (!Symbols.isFixed(P) && Symbols.isAffine(P))
      return whereZero(N.affine(P + 1, At).mod(isl::val(N.Ctx, 2)));
  } else if (auto *Phi = dyn_cast<PHINode>(V);
             Phi && Definer && !Definer->isHeader() &&
             Definer->Where->In->contains(At.In)) {
    isl::set Result = isl::set::empty(loopSpace(N.Ctx, At.depth()));
    for (const Edge *E : Definer->Entries) {
      isl::set Part = condition(Phi->getIncomingValueForBlock(E->From->IR),
                                *E->Where, IsBound);
      if (Part.is_null() || E->Condition || E->Decider != Definer->Decider)
        return {};
      Result =
          Result.unite(atDepth(Part.intersect(E->Where->Domain), At.depth()));
    }
    return Result.coalesce();
  } else if (Phi && Definer && Definer->Where->In->contains(At.In)) {
    if (isl::set Result = carriedFlag(*Phi, At, IsBound); !Result.is_null())
      return Result;
  }
  // Any other fixed condition becomes a parameter that is zero or one.
  Polynomial Flag = evaluate(V, At).Value;
  return Symbols.isFixed(Flag) ? solve(Flag - 1, /*IsEquation=*/false, At)
                               : isl::set();
}

bool Indices::assumeComparison(ICmpInst &Compare, bool Truth, Place &At,
                               StringRef Failure) {
  auto Sides = sides(Compare, At);
  if (!Sides)
    return false;
  auto [A, B] = *Sides;
  CmpInst::Predicate Predicate = predicateOf(
      Compare, Symbols.hasAddress(evaluate(Compare.getOperand(0), At).Value));
  if (!Truth)
    Predicate = CmpInst::getInversePredicate(Predicate);
  if (ICmpInst::isGT(Predicate) || ICmpInst::isGE(Predicate))
    std::swap(A, B);
  int64_t Gap = CmpInst::isStrictPredicate(Predicate);
  if (std::max(Symbols.magnitude(A.constant()),
               Symbols.magnitude(B.constant())) > 0x1p61)
    return false;

  if (Predicate == ICmpInst::ICMP_NE) {
    N.Requirements.push_back(
        {B - A, INT64_MIN, INT64_MAX, true, &At, N.Now, Failure});
  } else if (Predicate == ICmpInst::ICMP_EQ) {
    N.require(B - A, 0, 0, At, Failure);
    if (Failure != failure::Exits && Symbols.isFixed(B - A))
      N.equate(A, B, Failure);
  } else if (ICmpInst::isUnsigned(Predicate) && A.isConstant() &&
             A.constant() < 0) {
    return false;
  } else {
    if (ICmpInst::isUnsigned(Predicate))
      N.require(A, 0, INT64_MAX, At, Failure);
    if (!ICmpInst::isUnsigned(Predicate) || !B.isConstant() ||
        B.constant() >= 0)
      N.require(B - A, Gap, INT64_MAX, At, Failure);
  }
  return true;
}

bool Indices::assume(Value *V, bool Truth, Place &At, StringRef Failure) {
  V = N.resolve(V);
  SaveAndRestore Deeper(Recursion, Recursion + RecursionPerLevel);
  if (Recursion > MaxRecursion)
    return false;
  Value *Left, *Right;
  if (Truth ? match(V, m_LogicalAnd(m_Value(Left), m_Value(Right)))
            : match(V, m_LogicalOr(m_Value(Left), m_Value(Right))))
    return assume(Left, Truth, At, Failure) &&
           assume(Right, Truth, At, Failure);
  if (match(V, m_Not(m_Value(Left))))
    return assume(Left, !Truth, At, Failure);
  if (match(V, m_Freeze(m_Value(Left))))
    return assume(Left, Truth, At, Failure);
  if (auto *Compare = dyn_cast<ICmpInst>(V))
    if (assumeComparison(*Compare, Truth, At, Failure))
      return true;

  WithOverflowInst *Checked;
  if (!Truth && match(V, m_ExtractValue<1>(m_WithOverflowInst(Checked)))) {
    auto Operand = [&](Value *X) {
      return Checked->isSigned() ? exact(X, At) : nonNegative(X, At);
    };
    std::optional<Polynomial> A = Operand(Checked->getLHS());
    std::optional<Polynomial> B = Operand(Checked->getRHS());
    if (!A || !B)
      return false;
    unsigned Bits = Checked->getLHS()->getType()->getIntegerBitWidth();
    N.require(Checked->getBinaryOp() == Instruction::Add   ? *A + *B
              : Checked->getBinaryOp() == Instruction::Sub ? *A - *B
                                                           : *A * *B,
              Checked->isSigned() ? minIntN(Bits) : 0, maxIntN(Bits), At,
              Failure);
    return true;
  }

  isl::set True = condition(V, At);
  if (True.is_null())
    return false;
  N.exclude(Truth ? True.complement() : True, At, Failure);
  return true;
}
