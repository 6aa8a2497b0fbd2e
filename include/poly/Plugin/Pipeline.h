//===- Pipeline.h - Poly on one function ------------------------*- C++ -*-===//

#ifndef POLY_PLUGIN_PIPELINE_H
#define POLY_PLUGIN_PIPELINE_H

#include "poly/Support/Options.h"

namespace llvm {
class Function;
class TargetLibraryInfo;
} // namespace llvm

namespace poly {

struct Assignment;

/// Gives the largest regions of \p F that it can a faster version. Returns
/// whether \p F has changed.
bool optimizeFunction(llvm::Function &F, const llvm::TargetLibraryInfo &Library,
                      Assignment &Task);

/// Tells the user that \p Reason keeps Poly from each nest of \p F.
void declineFunction(llvm::Function &F, const llvm::TargetLibraryInfo &Library,
                     Assignment &Task, llvm::StringRef Reason);

} // namespace poly

#endif
