//===- AccessPattern.h - How a body changes along a loop --------*- C++ -*-===//

#ifndef POLY_ANALYSIS_ACCESSPATTERN_H
#define POLY_ANALYSIS_ACCESSPATTERN_H

#include "poly/Analysis/Scop.h"

namespace poly {

/// What one step of a loop adds to each counter of a statement.
using Direction = llvm::SmallVector<int64_t, 4>;

/// How one op behaves from each step of a loop to the next.
struct Motion {
  enum class Walk : uint8_t { Still, Forward, Backward, Strided, Irregular };

  /// Whether its value, or for a store anything that it uses, may change.
  bool Varies = false;
  /// The path of an access. Forward and Backward touch adjacent bytes.
  Walk Path = Walk::Still;
  /// What a step adds to each subscript, unless the path is irregular.
  llvm::SmallVector<int64_t, 3> Slopes;
  /// A strided path that takes every so manyth of adjacent elements, or an
  /// irregular one that takes each so many times. Zero unless those are few.
  uint8_t Spacing = 0, Repeats = 0;

  bool isContiguous() const {
    return Path == Walk::Forward || Path == Walk::Backward;
  }
};

/// One Motion for each op. Stores of other instances are not considered. The
/// last subscript of a Local array counts as contiguous.
std::vector<Motion> motionAlong(const Scop &S, const Statement &Stmt,
                                const Direction &Step);

/// The same along one of \p Stmt's own counters.
std::vector<Motion> motionAlong(const Scop &S, const Statement &Stmt,
                                unsigned Counter);
Direction unitStep(const Statement &Stmt, unsigned Counter);

/// The subscripts of \p Access minus those of \p Origin, if they name one
/// array with one type, and differ by constants.
std::optional<llvm::SmallVector<int64_t, 3>> offsetBetween(const Op &Origin,
                                                           const Op &Access);

/// Whether two accesses of a statement name one element in every instance.
bool sameElement(const Op &First, const Op &Second);

/// Whether \p Width steps of an access along the depth make a square: a vector
/// along the depth for each lane, which registers can transpose.
bool formsSquares(const Motion &Lanes, const Motion &Depth, unsigned Width);
/// Whether \p Load is best read in such squares.
bool isTransposable(const Op &Load, const Motion &Lanes, const Motion &Depth,
                    unsigned Width);

/// The ops that \p Roots need, themselves included, without looking behind
/// those in \p Given. No roots stand for all of the statement's effects.
llvm::SmallVector<OpId> neededOps(const Statement &Stmt,
                                  llvm::ArrayRef<OpId> Roots,
                                  llvm::ArrayRef<OpId> Given = {});

uint64_t sizeInBytes(const llvm::Type *Ty);

} // namespace poly

#endif
