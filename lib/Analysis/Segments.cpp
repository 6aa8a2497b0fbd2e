//===- Segments.cpp - Loops whose bounds are read from lists --------------===//
//
// for (i = 0; i < m; i++)                    for (i = 0; i < m; i++)
//   for (e = start[i]; e < start[i + 1];       for (e = least; e <= greatest;
//        e++)                            =>         e++)
//     S(i, e);                                   if (e is in segment i) S(i,
//     e);
//
// The guard finds the two parameters, so value[e] is affine. LLVM has put a
// test for an empty segment before the loop, and the bounds are taken from it.
//
//===----------------------------------------------------------------------===//

#include "Body.h"
#include "Lists.h"
#include "Steps.h"

#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;
using namespace poly;
using namespace poly::model;

using Kind = Symbol::Kind;

bool model::hasSegments(const Nest &N) {
  return any_of(N.Levels, [](const Level &L) { return L.Listed.has_value(); });
}

const Level *model::segmentBehind(const Nest &N, const Block &B) {
  for (const Level &L : N.Levels)
    if (L.Listed && L.Listed->IsCertain && L.Header->Decider == B.Decider &&
        (L.contains(B.Where->In) ||
         N.Finder.Dominators.dominates(B.IR, L.Header->IR)))
      return &L;
  return nullptr;
}

/// The phis and the addresses of the loads that \p Root is computed from. Those
/// in \p L's header stand for their first values.
static SmallSetVector<const Value *, 8> sourcesOf(const Value *Root,
                                                  const Loop &L) {
  constexpr unsigned MaxValues = 48;
  SmallSetVector<const Value *, 16> Slice;
  SmallSetVector<const Value *, 8> Sources;
  Slice.insert(Root);
  for (unsigned I = 0; I < Slice.size() && I < MaxValues; ++I) {
    const auto *Inst = dyn_cast<Instruction>(Slice[I]);
    if (!Inst)
      continue;
    if (const auto *Load = dyn_cast<LoadInst>(Inst))
      Sources.insert(Load->getPointerOperand());
    else if (isa<PHINode>(Inst) && Inst->getParent() != L.getHeader())
      Sources.insert(Inst);
    else
      Slice.insert_range(Inst->operand_values());
  }
  return Sources;
}

/// \p Compare as A != B, A < B or A <= B, where that is \p Truth.
static std::tuple<Value *, Value *, CmpInst::Predicate>
ascending(ICmpInst &Compare, bool Truth) {
  CmpInst::Predicate Predicate =
      Truth ? Compare.getPredicate() : Compare.getInversePredicate();
  Value *A = Compare.getOperand(0), *B = Compare.getOperand(1);
  if (ICmpInst::isGT(Predicate) || ICmpInst::isGE(Predicate))
    return {B, A, CmpInst::getSwappedPredicate(Predicate)};
  return {A, B, Predicate};
}

/// Assumes that \p Predicate sees \p Side as the number that it is.
static void requireFit(Nest &N, const Index &Side, Type *Ty,
                       CmpInst::Predicate Predicate, Place &At) {
  if (!Ty->isIntegerTy() || N.Symbols.hasAddress(Side.Value) ||
      (Side.IsExtended && !Ty->isIntegerTy(64) && CmpInst::isSigned(Predicate)))
    return;
  unsigned Bits = Ty->getIntegerBitWidth();
  N.require(Side.Value, CmpInst::isUnsigned(Predicate) ? 0 : minIntN(Bits),
            maxIntN(Bits), At, failure::Wraps);
}

/// Whether \p Count takes a later entry from an earlier one.
static bool isBackwards(const Nest &N, const Polynomial &Count) {
  const ListEntry *Added = nullptr, *Taken = nullptr;
  for (const Polynomial::Term &T : Count.terms())
    if (!T.Symbols.empty() && N.Lists.contains(T.Symbols.front()))
      (T.Factor > 0 ? Added : Taken) = &N.Lists.at(T.Symbols.front());
  if (!Added || !Taken)
    return !Added;
  Polynomial Distance = Added->Address - Taken->Address;
  return Distance.isConstant() ? Distance.constant() < 0
                               : N.PositionOf.lookup(Added->Load) <
                                     N.PositionOf.lookup(Taken->Load);
}

/// A number that is positive just if \p Test is taken, if that is a test of the
/// lists that end \p L.
std::optional<Polynomial> Indices::countFrom(const Edge &Test, const Loop &L) {
  Place &At = *Test.Where;
  auto Ends = sourcesOf(L.getLoopLatch()->getTerminator()->getOperand(0), L);
  SmallVector<Value *, 2> Parts{Test.Condition};
  if (Value *A, *B; Test.OnTrue
                        ? match(Parts[0], m_LogicalAnd(m_Value(A), m_Value(B)))
                        : match(Parts[0], m_LogicalOr(m_Value(A), m_Value(B))))
    Parts = {A, B};
  for (Value *Part : Parts) {
    auto *Compare = dyn_cast<ICmpInst>(Part);
    if (!Compare || !isIndexType(Compare->getOperand(0)->getType()) ||
        none_of(sourcesOf(Compare, L),
                [&](const Value *V) { return Ends.contains(V); }))
      continue;
    auto [Low, High, Predicate] = ascending(*Compare, Test.OnTrue);
    Index A = evaluate(Low, At), B = evaluate(High, At);
    Polynomial Gap = B.Value - A.Value + ICmpInst::isLE(Predicate);
    if (Predicate == ICmpInst::ICMP_EQ || !isListed(Gap) || !listOf(N, Gap))
      continue;
    if (Predicate == ICmpInst::ICMP_NE && isBackwards(N, Gap))
      Gap = -Gap;
    std::optional<Polynomial> Count =
        Gap.dividedBy(Gap.withoutConstant().content());
    // What LLVM has merged into the test says that other loops are not empty.
    if (!Count || any_of(Parts, [&](Value *Other) {
          return Other != Part &&
                 !assume(Other, Test.OnTrue, At, failure::Empty);
        }))
      continue;
    for (const Index &Side : {A, B})
      requireFit(N, Side, Low->getType(), Predicate, At);
    if (Predicate == ICmpInst::ICMP_NE)
      N.require(Gap, 0, INT64_MAX, At, failure::Wraps);
    return Count;
  }
  return std::nullopt;
}

/// The counter along which each segment begins where the one before it ends.
static std::optional<unsigned> rowOf(Nest &N, const ListedBounds &Loop) {
  std::optional<SymbolId> Begin = Loop.Start.asSymbol();
  std::optional<SymbolId> End = Loop.last().withoutConstant().asSymbol();
  if (!Begin || !End || !N.Lists.contains(*End) || Loop.Count.constant() > 0)
    return std::nullopt;
  const ListEntry &Own = N.Lists.at(*Begin);
  unsigned Depth = N.Symbols.depth(Own.Subscript);
  Polynomial Counter = N.Symbols.counter(Depth);
  if (Own.Subscript != Counter || N.Symbols[*Begin].Ty != N.Symbols[*End].Ty ||
      N.Symbols.withCounter(Own.Address, Depth, Counter + 1) !=
          N.Lists.at(*End).Address)
    return std::nullopt;
  return Depth - 1;
}

void Indices::findSegment(Level &L) {
  const BasicBlock *Latch = L.Source->getLoopLatch();
  if (!Latch || !L.Source->isLoopExiting(Latch))
    return;
  ListedBounds Loop;
  for (const Block *Decider = L.Header->Decider; !Loop.Test;) {
    if (!Decider || Decider->Entries.size() != 1)
      return;
    const Edge &Test = *Decider->Entries.front();
    if (Test.Condition && Test.Condition->getType()->isIntegerTy(1))
      if (std::optional<Polynomial> Count = countFrom(Test, *L.Source))
        Loop = {0, *Count, &Test, Decider == L.Header->Decider};
    Decider = Test.Decider;
  }
  Place &At = *Loop.Test->Where;
  for (const Polynomial::Term &T : Loop.Count.terms()) {
    if (T.Symbols.empty() || !N.Lists.contains(T.Symbols.front()))
      continue;
    Polynomial Bound = Polynomial::of(T.Symbols.front());
    N.Lists.at(T.Symbols.front()).IsBound = true;
    N.require(Bound, 0, MaxParameter, At, failure::Wraps);
    if (T.Factor == -1)
      Loop.Start = Bound;
  }
  if (!Symbols.isAffine(Symbols.factor(Loop.Count).Offset))
    return;
  Symbols.bound(Symbols.factor(Loop.Count).Offset);
  Loop.Row = rowOf(N, Loop);
  if (Loop.Row)
    N.require(Loop.Count.withoutConstant(), 0, INT64_MAX, At, failure::Wraps);

  const Block &Reader = *N.definer(listOf(N, Loop.Count)->Load);
  Loop.IsCertain &= Loop.Test->Decider == Reader.Decider &&
                    holds(N.known(*Reader.Where)
                              .is_subset(atDepth(L.Header->Where->Domain,
                                                 Reader.Where->depth())));
  Loop.Number = count_if(
      N.Levels, [](const Level &Other) { return Other.Listed.has_value(); });
  auto [Least, Greatest] = hullOf(N, Loop);
  N.require(Greatest - Least, 0, INT64_MAX, N.top(), failure::Empty);
  L.First = Least;
  L.Listed = Loop;
}

isl::set Indices::segmentExit(BranchInst &Latch, Place &At) {
  const Level &L = *At.In;
  const ListedBounds &Loop = *L.Listed;
  auto *Compare = dyn_cast<ICmpInst>(Latch.getCondition());
  if (!Compare || Latch.getParent() != L.Source->getLoopLatch() ||
      !isIndexType(Compare->getOperand(0)->getType()))
    return {};
  bool GoesOnIfTrue = Latch.getSuccessor(0) == L.Header->IR;
  auto [Low, High, Predicate] = ascending(*Compare, GoesOnIfTrue);
  Index A = evaluate(Low, At), B = evaluate(High, At);
  Polynomial Counter = Symbols.counter(L.Depth);
  std::optional<Polynomial> Step =
      (B.Value - A.Value + ICmpInst::isLE(Predicate))
          .dividedBy(Loop.last() - Counter);
  constexpr int64_t LongestStep = 1 << 12;
  if (!Step || !Step->isConstant() || Step->isZero() ||
      std::abs(Step->constant()) > LongestStep ||
      Predicate == ICmpInst::ICMP_EQ ||
      (Predicate != ICmpInst::ICMP_NE && Step->constant() < 0) ||
      Symbols.has(A.Value, Kind::Function))
    return {};

  Type *Ty = Low->getType();
  if (Predicate != ICmpInst::ICMP_NE) {
    for (const Index &Side : {A, B})
      for (const Polynomial &End : {Loop.Start, Loop.last()})
        requireFit(
            N, {Symbols.withCounter(Side.Value, L.Depth, End), Side.IsExtended},
            Ty, Predicate, *Loop.Test->Where);
  } else if (Ty->isIntegerTy() && !Ty->isIntegerTy(64)) {
    N.require(Loop.Count * std::abs(Step->constant()), INT64_MIN,
              int64_t(maxUIntN(Ty->getIntegerBitWidth())), *Loop.Test->Where,
              failure::Wraps);
  }
  isl::set Ends =
      whereNonNegative(N.affine(Counter - hullOf(N, Loop).second, At));
  return GoesOnIfTrue ? Ends.complement() : Ends;
}

std::vector<Segment> model::formSegments(Nest &N, Indices &Values) {
  std::vector<Segment> Segments;
  SmallVector<Polynomial> Tables;
  for (const Level &L : N.Levels) {
    if (!L.Listed)
      continue;
    Block &Tester = *L.Listed->Test->From;
    SmallVector<OpId, 2> Ends;
    Body Bounds = buildNumbers(N, Values, {&Tester, Tester.Where, Tester.End},
                               {L.Listed->Start, L.Listed->last()}, Ends);
    if (!Bounds.Missing.empty() || any_of(Bounds.Ops, [&](const Op &O) {
          return O.isAccess() && any_of(N.Accesses, [&](const Access &A) {
                   return A.IsStore && A.Target.Array == O.Array;
                 });
        }))
      N.fail("the nest writes the bounds of its own loops",
             L.Source->getStartLoc());
    Tables.push_back(hullOf(N, *L.Listed).second);
    Segments.push_back({L.Depth - 1,
                        {Tester.Where->Domain,
                         SmallVector<unsigned, 4>(Tester.Where->depth() + 1),
                         std::move(Bounds.Ops)},
                        Ends[0],
                        Ends[1],
                        unsigned(find(Tables, Tables.back()) - Tables.begin()),
                        L.Listed->Row});
  }
  return Segments;
}
