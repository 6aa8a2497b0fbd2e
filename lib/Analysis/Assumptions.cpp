//===- Assumptions.cpp - What the guard must establish --------------------===//

#include "Aliasing.h"
#include "Lists.h"
#include "Steps.h"

#include <cmath>

using namespace llvm;
using namespace poly;
using namespace poly::model;

using Kind = Symbol::Kind;

void model::settleContext(Nest &N) {
  for (unsigned I = 0; I < N.Exclusions.size() && !N.hasFailed(); ++I) {
    Exclusion &Pending = N.Exclusions[I];
    if (Pending.Where == &N.top())
      continue;
    Exclusion E = Pending;
    N.Exclusions.erase(N.Exclusions.begin() + I--);
    isl::set Violated = atDepth(N.known(*E.Where).intersect(E.Forbidden), 0);
    N.exclude(Violated.coalesce().gist_params(N.Context), N.top(), E.Failure);
  }

  DenseMap<const Place *, bool> IsEmpty;
  auto IsNeverTaken = [&](const Edge *E) {
    auto [It, IsNew] = IsEmpty.try_emplace(E->Where);
    if (IsNew)
      It->second = holds(N.known(*E->Where).is_empty());
    return It->second || (E->From->Number && E->From->Entries.empty());
  };
  for (Block &B : N.Blocks) {
    erase_if(B.Entries, IsNeverTaken);
    // Whatever merges here may now have only one source.
    if (!B.Entries.empty())
      B.Dominator = B.Entries.front()->From;
    for (const Edge *E : B.Entries)
      while (!B.Dominator->dominates(E->From))
        B.Dominator = B.Dominator->Dominator;
  }
  if (N.Blocks.back().Entries.empty())
    N.fail("the nest is always left early");
}

namespace {

class AssumptionGatherer {
public:
  explicit AssumptionGatherer(Nest &N) : N(N), Symbols(N.Symbols) {}
  Assumptions run();

private:
  Polynomial isIn(const isl::set &Set);
  Polynomial isReached(Place &At);
  std::optional<Interval> interval(const Polynomial &P, Place &At);
  SmallVector<Polynomial, 2> scan(const Polynomial &P, Place &At);
  void scanSegment(const Level &L);
  bool isCertain(const Check &C);
  void addCheck(Check New);
  void addCheck(const Requirement &R);
  isl::set firstIteration(const Hoist &H);
  Polynomial whenLoaded(const Hoist &H);
  void protect(const Hoist &H, const Polynomial &IsReached);
  void requireReadAnyway(const Hoist &H, const TableEntry &Entry,
                         const Interval &Entries);
  void addHoist(const Hoist &H);
  void replaceUnread(SymbolId Field);
  bool mayLeaveRow(ArrayId Id);
  void addArray(ArrayId Id);
  bool areDistinct(const Footprint &A, const Footprint &B) const;
  void findPairs();

  Nest &N;
  SymbolTable &Symbols;
  Assumptions Result;
  DenseMap<Place *, Polynomial> Reached;
  std::map<std::pair<Place *, Polynomial>, Interval> Intervals;
  /// Arrays with a subscript that nothing bounds, and an access that has it.
  SmallVector<std::pair<Footprint, const Access *>, 0> Unbounded;
};

} // namespace

/// One for the parameters in \p Set, and zero for others.
Polynomial AssumptionGatherer::isIn(const isl::set &Set) {
  return Symbols.function(indicator(atDepth(Set, 0).coalesce()), 1);
}

Polynomial AssumptionGatherer::isReached(Place &At) {
  auto [It, IsNew] = Reached.try_emplace(&At);
  if (IsNew)
    It->second = isIn(atDepth(N.known(At), 0).gist_params(N.Context));
  return It->second;
}

/// The bounds of an index that is read from lists, as in a sparse matrix. The
/// guard reads the lists, which is cheap beside the loops around or inside.
SmallVector<Polynomial, 2> AssumptionGatherer::scan(const Polynomial &P,
                                                    Place &At) {
  const ListEntry *List = listOf(N, P);
  if (!List || (!List->IsBound && List->Subscript.terms().size() >= At.depth()))
    return {};
  std::optional<Interval> Read =
      interval(List->Subscript, *N.definer(List->Load)->Where);
  return Read ? addScan(N, P, *Read, Result) : SmallVector<Polynomial, 2>();
}

void AssumptionGatherer::scanSegment(const Level &L) {
  const ListEntry &List = *listOf(N, L.Listed->Count);
  std::optional<Interval> Read =
      interval(List.Subscript, *N.definer(List.Load)->Where);
  if (!Read || !addScan(N, *L.Listed, *Read, Result))
    N.fail("the loop's bounds cannot be read in advance",
           L.Source->getStartLoc());
}

std::optional<Interval> AssumptionGatherer::interval(const Polynomial &P,
                                                     Place &At) {
  if (Symbols.has(P, Kind::Data)) {
    // Entries that move together are better bounded together.
    if (P.withoutConstant().terms().size() > 1)
      if (SmallVector<Polynomial, 2> Bounds = scan(P, At); !Bounds.empty())
        return Interval{Bounds[0], Bounds[1], isReached(At)};
    Polynomial Low, High;
    for (const Polynomial::Term &T : P.terms()) {
      Polynomial Part(T.Symbols, T.Factor);
      const Symbol *S = Part.degree() == 1 ? &Symbols[T.Symbols[0]] : nullptr;
      bool IsData = Symbols.has(Part, Kind::Data);
      SmallVector<Polynomial, 2> Bounds;
      if (IsData && S && (S->Operands.empty() || hasSegments(N)))
        Bounds = scan(Polynomial::of(T.Symbols[0]), At);
      if (IsData && S && Bounds.empty())
        Bounds = S->Operands;
      if (IsData && Bounds.empty())
        return std::nullopt;
      Low += IsData ? T.Factor * Bounds[T.Factor < 0] : Part;
      High += IsData ? T.Factor * Bounds[T.Factor > 0] : Part;
    }
    std::optional<Interval> A = interval(Low, At), B = interval(High, At);
    return A && B ? std::optional<Interval>({A->Min, B->Max, A->Taken})
                  : std::nullopt;
  }
  Polynomial Offset = Symbols.factor(P).Offset, Varying = P - Offset;
  if (Varying.isZero())
    return Interval{P, P, isReached(At)};
  int64_t Scale = Varying.content();
  Varying = Varying.dividedBy(Scale).value_or(Varying);
  if (!Symbols.isAffine(Varying))
    return std::nullopt;
  auto [It, IsNew] = Intervals.try_emplace({&At, Varying});
  if (IsNew) {
    isl::set Domain = N.known(At);
    auto [Min, Max] = extremes(N.affine(Varying, At), Domain);
    auto AsPolynomial = [&](const isl::pw_aff &F) {
      return Symbols.function(simplifiedOn(F, atDepth(Domain, 0)), INFINITY);
    };
    It->second = {AsPolynomial(Min), AsPolynomial(Max), isReached(At)};
  }
  return Interval{Offset + Scale * It->second.Min,
                  Offset + Scale * It->second.Max, It->second.Taken};
}

/// Whether the context and the sizes of parameters already imply \p C.
bool AssumptionGatherer::isCertain(const Check &C) {
  if (C.Applies.isZero())
    return true;
  if (C.NonZero || C.Products.size() > 1 ||
      (!C.Products.empty() && C.Products[0].Factor != 1))
    return C.NonZero && C.Products.empty() && C.Offset.degree() <= 1 &&
           (N.isNonNegative(C.Offset - 1, N.top()) ||
            N.isNonNegative(-1 - C.Offset, N.top()));
  Interval Values = C.Products.empty() ? Interval() : C.Products[0].Values;
  auto IsAtMost = [&](const Polynomial &P, int64_t Limit) {
    if (P.degree() > 1 ||
        P.mentions([&](SymbolId Id) { return !Symbols[Id].IsBounded; }))
      return false;
    return Symbols.magnitude(P) < double(Limit) ||
           (AbsoluteValue(Limit) < MaxParameter &&
            N.isNonNegative(Limit - P, N.top()));
  };
  return IsAtMost(C.Offset + Values.Max, C.Max) &&
         IsAtMost(-C.Offset - Values.Min, -std::max(C.Min, -INT64_MAX));
}

void AssumptionGatherer::addCheck(Check New) {
  if (isCertain(New))
    return;
  // The bounds checks of a stencil differ only in a constant.
  constexpr int64_t Near = 1 << 20;
  if (int64_t Shift = New.Offset.constant();
      !New.NonZero && -Near < Shift && Shift < Near) {
    New.Offset -= Shift;
    for (int64_t *Limit : {&New.Min, &New.Max})
      *Limit = std::clamp(*Limit, INT64_MIN + 2 * Near, INT64_MAX - 2 * Near) -
               Shift;
  }
  for (Check &Old : Result.Checks)
    if (Old.Offset == New.Offset && Old.Products == New.Products &&
        Old.Applies == New.Applies && Old.NonZero == New.NonZero) {
      Old.Min = std::max(Old.Min, New.Min);
      Old.Max = std::min(Old.Max, New.Max);
      Old.Position = std::min(Old.Position, New.Position);
      return;
    }
  Result.Checks.push_back(std::move(New));
}

void AssumptionGatherer::addCheck(const Requirement &R) {
  Factored Parts = Symbols.factor(R.Value);
  Check New{Parts.Offset, {},        isReached(*R.Where), R.Min,
            R.Max,        R.NonZero, R.Position,          R.Failure};
  if (New.Applies.isZero())
    return;
  // What is assumed of fixed values may be used anywhere.
  if (Parts.Products.empty() && R.Failure != failure::Exits)
    New.Applies = 1;
  for (const auto &[Factor, Varying] : Parts.Products) {
    std::optional<Interval> Values = interval(Varying, *R.Where);
    if (!Values)
      return N.fail("an index is not affine, so it cannot be shown that " +
                    R.Failure + " never happens");
    New.Products.push_back({Factor, *Values});
  }
  if (New.Products.empty() && New.Offset.isConstant() && New.Applies == 1 &&
      (R.NonZero ? New.Offset.isZero() : !isCertain(New)))
    return N.fail("no input would pass the run-time checks, because " +
                  R.Failure);
  if (!R.NonZero || !New.Products.empty() || !New.Offset.isConstant() ||
      New.Offset.isZero())
    addCheck(std::move(New));
}

isl::set AssumptionGatherer::firstIteration(const Hoist &H) {
  Place &At = *H.At.Where;
  isl::set First = At.Unbounded;
  for (const Level *L = At.In; L->Depth; L = L->Parent)
    First = First.intersect(
        whereZero(N.affine(Symbols.counter(L->Depth) - L->First, At)));
  return holds(First.intersect_params(N.Context).is_empty()) ? isl::set()
                                                             : First;
}

Polynomial AssumptionGatherer::whenLoaded(const Hoist &H) {
  // The first iteration needs no bound that is itself yet to be loaded.
  if (isl::set First = firstIteration(H); !First.is_null())
    return isIn(First);
  return Symbols.isFixed(H.Address) ? isIn(H.At.Where->Domain) : 0;
}

/// What makes the load valid must not be stale when the original gets there.
void AssumptionGatherer::protect(const Hoist &H, const Polynomial &IsReached) {
  Polynomial Address = Symbols[H.Value.value_or(0)].Operands.front();
  // The fields of a record are valid together.
  bool IsKnownRecord = any_of(Result.Loads, [&](const HoistedLoad &Other) {
    return Other.Reached != Polynomial(0) &&
           (Symbols[Other.Value].Operands.front() - Address).isConstant();
  });
  requireUnchanged(N, {Address, IsKnownRecord ? 0 : IsReached},
                   firstIteration(H).is_null() ? EndOfRegion : H.At.Position);
}

static void addInterval(Footprint::Dimension &D, const Interval &New) {
  for (Interval &Old : D.Subscripts) {
    Polynomial Below = New.Min - Old.Min, Above = New.Max - Old.Max;
    if (Old.Taken == New.Taken && Below.isConstant() && Above.isConstant()) {
      Old.Min += std::min<int64_t>(0, Below.constant());
      Old.Max += std::max<int64_t>(0, Above.constant());
      return;
    }
  }
  if (!New.Taken.isZero())
    D.Subscripts.push_back(New);
}

/// The guard reads each entry that data might select, so the original must read
/// those records whatever the data.
void AssumptionGatherer::requireReadAnyway(const Hoist &H,
                                           const TableEntry &Entry,
                                           const Interval &Entries) {
  for (const Hoist &Other : N.Hoists) {
    if (Other.At.In->Decider || Symbols.isFixed(Other.Address))
      continue;
    TableEntry Its = tableEntry(Other.Address, Symbols);
    std::optional<Interval> Read = interval(Its.Subscript, *Other.At.Where);
    if (Its.Base != Entry.Base || Its.Stride != Entry.Stride || !Read)
      continue;
    for (const Polynomial &Margin :
         {Entries.Min - Read->Min, Read->Max - Entries.Max, Read->Taken - 1})
      if (!Margin.isZero())
        addCheck(Check{.Offset = Margin,
                       .Applies = Entries.Taken,
                       .Min = 0,
                       .Failure = "data selects a row"});
    return;
  }
  N.fail("only data decides whether this row is used; load its address before "
         "the test",
         H.Load->getDebugLoc());
}

/// Has the next attempt take a row's length from a row that is certainly read.
void AssumptionGatherer::replaceUnread(SymbolId Field) {
  for (const Hoist &H : N.Hoists) {
    if (H.Uniform != Polynomial::of(Field) || H.Subtrahend ||
        H.At.In->Decider || firstIteration(H).is_null())
      continue;
    Polynomial First = onFirstIteration(H.Address, H.At.Where->In, Symbols);
    if (N.Learned.Fields
            .try_emplace(tableEntry(H.Address, Symbols).Base,
                         Symbols.load(First, H.Ty))
            .second)
      N.retry();
  }
  N.fail("the length of a row is not read in the first iteration; take a slice "
         "of each row before the inner loop");
}

void AssumptionGatherer::addHoist(const Hoist &H) {
  Place &At = *H.At.Where;
  if (isReached(At).isZero())
    return;
  if (H.Value) {
    HoistedLoad New{*H.Value, H.At.Position};
    if (!H.IsSafe)
      New.Reached = whenLoaded(H) * whenEntered(N, H);
    auto Old = find_if(Result.Loads, [&](const HoistedLoad &Other) {
      return Other.Value == New.Value;
    });
    bool IsNew = Old == Result.Loads.end();
    if (New.Reached && !Symbols[New.Value].Origin &&
        (IsNew || Old->Reached == Polynomial(0)))
      protect(H, *New.Reached);
    if (IsNew)
      Result.Loads.push_back(New);
    else if (!New.Reached || Old->Reached == Polynomial(0))
      *Old = New;
  }

  // The fields of one record share a footprint.
  bool IsFixed = Symbols.isFixed(H.Address);
  TableEntry Entry =
      IsFixed ? TableEntry{H.Address.withoutConstant(), H.Address.constant(), 1}
              : tableEntry(H.Address, Symbols);
  Interval Entries = interval(Entry.Subscript, At).value_or(Interval());
  if (IsFixed)
    Entries.Taken = 1;
  else
    requireUnchanged(N, {Entry.Base, Entries.Min, Entries.Max}, EndOfRegion);
  if (!IsFixed && H.At.In->Decider)
    requireReadAnyway(H, Entry, Entries);
  Footprint Read{Entry.Base,
                 {{Entry.Stride, {Entries}}},
                 N.Layout.getTypeStoreSize(H.Ty),
                 H.IsWritten};
  if (H.Uniform)
    Result.UniformFields.push_back({Read, H.Subtrahend, *H.Uniform});
  if (IsFixed) {
    Read.Dimensions[0].Subscripts[0].Max += Read.ElementBytes - 1;
    Read.ElementBytes = 1;
  }
  for (Footprint &Old : Result.Footprints)
    if (Old.Base == Read.Base && Old.Dimensions[0].Stride == Entry.Stride) {
      Old.IsWritten |= H.IsWritten;
      return addInterval(Old.Dimensions[0], Read.Dimensions[0].Subscripts[0]);
    }
  Result.Footprints.push_back(Read);
}

/// Whether some loop walks along the array's first row up to a bound that has
/// nothing to do with its shape, and so may be meant to walk over all of it.
bool AssumptionGatherer::mayLeaveRow(ArrayId Id) {
  const Shape &S = N.Shapes[Id];
  unsigned First = S.Kind == Array::Storage::Rows;
  if (S.Rank < First + 2 || S.Strides[First].isConstant())
    return false;
  SmallVector<Polynomial, 3> Known = S.Strides, Lengths;
  for (const Access &A : N.Accesses) {
    if (A.Target.Array != Id)
      continue;
    bool IsFlat = A.Target.Subscripts[First].isConstant();
    for (const Polynomial &Subscript : A.Target.Subscripts)
      if (std::optional<Interval> Values = interval(Subscript, *A.At.Where))
        (IsFlat ? Lengths : Known).push_back(Values->Max - Values->Min);
  }
  return any_of(Lengths, [&](const Polynomial &Length) {
    return Length.mentions([&](SymbolId Bound) {
      return Symbols[Bound].K != Kind::Function &&
             none_of(Known, [&](const Polynomial &P) {
               return P.mentions([&](SymbolId Id) { return Id == Bound; });
             });
    });
  });
}

void AssumptionGatherer::addArray(ArrayId Id) {
  const Shape &S = N.Shapes[Id];
  Footprint New{S.Base, {}, S.ElementBytes};
  New.HasRows = S.Kind == Array::Storage::Rows;
  for (const Polynomial &Stride : S.Strides)
    New.Dimensions.push_back({Stride});
  const Access *Indirect = nullptr;
  for (const Access &A : N.Accesses) {
    // The stores that stand for scalars add no element.
    if (A.Target.Array != Id || (A.IsStore && !A.Pointer))
      continue;
    New.IsWritten |= A.IsStore;
    for (auto [D, Subscript] : zip(New.Dimensions, A.Target.Subscripts))
      if (std::optional<Interval> Values = interval(Subscript, *A.At.Where))
        addInterval(D, *Values);
      else
        Indirect = &A;
  }
  if (New.IsWritten && mayLeaveRow(Id)) {
    N.IsBold = true;
    if (N.R.Loops.size() > 1)
      N.fail("a loop may walk over all rows of " + describe(N, S));
  }
  if (!Indirect)
    Result.Footprints.push_back(New);
  else if (New.HasRows ||
           (New.IsWritten && (S.Rank > 1 || !S.Strides[0].isConstant())))
    N.fail("a subscript of " + describe(N, S) +
               " is not affine; compute it from the counters with sums and "
               "constant factors",
           Indirect->Location);
  else
    Unbounded.emplace_back(New, Indirect);
}

bool AssumptionGatherer::areDistinct(const Footprint &A,
                                     const Footprint &B) const {
  std::optional<SymbolId> First = Symbols.base(A.Base);
  std::optional<SymbolId> Second = Symbols.base(B.Base);
  if (!A.IsWritten && !B.IsWritten)
    return true;
  if (A.HasRows || B.HasRows || !First || !Second || First == Second)
    return false;
  return areDistinctObjects(Symbols[*First], Symbols[*Second]);
}

void AssumptionGatherer::findPairs() {
  constexpr unsigned MaxPairs = 600;
  std::vector<Footprint> &All = Result.Footprints;
  for (const auto &[Box, Indirect] : Unbounded) {
    auto MayOverlap = [&](const Footprint &Other) {
      return &Other != &Box && !areDistinct(Box, Other);
    };
    if (any_of(All, MayOverlap) ||
        any_of(make_first_range(Unbounded), MayOverlap))
      return N.fail("a subscript of " +
                        describe(N, N.Shapes[Indirect->Target.Array]) +
                        " is not affine, so an overlap cannot be ruled out; "
                        "declare the arrays restrict",
                    Indirect->Location);
  }
  if (any_of(All, [](const Footprint &F) { return F.HasRows; }))
    return;
  for (unsigned A = 0; A < All.size(); ++A)
    for (unsigned B = 0; B < A; ++B)
      if (!areDistinct(All[A], All[B]))
        Result.Disjoint.emplace_back(B, A);
  if (Result.Disjoint.size() > MaxPairs)
    N.fail("too many arrays may overlap; declare them restrict");
}

Assumptions AssumptionGatherer::run() {
  for (const Level &L : N.Levels)
    if (L.Listed)
      scanSegment(L);
  for (const Exclusion &E : N.Exclusions)
    Result.Checks.push_back({.Offset = isIn(E.Forbidden),
                             .Min = 0,
                             .Max = 0,
                             .Failure = E.Failure});
  for (const Requirement &R : N.Requirements)
    if (!N.hasFailed())
      addCheck(R);
  for (const ScratchUse &A : N.Allocations)
    if (std::optional<Interval> Bytes =
            interval(A.Bytes, *N.definer(A.By)->Where))
      Result.Allocations.push_back(
          {Symbols.base(Symbols.scratch(A.By)).value_or(0), Bytes->Max});
    else
      N.fail("the size of an allocation is not affine; allocate before the "
             "loops",
             A.By->getDebugLoc());
  stable_sort(N.Hoists, [](const Hoist &A, const Hoist &B) {
    return A.At.Position < B.At.Position;
  });
  for (const Hoist &H : N.Hoists)
    addHoist(H);
  for (const HoistedLoad &Load : Result.Loads)
    if (Load.Reached == Polynomial(0) && !Symbols[Load.Value].Origin)
      replaceUnread(Load.Value);
  for (auto [Id, S] : enumerate(N.Shapes))
    if (S.Kind != Array::Storage::Local && !S.Slot && !N.hasFailed())
      addArray(Id);
  findPairs();
  return std::move(Result);
}

Assumptions model::gatherAssumptions(Nest &N) {
  return AssumptionGatherer(N).run();
}
