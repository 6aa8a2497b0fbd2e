//===- Alignment.h - Stages side by side along one axis ---------*- C++ -*-===//

#ifndef POLY_TRANSFORM_PIPELINES_ALIGNMENT_H
#define POLY_TRANSFORM_PIPELINES_ALIGNMENT_H

#include "poly/Transform/Pipelines/Stages.h"

namespace poly {

/// The integers from Low to High.
struct Window {
  int64_t Low = 0, High = 0;

  int64_t width() const { return High - Low; }
  Window hull(const Window &Other) const {
    return {std::min(Low, Other.Low), std::max(High, Other.High)};
  }
  bool operator==(const Window &) const = default;
};

/// Gives instances and elements a place on one axis, such that each instance
/// touches elements near its own place. Scales make up for resampling.
struct Alignment {
  /// That of the first array. It leaves room for halves and thirds.
  static constexpr int64_t BaseScale = 9 << 8;

  /// An element is at Scale times this subscript.
  struct OfArray {
    unsigned Subscript = 0;
    int64_t Scale = BaseScale;
  };
  /// An instance is at Scale times this function, { Stmt[i] -> [x] }.
  struct OfStatement {
    isl::aff Coordinate;
    int64_t Scale = BaseScale;
    /// For each op, its element's place less the instance's, if that is known.
    llvm::SmallVector<std::optional<Window>, 0> Windows;
  };

  Alignment(ArrayId First, unsigned Subscript)
      : First(First), Arrays{{First, {Subscript}}} {}

  /// Places \p New and the arrays that they use. Fails if one has no place, or
  /// if a dependence within a stage leads to another place.
  bool add(const StageGraph &G, const llvm::BitVector &New);
  /// Whether both ends of \p D have the same place.
  bool isLevel(const Dependence &D) const;

  ArrayId First;
  std::map<ArrayId, OfArray> Arrays;
  std::map<StatementId, OfStatement> Statements;
};

} // namespace poly

#endif
