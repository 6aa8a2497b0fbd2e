//===- Diagonal.h - Independent instances of a sweep in place ---*- C++ -*-===//

#ifndef POLY_ANALYSIS_DIAGONAL_H
#define POLY_ANALYSIS_DIAGONAL_H

#include "poly/Analysis/AccessPattern.h"

namespace poly {

/// The rows of a sweep can advance together, one in each lane of a vector, if
/// each stays Skew columns behind the one above it.
struct Diagonal {
  /// More would shorten no chain of dependences, and need more registers.
  static constexpr unsigned Rows = 8;

  int64_t Skew = 1;
  /// From one lane to the next.
  Direction Step;
};

/// For the two innermost loops of \p Stmt. Gives nothing unless it updates one
/// array from near neighbours, one of which is earlier in the same row.
std::optional<Diagonal> findDiagonal(const Scop &S, const Statement &Stmt);

/// One step of the loop that lies \p Outward loops around the innermost.
Direction stepOfLoop(const Statement &Stmt, unsigned Outward);

} // namespace poly

#endif
