//===- Ownership.h - The result that an instance works on -------*- C++ -*-===//

#ifndef POLY_TRANSFORM_OWNERSHIP_H
#define POLY_TRANSFORM_OWNERSHIP_H

#include "poly/Analysis/AccessPattern.h"

namespace poly {

/// Gives each instance of a statement a point, whose coordinates are some of
/// its counters plus constants. The other counters are inner ones.
class Ownership {
public:
  /// Gives nothing unless \p Coordinates, on \p Stmt, are of that form.
  static std::optional<Ownership> of(const Statement &Stmt,
                                     llvm::ArrayRef<isl::aff> Coordinates);

  unsigned size() const { return Counters.size(); }
  unsigned counter(unsigned Dimension) const { return Counters[Dimension]; }
  bool isInner(unsigned Counter) const {
    return !llvm::is_contained(Counters, Counter);
  }
  bool hasInnerLoops() const { return size() < Stmt->depth(); }
  Direction step(unsigned Dimension) const;

  /// { Stmt[i] -> [x] }
  isl::aff coordinate(unsigned Dimension) const;
  /// { Stmt[i] -> [point] }
  isl::multi_aff point() const;
  /// { [point] -> Stmt[i] }, with zero for the inner counters.
  isl::multi_aff instance() const;

  /// Whether the loops that both statements are in mean the same to each. Then
  /// the instances of one point run in the order of their inner loops.
  bool agreesWith(const Ownership &Other) const;

private:
  const Statement *Stmt = nullptr;
  llvm::SmallVector<unsigned, 4> Counters;
  llvm::SmallVector<int64_t, 4> Shifts;
};

/// How many loops of the source hold both.
unsigned sharedLoops(const Statement &First, const Statement &Second);

} // namespace poly

#endif
