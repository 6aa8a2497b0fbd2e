//===- SteadyBlock.h - One block of a register tile -------------*- C++ -*-===//

#ifndef POLY_CODEGEN_STEADYBLOCK_H
#define POLY_CODEGEN_STEADYBLOCK_H

#include "poly/CodeGen/BlockCopies.h"

namespace poly {

/// The block that a register tile has come to, and its steady range.
struct SteadyBlock {
  SteadyBlock(Frame &F, const loopir::Blocks &Node);

  /// The kernel's counters at a depth, a row and a lane.
  llvm::SmallVector<llvm::Value *, 4>
  counters(llvm::Value *Depth, llvm::Value *Row, llvm::Value *Lane) const;
  /// The first lane of a vector of the block.
  llvm::Value *laneOf(unsigned Vector) const;
  /// \p Values, counted from \p Origin.
  Interval relative(Interval Values, llvm::Value *Origin) const;
  /// The lanes that the kernel has in \p Row.
  Interval lanesOfRow(llvm::Value *Row) const;
  /// The vector at \p Lane of the lanes that some row has, or of all lanes.
  Lanes column(llvm::Value *Lane, bool IsPartial) const;

  Frame &F;
  const loopir::Blocks &Node;
  const RegisterTile &T;
  const Statement &Stmt;
  LaneAxis Depth, Down, Across;
  /// Narrower than the tile's at an edge.
  BlockSize Size;

  /// The block's corner, and the corner of the whole tile.
  llvm::Value *FirstRow = nullptr, *FirstLane = nullptr;
  llvm::Value *DepthOrigin = nullptr, *LaneOrigin = nullptr;
  /// The kernel's part of the block. None of them is empty.
  Interval Depths, Rows, Columns;
};

/// Gives a transposable load of a copy from its square, and null for other ops.
using Squares =
    llvm::function_ref<llvm::Value *(BodyEmitter &, OpId, unsigned Copy)>;

/// Runs \p Body for as many of \p Depths as fill squares, with the step within
/// the square. Gives the first depth that is left.
llvm::Value *forSquares(
    const SteadyBlock &Block, Interval Depths,
    llvm::function_ref<void(llvm::Value *, unsigned Step, Squares)> Body);

/// Runs \p Body for each of \p Depths. If one of \p Ops is transposable, it
/// runs a square's depths at a time for as long as it can.
void forDepths(const SteadyBlock &Block, Interval Depths,
               llvm::ArrayRef<OpId> Ops,
               llvm::function_ref<void(llvm::Value *, Squares)> Body);

/// The ways to run a steady range. Only the first takes a block that is not
/// full.
void emitIndependentRange(const SteadyBlock &Block, bool IsPartial);
void emitOrderedRange(const SteadyBlock &Block);
void emitForwardedRange(const SteadyBlock &Block);

/// Forgets what is packed of the rows, or of the rows and all lanes.
void forgetPacks(const SteadyBlock &Block, bool AlsoLanes);
/// Packs what the steady range needs and earlier blocks have not packed.
void fillPacks(const SteadyBlock &Block);
/// Prefetches, at one depth, the packed lanes of a later depth and the source
/// of the next rows.
void prefetchOperands(const SteadyBlock &Block, llvm::Value *Depth);
/// The packed value of \p Id for a row and a vector, or null if it has none.
llvm::Value *loadPacked(const SteadyBlock &Block, OpId Id, llvm::Value *Depth,
                        unsigned Row, unsigned Vector);

} // namespace poly

#endif
