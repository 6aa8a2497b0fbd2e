//===- Launch.h - One kernel as it is written -------------------*- C++ -*-===//
//
// A kernel is written for no target, in a module of its own. It takes a pointer
// to its arguments, and calls the polyDevice functions of GpuAbi.h.
//
//===----------------------------------------------------------------------===//

#ifndef POLY_CODEGEN_GPU_LAUNCH_H
#define POLY_CODEGEN_GPU_LAUNCH_H

#include "poly/CodeGen/Gpu/Host.h"

#include "llvm/IR/Module.h"
#include "llvm/IR/ValueHandle.h"

namespace poly::gpu {

/// Collapsed dimensions, with their bounds evaluated.
struct Grid {
  Grid() = default;
  Grid(Frame &F, llvm::ArrayRef<Dimension> Collapsed);

  /// Names the point that has this \p Number, which is less than Count.
  void bind(Frame &F, Frame::Scope &Scope, llvm::Value *Number) const;

  llvm::SmallVector<std::string, 3> Names;
  llvm::SmallVector<llvm::Value *, 3> Firsts, Lengths;
  llvm::Value *Count = nullptr;
};

/// The product of two counts, or a number beyond any launch.
llvm::Value *multiplyCounts(Frame &F, llvm::Value *Left, llvm::Value *Right);
/// The length of an interval that may be empty.
llvm::Value *countOf(Frame &F, Interval Values);
/// Takes the remainder of \p Number, and leaves the quotient.
llvm::Value *takeDigit(Frame &F, llvm::Value *&Number, llvm::Value *Radix);

/// Runs \p Body within \p Loops, outermost first.
void forTiles(Frame &F, llvm::ArrayRef<TileLoop> Loops, Frame::Emit Body);

/// Not zero if the parameters lie in \p Set.
loopir::Expr testFor(const isl::set &Set);
/// An i1: whether the parameters lie in \p Set.
llvm::Value *liesIn(Frame &F, const isl::set &Set);
llvm::SmallVector<llvm::Value *, 4> countersOf(Frame &F, const Selected &What);

struct BlockShape {
  unsigned Threads = 256;
  /// The blocks that a multiprocessor's registers must have room for.
  unsigned Residents = 1;
  bool UsesMatrixUnits = false;
  /// Whether LLVM may unroll its loops.
  bool Unrolls = false;
  /// No kernel, but a function that the host calls on its pinned buffers.
  bool IsOnHost = false;
};

class Launch {
  // These come first, because the frame refers to them.
  Host &H;
  loopir::Program NoLoops;
  Unit U;
  std::unique_ptr<llvm::Module> Code;

public:
  /// The kernel starts with all names that the host has.
  Launch(Host &H, BlockShape Shape);

  /// The kernel's copy of something that the host has computed.
  llvm::Value *pass(llvm::Value *OnHost);
  Interval pass(Interval OnHost);
  Grid pass(Grid OnHost);

  /// \p V, but no compiler can tell. What is computed from the result is
  /// computed afresh, and not kept in registers from earlier.
  llvm::Value *afresh(llvm::Value *V);

  /// As an i32 and an i64.
  llvm::Value *thread();
  llvm::Value *block();
  void barrier();
  /// The offset of so many more bytes of shared memory, aligned for any vector.
  unsigned reserveShared(uint64_t Bytes);
  /// Element \p Index, an i32, of an array of \p Ty at \p Offset.
  llvm::Value *shared(unsigned Offset, llvm::Type *Ty, llvm::Value *Index);

  /// Deals those of \p Points at which \p What exists to the threads of some
  /// \p Blocks, among which this one has the number \p Own.
  void share(const Grid &Points, const Selected &What, llvm::Value *Own,
             llvm::Value *Blocks, Frame::Emit Run);

  /// Ends the kernel, and has the host launch \p Blocks of it.
  void finish(llvm::Value *Blocks);
  void finishOnHost();

  Frame F;
  const BlockShape Shape;

private:
  llvm::Value *addArgument(llvm::Value *OnHost);
  bool verify();
  llvm::Value *packArguments(unsigned &Count);

  /// Loads in the kernel, with the host's values that they stand for.
  llvm::SmallVector<std::pair<llvm::WeakVH, llvm::Value *>> Arguments;
  llvm::Value *SharedBase = nullptr;
  unsigned SharedBytes = 0;
};

/// Makes \p F call only functions of its own module.
void redeclareCallees(llvm::Function &F);

/// Lowers \p Kernel, which has so many \p Slots of arguments, and its module.
llvm::Expected<std::string> compileToPtx(llvm::Function &Kernel, unsigned Slots,
                                         BlockShape Shape);

/// Moves \p Kernel's body to a function of \p Host, and checks its accesses.
llvm::Function *emulate(llvm::Function &Kernel, Unit &Host);

} // namespace poly::gpu

#endif
