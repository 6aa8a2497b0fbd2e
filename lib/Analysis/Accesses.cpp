//===- Accesses.cpp - The loads, stores and results of a region -----------===//

#include "Steps.h"

#include "llvm/ADT/SetVector.h"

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
    return Store.Ty == Load.Ty;
  int64_t LoadBytes = N.Layout.getTypeStoreSize(Load.Ty);
  int64_t StoreBytes = N.Layout.getTypeStoreSize(Store.Ty);
  return -StoreBytes < Distance.constant() && Distance.constant() < LoadBytes;
}

void model::dropOverwrittenHoists(Nest &N) {
  for (const Hoist &Load : N.Hoists)
    for (const Access &Store : N.Accesses) {
      if (!Store.IsStore || !evidentlyOverlap(N, Load, Store))
        continue;
      if (N.Learned.Overwritten.insert(Load.Load).second)
        N.retry();
      N.fail("this store changes a descriptor that the nest relies on",
             Store.Location);
    }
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
  for (Instruction *I : N.instructions()) {
    if (!isa<LoadInst, StoreInst>(I) || Values.isMoved(*I) || N.hasFailed())
      continue;
    Point At = N.pointOf(*I);
    N.Now = At.Position;
    Value *Pointer = getLoadStorePointerOperand(I);
    auto *Store = dyn_cast<StoreInst>(I);
    Access &A = N.Accesses.emplace_back(
        At, Element{.Address = Values.evaluate(Pointer, *At.Where).Value},
        getLoadStoreType(I), getLoadStoreAlignment(I), Store != nullptr,
        Store ? N.resolve(Store->getValueOperand()) : I);
    A.Pointer = Pointer;
    A.Location = I->getDebugLoc();
    A.Tags = I->getAAMetadata();
    Values.isListed(A.Target.Address);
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
