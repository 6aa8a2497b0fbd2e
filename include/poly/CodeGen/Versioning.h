//===- Versioning.h - A new version beside the original ---------*- C++ -*-===//

#ifndef POLY_CODEGEN_VERSIONING_H
#define POLY_CODEGEN_VERSIONING_H

#include "poly/Analysis/BuildScop.h"
#include "poly/Transform/Plan.h"

namespace poly {

/// Puts a guard before \p R that calls \p Generated if it passes. The original
/// stays as the fallback, and is marked so that Poly leaves it alone. This
/// invalidates the dominator tree and the loops of the function.
void installVersion(const Region &R, const Bindings &Ties, const Plan &P,
                    llvm::Function &Generated, const Options &Opts);

} // namespace poly

#endif
