//===- Scratch.cpp - Memory that lives for one iteration ------------------===//
//
// for (...) {                      p = malloc(the largest size);
//   p = malloc(size);       =>     for (...) ...
//   ...                            free(p);
//   free(p);
// }
//
//===----------------------------------------------------------------------===//

#include "Steps.h"

#include "llvm/Analysis/MemoryBuiltins.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;
using namespace poly;
using namespace poly::model;

static std::optional<Polynomial> sizeOf(Instruction &I, Nest &N,
                                        Indices &Values) {
  Place &At = *N.definer(&I)->Where;
  std::optional<Polynomial> Count, Each = 1;
  if (auto *Local = dyn_cast<AllocaInst>(&I)) {
    Count = Values.exact(Local->getArraySize(), At);
    Each = int64_t(N.Layout.getTypeAllocSize(Local->getAllocatedType()));
  } else {
    auto [First, Second] =
        cast<CallBase>(I).getFnAttr(Attribute::AllocSize).getAllocSizeArgs();
    Count = Values.exact(I.getOperand(First), At);
    if (Second)
      Each = Values.exact(I.getOperand(*Second), At);
  }
  if (!Count || !Each)
    return std::nullopt;
  return *Count * *Each;
}

/// Whether \p Later runs in every iteration in which \p Earlier does.
static bool alwaysFollows(const Nest &N, const Instruction &Earlier,
                          const Instruction &Later) {
  Point From = N.pointOf(Earlier), To = N.pointOf(Later);
  return From.Where->In == To.Where->In && From.Position < To.Position &&
         From.In->Decider == To.In->Decider &&
         holds(N.known(*From.Where).is_subset(To.Where->Domain));
}

void model::findScratch(Nest &N, Indices &Values) {
  SmallVector<Instruction *> Live;
  for (Instruction *I : N.instructions()) {
    N.Now = N.PositionOf.lookup(I);
    Place &At = *N.definer(I)->Where;
    Role Its = N.Finder.roleOf(*I);
    Instruction *Save;
    if (Its == Role::Allocates) {
      std::optional<Polynomial> Bytes = sizeOf(*I, N, Values);
      if (!Bytes)
        return N.fail("the size of an allocation depends on data; allocate "
                      "before the loops",
                      I->getDebugLoc());
      N.require(*Bytes, 0, MaxParameter, At, failure::Wraps);
      N.Allocations.push_back({I, *Bytes});
      N.IsBold = true;
      Live.push_back(I);
    } else if (Its == Role::Frees) {
      Polynomial Freed =
          Values
              .evaluate(getFreedOperand(cast<CallBase>(I), &N.Finder.Library),
                        At)
              .Value;
      auto *Match = find_if(Live, [&](Instruction *Allocation) {
        return N.Symbols.scratch(Allocation) == Freed &&
               alwaysFollows(N, *Allocation, *I);
      });
      if (Match == Live.end())
        return N.fail("this frees memory that was not allocated in the same "
                      "iteration; reuse the buffers, and swap them",
                      I->getDebugLoc());
      Live.erase(Match);
    } else if (match(I, m_Intrinsic<Intrinsic::stackrestore>(
                            m_Instruction(Save)))) {
      erase_if(Live, [&](Instruction *Local) {
        return isa<AllocaInst>(Local) && alwaysFollows(N, *Local, *I) &&
               N.Finder.Dominators.dominates(Save, Local);
      });
    }
  }
  if (!Live.empty())
    N.fail("the memory that is allocated here outlives its iteration; allocate "
           "it before the loops",
           Live.front()->getDebugLoc());
}
