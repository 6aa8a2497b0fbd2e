//===- Allocations.cpp - Objects that only their function sees ------------===//
//
// LLVM's capture tracking gives up on an address that becomes an integer, as
// that of a Vec does, and as both ends of a std::vector do to give its size.
//
//===----------------------------------------------------------------------===//

#include "poly/Analysis/Allocations.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/MemoryBuiltins.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;
using namespace poly;

/// Whether the result of \p V is the address in some operand, perhaps moved.
static bool passesAddressOn(const Value *V) {
  return isa<GetElementPtrInst, PHINode, SelectInst, FreezeInst, PtrToIntInst,
             IntToPtrInst>(V);
}

static SmallSetVector<Value *, 16> aliasesOf(Instruction &Source) {
  SmallSetVector<Value *, 16> Aliases;
  Aliases.insert(&Source);
  for (unsigned Next = 0; Next < Aliases.size(); ++Next)
    for (User *U : Aliases[Next]->users())
      if (passesAddressOn(U))
        Aliases.insert(U);
  return Aliases;
}

/// Notes what \p Address is used for. Fails if that lets it escape.
static bool addUse(Allocation &Object, const Use &Address,
                   const TargetLibraryInfo &Library) {
  auto *User = cast<Instruction>(Address.getUser());
  if (isa<ICmpInst>(User) || User->isLifetimeStartOrEnd() ||
      User->isDroppable())
    return true;
  if (User->isVolatile() || User->isAtomic())
    return false;
  const auto *Call = dyn_cast<CallBase>(User);
  unsigned Place = Address.getOperandNo();
  if (isa<LoadInst>(User) || (isa<MemTransferInst>(User) && Place == 1))
    Object.Reads.push_back(User);
  else if (isa<StoreInst>(User) ? Place == StoreInst::getPointerOperandIndex()
                                : isa<MemIntrinsic>(User) && Place == 0)
    Object.Writes.push_back(User);
  else if (Call && (getFreedOperand(Call, &Library) == Address ||
                    Call->getIntrinsicID() == Intrinsic::stackrestore))
    Object.Releases.push_back(User);
  else
    return false;
  return true;
}

std::optional<Allocation> poly::traceAllocation(Instruction &Source,
                                                const RegionFinder &Finder) {
  Allocation Object{&Source};
  if (const auto *Call = dyn_cast<CallBase>(&Source);
      Call && Call->getIntrinsicID() != Intrinsic::stacksave) {
    const Constant *Initial = getInitialValueOfAllocation(
        Call, &Finder.Library, Type::getInt8Ty(Call->getContext()));
    if (!Initial || !isRemovableAlloc(Call, &Finder.Library))
      return std::nullopt;
    Object.IsCleared = Initial->isNullValue();
  } else if (!Call && !isa<AllocaInst>(Source)) {
    return std::nullopt;
  }

  SmallSetVector<Value *, 16> Aliases = aliasesOf(Source);
  for (Value *Alias : Aliases) {
    // Such a phi hands an object on beyond the birth of the next.
    if (const auto *Phi = dyn_cast<PHINode>(Alias);
        Phi &&
        Finder.Dominators.dominates(Phi->getParent(), Source.getParent()))
      return std::nullopt;
    for (const Use &U : Alias->uses()) {
      Value *End, *Begin;
      bool IsDistance =
          match(U.getUser(), m_Sub(m_Value(End), m_Value(Begin))) &&
          Aliases.contains(End) && Aliases.contains(Begin);
      if (!IsDistance && !Aliases.contains(U.getUser()) &&
          !addUse(Object, U, Finder.Library))
        return std::nullopt;
    }
  }
  // After a longjmp, code runs that no edge leads to.
  if (Source.getFunction()->callsFunctionThatReturnsTwice())
    return std::nullopt;
  return Object;
}

std::optional<Allocation> poly::allocationBehind(Value &Pointer,
                                                 const RegionFinder &Finder) {
  Instruction *Source = nullptr;
  SmallSetVector<Value *, 8> Origins;
  Origins.insert(&Pointer);
  for (unsigned Next = 0; Next < Origins.size(); ++Next) {
    Value *V = Origins[Next];
    auto *I = dyn_cast<Instruction>(V);
    if (isa<ConstantData>(V) || match(V, m_IntToPtr(m_ConstantInt())))
      continue;
    if (!I || (!passesAddressOn(I) && std::exchange(Source, I)))
      return std::nullopt;
    if (isa<PHINode, SelectInst>(I))
      Origins.insert_range(
          drop_begin(I->operand_values(), isa<SelectInst>(I) ? 1 : 0));
    else if (passesAddressOn(I))
      Origins.insert(I->getOperand(0));
  }
  return Source ? traceAllocation(*Source, Finder) : std::nullopt;
}

bool Allocation::reaches(const Instruction &From,
                         ArrayRef<Instruction *> Uses) const {
  SmallPtrSet<const Instruction *, 16> Wanted(from_range, Uses);
  auto Decides = [&](const Instruction &I) {
    return Wanted.contains(&I) || &I == Source ||
           (I.isLifetimeStartOrEnd() && I.getOperand(0) == Source);
  };
  SmallSetVector<const Instruction *, 16> Starts;
  Starts.insert(&From);
  for (unsigned Next = 0; Next < Starts.size(); ++Next) {
    const BasicBlock *Block = Starts[Next]->getParent();
    auto First =
        std::find_if(Starts[Next]->getIterator(), Block->end(), Decides);
    if (First == Block->end())
      for (const BasicBlock *Later : successors(Block))
        Starts.insert(&Later->front());
    else if (Wanted.contains(&*First))
      return true;
  }
  return false;
}

bool poly::writesZeros(const Instruction &Write) {
  const Constant *Written = nullptr;
  if (const auto *Store = dyn_cast<StoreInst>(&Write))
    Written = dyn_cast<Constant>(Store->getValueOperand());
  else if (const auto *Set = dyn_cast<MemSetInst>(&Write))
    Written = dyn_cast<Constant>(Set->getValue());
  return Written && Written->isNullValue();
}

Array::Contents
Allocation::contents(function_ref<bool(const Instruction &)> HasRun) const {
  bool IsZero = IsCleared;
  for (const Instruction *Write : Writes)
    if (HasRun(*Write)) {
      if (!writesZeros(*Write))
        return Array::Contents::Given;
      IsZero = true;
    }
  return IsZero ? Array::Contents::Zeros : Array::Contents::Undefined;
}
