//===- Regions.h - Stretches of code worth modelling ------------*- C++ -*-===//

#ifndef POLY_ANALYSIS_REGIONS_H
#define POLY_ANALYSIS_REGIONS_H

#include "llvm/ADT/DenseMap.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/Support/Error.h"

namespace poly {

/// Where \p L begins in the user's source.
llvm::DebugLoc locationOf(const llvm::Loop &L);

/// One path through sibling loops and the code between them. Whoever runs the
/// region instead of the original assumes that control keeps to that path.
struct Region {
  /// The edge from here onto the path is where the region begins.
  llvm::BasicBlock *Entering = nullptr;
  /// The headers of the loops, and the blocks between them.
  llvm::SmallVector<llvm::BasicBlock *> Path;
  llvm::SmallVector<llvm::Loop *> Loops;
  /// Where the path ends. It is not part of the region.
  llvm::BasicBlock *Exit = nullptr;
  /// The allocations, first fills and releases that a new version does without,
  /// and those of the allocations that give zeros.
  llvm::SmallPtrSet<const llvm::Value *, 4> Omitted, Zeroed;

  llvm::DebugLoc location() const { return locationOf(*Loops.front()); }
};

/// What an instruction is to a region.
enum class Role : uint8_t {
  /// Control flow, a phi, or a computation without effects.
  Pure,
  /// Says something to the optimizer, and does nothing.
  Hint,
  /// A plain load or store, memset, memcpy or memmove.
  Access,
  /// A math function whose only effect is on errno.
  SetsErrno,
  /// Takes memory that the compiler may replace by other memory, or returns it.
  Allocates,
  Frees,
  /// A RuntimeCall.
  UsesDescriptors,
  Unsupported
};

/// The guard's stand-in for an allocation is aligned to this.
constexpr uint64_t ScratchAlignment = 64;

/// The functions of Fortran's library whose first two arguments are the
/// descriptors of a target and a source.
enum class RuntimeCall : uint8_t { None, Assign, MoveAlloc };
RuntimeCall runtimeCall(const llvm::Instruction &I);

/// Whether the compiler calls \p Name for a complex product that gave NaNs.
bool isComplexArithmetic(llvm::StringRef Name);

/// Whether every path from \p Block soon aborts, throws or panics.
bool isDeadEnd(const llvm::BasicBlock *Block, unsigned Steps = 4);

/// Loop metadata on a nest that stays as the fallback of a new version.
constexpr llvm::StringLiteral KeptOriginal = "poly.original";
bool isKeptOriginal(const llvm::Loop &L);

/// Answers questions about a function's control flow, without changing it.
class RegionFinder {
public:
  RegionFinder(const llvm::DominatorTree &Dominators,
               const llvm::LoopInfo &Loops,
               const llvm::TargetLibraryInfo &Library)
      : Dominators(Dominators), Loops(Loops), Library(Library) {}

  /// The region that begins with \p First and has at most \p MaxLoops siblings.
  llvm::Expected<Region> regionFrom(llvm::Loop &First, unsigned MaxLoops);

  Role roleOf(const llvm::Instruction &I) const;

  /// Where \p L leads unless it fails. Its other exits are side exits.
  llvm::BasicBlock *mainExit(const llvm::Loop &L) const;

  /// The successor of \p Block that is taken only when loops are empty or
  /// strides are odd, if there is one. Unswitching leaves copies of nests
  /// there.
  llvm::BasicBlock *coldSuccessor(llvm::BasicBlock &Block);

  /// Whether \p L lies behind a cold successor, beside a better copy.
  bool isColdCopy(const llvm::Loop &L);

  /// Where a path through \p Block goes on, if that is clear.
  llvm::BasicBlock *likelySuccessor(llvm::BasicBlock &Block);
  bool mayLieBetweenLoops(const llvm::Instruction &I) const;

  /// While a Chain is sought: what makes, clears and frees its temporaries.
  llvm::SmallPtrSet<const llvm::Instruction *, 8> Bookkeeping;
  const llvm::DominatorTree &Dominators;
  const llvm::LoopInfo &Loops;
  const llvm::TargetLibraryInfo &Library;

private:
  bool managesMemory(const llvm::BasicBlock *Block) const;
  llvm::Error screen(const llvm::BasicBlock &Block) const;
  llvm::Error screen(const llvm::Loop &L) const;
  llvm::BasicBlock *bookkeepingSuccessor(llvm::BasicBlock &Block) const;
  llvm::BasicBlock *findColdSuccessor(llvm::BasicBlock &Block) const;

  llvm::DenseMap<llvm::BasicBlock *, llvm::BasicBlock *> Cold;
};

} // namespace poly

#endif
