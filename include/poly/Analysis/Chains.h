//===- Chains.h - Regions that take in their temporaries --------*- C++ -*-===//

#ifndef POLY_ANALYSIS_CHAINS_H
#define POLY_ANALYSIS_CHAINS_H

#include "poly/Analysis/Allocations.h"

namespace poly {

/// Sibling loops that use temporaries, with the code that makes and frees them.
struct Chain {
  /// Its path holds the whole blocks of Begin and End.
  Region Whole;
  /// Where it begins and ends within a block, if it does.
  llvm::Instruction *Begin = nullptr, *End = nullptr;
};

/// The objects of \p F that may be temporaries, and are not known to be small.
std::vector<Allocation> findLargeObjects(llvm::Function &F,
                                         const RegionFinder &Finder);

/// The chain whose first loop is \p First, if that is more than the region of
/// \p MaxLoops from there. With \p Omits, new versions get no memory for the
/// temporaries that it allocates.
std::optional<Chain> findChain(RegionFinder &Finder,
                               llvm::ArrayRef<Allocation> Temporaries,
                               llvm::Loop &First, unsigned MaxLoops,
                               bool Omits);

/// Splits the blocks in which a chain begins and ends, and joins them again
/// unless it is kept.
class IsolatedChain {
public:
  IsolatedChain(Chain C, llvm::DominatorTree &Dominators,
                llvm::LoopInfo &Loops);
  IsolatedChain(const IsolatedChain &) = delete;
  ~IsolatedChain();

  const Region &region() const { return R; }
  void keep() { Added.clear(); }

private:
  Region R;
  llvm::DominatorTree &Dominators;
  llvm::LoopInfo &Loops;
  llvm::SmallVector<llvm::BasicBlock *, 2> Added;
};

} // namespace poly

#endif
