//===- Dependences.h - The order that must be kept --------------*- C++ -*-===//

#ifndef POLY_ANALYSIS_DEPENDENCES_H
#define POLY_ANALYSIS_DEPENDENCES_H

#include "poly/Analysis/Scop.h"

namespace poly {

struct AccessId {
  StatementId Stmt = 0;
  OpId Op = 0;

  bool operator==(const AccessId &) const = default;
};

/// Pairs of instances that touch one element, with no certain write to it in
/// between. So flow is exact dataflow where the accesses are exact, and other
/// conflicts follow by transitivity.
struct Dependence {
  enum class Kind : uint8_t { Flow, Anti, Output };

  Kind K = Kind::Flow;
  AccessId Source, Sink;
  /// { Source[i] -> Sink[j] }, never within one instance.
  isl::map Pairs;
  /// Both ends are in one statement and have the same subscripts.
  bool IsUpdate = false;
  /// Both ends belong to one reduction whose order does not matter.
  bool IsReorderable = false;
};

using Dependences = std::vector<Dependence>;

/// The result is meaningless if the caller's Budget fails.
Dependences findDependences(const Scop &S);

void print(llvm::raw_ostream &OS, const Scop &S, const Dependences &Deps);

} // namespace poly

#endif
