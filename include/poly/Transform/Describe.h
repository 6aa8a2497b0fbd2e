//===- Describe.h - A plan in the user's words ------------------*- C++ -*-===//

#ifndef POLY_TRANSFORM_DESCRIBE_H
#define POLY_TRANSFORM_DESCRIBE_H

#include "poly/Support/Options.h"
#include "poly/Transform/Plan.h"

namespace poly {

/// Fills in what the trace, the remarks and the caller's attributes need.
/// \p Obstacle, if there is one, says why tiles are not as they were asked for.
void describe(Plan &P, const Options &Opts, llvm::StringRef Obstacle);

} // namespace poly

#endif
