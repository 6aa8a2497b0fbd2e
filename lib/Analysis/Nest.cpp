//===- Nest.cpp - What is known of a region so far ------------------------===//

#include "Nest.h"
#include "poly/Support/Decline.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Instructions.h"

using namespace llvm;
using namespace poly;
using namespace poly::model;

const Level *Level::ancestorAt(unsigned Wanted) const {
  const Level *L = this;
  while (L->Depth > Wanted)
    L = L->Parent;
  return L;
}

unsigned model::commonDepth(const Level *A, const Level *B) {
  while (!A->contains(B))
    A = A->Parent;
  return A->Depth;
}

bool Block::dominates(const Block *Other) const {
  while (Other && Other->Number > Number)
    Other = Other->Dominator;
  return Other == this;
}

Nest::Nest(const Region &R, RegionFinder &Finder, SymbolTable &Symbols,
           Corrections &Learned, isl::ctx Ctx)
    : R(R), Finder(Finder), Symbols(Symbols), Learned(Learned),
      Layout(R.Entering->getDataLayout()), Ctx(Ctx) {
  addPlace(&Levels.emplace_back(), isl::set::universe(loopSpace(Ctx, 0)));
  Context = top().Domain.params();
}

Place &Nest::addPlace(const Level *In, const isl::set &Domain) {
  return Places.emplace_back(In, Domain, Domain);
}

Block *Nest::definer(const Value *V) const {
  const auto *I = dyn_cast<Instruction>(V);
  return I ? BlockOf.lookup(I->getParent()) : nullptr;
}

SmallVector<Instruction *> Nest::instructions() const {
  SmallVector<Instruction *> All;
  for (const Block &B : drop_end(drop_begin(Blocks)))
    if (!B.Entries.empty())
      append_range(All, make_pointer_range(*B.IR));
  erase_if(All, [&](const Instruction *I) { return R.Omitted.contains(I); });
  return All;
}

Point Nest::pointOf(const Instruction &I) const {
  Block *B = definer(&I);
  return {B, B->Where, PositionOf.lookup(&I)};
}

Point Nest::pointOn(const Edge &E, const Block &To) const {
  if (To.Backedges.size() > 1 && is_contained(To.Backedges, &E))
    return {E.From, E.Where, To.Where->In->End, &E};
  // The last iteration stores too, which leaves its values for later code.
  if (is_contained(To.Backedges, &E))
    return {E.From, E.From->Where->In == E.Where->In ? E.From->Where : E.Where,
            To.Where->In->End};
  return {E.From, E.Where, To.Begin, &E};
}

Value *Nest::resolve(Value *V) const {
  // IR that no pass has cleaned takes a descriptor apart at every access.
  if (auto *Part = dyn_cast<ExtractValueInst>(V))
    if (Value *Put =
            FindInsertedValue(Part->getAggregateOperand(), Part->getIndices());
        Put && !definer(Put) && !definer(Part->getAggregateOperand()))
      return Put;
  const auto *Phi = dyn_cast<PHINode>(V);
  const Block *B = definer(V);
  if (!Phi || !B || B->isHeader())
    return V;
  Value *Only = nullptr;
  for (const Edge *E : B->Entries) {
    Value *Incoming = Phi->getIncomingValueForBlock(E->From->IR);
    if (Only && Incoming != Only)
      return V;
    Only = Incoming;
  }
  return Only ? resolve(Only) : V;
}

Polynomial Nest::withEquals(const Polynomial &P) const {
  return P.substitute([&](SymbolId Id) {
    auto It = Equals.find(Id);
    return It == Equals.end() ? Polynomial::of(Id) : It->second;
  });
}

void Nest::addEqual(SymbolId Id, const Polynomial &Value) {
  Equals[Id] = Value;
  for (auto &[Other, Old] : Equals)
    Old = withEquals(Old);
}

bool Nest::isNonNegative(const Polynomial &P, const Place &At) const {
  if (P.isConstant())
    return P.constant() >= 0;
  return Symbols.isAffine(P) &&
         holds(known(At).is_subset(whereNonNegative(affine(P, At))));
}

void Nest::require(const Polynomial &P, int64_t Min, int64_t Max, Place &At,
                   StringRef Failure) {
  if (P.isConstant() && Min <= P.constant() && P.constant() <= Max)
    return;
  // Small limits on parameters join the context, where they simplify domains.
  constexpr int64_t Small = 1 << 12;
  if (P.degree() <= 1 && Symbols.isFixed(P) && Symbols.isAffine(P)) {
    if (-Small < Min && Min < Small)
      exclude(
          whereNonNegative(affine(std::exchange(Min, INT64_MIN) - 1 - P, At)),
          At, Failure);
    if (-Small < Max && Max < Small)
      exclude(
          whereNonNegative(affine(P - std::exchange(Max, INT64_MAX) - 1, At)),
          At, Failure);
    if (Min == INT64_MIN && Max == INT64_MAX)
      return;
  }
  Requirements.push_back({P, Min, Max, false, &At, Now, Failure});
}

void Nest::equate(const Polynomial &A, const Polynomial &B, StringRef Failure) {
  Polynomial Difference = withEquals(A - B);
  if (Difference.isZero())
    return;
  Requirements.push_back({A - B, 0, 0, false, &top(), Now, Failure});
  if (!Symbols.isFixed(Difference) || Symbols.hasAddress(Difference))
    return;
  // The latest symbol that stands alone gives way to the rest.
  for (const Polynomial::Term &T : Difference.terms()) {
    if (T.Symbols.size() != 1 || AbsoluteValue(T.Factor) != 1)
      continue;
    Polynomial Rest = Polynomial::of(T.Symbols[0]) - Difference * T.Factor;
    if (!Rest.mentions([&](SymbolId Id) { return Id == T.Symbols[0]; }))
      return addEqual(T.Symbols[0], Rest);
  }
}

void Nest::exclude(const isl::set &Forbidden, Place &At, StringRef Failure) {
  if (holds(known(At).is_disjoint(Forbidden)))
    return;
  if (involvesCounters(Forbidden)) {
    Exclusions.push_back({Forbidden, &At, Failure});
    return;
  }
  Exclusions.push_back({atDepth(Forbidden, 0), &top(), Failure});
  isl::set Narrower = Context.subtract(Forbidden.params()).coalesce();
  if (holds(Narrower.is_empty()))
    fail("no input would pass the run-time checks, because " + Failure);
  else if (count(Narrower.n_basic_set()) == 1 &&
           !holds(Narrower.involves_locals()))
    Context = Narrower;
}

void Nest::fail(const Twine &Reason, const DebugLoc &Where) {
  if (!Failure)
    Failure = {Reason.str(), Where};
}

bool Nest::hasFailed() const {
  return Failure || ShouldRetry ||
         isl_ctx_last_error(isl::ctx(Ctx).get()) != isl_error_none;
}

Error Nest::takeFailure() {
  return Failure ? decline(Failure->first, Failure->second) : Error::success();
}
