//===- Lists.cpp - Indices that are read from lists -----------------------===//
//
// column[e] depends on data, but the guard can read the list before the loops
// run. Its least and greatest entries then bound what B[column[e]] touches,
// and show that no bounds check on it fails.
//
//===----------------------------------------------------------------------===//

#include "Lists.h"
#include "Aliasing.h"

#include "llvm/IR/PatternMatch.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace llvm;
using namespace llvm::PatternMatch;
using namespace poly;
using namespace poly::model;

using Kind = Symbol::Kind;

/// With these factors, a sum of entries within MaxParameter cannot overflow.
static constexpr int64_t MaxFactor = 1 << 12;

std::optional<ListEntry> Indices::entryAt(LoadInst &Load,
                                          const Polynomial &Address) {
  Factored Parts = Symbols.factor(Address);
  if (Parts.Products.size() != 1 || !Symbols.base(Parts.Offset))
    return std::nullopt;
  auto [Factor, Varying] = Parts.Products.front();
  int64_t Scale = Varying.content();
  Polynomial Subscript = Varying.dividedBy(Scale).value_or(0);
  if (Subscript.isZero() || !Symbols.isAffine(Subscript))
    return std::nullopt;
  // The segments of a loop together cover the entries that the guard reads.
  if (const Block &In = *N.definer(&Load); In.Decider) {
    const Level *Loop = segmentBehind(N, In);
    if (!Loop || !Loop->contains(In.Where->In) ||
        Subscript != Symbols.counter(Loop->Depth))
      return std::nullopt;
  }
  return ListEntry{Symbols.entry(Parts.Offset, Factor * Scale, Load.getType(),
                                 /*IsUnsigned=*/false),
                   Subscript, &Load, Address};
}

/// LLVM keeps start[i + 1] in a phi, as the next iteration's start[i].
std::optional<ListEntry> Indices::carriedEntry(PHINode &Phi) {
  const Block &Header = *N.definer(&Phi);
  const Level &L = *Header.Where->In;
  if (!Header.isHeader() || Header.Entries.size() != 1 || L.Listed ||
      !L.Source->getLoopLatch())
    return std::nullopt;
  auto *Next = dyn_cast<LoadInst>(
      Phi.getIncomingValueForBlock(L.Source->getLoopLatch()));
  if (!Next || !N.definer(Next) || N.definer(Next)->Where->In != &L)
    return std::nullopt;
  std::optional<ListEntry> Later = findEntry(Next);
  if (!Later || Symbols.has(Later->Address, Kind::Function))
    return std::nullopt;
  Polynomial Address = Symbols.withCounter(Later->Address, L.Depth,
                                           Symbols.counter(L.Depth) - 1);
  Polynomial First = Symbols.withCounter(Address, L.Depth, L.First);
  const Edge &Entry = *Header.Entries.front();
  if (!Symbols.isFixed(First) ||
      evaluate(Phi.getIncomingValueForBlock(Entry.From->IR), *Entry.Where)
              .Value != Symbols.load(First, Phi.getType()))
    return std::nullopt;
  return entryAt(*Next, Address);
}

std::optional<ListEntry> Indices::findEntry(Value *V) {
  const Block *Definer = N.definer(V);
  if (!Definer || !V->getType()->isIntegerTy() || V->getType()->isIntegerTy(1))
    return std::nullopt;
  if (auto *Load = dyn_cast<LoadInst>(V))
    return entryAt(*Load,
                   evaluate(Load->getPointerOperand(), *Definer->Where).Value);
  if (auto *Phi = dyn_cast<PHINode>(V))
    return carriedEntry(*Phi);
  Value *Narrow;
  if (!match(V, m_ZExt(m_Value(Narrow))) || isa<ZExtInst>(Narrow))
    return std::nullopt;
  std::optional<ListEntry> Found = findEntry(Narrow);
  if (Found) {
    const Symbol &Signed = Symbols[*Found->Entry.asSymbol()];
    Found->Entry = Symbols.entry(Signed.Operands[0], Signed.Operands[1],
                                 Signed.Ty, /*IsUnsigned=*/true);
  }
  return Found;
}

bool Indices::isListed(const Polynomial &P) {
  bool AllFound = true;
  P.mentions([&](SymbolId Id) {
    if (Symbols[Id].K != Kind::Data || N.Lists.contains(Id))
      return false;
    if (std::optional<ListEntry> Found = findEntry(Symbols[Id].Origin))
      N.Lists[Id] = *Found;
    else
      AllFound = false;
    return false;
  });
  return AllFound && Symbols.has(P, Kind::Data);
}

std::optional<Index> Indices::reloadedBound(Instruction &I) {
  auto *Load = dyn_cast<LoadInst>(&I);
  if (!Load || !hasSegments(N))
    return std::nullopt;
  Polynomial Address =
      evaluate(Load->getPointerOperand(), *N.definer(Load)->Where).Value;
  for (const auto &[Id, List] : N.Lists)
    if (List.IsBound && List.Address == Address &&
        Symbols[Id].Ty == I.getType() &&
        N.definer(Symbols[Id].Origin)->dominates(N.definer(Load)))
      return Index{Polynomial::of(Id)};
  return std::nullopt;
}

std::optional<Index> Indices::ofLists(Instruction &I, const Index &X,
                                      Place &At) {
  const Polynomial &P = X.Value;
  if (!Symbols.has(P, Kind::Data) || Symbols.hasAddress(P))
    return std::nullopt;
  // A scan is worth it where it keeps a stride or a bound from being data.
  bool HasStride = P.degree() > 1 ||
                   (!X.IsExtended && P.withoutConstant().terms().size() > 1 &&
                    hasSegments(N));
  bool IsBound = !P.mentions([&](SymbolId Id) {
    auto It = N.Lists.find(Id);
    return Symbols[Id].K == Kind::Data &&
           (It == N.Lists.end() || !It->second.IsBound);
  });
  if ((!HasStride && !IsBound) || !isListed(P))
    return std::nullopt;

  constexpr unsigned WidestShift = 4;
  unsigned Bits = I.getOperand(0)->getType()->getIntegerBitWidth();
  std::optional<Polynomial> Result = P;
  if (const APInt *Shift; match(&I, m_AShr(m_Value(), m_APInt(Shift))))
    Result = HasStride && Shift->ule(WidestShift)
                 ? divideExactly(P, 1 << Shift->getZExtValue(), At)
                 : std::nullopt;
  else if (!isa<CastInst>(I))
    return std::nullopt;
  if (!Result)
    return std::nullopt;
  if (isa<ZExtInst>(I))
    N.require(P, 0, int64_t(maxUIntN(Bits)), At, failure::Wraps);
  else
    N.require(P, minIntN(Bits), maxIntN(Bits), At, failure::Wraps);
  return Index{*Result};
}

std::optional<std::pair<Polynomial, Polynomial>>
Indices::listedSides(ICmpInst &Compare, Place &At) {
  Index Sides[] = {evaluate(Compare.getOperand(0), At),
                   evaluate(Compare.getOperand(1), At)};
  Type *Ty = Compare.getOperand(0)->getType();
  if (!Ty->isIntegerTy() || any_of(Sides, [&](const Index &X) {
        return Symbols.hasAddress(X.Value) ||
               (Symbols.has(X.Value, Kind::Data) && !isListed(X.Value));
      }))
    return std::nullopt;
  unsigned Bits = Ty->getIntegerBitWidth();
  for (const Index &X : Sides)
    if (!X.IsExtended || (Bits == 64 && !X.Value.asSymbol()))
      N.require(X.Value, minIntN(Bits), maxIntN(Bits), At, failure::Wraps);
  return std::pair(Sides[0].Value, Sides[1].Value);
}

bool Indices::assumeOfLists(Value *V, bool Truth, Place &At) {
  // LLVM writes the check e < length as e != max(start, length).
  CmpPredicate Predicate;
  Value *Counter, *Limits[2];
  if (match(V, m_c_ICmp(Predicate, m_Value(Counter),
                        m_UMax(m_Value(Limits[0]), m_Value(Limits[1])))) &&
      Predicate == (Truth ? ICmpInst::ICMP_NE : ICmpInst::ICMP_EQ))
    for (Value *Limit : Limits)
      if (std::optional<Polynomial> E = exact(Counter, At),
          Length = exact(Limit, At);
          E && Length) {
        N.require(*E, 0, INT64_MAX, At, failure::Exits);
        N.require(*Length - *E, 1, INT64_MAX, At, failure::Exits);
        return true;
      }
  SaveAndRestore Allowed(ComparesLists, true);
  return assume(V, Truth, At, failure::Exits);
}

/// The terms of \p P that hold no data.
static Polynomial withoutData(const Nest &N, const Polynomial &P) {
  return P.filter([&](const Polynomial::Term &T) {
    return !N.Symbols.has({T.Symbols, 1}, Kind::Data);
  });
}

/// The factor of \p List's subscript among those terms, if all else is fixed.
static std::optional<int64_t> slopeOf(const Nest &N, const Polynomial &P,
                                      const ListEntry &List) {
  Polynomial Rest = withoutData(N, P);
  std::optional<Polynomial> Slope =
      (Rest - N.Symbols.factor(Rest).Offset).dividedBy(List.Subscript);
  if (!Slope || !Slope->isConstant() || std::abs(Slope->constant()) > MaxFactor)
    return std::nullopt;
  return Slope->constant();
}

const ListEntry *model::listOf(const Nest &N, const Polynomial &P) {
  const ListEntry *Latest = nullptr;
  Polynomial Data = P - withoutData(N, P);
  for (const Polynomial::Term &T : Data.terms()) {
    auto It = N.Lists.find(T.Symbols.front());
    if (T.Symbols.size() > 1 || It == N.Lists.end() ||
        AbsoluteValue(T.Factor) > MaxFactor)
      return nullptr;
    const ListEntry &List = It->second;
    if (Latest &&
        (List.Subscript != Latest->Subscript ||
         N.definer(List.Load)->Where != N.definer(Latest->Load)->Where))
      return nullptr;
    if (!Latest ||
        N.PositionOf.lookup(List.Load) > N.PositionOf.lookup(Latest->Load))
      Latest = &List;
  }
  return Latest && slopeOf(N, P, *Latest) && !N.Symbols.hasAddress(P) ? Latest
                                                                      : nullptr;
}

Polynomial model::inScan(Nest &N, const Polynomial &P) {
  const ListEntry *List = listOf(N, P);
  if (!List)
    return P;
  Polynomial Rest = withoutData(N, P);
  return (P - Rest).substitute([&](SymbolId Id) {
    return N.Lists.at(Id).Entry;
  }) + N.Symbols.factor(Rest).Offset +
         *slopeOf(N, P, *List) * N.Symbols.counter(1);
}

/// The guard reads more on the strength of \p Loop's bounds.
static void requireUnchanged(Nest &N, const ListedBounds &Loop) {
  (Loop.Count + Loop.Start * 2).mentions([&](SymbolId Id) {
    if (N.Lists.contains(Id))
      requireUnchanged(N, N.Lists.at(Id));
    return false;
  });
}

/// Whether the guard can check all stores for overlaps before it reads a list
/// of indices.
static bool areStoresKnown(const Nest &N) {
  return none_of(N.Accesses, [&](const Access &A) {
    return N.Shapes[A.Target.Array].Kind == Array::Storage::Rows ||
           (N.Symbols.has(A.Target.Address, Kind::Data) &&
            any_of(N.Accesses, [&](const Access &Other) {
              return Other.IsStore && Other.Target.Array == A.Target.Array;
            }));
  });
}

/// Fails if a store may change which entries of \p P's lists the source reads.
static void protect(Nest &N, const Polynomial &P, const Interval &Read) {
  const ListEntry &List = *listOf(N, P);
  if (!List.IsBound && areStoresKnown(N))
    return;
  SmallVector<Polynomial> Places{Read.Min, Read.Max};
  inScan(N, P).mentions([&](SymbolId Id) {
    append_range(Places, N.Symbols[Id].Operands);
    return false;
  });
  requireUnchanged(N, Places, EndOfRegion);
  for (const Level *L = N.definer(List.Load)->Where->In; L; L = L->Parent)
    if (L->Listed)
      ::requireUnchanged(N, *L->Listed);
}

/// The pass that reads the entries of \p P, if the guard may read them.
static Scan *scanFor(Nest &N, const Polynomial &P, const Interval &Read,
                     Assumptions &Assumed) {
  bool IsWritten = P.mentions([&](SymbolId Id) {
    auto It = N.Lists.find(Id);
    return It != N.Lists.end() && any_of(N.Accesses, [&](const Access &A) {
             return A.IsStore && N.Symbols.base(A.Target.Address) ==
                                     N.Symbols.base(It->second.Address);
           });
  });
  if (IsWritten || Read.Taken != 1)
    return nullptr;
  const ListEntry &List = *listOf(N, P);
  protect(N, P, Read);

  auto It = find_if(Assumed.Scans, [&](const Scan &Old) {
    return Old.First == Read.Min && Old.Last == Read.Max &&
           Old.IsOfBounds == List.IsBound;
  });
  Scan &Pass =
      It != Assumed.Scans.end()
          ? *It
          : Assumed.Scans.emplace_back(Read.Min, Read.Max, List.IsBound);
  Pass.Position = std::max(Pass.Position, N.PositionOf.lookup(List.Load));
  return &Pass;
}

static void addExtreme(Scan &Pass, const Polynomial &Result,
                       const Polynomial &Value, const Polynomial &Counts = 1) {
  SymbolId Id = *Result.asSymbol();
  if (none_of(Pass.Extremes,
              [&](const Scan::Extreme &Old) { return Old.Result == Id; }))
    Pass.Extremes.push_back({Id, Value, Counts});
}

SmallVector<Polynomial, 2> model::addScan(Nest &N, const Polynomial &P,
                                          const Interval &Read,
                                          Assumptions &Assumed) {
  Scan *Pass = scanFor(N, P, Read, Assumed);
  if (!Pass)
    return {};
  auto Extremes = [&](const Polynomial &Value) {
    SmallVector<Polynomial, 2> Both;
    for (Kind K : {Kind::Least, Kind::Greatest})
      addExtreme(
          *Pass,
          Both.emplace_back(N.Symbols.extreme(K, {Value, Read.Min, Read.Max})),
          Value);
    return Both;
  };
  Polynomial Whole = inScan(N, P);
  Polynomial Offset = N.Symbols.factor(Whole).Offset, Value = Whole - Offset;
  if (!Value.asSymbol())
    Value.mentions([&](SymbolId Id) {
      if (N.Symbols[Id].K == Kind::Entry && N.Symbols[Id].Ty->isIntegerTy(64))
        for (const Polynomial &End : Extremes(Polynomial::of(Id)))
          Assumed.Checks.push_back({.Offset = End,
                                    .Min = -MaxParameter,
                                    .Max = MaxParameter,
                                    .Failure = failure::Wraps});
      return false;
    });
  SmallVector<Polynomial, 2> Ends = Extremes(Value);
  return {Ends[0] + Offset, Ends[1] + Offset};
}

std::pair<Polynomial, Polynomial> model::hullOf(Nest &N,
                                                const ListedBounds &Loop) {
  const ListEntry &List = *listOf(N, Loop.Count);
  const Level &Rows = *N.definer(List.Load)->Where->In;
  Polynomial Key[] = {inScan(N, Loop.Start), inScan(N, Loop.Count),
                      List.Subscript, int64_t(Rows.Header->Number)};
  return {Loop.Start.isConstant() ? Loop.Start
                                  : N.Symbols.extreme(Kind::Least, Key),
          N.Symbols.extreme(Kind::Greatest, Key)};
}

bool model::addScan(Nest &N, const ListedBounds &Loop, const Interval &Read,
                    Assumptions &Assumed) {
  Scan *Pass = scanFor(N, Loop.Count, Read, Assumed);
  if (!Pass)
    return false;
  auto [Least, Greatest] = hullOf(N, Loop);
  Polynomial Start = inScan(N, Loop.Start), Count = inScan(N, Loop.Count);
  if (!Least.isConstant())
    addExtreme(*Pass, Least, Start, Count);
  addExtreme(*Pass, Greatest, Start + Count - 1, Count);
  return true;
}

Polynomial model::whenEntered(Nest &N, const Hoist &H) {
  const Level *L = segmentBehind(N, *H.At.In);
  if (!L)
    return 1;
  // The fields of the record that holds the bounds are there in any case.
  const Symbol &Bounds =
      N.Symbols[*N.Symbols.base(listOf(N, L->Listed->Count)->Address)];
  if (Bounds.K != Kind::Load || !(Bounds.Operands[0] - H.Address).isConstant())
    ::requireUnchanged(N, *L->Listed);
  auto [Least, Greatest] = hullOf(N, *L->Listed);
  return N.Symbols.function(
      indicator(whereNonNegative(N.affine(Greatest - Least, N.top()))), 1);
}
