//===- SteadyBlock.h - One block of a register tile -------------*- C++ -*-===//

#ifndef POLY_CODEGEN_STEADYBLOCK_H
#define POLY_CODEGEN_STEADYBLOCK_H

#include "poly/CodeGen/BodyEmitter.h"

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
  /// One vector of the lanes that some row has. All exist unless \p IsPartial.
  Lanes column(unsigned Vector, bool IsPartial) const;

  Frame &F;
  const loopir::Blocks &Node;
  const RegisterTile &T;
  const Statement &Stmt;
  LaneAxis Depth, Down, Across;

  /// The block's corner, and the corner of the whole tile.
  llvm::Value *FirstRow = nullptr, *FirstLane = nullptr;
  llvm::Value *DepthOrigin = nullptr, *LaneOrigin = nullptr;
  /// The kernel's part of the block. None of them is empty.
  Interval Depths, Rows, Columns;
};

/// Runs the steady range. Without \p IsPartial, the block is full.
void emitSteadyRange(const SteadyBlock &Block, bool IsPartial);

/// Forgets what is packed of the rows, or of the rows and all lanes.
void forgetPacks(const SteadyBlock &Block, bool AlsoLanes);
/// Packs what the steady range needs and earlier blocks have not packed.
void fillPacks(const SteadyBlock &Block);
/// The packed value of \p Id for a row and a vector, or null if it has none.
llvm::Value *loadPacked(const SteadyBlock &Block, OpId Id, llvm::Value *Depth,
                        unsigned Row, unsigned Vector);

} // namespace poly

#endif
