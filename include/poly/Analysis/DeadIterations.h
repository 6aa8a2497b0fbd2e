//===- DeadIterations.h - Work that nobody sees -----------------*- C++ -*-===//

#ifndef POLY_ANALYSIS_DEADITERATIONS_H
#define POLY_ANALYSIS_DEADITERATIONS_H

#include "poly/Analysis/Dependences.h"

namespace poly {

/// Drops instances whose stores nobody reads and that leave no last value,
/// where that keeps the domain as simple as it was. Updates \p Deps.
void removeDeadIterations(Scop &S, Dependences &Deps);

} // namespace poly

#endif
