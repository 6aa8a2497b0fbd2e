//===- Accesses.cpp - The loads, stores and results of a region -----------===//

#include "Steps.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/ConstantFolding.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;
using namespace poly;
using namespace poly::model;

/// Whether the two may touch the same bytes, as far as their text shows. What
/// this misses, the guard's overlap check finds.
static bool evidentlyOverlap(const Nest &N, const Hoist &Load,
                             const Access &Store) {
  if (N.Symbols.base(Load.Address) != N.Symbols.base(Store.Target.Address))
    return false;
  Polynomial Distance = Store.Target.Address - Load.Address;
  if (!Distance.isConstant())
    return Store.Ty == Load.Load->getType();
  int64_t LoadBytes = N.Layout.getTypeStoreSize(Load.Load->getType());
  int64_t StoreBytes = N.Layout.getTypeStoreSize(Store.Ty);
  return -StoreBytes < Distance.constant() && Distance.constant() < LoadBytes;
}

void model::dropOverwrittenHoists(Nest &N) {
  for (const Hoist &Load : N.Hoists)
    for (const Access &Store : N.Accesses)
      if (Store.IsStore && evidentlyOverlap(N, Load, Store) &&
          N.Learned.Overwritten.insert(Load.Load).second)
        N.retry();
}

namespace {

/// Models a memset, memcpy or memmove as the loops that it may have been.
class RangeAccess {
public:
  RangeAccess(Nest &N, Indices &Values, MemIntrinsic &Call)
      : N(N), Values(Values), Call(Call), At(N.pointOf(Call)) {}

  void add();

private:
  SmallVector<const Access *> neighbours() const;
  Type *elementType() const;
  Polynomial rowStride(const Polynomial &Bytes, int64_t ElementBytes) const;
  Polynomial addLoop(const Polynomial &Count);
  Access &addAccess(Value *Pointer, const Polynomial &Address, Type *Ty,
                    MaybeAlign Alignment, int64_t Step);

  Nest &N;
  Indices &Values;
  MemIntrinsic &Call;
  Point At;
  Polynomial To, From;
};

} // namespace

/// The plain accesses to the same arrays.
SmallVector<const Access *> RangeAccess::neighbours() const {
  SmallVector<const Access *> Found;
  for (const Access &A : N.Accesses) {
    std::optional<SymbolId> Base = N.Symbols.base(A.Target.Address);
    if (Base && A.Pointer &&
        any_of(ArrayRef{To, From}, [&](const Polynomial &Own) {
          std::optional<SymbolId> Other = N.Symbols.base(Own);
          return Other && (Other == Base ||
                           (N.Symbols[*Base].Depth && N.Symbols[*Other].Depth));
        }))
      Found.push_back(&A);
  }
  return Found;
}

Type *RangeAccess::elementType() const {
  if (SmallVector<const Access *> Others = neighbours(); !Others.empty())
    return Others.front()->Ty;
  uint64_t Bytes =
      std::min<uint64_t>(8, Call.getDestAlign().valueOrOne().value());
  Bytes = MinAlign(
      Bytes, Values.evaluate(Call.getLength(), *At.Where).Value.content());
  return IntegerType::get(Call.getContext(), 8 * Bytes);
}

/// The longest stride of the array that \p Bytes is a proper multiple of.
Polynomial RangeAccess::rowStride(const Polynomial &Bytes,
                                  int64_t ElementBytes) const {
  Polynomial Best = ElementBytes;
  for (const Access *A : neighbours())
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

Polynomial RangeAccess::addLoop(const Polynomial &Count) {
  Place &Around = *At.Where;
  Level &L = N.Levels.emplace_back(Around.In, Around.depth() + 1);
  L.Last = Count - 1;
  L.End = At.Position + Nest::Spacing / 2;
  Polynomial Counter = N.Symbols.counter(L.Depth);
  if (!N.Symbols.isAffine(Count)) {
    N.fail("the length of a memset or copy is not affine", Call.getDebugLoc());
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

Access &RangeAccess::addAccess(Value *Pointer, const Polynomial &Address,
                               Type *Ty, MaybeAlign Alignment, int64_t Step) {
  Access &A =
      N.Accesses.emplace_back(At, Element{.Address = Address}, Ty,
                              commonAlignment(Alignment.valueOrOne(), Step));
  A.Pointer = Pointer;
  A.Location = Call.getDebugLoc();
  ++At.Position;
  return A;
}

void RangeAccess::add() {
  auto *Copy = dyn_cast<MemTransferInst>(&Call);
  To = Values.evaluate(Call.getRawDest(), *At.Where).Value;
  From = Copy ? Values.evaluate(Copy->getRawSource(), *At.Where).Value : To;
  Type *Ty = elementType();
  int64_t Step = N.Layout.getTypeAllocSize(Ty);
  std::optional<Polynomial> Length = Values.exact(Call.getLength(), *At.Where);
  std::optional<Polynomial> Count =
      Length ? Values.divideExactly(*Length, Step, *At.Where) : std::nullopt;
  if (!Count || N.Layout.getTypeSizeInBits(Ty) != 8 * uint64_t(Step))
    return N.fail("a memset or copy does not cover whole elements",
                  Call.getDebugLoc());

  Value *Filler = nullptr;
  if (auto *Set = dyn_cast<MemSetInst>(&Call)) {
    Filler = Set->getValue();
    if (auto *Byte = dyn_cast<ConstantInt>(Filler))
      Filler = ConstantFoldLoadFromConst(
          ConstantInt::get(Call.getContext(),
                           APInt::getSplat(8 * Step, Byte->getValue())),
          Ty, N.Layout);
    if (!Filler || Filler->getType() != Ty)
      return N.fail("a memset's value is not constant", Call.getDebugLoc());
  }

  Polynomial Bytes = *Count * Step, Offset;
  if (isa<MemMoveInst>(Call) && N.Symbols.base(To) == N.Symbols.base(From)) {
    // Copying upwards is right unless the target begins inside the source.
    Polynomial Ahead = To - From;
    if (!Ahead.isZero() && Ahead.leading().Factor > 0)
      N.require(Ahead - Bytes, 0, INT64_MAX, *At.Where, failure::Overlaps);
    else
      N.require(Ahead, INT64_MIN, 0, *At.Where, failure::Overlaps);
  } else if (isa<MemMoveInst>(Call) &&
             N.Symbols.has(To + From, Symbol::Kind::Row)) {
    return N.fail("a memmove between rows may overlap", Call.getDebugLoc());
  }
  while (Bytes != Step && !N.hasFailed()) {
    Polynomial Stride = rowStride(Bytes, Step);
    Offset += Stride * addLoop(Bytes.dividedBy(Stride).value_or(0));
    Bytes = Stride;
  }
  const Access *Source = Copy ? &addAccess(Copy->getRawSource(), From + Offset,
                                           Ty, Copy->getSourceAlign(), Step)
                              : nullptr;
  Access &Store =
      addAccess(Call.getRawDest(), To + Offset, Ty, Call.getDestAlign(), Step);
  Store.IsStore = true;
  Store.Value = Filler;
  Store.Source = Source;
}

/// LLVM turns c ? a[i] : b[j] into one load through a select of pointers.
static void splitChoice(Nest &N, Indices &Values, Access &Load) {
  std::optional<SymbolId> Base = N.Symbols.base(Load.Target.Address);
  if (!Base || N.Symbols[*Base].K != Symbol::Kind::Data)
    return;
  auto *Select = dyn_cast<SelectInst>(N.Symbols[*Base].Origin);
  if (!Select || N.definer(Select)->Where->In != Load.At.Where->In)
    return;
  Polynomial Offset = Load.Target.Address - Polynomial::of(*Base);
  Place &At = *Load.At.Where;
  Access &Other = N.Accesses.emplace_back(Load);
  Other.Value = nullptr;
  Other.Target.Address =
      Values.evaluate(Select->getFalseValue(), At).Value + Offset;
  Load.Target.Address =
      Values.evaluate(Select->getTrueValue(), At).Value + Offset;
  Load.Condition = Select->getCondition();
  Load.Otherwise = &Other;
}

void model::findAccesses(Nest &N, Indices &Values) {
  SmallVector<MemIntrinsic *> Ranges;
  for (Block &B : N.Blocks) {
    if (N.BlockOf.lookup(B.IR) != &B || B.Entries.empty())
      continue;
    for (Instruction &I : *B.IR) {
      if (N.Finder.roleOf(I) != Role::Access || N.hasFailed())
        continue;
      if (auto *Range = dyn_cast<MemIntrinsic>(&I)) {
        Ranges.push_back(Range);
        continue;
      }
      Point At = N.pointOf(I);
      N.Now = At.Position;
      Value *Pointer = getLoadStorePointerOperand(&I);
      auto *Store = dyn_cast<StoreInst>(&I);
      Access &A = N.Accesses.emplace_back(
          At, Element{.Address = Values.evaluate(Pointer, *B.Where).Value},
          getLoadStoreType(&I), getLoadStoreAlignment(&I), Store != nullptr,
          Store ? N.resolve(Store->getValueOperand()) : &I);
      A.Pointer = Pointer;
      A.Location = I.getDebugLoc();
      A.Tags = I.getAAMetadata();
    }
  }
  // The guard does the hoisted loads, so they belong to no array.
  llvm::erase_if(N.Accesses, [&](const Access &A) {
    return !A.IsStore && any_of(N.Hoists, [&](const Hoist &H) {
      return H.Load == A.Value &&
             (H.Value || all_of(H.Load->users(), [&](User *U) {
                return !isa<StoreInst>(U) ||
                       cast<StoreInst>(U)->getValueOperand() != H.Load;
              }));
    });
  });
  for (size_t I = 0, E = N.Accesses.size(); I < E; ++I)
    if (Access &A = N.Accesses[I]; !A.IsStore) {
      N.LoadOf[A.Value] = &A;
      splitChoice(N, Values, A);
    }
  for (MemIntrinsic *Range : Ranges)
    RangeAccess(N, Values, *Range).add();
}

/// Whether a use of \p I can follow \p Exit before \p I runs again.
static bool isLiveInto(const Instruction &I, const BasicBlock *Exit,
                       const Nest &N) {
  SmallSetVector<const BasicBlock *, 16> Live;
  for (const Use &U : I.uses()) {
    const auto *User = cast<Instruction>(U.getUser());
    const auto *Phi = dyn_cast<PHINode>(User);
    const BasicBlock *Where =
        Phi ? Phi->getIncomingBlock(U) : User->getParent();
    if (!N.BlockOf.contains(Where))
      Live.insert(Where);
  }
  for (unsigned Next = 0; Next < Live.size() && !Live.contains(Exit); ++Next)
    if (Live[Next] != I.getParent())
      Live.insert_range(predecessors(Live[Next]));
  return Live.contains(Exit);
}

void model::findLiveOuts(Nest &N, Indices &Values) {
  Block &Exit = N.Blocks.back();
  auto Add = [&](Instruction &Original, function_ref<Value *(Edge &)> ValueOn) {
    LiveOut &Out = N.LiveOuts.emplace_back(&Original);
    if (Exit.Entries.size() == 1) {
      Value *V = ValueOn(*Exit.Entries.front());
      Out.Value = Values.fixed(V);
      if (!Out.Value && Values.isIndex(V)) {
        Polynomial Last = Values.evaluate(V, N.top()).Value;
        if (N.Symbols.isFixed(Last))
          Out.Value = Last;
      }
      if (Out.Value)
        return;
    }
    Element Slot = addLocal(N, Original, 0);
    N.Shapes.back().Kind = Array::Storage::Strided;
    N.Shapes.back().Slot = N.LiveOuts.size() - 1;
    for (Edge *E : Exit.Entries) {
      Point At = N.pointOn(*E, Exit);
      At.Position += N.LiveOuts.size();
      N.Accesses.emplace_back(At, Slot, Original.getType(),
                              N.Layout.getABITypeAlign(Original.getType()),
                              /*IsStore=*/true, N.resolve(ValueOn(*E)));
    }
  };
  for (PHINode &Phi : Exit.IR->phis())
    Add(Phi, [&](Edge &E) { return Phi.getIncomingValueForBlock(E.From->IR); });
  for (Block &B : drop_end(drop_begin(N.Blocks)))
    if (N.Finder.Dominators.properlyDominates(B.IR, Exit.IR))
      for (Instruction &I : *B.IR)
        if (isLiveInto(I, Exit.IR, N))
          Add(I, [&](Edge &) { return &I; });
}
