//===- Ranges.cpp - Calls that fill or copy many elements -----------------===//
//
// A memset, memcpy or calloc, or Fortran's assignment of a whole array, becomes
// the loops that it may have been.
//
//===----------------------------------------------------------------------===//

#include "Steps.h"

#include "llvm/Analysis/ConstantFolding.h"
#include "llvm/Analysis/MemoryBuiltins.h"

using namespace llvm;
using namespace poly;
using namespace poly::model;

using Kind = Symbol::Kind;

/// The plain accesses to the same arrays.
static SmallVector<const Access *>
neighboursOf(const Nest &N, ArrayRef<Polynomial> Addresses) {
  SmallVector<const Access *> Found;
  for (const Access &A : N.Accesses) {
    std::optional<SymbolId> Base = N.Symbols.base(A.Target.Address);
    if (Base && A.Pointer && any_of(Addresses, [&](const Polynomial &Own) {
          std::optional<SymbolId> Other = N.Symbols.base(Own);
          return Other && (Other == Base ||
                           (N.Symbols[*Base].Depth && N.Symbols[*Other].Depth));
        }))
      Found.push_back(&A);
  }
  return Found;
}

/// The longest stride of \p Others that \p Bytes is a proper multiple of.
static Polynomial rowStride(const Nest &N, ArrayRef<const Access *> Others,
                            const Polynomial &Bytes, int64_t ElementBytes) {
  Polynomial Best = ElementBytes;
  for (const Access *A : Others)
    for (const auto &[Factor, Varying] :
         N.Symbols.factor(A->Target.Address).Products)
      for (const Polynomial::Term &T : Varying.terms()) {
        Polynomial Stride = Factor * std::abs(T.Factor);
        std::optional<Polynomial> Rows = Bytes.dividedBy(Stride);
        if (Rows && *Rows != 1 && Best < Stride &&
            Stride.dividedBy(ElementBytes))
          Best = Stride;
      }
  return Best;
}

/// A length that has nothing to do with any row or loop, as a vector's own has
/// not, is taken to be that of whole rows.
static Polynomial inWholeRows(Nest &N, ArrayRef<const Access *> Others,
                              const Polynomial &Count, int64_t Step) {
  std::optional<SymbolId> Length = Count.asSymbol();
  auto Mentions = [&](const Polynomial &P) {
    return N.withEquals(P).mentions([&](SymbolId Id) {
      return Id == Length || N.withEquals(Count) == Polynomial::of(Id);
    });
  };
  if (!Length || !N.Symbols.isFixed(Count) || N.R.Loops.size() > 1 ||
      any_of(N.Levels, [&](auto &L) { return Mentions(L.Last); }))
    return Count;
  Polynomial Row = 1;
  for (const Access *A : Others)
    for (const auto &[Factor, Varying] :
         N.Symbols.factor(A->Target.Address).Products) {
      if (Mentions(Factor))
        return Count;
      if (Row < Factor && Varying.content() % Step == 0)
        Row = Factor;
    }
  if (Row == 1)
    return Count;
  Polynomial Whole = N.Symbols.quotient(Count, Row) * Row;
  N.require(Row, 1, INT64_MAX, N.top(), failure::Stride);
  N.require(Count - Whole, 0, 0, N.top(), failure::Stride);
  N.IsBold = true;
  return Whole;
}

/// Moves \p At into a new loop, and gives its counter.
static Polynomial addLoop(Nest &N, Point &At, const Polynomial &Count) {
  Place &Around = *At.Where;
  Level &L = N.Levels.emplace_back(Around.In, Around.depth() + 1);
  L.Last = Count - 1;
  L.End = At.Position + Nest::Spacing / 2;
  Polynomial Counter = N.Symbols.counter(L.Depth);
  if (!N.Symbols.isAffine(Count)) {
    N.fail("the length of a memset or copy is not affine");
    return 0;
  }
  N.require(Count, 0, SymbolTable::MaxCounter, Around, failure::Wraps);
  At.Where = &N.addPlace(
      &L, atDepth(Around.Domain, L.Depth)
              .intersect(whereNonNegative(N.Symbols.affine(Counter, L.Depth)))
              .intersect(whereNonNegative(
                  N.Symbols.affine(L.Last - Counter, L.Depth))));
  return Counter;
}

/// Moves \p At into loops over so many bytes, in rows like those of \p Others,
/// and gives the offset.
static Polynomial addLoops(Nest &N, Point &At, ArrayRef<const Access *> Others,
                           Polynomial Bytes, int64_t Step) {
  Polynomial Offset;
  while (Bytes != Step && !N.hasFailed()) {
    Polynomial Stride = rowStride(N, Others, Bytes, Step);
    Offset += Stride * addLoop(N, At, Bytes.dividedBy(Stride).value_or(0));
    Bytes = Stride;
  }
  return Offset;
}

namespace {

class RangeAccess {
public:
  RangeAccess(Nest &N, Indices &Values, CallBase &Call)
      : N(N), Values(Values), Call(Call), At(N.pointOf(Call)),
        ByteTy(Type::getInt8Ty(Call.getContext())),
        WordTy(Type::getInt64Ty(Call.getContext())) {}

  void addIntrinsic();
  void addZeroes(const Polynomial &Length);
  void addAssignment();
  void checkMove();

private:
  struct Side {
    Value *Pointer = nullptr;
    Polynomial Address;
    Align Alignment;
  };

  SmallVector<const Access *> neighbours() const {
    return neighboursOf(N, {To.Address, From.Address});
  }
  Type *elementType(const Polynomial &Length) const;
  Access &addAccess(const Side &Where, Type *Ty);
  void addStore(Type *Ty, Value *Filler);
  void addBytes(std::optional<Polynomial> Length, Value *Filler);

  Polynomial field(unsigned Argument, int64_t Offset, Type *Ty);
  Polynomial address(unsigned Argument);
  void requireAllocated(const Polynomial &Address);

  Nest &N;
  Indices &Values;
  CallBase &Call;
  Point At;
  Type *ByteTy, *WordTy;
  Side To, From;
};

} // namespace

Type *RangeAccess::elementType(const Polynomial &Length) const {
  if (SmallVector<const Access *> Others = neighbours(); !Others.empty())
    return Others.front()->Ty;
  uint64_t Bytes =
      MinAlign(std::min<uint64_t>(8, To.Alignment.value()), Length.content());
  return IntegerType::get(Call.getContext(), 8 * Bytes);
}

Access &RangeAccess::addAccess(const Side &Where, Type *Ty) {
  Access &A = N.Accesses.emplace_back(
      At, Element{.Address = Where.Address}, Ty,
      commonAlignment(Where.Alignment, N.Layout.getTypeAllocSize(Ty)));
  A.Pointer = Where.Pointer;
  A.Location = Call.getDebugLoc();
  ++At.Position;
  return A;
}

void RangeAccess::addStore(Type *Ty, Value *Filler) {
  const Access *Source = Filler ? nullptr : &addAccess(From, Ty);
  Access &Store = addAccess(To, Ty);
  Store.IsStore = true;
  Store.Value = Filler;
  Store.Source = Source;
}

/// Fills them with the byte \p Filler, or without one copies them.
void RangeAccess::addBytes(std::optional<Polynomial> Length, Value *Filler) {
  Type *Ty = elementType(Length.value_or(1));
  int64_t Step = N.Layout.getTypeAllocSize(Ty);
  std::optional<Polynomial> Count =
      Length ? Values.divideExactly(*Length, Step, *At.Where) : std::nullopt;
  if (!Count || N.Layout.getTypeSizeInBits(Ty) != 8 * uint64_t(Step))
    return N.fail("a memset or copy does not cover whole elements",
                  Call.getDebugLoc());
  if (Filler) {
    if (auto *Byte = dyn_cast<ConstantInt>(Filler))
      Filler = ConstantFoldLoadFromConst(
          ConstantInt::get(Call.getContext(),
                           APInt::getSplat(8 * Step, Byte->getValue())),
          Ty, N.Layout);
    if (!Filler || Filler->getType() != Ty)
      return N.fail("a memset's value is not constant", Call.getDebugLoc());
  }

  Polynomial Bytes = *Count * Step;
  if (isa<MemMoveInst>(Call) &&
      N.Symbols.base(To.Address) == N.Symbols.base(From.Address)) {
    // Copying upwards is right unless the target begins inside the source.
    Polynomial Ahead = To.Address - From.Address;
    if (!Ahead.isZero() && Ahead.leading().Factor > 0)
      N.require(Ahead - Bytes, 0, INT64_MAX, *At.Where, failure::Overlaps);
    else
      N.require(Ahead, INT64_MIN, 0, *At.Where, failure::Overlaps);
  } else if (isa<MemMoveInst>(Call) &&
             N.Symbols.has(To.Address + From.Address, Kind::Row)) {
    return N.fail("a memmove between rows may overlap", Call.getDebugLoc());
  }
  if (To.Address.asSymbol() && From.Address.asSymbol())
    Bytes = inWholeRows(N, neighbours(), *Count, Step) * Step;
  Polynomial Offset = addLoops(N, At, neighbours(), Bytes, Step);
  To.Address += Offset;
  From.Address += Offset;
  addStore(Ty, Filler);
}

void RangeAccess::addIntrinsic() {
  auto SideAt = [&](unsigned Argument) -> Side {
    Value *Pointer = Call.getArgOperand(Argument);
    return {Pointer, Values.evaluate(Pointer, *At.Where).Value,
            Call.getParamAlign(Argument).valueOrOne()};
  };
  bool IsCopy = isa<MemTransferInst>(Call);
  To = SideAt(0);
  From = IsCopy ? SideAt(1) : To;
  addBytes(Values.exact(cast<MemIntrinsic>(Call).getLength(), *At.Where),
           IsCopy ? nullptr : Call.getArgOperand(1));
}

void RangeAccess::addZeroes(const Polynomial &Length) {
  To = From = {&Call, N.Symbols.scratch(&Call), Align(ScratchAlignment)};
  addBytes(Length, ConstantInt::get(ByteTy, 0));
}

Polynomial RangeAccess::field(unsigned Argument, int64_t Offset, Type *Ty) {
  std::optional<Polynomial> P = Values.field(Call, Argument, Offset, Ty);
  if (P && (N.Symbols.isFixed(*P) || Ty->isPointerTy()))
    return *P;
  N.fail("the shape of an array that is assigned or moved changes in the nest; "
         "assign to a section, as in a(:,:) = b",
         Call.getDebugLoc());
  return 0;
}

Polynomial RangeAccess::address(unsigned Argument) {
  return field(Argument, descriptor::Address,
               Call.getArgOperand(Argument)->getType());
}

void RangeAccess::requireAllocated(const Polynomial &Address) {
  const Symbol *Table = N.Symbols.tableOf(Address);
  for (const Polynomial &Buffer :
       Table ? ArrayRef(Table->Operands) : ArrayRef(Address))
    N.Requirements.push_back({Buffer, INT64_MIN, INT64_MAX, true, &N.top(),
                              At.Position, failure::Reallocates});
}

/// Between allocated arrays of one shape and numeric type, it only copies.
void RangeAccess::addAssignment() {
  using namespace descriptor;
  constexpr int64_t LastNumericType = 39, MaxRank = 5;
  Polynomial Ranks = field(1, Rank, ByteTy), Code = field(1, TypeCode, ByteTy),
             Width = field(1, ElementBytes, WordTy);
  To = {Call.getArgOperand(0), address(0), Align(1)};
  From = {Call.getArgOperand(1), address(1), Align(1)};
  auto IsWithin = [](const Polynomial &P, int64_t Max) {
    return P.isConstant() && 1 <= P.constant() && P.constant() <= Max;
  };
  if (!IsWithin(Ranks, MaxRank) || !IsWithin(Code, LastNumericType) ||
      !IsWithin(Width, 16) || !isPowerOf2_64(Width.constant()) ||
      N.Symbols.base(To.Address) == N.Symbols.base(From.Address))
    return N.fail("this assignment needs the run-time library; write it as "
                  "loops",
                  Call.getDebugLoc());
  N.equate(field(0, Rank, ByteTy), Ranks, failure::Reallocates);
  N.equate(field(0, TypeCode, ByteTy), Code, failure::Reallocates);
  N.equate(field(0, ElementBytes, WordTy), Width, failure::Reallocates);
  requireAllocated(To.Address);

  struct Dimension {
    Polynomial Count, ToStride, FromStride;
  };
  SmallVector<Dimension, 3> Shape;
  Polynomial Dense = Width;
  for (int64_t D : seq(Ranks.constant())) {
    auto Of = [&](unsigned Argument, int64_t Field) {
      return field(Argument, Dimensions + D * DimensionBytes + Field, WordTy);
    };
    Polynomial Count = Of(0, Extent), Other = Of(1, Extent);
    N.require(Other, 1, INT64_MAX, N.top(), failure::Empty);
    N.equate(Count, Other, failure::Reallocates);
    N.equate(Of(0, ByteStride), Dense, failure::Stride);
    // Two grids with different lower bounds would be no stencil.
    if (Polynomial Lower = Of(1, LowerBound); N.Symbols.has(Lower, Kind::Load))
      N.equate(Of(0, LowerBound), Lower, failure::Changes);
    Shape.push_back({Other, Dense, Of(1, ByteStride)});
    Dense = Dense * Count;
  }

  Type *Ty = IntegerType::get(Call.getContext(),
                              8 * std::min<int64_t>(8, Width.constant()));
  for (const Access *A : neighbours())
    if (Width.constant() % N.Layout.getTypeStoreSize(A->Ty) == 0)
      Ty = A->Ty;
  if (int64_t Step = N.Layout.getTypeStoreSize(Ty); Width != Step)
    Shape.insert(Shape.begin(), {Width.constant() / Step, Step, Step});
  for (const Dimension &D : reverse(Shape)) {
    Polynomial Counter = addLoop(N, At, D.Count);
    To.Address += Counter * D.ToStride;
    From.Address += Counter * D.FromStride;
  }
  addStore(Ty, nullptr);
}

/// From an allocated array to one that is not, it only moves the descriptor.
void RangeAccess::checkMove() {
  using namespace descriptor;
  int64_t Bytes = Values.bytesMovedBy(Call);
  if (!Bytes || Bytes % DimensionBytes)
    return N.fail("this move_alloc is not part of a swap in each iteration",
                  Call.getDebugLoc());
  N.equate(field(1, Rank, ByteTy), (Bytes - Dimensions) / DimensionBytes,
           failure::Reallocates);
  N.equate(field(1, Extra, ByteTy), 0, failure::Reallocates);
  N.equate(address(0), 0, failure::Reallocates);
  requireAllocated(address(1));
}

void model::findRanges(Nest &N, Indices &Values) {
  for (Instruction *I : N.instructions()) {
    auto *Call = dyn_cast<CallBase>(I);
    if (!Call || N.hasFailed())
      continue;
    N.Now = N.PositionOf.lookup(I);
    RangeAccess Range(N, Values, *Call);
    if (isa<MemIntrinsic>(I) && !Values.isMoved(*I))
      Range.addIntrinsic();
    else if (runtimeCall(*I) == RuntimeCall::Assign)
      Range.addAssignment();
    else if (runtimeCall(*I) == RuntimeCall::MoveAlloc)
      Range.checkMove();
  }
  for (const ScratchUse &A : N.Allocations)
    if (!isa<UndefValue>(getInitialValueOfAllocation(
            A.By, &N.Finder.Library, Type::getInt8Ty(A.By->getContext()))))
      RangeAccess(N, Values, *cast<CallBase>(A.By)).addZeroes(A.Bytes);
}
