//===- Pipeline.h - Poly on one function ------------------------*- C++ -*-===//

#ifndef POLY_PLUGIN_PIPELINE_H
#define POLY_PLUGIN_PIPELINE_H

#include "poly/Support/Options.h"

namespace llvm {
class Function;
class TargetLibraryInfo;
} // namespace llvm

namespace poly {

/// Whether Poly may look at \p F at all.
bool isCandidate(const llvm::Function &F);

/// Gives the largest regions of \p F that it can a faster version. Returns
/// whether \p F has changed.
bool optimizeFunction(llvm::Function &F, const llvm::TargetLibraryInfo &Library,
                      const Options &Opts);

} // namespace poly

#endif
