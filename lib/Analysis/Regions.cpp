//===- Regions.cpp - Stretches of code worth modelling --------------------===//

#include "poly/Analysis/Regions.h"
#include "poly/Support/Decline.h"
#include "poly/Support/Remarks.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/MemoryBuiltins.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/PatternMatch.h"

#include <cmath>

using namespace llvm;
using namespace llvm::PatternMatch;
using namespace poly;

/// Larger nests are taken apart, and longer sequences are cut.
constexpr unsigned MaxInstructions = 2500;
constexpr unsigned MaxDepth = 7;

DebugLoc poly::locationOf(const Loop &L) {
  // Only clang marks its loops. Other front ends put the line on the latch.
  const BasicBlock *Latch = L.getLoopLatch();
  const MDNode *Mark = L.getLoopID();
  bool IsMarked = Mark && any_of(Mark->operands(), [](const MDOperand &Item) {
                    return isa_and_present<DILocation>(Item.get());
                  });
  DebugLoc Start =
      userLocation(Latch && !IsMarked ? Latch->getTerminator()->getDebugLoc()
                                      : L.getStartLoc());
  // Code that LLVM has merged is at line zero.
  for (const BasicBlock *Block : L.blocks())
    if (!Start || !Start.getLine())
      Start = userLocation(Block->getTerminator()->getDebugLoc());
  return Start;
}

bool poly::isKeptOriginal(const Loop &L) {
  return findOptionMDForLoop(&L, KeptOriginal);
}

static unsigned nestDepth(const Loop &L) {
  unsigned Inner = 0;
  for (const Loop *Child : L)
    Inner = std::max(Inner, nestDepth(*Child));
  return Inner + 1;
}

bool poly::isComplexArithmetic(StringRef Name) {
  return Name == "__mulsc3" || Name == "__muldc3";
}

RuntimeCall poly::runtimeCall(const Instruction &I) {
  const auto *Call = dyn_cast<CallInst>(&I);
  if (!Call || Call->arg_size() < 3 || !Call->use_empty() ||
      !Call->getArgOperand(0)->getType()->isPointerTy() ||
      !Call->getArgOperand(1)->getType()->isPointerTy())
    return RuntimeCall::None;
  return StringSwitch<RuntimeCall>(Call->getCalledOperand()->getName())
      .Case("_FortranAAssign", RuntimeCall::Assign)
      .Case("_FortranAMoveAlloc", RuntimeCall::MoveAlloc)
      .Default(RuntimeCall::None);
}

static bool isPlainAllocation(const CallBase &Call,
                              const TargetLibraryInfo &Library) {
  if (!isRemovableAlloc(&Call, &Library) ||
      !Call.hasFnAttr(Attribute::AllocSize) ||
      !getInitialValueOfAllocation(&Call, &Library,
                                   Type::getInt8Ty(Call.getContext())))
    return false;
  const Value *Alignment = getAllocAlignment(&Call, &Library);
  uint64_t Bytes = 1;
  return (!Alignment || match(Alignment, m_ConstantInt(Bytes))) &&
         std::max(Bytes, Call.getRetAlign().valueOrOne().value()) <=
             ScratchAlignment;
}

/// Whether \p I saves or restores the stack within one iteration. The new
/// version has no alloca, so that does nothing there.
static bool bracketsIteration(const Instruction &I, const LoopInfo &Loops) {
  const Value *Save = &I;
  match(&I, m_Intrinsic<Intrinsic::stackrestore>(m_Value(Save)));
  const Loop *L = Loops.getLoopFor(I.getParent());
  return L && match(Save, m_Intrinsic<Intrinsic::stacksave>()) &&
         L->contains(cast<Instruction>(Save)) &&
         all_of(Save->users(), [&](const User *U) {
           return match(U, m_Intrinsic<Intrinsic::stackrestore>()) &&
                  L->contains(cast<Instruction>(U));
         });
}

static Role roleOfCall(const CallBase &Call, const TargetLibraryInfo &Library) {
  if (const auto *Memory = dyn_cast<MemIntrinsic>(&Call))
    return !Memory->isVolatile() && isa<MemSetInst, MemTransferInst>(Memory)
               ? Role::Access
               : Role::Unsupported;
  if (const auto *Intrinsic = dyn_cast<IntrinsicInst>(&Call))
    if ((Intrinsic->isAssumeLikeIntrinsic() && Call.getType()->isVoidTy()) ||
        Intrinsic->getIntrinsicID() == Intrinsic::prefetch)
      return Role::Hint;
  if (isPlainAllocation(Call, Library))
    return Role::Allocates;
  if (getFreedOperand(&Call, &Library))
    return Role::Frees;
  if (runtimeCall(Call) != RuntimeCall::None)
    return Role::UsesDescriptors;
  const Function *Callee = Call.getCalledFunction();
  // rustc calls an empty function of this name before each allocation.
  if (Callee && isa<CallInst>(Call) &&
      Callee->getName().contains("__rust_no_alloc_shim_is_unstable"))
    return Role::Hint;
  if (Callee && isa<CallInst>(Call) && isComplexArithmetic(Callee->getName()) &&
      all_of(Call.args(),
             [](Value *V) { return V->getType()->isFloatingPointTy(); }))
    return Role::Pure;
  if (!Callee || !isa<CallInst>(Call) || Callee->isVarArg() ||
      !Call.willReturn() || Call.mayThrow() || Call.isConvergent() ||
      Call.hasOperandBundles() || Call.isStrictFP())
    return Role::Unsupported;
  // Without arguments, a function may still tell one thread from another.
  if (Call.doesNotAccessMemory())
    return Call.arg_empty() ? Role::Unsupported : Role::Pure;
  LibFunc Known;
  bool TakesNumbers = none_of(Call.args(), [](const Use &Argument) {
    return Argument->getType()->isPointerTy();
  });
  if (TakesNumbers && Call.getType()->isFloatingPointTy() &&
      Call.onlyWritesMemory() && Library.getLibFunc(*Callee, Known))
    return Role::SetsErrno;
  return Role::Unsupported;
}

Role RegionFinder::roleOf(const Instruction &I) const {
  if (Bookkeeping.contains(&I))
    return Role::Hint;
  if (const auto *Call = dyn_cast<CallBase>(&I))
    return bracketsIteration(I, Loops) ? Role::Hint
                                       : roleOfCall(*Call, Library);
  if (isa<LoadInst, StoreInst>(I))
    return I.isAtomic() || I.isVolatile() || getLoadStoreAddressSpace(&I) ||
                   getLoadStoreType(&I)->isScalableTy()
               ? Role::Unsupported
               : Role::Access;
  if (I.isTerminator())
    return isa<BranchInst, SwitchInst>(I) ? Role::Pure : Role::Unsupported;
  if (const auto *Local = dyn_cast<AllocaInst>(&I))
    return Local->getAlign() <= ScratchAlignment &&
                   !Local->getAllocatedType()->isScalableTy()
               ? Role::Allocates
               : Role::Unsupported;
  return I.mayReadOrWriteMemory() || I.isEHPad() ? Role::Unsupported
                                                 : Role::Pure;
}

bool RegionFinder::managesMemory(const BasicBlock *Block) const {
  return any_of(*Block, [&](const Instruction &I) {
    return is_contained({Role::Allocates, Role::Frees, Role::UsesDescriptors},
                        roleOf(I));
  });
}

bool RegionFinder::mayLieBetweenLoops(const Instruction &I) const {
  return is_contained({Role::Pure, Role::Hint, Role::Access, Role::SetsErrno},
                      roleOf(I));
}

static std::string whyUnsupported(const Instruction &I) {
  if (I.isAtomic() || I.isVolatile())
    return "a volatile or atomic access must keep its order";
  const auto *Call = dyn_cast<CallBase>(&I);
  if (!Call)
    return ("the nest holds an instruction that Poly does not model: " +
            Twine(I.getOpcodeName()))
        .str();
  const Function *Callee = Call->getCalledFunction();
  if (!Callee)
    return "an indirect call or inline assembly may have any effect";
  return "the call to '" + demangle(Callee->getName()) +
         "' may have side effects; move it out of the nest, or let it be "
         "inlined";
}

Error RegionFinder::screen(const BasicBlock &Block) const {
  for (const Instruction &I : Block)
    if (roleOf(I) == Role::Unsupported)
      return decline(whyUnsupported(I), I.getDebugLoc());
  return Error::success();
}

static unsigned instructionsIn(const Loop &L) {
  unsigned Count = 0;
  for (const BasicBlock *Block : L.blocks())
    Count += Block->sizeWithoutDebug();
  return Count;
}

Error RegionFinder::screen(const Loop &L) const {
  for (const BasicBlock *Block : L.blocks())
    if (Error Reason = screen(*Block))
      return Reason;
  if (instructionsIn(L) > MaxInstructions || nestDepth(L) > MaxDepth)
    return decline("the nest is too large to be modelled as a whole");
  if (!mainExit(L))
    return decline("the loop has no regular end");
  return Error::success();
}

bool poly::isDeadEnd(const BasicBlock *Block, unsigned Steps) {
  const Instruction *Last = Block->getTerminator();
  if (isa<UnreachableInst>(Last))
    return true;
  if (const auto *Invoke = dyn_cast<InvokeInst>(Last))
    return Steps && isDeadEnd(Invoke->getNormalDest(), Steps - 1);
  return Steps && isa<BranchInst>(Last) &&
         all_of(successors(Block), [&](const BasicBlock *Next) {
           return isDeadEnd(Next, Steps - 1);
         });
}

BasicBlock *RegionFinder::mainExit(const Loop &L) const {
  SmallVector<Loop::Edge> Exits;
  L.getExitEdges(Exits);
  auto Rank = [&](const Loop::Edge &Exit) {
    const Loop *Parent = L.getParentLoop();
    return std::tuple(!Parent || Parent->contains(Exit.second),
                      !isDeadEnd(Exit.second), L.isLoopLatch(Exit.first),
                      Exit.first == L.getHeader());
  };
  auto *Best = max_element(
      Exits, [&](const auto &A, const auto &B) { return Rank(A) < Rank(B); });
  return Best == Exits.end() ? nullptr : Best->second;
}

/// The loops that can follow \p From in the same iteration of \p Around.
static SmallSetVector<const Loop *, 8>
loopsAfter(BasicBlock *From, const Loop *Around, const LoopInfo &Loops) {
  SmallSetVector<const Loop *, 8> Found;
  SmallSetVector<BasicBlock *, 16> Seen;
  Seen.insert(From);
  for (unsigned I = 0; I < Seen.size(); ++I) {
    BasicBlock *Block = Seen[I];
    if (Around && (Block == Around->getHeader() || !Around->contains(Block)))
      continue;
    if (Loops.isLoopHeader(Block))
      Found.insert(Loops.getLoopFor(Block));
    Seen.insert_range(successors(Block));
  }
  return Found;
}

/// Adds all that \p Root is computed from. A load stands for its address.
static void addSlice(const Value *Root, SetVector<const Value *> &Slice) {
  constexpr unsigned MaxValues = 200;
  unsigned Begin = Slice.size();
  Slice.insert(Root);
  for (unsigned I = Begin; I < Slice.size() && I < Begin + MaxValues; ++I) {
    if (const auto *Load = dyn_cast<LoadInst>(Slice[I])) {
      Slice.insert(Load->getPointerOperand());
    } else if (const auto *Inst = dyn_cast<Instruction>(Slice[I])) {
      bool IsField = isa<GetElementPtrInst>(Inst) &&
                     any_of(Inst->users(), IsaPred<LoadInst>);
      for (const Value *Operand : Inst->operands())
        if (!isa<Constant>(Operand) && !IsField)
          Slice.insert(Operand);
    }
  }
}

/// Whether \p V is as likely to be zero as not, like the trip count of a
/// remainder loop.
static bool isRemainder(const Value *V) {
  const APInt *Constant;
  return match(V, m_IRem(m_Value(), m_Constant())) ||
         (match(V, m_And(m_Value(), m_APInt(Constant))) &&
          Constant->getBitWidth() > 1 &&
          !(Constant->isMask() && Constant->countr_one() >= 31));
}

static bool testsTripCount(const Value *Condition,
                           ArrayRef<const Loop *> Guarded) {
  SetVector<const Value *> Tested, Bounds;
  addSlice(Condition, Tested);
  if (any_of(Tested, isRemainder) || any_of(Tested, IsaPred<FCmpInst>))
    return false;
  for (const Loop *L : Guarded) {
    SmallVector<BasicBlock *> Exiting;
    L->getExitingBlocks(Exiting);
    for (const BasicBlock *Block : Exiting)
      addSlice(Block->getTerminator()->getOperand(0), Bounds);
  }
  return any_of(Tested, [&](const Value *V) { return Bounds.contains(V); });
}

/// Whether \p Condition says that descriptors have the strides of elements.
static bool testsUnitStrides(const Value *Condition) {
  const Value *Left, *Right;
  if (match(Condition, m_LogicalAnd(m_Value(Left), m_Value(Right))))
    return testsUnitStrides(Left) && testsUnitStrides(Right);
  const APInt *Bytes;
  return match(Condition, m_SpecificICmp(ICmpInst::ICMP_EQ, m_Load(m_Value()),
                                         m_Power2(Bytes))) &&
         Bytes->getBitWidth() == 64 && Bytes->uge(4) && Bytes->ule(16);
}

BasicBlock *RegionFinder::findColdSuccessor(BasicBlock &Block) const {
  Value *Condition;
  BasicBlock *Then, *Else;
  if (!match(Block.getTerminator(), m_Br(m_Value(Condition), Then, Else)))
    return nullptr;
  const Loop *Around = Loops.getLoopFor(&Block);
  auto OnThen = loopsAfter(Then, Around, Loops);
  auto OnElse = loopsAfter(Else, Around, Loops);
  auto Both = OnThen;
  OnThen.set_subtract(OnElse);
  OnElse.set_subtract(Both);
  if (!OnThen.empty() && !OnElse.empty() && testsUnitStrides(Condition))
    return Else;

  auto Weight = [](const auto &Side) {
    double Total = 0;
    for (const Loop *L : Side)
      Total += std::pow(8, L->getLoopDepth());
    return Total;
  };
  if (Weight(OnThen) > Weight(OnElse))
    return testsTripCount(Condition, OnThen.getArrayRef()) ? Else : nullptr;
  if (Weight(OnElse) > Weight(OnThen))
    return testsTripCount(Condition, OnElse.getArrayRef()) ? Then : nullptr;

  // Containers neither allocate nor free when they are empty.
  auto Allocates = [&](BasicBlock *Side) {
    return Around && any_of(Around->blocks(), [&](const BasicBlock *B) {
             return Dominators.dominates(BasicBlockEdge(&Block, Side), B) &&
                    managesMemory(B);
           });
  };
  if (Allocates(Then) != Allocates(Else))
    return Allocates(Then) ? Else : Then;
  return nullptr;
}

BasicBlock *RegionFinder::coldSuccessor(BasicBlock &Block) {
  auto [It, IsNew] = Cold.try_emplace(&Block);
  if (IsNew)
    It->second = findColdSuccessor(Block);
  return It->second;
}

bool RegionFinder::isColdCopy(const Loop &L) {
  constexpr unsigned MaxSteps = 32;
  const DomTreeNode *Node = Dominators.getNode(L.getHeader());
  for (unsigned Step = 0; Step < MaxSteps && (Node = Node->getIDom()); ++Step) {
    BasicBlock *Block = Node->getBlock();
    if (Loops.getLoopFor(Block) != L.getParentLoop())
      continue;
    if (BasicBlock *Rare = coldSuccessor(*Block))
      if (Dominators.dominates(BasicBlockEdge(Block, Rare), L.getHeader()))
        return true;
  }
  return false;
}

static bool findsNull(const Value *Condition) {
  const Value *Left, *Right;
  if (match(Condition, m_LogicalOr(m_Value(Left), m_Value(Right))))
    return findsNull(Left) || findsNull(Right);
  return match(Condition,
               m_SpecificICmp(ICmpInst::ICMP_EQ, m_Value(Left), m_Zero())) &&
         Left->getType()->isPointerTy();
}

/// Allocations succeed, and containers are not so short as to skip them.
BasicBlock *RegionFinder::bookkeepingSuccessor(BasicBlock &Block) const {
  Value *Condition;
  BasicBlock *Then, *Else;
  if (Bookkeeping.empty() ||
      !match(Block.getTerminator(), m_Br(m_Value(Condition), Then, Else)))
    return nullptr;
  auto Keeps = [&](const BasicBlock *Side) {
    return Side->getSinglePredecessor() &&
           any_of(*Side, [&](const Instruction &I) {
             return Bookkeeping.contains(&I);
           });
  };
  return findsNull(Condition) || Keeps(Else) ? Else
         : Keeps(Then)                       ? Then
                                             : nullptr;
}

BasicBlock *RegionFinder::likelySuccessor(BasicBlock &Block) {
  if (auto *Allocation = dyn_cast<InvokeInst>(Block.getTerminator()))
    return Allocation->getNormalDest();
  BasicBlock *Likely = nullptr;
  for (BasicBlock *Next : successors(&Block)) {
    if (Next == Likely || Next == coldSuccessor(Block) || isDeadEnd(Next))
      continue;
    if (Likely)
      return bookkeepingSuccessor(Block);
    Likely = Next;
  }
  return Likely;
}

Expected<Region> RegionFinder::regionFrom(Loop &First, unsigned MaxLoops) {
  if (Error Reason = screen(First))
    return Reason;
  Region R;
  R.Entering = First.getLoopPredecessor();
  if (!R.Entering || !isa<BranchInst, InvokeInst>(R.Entering->getTerminator()))
    return decline("the loop is entered from several places");

  const Loop *Around = First.getParentLoop();
  SmallSetVector<BasicBlock *, 16> Path;
  unsigned Instructions = 0;
  for (BasicBlock *Block = First.getHeader(); Block && Path.insert(Block);) {
    Loop *L = Loops.getLoopFor(Block);
    if (L == Around) {
      if ((L && Block == L->getHeader()) || errorToBool(screen(*Block)) ||
          managesMemory(Block))
        break;
      Block = likelySuccessor(*Block);
      continue;
    }
    if (!L || L->getParentLoop() != Around || Block != L->getHeader())
      break;
    Instructions += instructionsIn(*L);
    bool StandsAlone = any_of(
        L->blocks(), [&](const BasicBlock *B) { return managesMemory(B); });
    if (L != &First &&
        (StandsAlone || R.Loops.size() == MaxLoops ||
         Instructions > MaxInstructions * std::max(1U, MaxLoops / 16) ||
         isKeptOriginal(*L) != isKeptOriginal(First) ||
         errorToBool(screen(*L))))
      break;
    R.Loops.push_back(L);
    R.Path.assign(Path.begin(), Path.end());
    R.Exit = mainExit(*L);
    Block = StandsAlone ? nullptr : R.Exit;
  }
  return R;
}
