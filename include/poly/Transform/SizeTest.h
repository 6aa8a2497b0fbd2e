//===- SizeTest.h - When the new loops pay off ------------------*- C++ -*-===//

#ifndef POLY_TRANSFORM_SIZETEST_H
#define POLY_TRANSFORM_SIZETEST_H

#include "poly/Transform/Plan.h"

namespace poly {

/// Small or thin inputs lose more to set-up and edges than \p Root would gain.
/// \p Gain is the cost model's factor for large ones.
SizeTest sizeTestFor(const Scop &S, const Nest &Root, double Gain = 1);

/// The number of values of a counter, or zero where there are none.
isl::pw_aff extentOf(const isl::set &Domain, unsigned Counter);

} // namespace poly

#endif
