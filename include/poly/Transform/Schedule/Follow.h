//===- Follow.h - Planning a region as a schedule file asks -----*- C++ -*-===//

#ifndef POLY_TRANSFORM_SCHEDULE_FOLLOW_H
#define POLY_TRANSFORM_SCHEDULE_FOLLOW_H

#include "poly/Transform/Schedule/NamedRows.h"

namespace poly {

/// What the user asks of one region, and what is told in return.
struct Consultation {
  const RegionSchedule *Asked = nullptr;
  /// If something is asked, its names replace these.
  LoopNames Loops;

  std::vector<NestSchedule> Chosen;
  /// Legal requests that were not met, each after its line and a colon.
  Names Warnings;
  Dependences Deps;
};

/// Plans again those nests of \p Best that are not as \p User asks, and tells
/// the outcome. A request that breaks a dependence gives a BadSchedule.
llvm::Error consult(Consultation &User, Scop &S, const Dependences &Deps,
                    const Machine &M, const Options &Opts, Choice &Best);

} // namespace poly

#endif
