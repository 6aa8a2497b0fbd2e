//===- Symbols.cpp - What polynomials are made of -------------------------===//

#include "poly/Analysis/Symbols.h"
#include "poly/Analysis/Scop.h"
#include "poly/Support/IslLoops.h"

#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/DebugProgramInstruction.h"
#include "llvm/IR/Instructions.h"

#include <isl/aff.h>
#include <isl/space.h>

#include <cmath>
#include <map>

using namespace llvm;
using namespace poly;

using Kind = Symbol::Kind;

std::string poly::sourceName(const Value *V, StringRef Default) {
  constexpr size_t MaxLength = 24;
  StringRef Name = V ? V->getName() : "";
  if (V && V->isUsedByMetadata() && !isa<Constant>(V)) {
    SmallVector<DbgVariableRecord *> Records;
    findDbgValues(const_cast<Value *>(V), Records);
    append_range(Records, findDVRDeclares(const_cast<Value *>(V)));
    if (!Records.empty())
      Name = Records.front()->getVariable()->getName();
  }
  Name = Name.drop_until(isAlpha).take_while(
      [](char C) { return isAlnum(C) || C == '_'; });
  return (Name.empty() ? Default : Name.take_front(MaxLength)).str();
}

SymbolTable::SymbolTable(isl::ctx Ctx, LLVMContext &Context)
    : Ctx(Ctx), IndexTy(Type::getInt64Ty(Context)),
      PointerTy(PointerType::getUnqual(Context)) {}

static bool isSame(const Symbol &A, const Symbol &B) {
  if (A.K != B.K || A.Ty != B.Ty || A.Depth != B.Depth ||
      A.Operands != B.Operands)
    return false;
  switch (A.K) {
  case Kind::Load:
    return true;
  case Kind::Copy:
    // Other instructions have operands that Operands leaves out.
    return A.Origin == B.Origin ||
           (isa<BinaryOperator, CastInst>(A.Origin) &&
            cast<Instruction>(A.Origin)->isSameOperationAs(
                cast<Instruction>(B.Origin)) &&
            A.Ty->isIntegerTy());
  case Kind::Function:
    return isl_pw_aff_plain_is_equal(A.Function.get(), B.Function.get()) ==
           isl_bool_true;
  default:
    return A.Origin == B.Origin;
  }
}

Polynomial SymbolTable::intern(Symbol New) {
  for (auto [Id, Old] : enumerate(Symbols))
    if (isSame(Old, New)) {
      Old.Origin = Old.Origin ? Old.Origin : New.Origin;
      Old.Magnitude = std::min(Old.Magnitude, New.Magnitude);
      return Polynomial::of(Id);
    }
  const Value *Named = New.Origin;
  if (New.K == Kind::Load || New.K == Kind::Row)
    if (std::optional<SymbolId> Holder = base(New.Operands.front()))
      New.Name = Symbols[*Holder].Name;
  std::string Stem = sourceName(Named, New.Name.empty() ? "p" : New.Name);
  New.Name = Stem;
  for (unsigned Suffix = 1; !Names.try_emplace(New.Name, size()).second;)
    New.Name = Stem + "_" + std::to_string(Suffix++);
  Symbols.push_back(std::move(New));
  return Polynomial::of(size() - 1);
}

Polynomial SymbolTable::outside(Value *V) {
  return intern({.K = Kind::Outside, .Ty = V->getType(), .Origin = V});
}

Polynomial SymbolTable::load(const Polynomial &Address, Type *Ty,
                             Value *Value) {
  return intern(
      {.K = Kind::Load, .Ty = Ty, .Origin = Value, .Operands = {Address}});
}

Polynomial SymbolTable::copy(Instruction &I, ArrayRef<Polynomial> Operands) {
  return intern({.K = Kind::Copy,
                 .Ty = I.getType(),
                 .Origin = &I,
                 .Operands = to_vector<2>(Operands)});
}

Polynomial SymbolTable::sum(const Polynomial &P) {
  for (auto [Id, Old] : enumerate(Symbols))
    if (Old.K == Kind::Sum && Old.Operands.front() == -P)
      return -Polynomial::of(Id);
  return intern({.K = Kind::Sum, .Ty = IndexTy, .Operands = {P}});
}

Polynomial SymbolTable::quotient(const Polynomial &P,
                                 const Polynomial &Divisor) {
  if (std::optional<Polynomial> Exact = P.dividedBy(Divisor))
    return *Exact;
  // A strict comparison takes one from a multiple.
  if (std::optional<Polynomial> Above = (P + 1).dividedBy(Divisor);
      Above && !Divisor.isConstant())
    return *Above - 1;
  return intern({.K = Kind::Quotient, .Ty = IndexTy, .Operands = {P, Divisor}});
}

Polynomial SymbolTable::table(ArrayRef<Polynomial> Pointers) {
  return intern({.K = Kind::Table,
                 .Ty = PointerTy,
                 .Operands = to_vector<2>(Pointers),
                 .Name = "buffers"});
}

Polynomial SymbolTable::scratch(Value *Allocation) {
  return intern({.K = Kind::Scratch,
                 .Ty = PointerTy,
                 .Origin = Allocation,
                 .Name = "temporary"});
}

std::optional<Polynomial> SymbolTable::polynomialOf(const isl::aff &F) {
  std::optional<SmallVector<int64_t, 4>> Factors = coefficients(F);
  std::optional<int64_t> Constant = toInteger(F.constant_val());
  if (!Factors || !Constant)
    return std::nullopt;
  Polynomial P = *Constant;
  for (auto [Position, Factor] : enumerate(*Factors))
    P += Factor * counter(Position + 1);
  for (int I = 0, E = isl_aff_dim(F.get(), isl_dim_param); I < E; ++I) {
    std::optional<int64_t> Factor = toInteger(
        isl::manage(isl_aff_get_coefficient_val(F.get(), isl_dim_param, I)));
    if (!Factor)
      return std::nullopt;
    P += {{named(isl_aff_get_dim_name(F.get(), isl_dim_param, I))}, *Factor};
  }
  return P;
}

Polynomial SymbolTable::function(const isl::pw_aff &F, double Magnitude) {
  if (std::optional<isl::aff> Only = onlyPiece(F))
    if (std::optional<Polynomial> P = polynomialOf(*Only))
      return *P;
  unsigned Depth = depthUsed(F);
  return intern({.K = Kind::Function,
                 .Ty = IndexTy,
                 .Function = trimmed(atDepth(F, Depth)),
                 .Depth = Depth,
                 .Magnitude = Magnitude,
                 .Name = "f"});
}

Polynomial SymbolTable::extreme(Kind K, ArrayRef<Polynomial> Operands) {
  return intern({.K = K,
                 .Ty = IndexTy,
                 .Operands = to_vector<2>(Operands),
                 .Name = K == Kind::Least ? "least" : "greatest"});
}

Polynomial SymbolTable::entry(const Polynomial &Base, const Polynomial &Stride,
                              Type *Ty, bool IsUnsigned) {
  return intern({.K = Kind::Entry,
                 .Ty = Ty,
                 .Operands = {Base, Stride, IsUnsigned},
                 .Depth = Everywhere,
                 .Name = "entry"});
}

Polynomial SymbolTable::counter(unsigned Depth) {
  return intern(
      {.K = Kind::Counter, .Ty = IndexTy, .Depth = Depth, .Name = "counter"});
}

Polynomial SymbolTable::row(const Polynomial &Address) {
  if (isFixed(Address))
    return load(Address, PointerTy);
  return intern({.K = Kind::Row,
                 .Ty = PointerTy,
                 .Operands = {Address},
                 .Depth = depth(Address)});
}

Polynomial SymbolTable::data(Value *V, ArrayRef<Polynomial> Bounds) {
  return intern({.K = Kind::Data,
                 .Ty = V->getType(),
                 .Origin = V,
                 .Operands = to_vector<2>(Bounds),
                 .Depth = Everywhere,
                 .Name = "data"});
}

unsigned SymbolTable::depth(const Polynomial &P) const {
  unsigned Depth = 0;
  for (const Polynomial::Term &T : P.terms())
    for (SymbolId Id : T.Symbols)
      Depth = std::max(Depth, Symbols[Id].Depth);
  return Depth;
}

bool SymbolTable::has(const Polynomial &P, Kind K) const {
  return P.mentions([&](SymbolId Id) { return Symbols[Id].K == K; });
}

bool SymbolTable::isAddress(SymbolId Id) const {
  return Symbols[Id].Ty->isPointerTy();
}

bool SymbolTable::hasAddress(const Polynomial &P) const {
  return P.mentions([&](SymbolId Id) { return isAddress(Id); });
}

std::optional<SymbolId> SymbolTable::base(const Polynomial &P) const {
  return P
      .filter([&](const Polynomial::Term &T) {
        return any_of(T.Symbols, [&](SymbolId Id) { return isAddress(Id); });
      })
      .asSymbol();
}

const Symbol *SymbolTable::tableOf(const Polynomial &P) const {
  std::optional<SymbolId> Row = base(P);
  if (!Row || Symbols[*Row].K != Kind::Row)
    return nullptr;
  std::optional<SymbolId> Table = base(Symbols[*Row].Operands.front());
  return Table && Symbols[*Table].K == Kind::Table ? &Symbols[*Table] : nullptr;
}

Factored SymbolTable::factor(const Polynomial &P) const {
  Factored Result;
  std::map<Monomial, Polynomial> FactorOf;
  for (const Polynomial::Term &T : P.terms()) {
    Monomial Fixed, Varying;
    for (SymbolId Id : T.Symbols)
      (Symbols[Id].Depth ? Varying : Fixed).push_back(Id);
    (Varying.empty() ? Result.Offset : FactorOf[Varying]) += {Fixed, T.Factor};
  }
  for (const auto &[Varying, Factor] : FactorOf) {
    int64_t Scale = Factor.content() * (Factor.leading().Factor < 0 ? -1 : 1);
    std::optional<Polynomial> Divided = Factor.dividedBy(Scale);
    Polynomial Primitive = Divided.value_or(Factor);
    auto *It = find_if(Result.Products, [&](const Factored::Product &Old) {
      return Old.Factor == Primitive;
    });
    if (It == Result.Products.end())
      It = &Result.Products.emplace_back(Primitive, 0);
    It->Varying += {Varying, Divided ? Scale : 1};
  }
  return Result;
}

double SymbolTable::magnitude(const Polynomial &P) const {
  auto Of = [](const Symbol &S) -> double {
    if (S.K == Kind::Function)
      return S.Magnitude;
    if (S.K == Kind::Counter)
      return MaxCounter;
    if (S.Depth || !S.Ty->isIntegerTy())
      return INFINITY;
    return std::min<double>(MaxParameter,
                            std::ldexp(1, S.Ty->getIntegerBitWidth() - 1));
  };
  double Total = 0;
  for (const Polynomial::Term &T : P.terms()) {
    double Product = std::abs(double(T.Factor));
    for (SymbolId Id : T.Symbols)
      Product *= Of(Symbols[Id]);
    Total += Product;
  }
  return Total;
}

void SymbolTable::bound(const Polynomial &P) {
  for (const Polynomial::Term &T : P.terms())
    for (SymbolId Id : T.Symbols)
      if (!Symbols[Id].Depth && Symbols[Id].K != Kind::Function)
        Symbols[Id].IsBounded = true;
}

void SymbolTable::forgetBounds() {
  for (Symbol &S : Symbols)
    S.IsBounded = false;
}

bool SymbolTable::isAffine(const Polynomial &P) const {
  // This leaves the guard and the generated loops room to add and scale.
  constexpr double Limit = 0x1p58;
  double Total = 0;
  for (const Polynomial::Term &T : P.terms()) {
    Polynomial Part(T.Symbols, T.Factor);
    if (T.Symbols.size() < 2)
      Total += magnitude(Part);
    else if (isFixed(Part) && !hasAddress(Part))
      Total += std::abs(double(T.Factor)) * MaxParameter;
    else
      return false;
  }
  return Total <= Limit;
}

isl::pw_aff SymbolTable::affine(const Polynomial &P, unsigned Depth) {
  if (!isAffine(P) || depth(P) > Depth)
    return {};
  isl::space Space = loopSpace(Ctx, Depth);
  isl::pw_aff Result = constantOn(Space, P.constant());
  Polynomial Variable = P.withoutConstant();
  for (const Polynomial::Term &T : Variable.terms()) {
    Polynomial One(T.Symbols, 1);
    if (T.Symbols.size() > 1)
      One = sum(One);
    bound(One);
    const Symbol &S = Symbols[One.leading().Symbols.front()];
    isl::pw_aff Part = S.K == Kind::Function  ? atDepth(S.Function, Depth)
                       : S.K == Kind::Counter ? dimensionOf(Space, S.Depth - 1)
                                              : parameterOn(Space, S.Name);
    Result = Result.add(
        Part.scale(isl::val(Ctx, long(T.Factor * One.leading().Factor))));
  }
  return Result;
}

Polynomial SymbolTable::withCounter(const Polynomial &P, unsigned Depth,
                                    const Polynomial &Value) {
  return P.substitute([&](SymbolId Id) {
    const Symbol &S = Symbols[Id];
    if (S.K == Kind::Counter && S.Depth == Depth)
      return Value;
    if (S.K == Kind::Row && S.Depth >= Depth)
      return row(withCounter(S.Operands.front(), Depth, Value));
    if (S.K == Kind::Function && S.Depth >= Depth)
      return function(
          poly::withCounter(S.Function, Depth - 1, affine(Value, S.Depth)),
          S.Magnitude);
    return Polynomial::of(Id);
  });
}
