//===- Shapes.cpp - From flat addresses to subscripts ---------------------===//
//
// All accesses from one base get one shape. Its strides are the factors of the
// counters, and the subscripts come from dividing by each stride in turn:
//
//   a + 8*n*i + 8*j - 8*n   is   a[i - 1][j]   with strides [8*n, 8]
//
// Any such split gives the right address. That different subscripts also mean
// different bytes is left to the guard.
//
//===----------------------------------------------------------------------===//

#include "Steps.h"

#include "llvm/ADT/SmallVectorExtras.h"

#include <numeric>
#include <set>

using namespace llvm;
using namespace poly;
using namespace poly::model;

using Kind = Symbol::Kind;

TableEntry model::tableEntry(const Polynomial &Address,
                             const SymbolTable &Symbols) {
  Polynomial Varying = Address - Symbols.factor(Address).Offset;
  int64_t Stride = Varying.content();
  Polynomial Multiples = Address.withoutConstant().filter([&](const auto &T) {
    return T.Factor % Stride == 0 && !Symbols.hasAddress({T.Symbols, 1});
  });
  Polynomial Subscript = Multiples.dividedBy(Stride).value_or(0) +
                         floorDivide(Address.constant(), Stride);
  return {Address - Subscript * Stride, Subscript, Stride};
}

namespace {

class ShapeFinder {
public:
  ShapeFinder(Nest &N, ArrayRef<Access *> Accesses, Shape &Result)
      : N(N), Symbols(N.Symbols), Accesses(Accesses), Result(Result) {}

  /// \p Offsets are from the base, or from the start of the row.
  void run(SmallVector<Polynomial> Offsets);

private:
  void assumeUnitStride();
  std::optional<Polynomial> nextStride() const;
  Polynomial takeMultiples(Polynomial &Offset, const Polynomial &Stride) const;
  void addDimension(const Polynomial &Stride, ArrayRef<Polynomial> Subscripts);
  void borrow();
  void moveIntoBase(const Polynomial &Stride, ArrayRef<Polynomial *> Values);
  void addConstantDimensions();
  void trySplit(int64_t Stride, int64_t Unit, bool IsDeclared);
  std::set<int64_t> declaredStrides() const;
  bool isWritten() const {
    return any_of(Accesses, [](const Access *A) { return A->IsStore; });
  }

  Nest &N;
  SymbolTable &Symbols;
  ArrayRef<Access *> Accesses;
  Shape &Result;
  /// The part of each access's offset that is in no subscript yet.
  SmallVector<Polynomial> Rest;
  unsigned FirstDimension = 0;
};

} // namespace

/// Where \p S comes in its descriptor, or among the arguments.
static int64_t placeInSource(const Symbol &S, const DataLayout &Layout) {
  if (S.K == Kind::Load)
    return S.Operands.front().constant();
  const Value *Origin = S.Origin;
  if (const auto *Phi = dyn_cast_or_null<PHINode>(Origin))
    Origin = Phi->getIncomingValue(0);
  if (const auto *Formal = dyn_cast_or_null<Argument>(Origin))
    return Formal->getArgNo();
  APInt Offset(64, 0);
  if (const auto *Load = dyn_cast_or_null<LoadInst>(Origin))
    Load->getPointerOperand()->stripAndAccumulateConstantOffsets(
        Layout, Offset, /*AllowNonInbounds=*/true);
  return Offset.getSExtValue();
}

/// If all strides are run-time values, one is usually that of the elements.
/// Where strides count bytes, as in Fortran, it is nearly always the first.
/// Where they count elements it is often the last, which is only a guess.
void ShapeFinder::assumeUnitStride() {
  SmallVector<SymbolId> InBytes, InElements;
  for (const Polynomial &Offset : Rest)
    for (const auto &[Factor, Varying] : Symbols.factor(Offset).Products) {
      if (Factor.isConstant())
        return;
      bool IsScaled = Varying.content() % Result.ElementBytes == 0;
      for (const Polynomial::Term &T : Factor.terms())
        if (T.Symbols.size() == 1 && Symbols[T.Symbols[0]].K != Kind::Sum &&
            (IsScaled || Symbols[T.Symbols[0]].Ty->isIntegerTy(64)))
          (IsScaled ? InElements : InBytes).push_back(T.Symbols[0]);
    }
  auto IsEarlier = [&](SymbolId A, SymbolId B) {
    return placeInSource(Symbols[A], N.Layout) <
           placeInSource(Symbols[B], N.Layout);
  };
  bool IsGuess = InBytes.empty();
  if (IsGuess && (!N.MayGuess || !isWritten() || InElements.size() < 2 ||
                  all_equal(InElements)))
    return;
  N.HasGuessed |= IsGuess;
  SymbolId Unit = IsGuess ? *max_element(InElements, IsEarlier)
                          : *min_element(InBytes, IsEarlier);
  int64_t Value = IsGuess ? 1 : int64_t(Result.ElementBytes);
  N.Requirements.push_back({Polynomial::of(Unit), Value, Value, false, &N.top(),
                            N.Now, failure::Stride});
  for (Polynomial &Offset : Rest)
    Offset = Offset.substitute([&](SymbolId Id) {
      return Id == Unit ? Polynomial(Value) : Polynomial::of(Id);
    });
}

std::optional<Polynomial> ShapeFinder::nextStride() const {
  // Beside n, a diagonal has the factor n + 1. The inner loops decide.
  std::map<Polynomial, unsigned> Votes;
  for (auto [Offset, A] : zip(Rest, Accesses))
    for (const Factored::Product &P : Symbols.factor(Offset).Products)
      if (!P.Factor.isConstant())
        Votes[P.Factor] = std::max(Votes[P.Factor], A->At.Where->depth());
  if (Votes.empty())
    return std::nullopt;
  const Polynomial &Primitive =
      max_element(Votes, [](const auto &A, const auto &B) {
        const Monomial &X = A.first.leading().Symbols;
        const Monomial &Y = B.first.leading().Symbols;
        if (X != Y)
          return isLower(X, Y);
        return std::pair(A.second, B.first.terms().size()) <
               std::pair(B.second, A.first.terms().size());
      })->first;

  const Polynomial::Term &Top = Primitive.leading();
  int64_t Scale = 0;
  for (const Polynomial &Offset : Rest)
    for (const Polynomial::Term &T : Offset.terms())
      if (divide(T.Symbols, Top.Symbols) && T.Factor % Top.Factor == 0 &&
          T.Factor != INT64_MIN &&
          (!Symbols.isFixed({T.Symbols, 1}) ||
           T.Factor / Top.Factor % int64_t(Result.ElementBytes) == 0))
        Scale = std::gcd(Scale, T.Factor / Top.Factor);
  return Primitive * Scale;
}

Polynomial ShapeFinder::takeMultiples(Polynomial &Offset,
                                      const Polynomial &Stride) const {
  const Polynomial::Term &Top = Stride.leading();
  Polynomial Subscript;
  for (;;) {
    auto It = find_if(Offset.terms(), [&](const Polynomial::Term &T) {
      return T.Factor % Top.Factor == 0 && divide(T.Symbols, Top.Symbols);
    });
    if (It == Offset.terms().end())
      return Subscript;
    Polynomial Part(divide(It->Symbols, Top.Symbols).value_or(Monomial()),
                    It->Factor / Top.Factor);
    Subscript += Part;
    Offset -= Part * Stride;
  }
}

void ShapeFinder::addDimension(const Polynomial &Stride,
                               ArrayRef<Polynomial> Subscripts) {
  Result.Strides.push_back(Stride);
  for (auto [A, Subscript] : zip(Accesses, Subscripts))
    A->Target.Subscripts.push_back(Subscript);
}

/// Division reads a[i][n - 1] as a[i + 1][-1]. This turns it back.
void ShapeFinder::borrow() {
  unsigned Rank = Result.Strides.size();
  if (Rank == FirstDimension)
    return;
  for (auto [A, Offset] : zip(Accesses, Rest)) {
    auto &Subscripts = A->Target.Subscripts;
    auto IsNegative = [&](const Polynomial &P) {
      return any_of(P.terms(), [](const auto &T) { return T.Factor < 0; }) &&
             N.isNonNegative(-1 - P, *A->At.Where);
    };
    bool HasInnerLoop =
        any_of(Rest, [&](const Polynomial &P) { return !Symbols.isFixed(P); });
    if (HasInnerLoop && IsNegative(Offset)) {
      Offset += Result.Strides.back();
      Subscripts.back() -= 1;
    }
    for (unsigned D = Rank - 1; D > FirstDimension; --D)
      if (std::optional<Polynomial> Extent =
              Result.Strides[D - 1].dividedBy(Result.Strides[D]);
          Extent && IsNegative(Subscripts[D])) {
        Subscripts[D] += *Extent;
        Subscripts[D - 1] -= 1;
      }
  }
}

/// Parameters that shift all accesses alike, such as lower bounds, only burden
/// the subscripts.
void ShapeFinder::moveIntoBase(const Polynomial &Stride,
                               ArrayRef<Polynomial *> Values) {
  std::optional<SymbolId> Table = Result.Base.asSymbol();
  bool HasRows = Result.Kind == Array::Storage::Rows;
  if (HasRows && (!Table || Symbols[*Table].K != Kind::Table))
    return;
  Polynomial Common = Values.front()->filter([&](const Polynomial::Term &T) {
    return !T.Symbols.empty() && Symbols.isFixed({T.Symbols, 1}) &&
           all_of(Values, [&](const Polynomial *P) {
             return is_contained(P->terms(), T);
           });
  });
  auto Shifted = [&](const Polynomial &Base) { return Base + Common * Stride; };
  Result.Base =
      HasRows ? Symbols.table(map_to_vector(Symbols[*Table].Operands, Shifted))
              : Shifted(Result.Base);
  for (Polynomial *P : Values)
    *P -= Common;
}

/// The sizes of the rows and records that the source's types name.
std::set<int64_t> ShapeFinder::declaredStrides() const {
  std::set<int64_t> Strides;
  for (const Access *A : Accesses)
    for (const auto *GEP = dyn_cast<GEPOperator>(A->Pointer); GEP;
         GEP = dyn_cast<GEPOperator>(GEP->getPointerOperand()))
      for (Type *Ty = GEP->getSourceElementType(); Ty->isArrayTy();
           Ty = Ty->getArrayElementType())
        Strides.insert(N.Layout.getTypeAllocSize(Ty));
  return Strides;
}

void ShapeFinder::trySplit(int64_t Stride, int64_t Unit, bool IsDeclared) {
  // A factor this large is a row's length, though no bound here may show it.
  constexpr int64_t LongRow = 64;
  bool IsLikely = IsDeclared || Stride >= LongRow * Unit;
  SmallVector<Polynomial> Outer, Inner;
  for (auto [A, Offset] : zip(Accesses, Rest)) {
    Polynomial Row, Variable = Offset.withoutConstant();
    for (const Polynomial::Term &T : Variable.terms())
      if (IsLikely || T.Factor % Stride == 0)
        Row += {T.Symbols, floorDivide(T.Factor + Stride / 2, Stride) *
                               (std::abs(T.Factor) >= Stride - Unit)};
    Polynomial Column = Offset - Row * Stride;
    Place &At = *A->At.Where;
    std::optional<int64_t> Lowest;
    if (Column.isConstant())
      Lowest = Column.constant();
    else if (Symbols.isAffine(Column))
      Lowest = lowestValue(N.affine(Column, At), N.known(At));
    int64_t Carry =
        floorDivide(Lowest.value_or(Column.constant() + Stride / 2), Stride);
    Outer.push_back(Row + Carry);
    Inner.push_back(Column - Carry * Stride);
    Polynomial Room = Stride - 1 - Inner.back();
    bool Fits = Lowest && N.isNonNegative(Room, At);
    // With constant bounds the question is settled either way.
    if (!Fits && (!IsLikely || (Symbols.isAffine(Room) &&
                                lowestValue(N.affine(Room, At), N.known(At)))))
      return;
  }
  if (all_of(Outer, [&](const Polynomial &P) { return Symbols.isFixed(P); }))
    return;
  addDimension(Stride, Outer);
  Rest = Inner;
}

void ShapeFinder::addConstantDimensions() {
  moveIntoBase(1, to_vector(make_pointer_range(Rest)));
  int64_t Origin = Result.Kind == Array::Storage::Rows ? 0 : Rest[0].constant();
  int64_t Unit = 0;
  std::set<int64_t> Declared = declaredStrides(), Candidates = Declared;
  for (const Polynomial &Offset : Rest) {
    Unit = std::gcd(Unit, (Offset - Origin).content());
    for (const Polynomial::Term &T : Offset.terms())
      if (!Symbols.isFixed({T.Symbols, 1}) &&
          AbsoluteValue(T.Factor) < MaxParameter)
        Candidates.insert(std::abs(T.Factor));
  }
  int64_t Shift = Unit ? Origin - floorDivide(Origin, Unit) * Unit : Origin;
  Result.Base += Shift;
  if (!Unit)
    return;
  for (Polynomial &Offset : Rest)
    Offset -= Shift;
  if (isWritten() && uint64_t(Unit) < Result.ElementBytes)
    return N.fail("the accesses to " + describe(N, Result) +
                      " overlap in part; use one element type",
                  Accesses.front()->Location);

  for (int64_t Stride : reverse(Candidates)) {
    // A diagonal's factor is a little more than a declared row.
    auto Below = Declared.lower_bound(Stride);
    bool IsDiagonal = !Declared.contains(Stride) && Below != Declared.begin() &&
                      *std::prev(Below) > Unit;
    if (Stride > Unit && Stride % Unit == 0 && !IsDiagonal)
      trySplit(Stride, Unit, Declared.contains(Stride));
  }
  for (Polynomial &Offset : Rest)
    Offset = Offset.dividedBy(Unit).value_or(0);
  addDimension(Unit, Rest);
}

void ShapeFinder::run(SmallVector<Polynomial> Offsets) {
  constexpr unsigned MaxRank = 8;
  FirstDimension = Result.Strides.size();
  for (const Access *A : Accesses) {
    uint64_t Bytes = N.Layout.getTypeStoreSize(A->Ty);
    if (Result.ElementBytes && Result.ElementBytes != Bytes && isWritten())
      return N.fail(describe(N, Result) + " is accessed with different widths; "
                                          "give each field an array of its own",
                    A->Location);
    Result.ElementBytes = std::max(Result.ElementBytes, Bytes);
  }
  if (!Result.ElementBytes)
    return N.fail("an access has no size", Accesses.front()->Location);
  Rest = std::move(Offsets);
  assumeUnitStride();
  while (std::optional<Polynomial> Stride = nextStride()) {
    if (Stride->isZero() || Result.Strides.size() == MaxRank)
      return N.fail(
          "the strides of " + describe(N, Result) +
              " are too irregular; use one row length in all subscripts",
          Accesses.front()->Location);
    addDimension(*Stride, map_to_vector(Rest, [&](Polynomial &Offset) {
      return takeMultiples(Offset, *Stride);
    }));
  }
  borrow();
  for (unsigned D = FirstDimension; D < Result.Strides.size(); ++D)
    moveIntoBase(Result.Strides[D], map_to_vector(Accesses, [&](Access *A) {
                   return &A->Target.Subscripts[D];
                 }));
  addConstantDimensions();
  Result.Rank = Result.Strides.size();
}

std::string model::describe(const Nest &N, const Shape &S) {
  const Value *Root = nullptr;
  for (std::optional<SymbolId> Id = N.Symbols.base(S.Base); Id;) {
    const Symbol &Holder = N.Symbols[*Id];
    Root = Holder.Origin;
    if (std::string Name = sourceName(Root, ""); !Name.empty())
      return "'" + Name + "'";
    Id = Holder.Operands.empty() ? std::nullopt
                                 : N.Symbols.base(Holder.Operands.front());
  }
  // Without debug information, compilers drop the names of variables.
  if (const auto *Formal = dyn_cast_or_null<Argument>(Root))
    return "the array in argument " + std::to_string(Formal->getArgNo() + 1);
  return "the array that is accessed here";
}

static std::string uniqueName(const Nest &N, std::string Stem) {
  // Statements are named S0, S1 and so on.
  if (Stem[0] == 'S' && Stem.size() > 1 && isDigit(Stem[1]))
    Stem[0] = 's';
  std::string Name = Stem;
  for (unsigned Suffix = 1;
       any_of(N.Shapes, [&](const Shape &Old) { return Old.Name == Name; });)
    Name = Stem + "_" + std::to_string(Suffix++);
  return Name;
}

Element model::addLocal(Nest &N, const Value &Named, unsigned Rank) {
  N.Shapes.push_back({uniqueName(N, sourceName(&Named, "t")),
                      Array::Storage::Local, Rank,
                      N.Layout.getTypeAllocSize(Named.getType())});
  Element E{ArrayId(N.Shapes.size() - 1)};
  for (unsigned Depth = 1; Depth <= Rank; ++Depth)
    E.Subscripts.push_back(N.Symbols.counter(Depth));
  return E;
}

/// The table and the entry that \p Base comes from, if any. A fixed row belongs
/// to a table that other accesses step through.
static std::optional<TableEntry> entryOf(SymbolId Base, const Nest &N) {
  const Symbol &S = N.Symbols[Base];
  if (S.K == Kind::Row)
    return tableEntry(S.Operands.front(), N.Symbols);
  if (S.K != Kind::Load)
    return std::nullopt;
  for (const Access &A : N.Accesses) {
    std::optional<SymbolId> Other = N.Symbols.base(A.Target.Address);
    if (!Other || N.Symbols[*Other].K != Kind::Row)
      continue;
    TableEntry Entry =
        tableEntry(N.Symbols[*Other].Operands.front(), N.Symbols);
    Polynomial Distance = S.Operands.front() - Entry.Base;
    if (std::optional<Polynomial> Subscript = Distance.dividedBy(Entry.Stride);
        Subscript && N.Symbols.isAffine(*Subscript))
      return TableEntry{Entry.Base, *Subscript, Entry.Stride};
  }
  return std::nullopt;
}

/// Whether \p Base leads to a list of records that is written, and whose fields
/// of different widths lie apart. Then each width is an array of its own.
static bool hasMixedFields(const Nest &N, SymbolId Base) {
  std::map<uint64_t, std::pair<int64_t, int64_t>> Spans;
  int64_t Record = 0;
  bool IsWritten = false;
  for (const Access &A : N.Accesses) {
    if (N.Symbols.base(A.Target.Address) != Base)
      continue;
    Polynomial Offset = A.Target.Address - Polynomial::of(Base);
    Record = Record ? Record : Offset.withoutConstant().content();
    if (Offset.degree() != 1 || Offset.withoutConstant().content() != Record)
      return false;
    int64_t Width = N.Layout.getTypeStoreSize(A.Ty);
    int64_t Field =
        Offset.constant() - floorDivide(Offset.constant(), Record) * Record;
    auto &[Begin, End] = Spans.try_emplace(Width, Field, 0).first->second;
    Begin = std::min(Begin, Field);
    End = std::max(End, Field + Width);
    IsWritten |= A.IsStore;
  }
  for (auto [Width, Span] : Spans)
    for (auto [Other, Its] : Spans)
      if (Width != Other && Span.first < Its.second && Its.first < Span.second)
        return false;
  return IsWritten && Spans.size() > 1;
}

void model::findShapes(Nest &N) {
  struct Group {
    Polynomial Base;
    int64_t TableStride;
    uint64_t Width;
    SmallVector<Access *> Accesses;
    SmallVector<Polynomial> Offsets;
  };
  SmallVector<Group, 0> Groups;
  for (Access &A : N.Accesses) {
    std::optional<SymbolId> Base = N.Symbols.base(A.Target.Address);
    if (!Base || N.Symbols[*Base].K == Kind::Data)
      return N.fail("an address does not come from a fixed array or a table "
                    "of rows; keep the elements in one array",
                    A.Location);
    if (const auto *Call = dyn_cast_or_null<CallInst>(N.Symbols[*Base].Origin);
        Call && Call->getCalledOperand()->getName() == "__errno_location")
      return N.fail("the nest uses errno itself", A.Location);
    std::optional<TableEntry> Entry = entryOf(*Base, N);
    Group Key{Entry ? Entry->Base : Polynomial::of(*Base),
              Entry ? Entry->Stride : 0,
              !Entry && hasMixedFields(N, *Base)
                  ? N.Layout.getTypeStoreSize(A.Ty).getFixedValue()
                  : 0};
    auto *It = find_if(Groups, [&](const Group &G) {
      return G.Base == Key.Base && G.TableStride == Key.TableStride &&
             G.Width == Key.Width;
    });
    if (It == Groups.end())
      It = &Groups.emplace_back(Key);
    if (Entry)
      A.Target.Subscripts.push_back(Entry->Subscript);
    A.Target.Array = It - Groups.begin();
    It->Accesses.push_back(&A);
    It->Offsets.push_back(
        N.withEquals(A.Target.Address - Polynomial::of(*Base)));
  }

  for (Group &G : Groups) {
    Shape New{
        uniqueName(N, N.Symbols[N.Symbols.base(G.Base).value_or(0)].Name)};
    New.Base = G.Base;
    if (G.TableStride) {
      New.Kind = Array::Storage::Rows;
      New.Strides.push_back(G.TableStride);
    }
    ShapeFinder(N, G.Accesses, New).run(G.Offsets);
    if (N.hasFailed())
      return;
    N.Shapes.push_back(New);
  }
}
