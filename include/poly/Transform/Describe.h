//===- Describe.h - A plan in the user's words ------------------*- C++ -*-===//

#ifndef POLY_TRANSFORM_DESCRIBE_H
#define POLY_TRANSFORM_DESCRIBE_H

#include "poly/Support/Options.h"
#include "poly/Transform/Plan.h"

namespace poly {

/// Fills in what the trace, the remarks and the caller's attributes need.
void describe(Plan &P, const Options &Opts);

} // namespace poly

#endif
