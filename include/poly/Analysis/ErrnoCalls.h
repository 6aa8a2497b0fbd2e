//===- ErrnoCalls.h - Math calls that may set errno -------------*- C++ -*-===//

#ifndef POLY_ANALYSIS_ERRNOCALLS_H
#define POLY_ANALYSIS_ERRNOCALLS_H

#include "poly/Analysis/Scop.h"

namespace poly {

/// Whether the only calls that may set errno are square roots. Then every
/// error is EDOM, their order does not matter, and they can be vectors.
bool onlySquareRootsSetErrno(const Scop &S);

} // namespace poly

#endif
