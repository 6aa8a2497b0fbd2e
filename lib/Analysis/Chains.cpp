//===- Chains.cpp - Regions that take in their temporaries ----------------===//
//
// t = calloc(n);              if (guard)
// for (...) t[i] = ...;         the new version, which has no t
// for (...) ... = t[i];  =>   else
// free(t);                      all that was there
//
//===----------------------------------------------------------------------===//

#include "poly/Analysis/Chains.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;
using namespace poly;

static constexpr unsigned MaxChain = 96;
/// A smaller array on the stack stays in a cache.
static constexpr uint64_t LargeBytes = 64 << 10;

namespace {

class ChainFinder {
public:
  ChainFinder(RegionFinder &Finder, ArrayRef<Allocation> Objects, Loop &First);
  ChainFinder(const ChainFinder &) = delete;
  ~ChainFinder() { Finder.Bookkeeping.clear(); }

  std::optional<Chain> run(unsigned MaxLoops, bool Omits);

private:
  bool isBetweenLoops(const BasicBlock *Block) const {
    return Finder.Loops.getLoopFor(Block) == First.getParentLoop();
  }
  unsigned linkedLoops(const Region &R) const;
  SmallVector<BasicBlock *> pathToFirst(Instruction &From);
  void extendBackwards(Chain &C);
  void extendForwards(Chain &C);
  std::optional<Chain> longestChain(unsigned MaxLoops);
  void omit(Chain &C, const Allocation &Object) const;

  RegionFinder &Finder;
  ArrayRef<Allocation> Objects;
  Loop &First;
  /// Those whose allocation may be part of the chain.
  SmallVector<const Allocation *> Movable;
};

} // namespace

static auto accessesOf(const Allocation &Object) {
  return concat<Instruction *const>(Object.Reads, Object.Writes);
}

static bool touches(const Loop &L, const Allocation &Object) {
  return any_of(accessesOf(Object),
                [&](const Instruction *I) { return L.contains(I); });
}

/// Whether \p I is part of \p C, and in none of its loops.
static bool isOnPath(const Chain &C, const Instruction *I) {
  auto Precedes = [](const Instruction *A, const Instruction *B) {
    return A && B && A->getParent() == B->getParent() && A->comesBefore(B);
  };
  return is_contained(C.Whole.Path, I->getParent()) && !Precedes(I, C.Begin) &&
         !Precedes(C.End, I);
}

static bool isStatic(const Instruction &I) {
  return isa<AllocaInst>(I) && cast<AllocaInst>(I).isStaticAlloca();
}

std::vector<Allocation> poly::findLargeObjects(Function &F,
                                               const RegionFinder &Finder) {
  std::vector<Allocation> Found;
  for (Instruction &I : instructions(F)) {
    if (isStatic(I)) {
      auto Bytes = cast<AllocaInst>(I).getAllocationSize(F.getDataLayout());
      if (!Bytes || Bytes->getKnownMinValue() < LargeBytes)
        continue;
    }
    if (std::optional<Allocation> Object = traceAllocation(I, Finder))
      Found.push_back(std::move(*Object));
  }
  return Found;
}

ChainFinder::ChainFinder(RegionFinder &Finder, ArrayRef<Allocation> Objects,
                         Loop &First)
    : Finder(Finder), Objects(Objects), First(First) {
  for (const Allocation &Object : Objects)
    if (!isStatic(*Object.Source) && isBetweenLoops(Object.Source->getParent()))
      Movable.push_back(&Object);
}

/// How many loops it takes to hold all that use a temporary.
unsigned ChainFinder::linkedLoops(const Region &R) const {
  unsigned Count = 0;
  for (auto [Number, L] : enumerate(R.Loops))
    if (any_of(Objects, [&](const Allocation &A) { return touches(*L, A); }))
      Count = Number + 1;
  return Count;
}

/// Empty unless only code that a region may hold leads to the first loop.
SmallVector<BasicBlock *> ChainFinder::pathToFirst(Instruction &From) {
  SmallVector<BasicBlock *> Path;
  for (BasicBlock *Block = From.getParent(); Block != First.getHeader();
       Block = Finder.likelySuccessor(*Block)) {
    if (!Block || !isBetweenLoops(Block) || is_contained(Path, Block) ||
        (!Path.empty() && Finder.Loops.isLoopHeader(Block)) ||
        !std::all_of(
            Path.empty() ? From.getIterator() : Block->begin(), Block->end(),
            [&](const Instruction &I) { return Finder.mayLieBetweenLoops(I); }))
      return {};
    Path.push_back(Block);
  }
  return Path;
}

void ChainFinder::extendBackwards(Chain &C) {
  SmallVector<BasicBlock *> Longest;
  for (const Allocation *Object : Movable)
    if (auto Path = pathToFirst(*Object->Source);
        Path.size() > Longest.size()) {
      Longest = Path;
      C.Begin = Object->Source;
    }
  C.Whole.Path.insert(C.Whole.Path.begin(), Longest.begin(), Longest.end());
}

void ChainFinder::extendForwards(Chain &C) {
  SmallVector<BasicBlock *> Path = C.Whole.Path;
  for (BasicBlock *Block = C.Whole.Exit;
       Block && isBetweenLoops(Block) && !Finder.Loops.isLoopHeader(Block) &&
       !is_contained(Path, Block);
       Block = Finder.likelySuccessor(*Block)) {
    Path.push_back(Block);
    for (Instruction &I : *Block) {
      if (!Finder.mayLieBetweenLoops(I))
        return;
      if (!I.isTerminator() && any_of(Movable, [&](const Allocation *Object) {
            return is_contained(Object->Releases, &I);
          })) {
        C.End = &I;
        C.Whole.Path = Path;
      }
    }
  }
}

std::optional<Chain> ChainFinder::longestChain(unsigned MaxLoops) {
  Finder.Bookkeeping.clear();
  for (const Allocation *Object : Movable) {
    Finder.Bookkeeping.insert(Object->Source);
    Finder.Bookkeeping.insert_range(Object->Releases);
    for (const Instruction *Write : Object->Writes)
      if (writesZeros(*Write) && isBetweenLoops(Write->getParent()))
        Finder.Bookkeeping.insert(Write);
  }
  std::optional<Region> R =
      expectedToOptional(Finder.regionFrom(First, MaxChain));
  unsigned Linked = R ? linkedLoops(*R) : 0;
  if (!Linked)
    return std::nullopt;
  if (R->Loops.size() > std::max(Linked, MaxLoops))
    R = expectedToOptional(
        Finder.regionFrom(First, std::max(Linked, MaxLoops)));
  if (!R)
    return std::nullopt;
  Chain C{std::move(*R)};
  extendBackwards(C);
  extendForwards(C);
  return C;
}

/// The zeros that are written before any other access go with the allocation.
void ChainFinder::omit(Chain &C, const Allocation &Object) const {
  Region &R = C.Whole;
  bool IsZero = Object.IsCleared, IsInUse = false;
  for (BasicBlock *Block : R.Path) {
    if (!isBetweenLoops(Block)) {
      IsInUse |= touches(*Finder.Loops.getLoopFor(Block), Object);
      continue;
    }
    for (Instruction &I : *Block)
      if (isOnPath(C, &I) && is_contained(accessesOf(Object), &I)) {
        IsInUse |= !writesZeros(I);
        IsZero |= !IsInUse;
        if (!IsInUse)
          R.Omitted.insert(&I);
      }
  }
  R.Omitted.insert(Object.Source);
  R.Omitted.insert_range(Object.Releases);
  if (IsZero)
    R.Zeroed.insert(Object.Source);
}

std::optional<Chain> ChainFinder::run(unsigned MaxLoops, bool Omits) {
  std::optional<Chain> C;
  // An object that the chain does not both make and outlive must stay outside.
  auto Straddles = [&](const Allocation *Object) {
    auto IsInside = [&](const Instruction *I) { return isOnPath(*C, I); };
    if (!IsInside(Object->Source))
      return any_of(Object->Releases, IsInside);
    const Instruction &After =
        C->End ? *C->End->getNextNode() : C->Whole.Exit->front();
    return Object->reaches(After, Object->Reads) ||
           Object->reaches(After, Object->Writes) ||
           Object->reaches(After, Object->Releases);
  };
  for (size_t Before = SIZE_MAX; !Objects.empty() && Movable.size() < Before;
       erase_if(Movable, Straddles)) {
    Before = Movable.size();
    C = longestChain(MaxLoops);
    if (!C)
      return std::nullopt;
  }
  if (!C)
    return std::nullopt;

  erase_if(Movable, [&](const Allocation *Object) {
    return !isOnPath(*C, Object->Source);
  });
  bool AreAllFlat = all_of(C->Whole.Loops, std::mem_fn(&Loop::isInnermost));
  if (AreAllFlat ? linkedLoops(C->Whole) < 2
                 : Movable.empty() && C->Whole.Loops.size() <= MaxLoops)
    return std::nullopt;
  if (Omits)
    for (const Allocation *Object : Movable)
      omit(*C, *Object);
  return C;
}

std::optional<Chain> poly::findChain(RegionFinder &Finder,
                                     ArrayRef<Allocation> Temporaries,
                                     Loop &First, unsigned MaxLoops,
                                     bool Omits) {
  return ChainFinder(Finder, Temporaries, First).run(MaxLoops, Omits);
}

IsolatedChain::IsolatedChain(Chain C, DominatorTree &Dominators,
                             LoopInfo &Loops)
    : R(std::move(C.Whole)), Dominators(Dominators), Loops(Loops) {
  auto SplitBefore = [&](Instruction *I) {
    return Added.emplace_back(
        SplitBlock(I->getParent(), I->getIterator(), &Dominators, &Loops));
  };
  if (C.Begin) {
    R.Entering = C.Begin->getParent();
    R.Path.front() = SplitBefore(C.Begin);
  }
  if (C.End)
    R.Exit = SplitBefore(C.End->getNextNode());
}

IsolatedChain::~IsolatedChain() {
  for (BasicBlock *Block : Added)
    MergeBlockIntoPredecessor(Block, nullptr, &Loops, nullptr, nullptr,
                              /*PredecessorWithTwoSuccessors=*/false,
                              &Dominators);
}
