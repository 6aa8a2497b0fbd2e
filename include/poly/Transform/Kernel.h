//===- Kernel.h - Shapes for a statement's innermost loops ------*- C++ -*-===//

#ifndef POLY_TRANSFORM_KERNEL_H
#define POLY_TRANSFORM_KERNEL_H

#include "poly/Transform/Part.h"

namespace poly {

/// With a depth, a RegisterTile. Without, a loop over Lanes, which is scalar
/// if the width is one. The axes belong to the member that it was made for.
struct Kernel {
  const Axis *Depth = nullptr, *Rows = nullptr, *Lanes = nullptr;
  unsigned RowCount = 1, Vectors = 1, Width = 1;
  /// Vectors of partial results, if the lanes are steps of a reduction.
  unsigned Partials = 0;
  /// Whether the innermost loop hands values on through memory.
  bool Recurs = false;
  llvm::SmallVector<OpId, 2> LanePacks, RowPacks;
  /// Parallel axes along which the packed lanes stay the same.
  llvm::SmallVector<const Axis *, 2> Repeats;
  /// In a jammed nest, how often a block runs along the depth. Otherwise zero.
  double Passes = 0;
  /// For each instance, with all data in the nearest cache.
  double Cycles = 0;

  bool uses(const Axis &A) const {
    return &A == Depth || &A == Rows || &A == Lanes;
  }
  bool repeats(RowId Id) const {
    return llvm::any_of(Repeats, [&](const Axis *A) { return A->Row == Id; });
  }
  int64_t laneCount() const { return int64_t(Vectors) * Width; }
  /// Whether each step of the depth reads new rows that the lanes run along.
  /// Such a kernel must stay within the few rows that a prefetcher follows.
  bool crossesRows(const Statement &Stmt) const;
  int64_t rowsAtOnce(const Statement &Stmt) const;
  /// Whether each row of a jammed nest reads with \p Load what the next row
  /// read a step before.
  bool slides(const Statement &Stmt, OpId Load) const;
  /// Whether some load is read in squares that are transposed in registers.
  bool transposes(const Statement &Stmt) const;
};

/// The rows that a kernel which crosses rows takes at a time.
constexpr int64_t RowsAtOnce = 8;

/// The best kernel for each choice of axes, fastest first. The last is a plain
/// loop, which is always legal. \p Excluded is not used as an axis.
llvm::SmallVector<Kernel, 4> rankKernels(const Part &P, const Member &M,
                                         std::optional<RowId> Excluded);

/// \p K with the best block size that fits the registers, if any does.
std::optional<Kernel> sizeBlocks(const Part &P, const Member &M, Kernel K);

/// The largest subexpressions that \p IsWanted, leaving out those that are not
/// worth a buffer.
llvm::SmallVector<OpId, 2> findPacks(const Statement &Stmt,
                                     llvm::function_ref<bool(OpId)> IsWanted);

/// The other axes of \p M along which the lanes that \p K packs stay the same.
llvm::SmallVector<const Axis *, 2> findRepeats(const Part &P, const Member &M,
                                               const Kernel &K);

/// Whether \p Value of \p Stmt needs an array that \p P writes.
bool needsWrittenArray(const Part &P, const Statement &Stmt, OpId Value);

/// \p Inner as innermost loop, in vectors if that is legal and faster.
Kernel plainKernel(const Part &P, const Member &M, const Axis *Inner,
                   bool MayVectorize = true);

/// Whether all of \p Stmt's operations have a vector form.
bool canVectorize(const Scop &S, const Statement &Stmt);

/// The lanes that \p Stmt's operations allow along \p Lanes, dependences apart.
unsigned vectorWidth(const Part &P, const Statement &Stmt, const Axis &Lanes);

/// Whether the depth folds into some result that a register can hold.
bool accumulates(const Statement &Stmt, const Axis &Depth);

/// How \p Id moves along \p A. It stands still along an absent axis.
const Motion &motionOf(const Axis *A, OpId Id);

/// The size of the widest element that \p Stmt moves or computes with.
uint64_t elementBytes(const Statement &Stmt);

} // namespace poly

#endif
