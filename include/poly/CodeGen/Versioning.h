//===- Versioning.h - A new version beside the original ---------*- C++ -*-===//

#ifndef POLY_CODEGEN_VERSIONING_H
#define POLY_CODEGEN_VERSIONING_H

#include "poly/Analysis/BuildScop.h"
#include "poly/Transform/Plan.h"

namespace poly {

/// A generated function that takes the Scop's inputs, and returns a Ran.
struct Version {
  llvm::Function *Entry = nullptr;
  poly::Target Target = Target::Cpu;
  std::string TilingName;
  SizeTest Size;
  /// Whether it allocates, forks or calls a run-time library.
  bool HasEffects = false;
};

/// Puts a guard before \p R that, if it passes, calls \p Versions until one of
/// them runs. The last one's size test serves for all. The original stays as
/// the fallback, and is marked so that Poly leaves it alone. This invalidates
/// the dominator tree and the loops of the function.
void installVersions(const Region &R, const Bindings &Ties,
                     llvm::ArrayRef<Version> Versions, const Options &Opts);

} // namespace poly

#endif
