//===- CostModel.h - How long a nest will take ------------------*- C++ -*-===//

#ifndef POLY_TRANSFORM_COSTMODEL_H
#define POLY_TRANSFORM_COSTMODEL_H

#include "poly/Transform/Part.h"

namespace poly {

constexpr double NominalThreads = 4;

/// The cache lines that one execution of \p P touches, at nominal sizes.
double cacheLines(const Part &P);

/// The cycles of \p N: its kernels, its traffic between caches and its threads.
double totalCycles(const Nest &N, const Machine &M);

/// The same for the source's loops as LLVM would compile them. \p P must have
/// the source's rows.
double cyclesAsWritten(const Part &P);

} // namespace poly

#endif
