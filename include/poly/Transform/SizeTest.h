//===- SizeTest.h - When the new loops pay off ------------------*- C++ -*-===//

#ifndef POLY_TRANSFORM_SIZETEST_H
#define POLY_TRANSFORM_SIZETEST_H

#include "poly/Transform/Plan.h"

namespace poly {

/// Small inputs lose more to set-up than \p Root would gain.
SizeTest sizeTestFor(const Scop &S, const Nest &Root);

} // namespace poly

#endif
