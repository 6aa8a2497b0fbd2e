//===- LinkTime.h - What a compile leaves for an LTO link -------*- C++ -*-===//
//
// Poly runs before the link, so that a link without the plugin loses little,
// and again in it, for nests that only inlining across files brings together.
//
//===----------------------------------------------------------------------===//

#ifndef POLY_PLUGIN_LINKTIME_H
#define POLY_PLUGIN_LINKTIME_H

#include "poly/Support/Options.h"

namespace llvm {
class Function;
class Module;
} // namespace llvm

namespace poly {

/// Gives each function its options, which a linker has no way to take.
void recordOptions(llvm::Module &M, const Options &Opts);

/// What recordOptions() gave \p F, for applyOptions().
llvm::StringRef recordedOptions(const llvm::Function &F);

/// Unlike ThinLTO, full LTO vectorizes and unrolls before the link, which would
/// hide a function's loop from the nest that calls it. Between these two calls
/// LLVM leaves such loops alone. It transforms them in the link instead.
void holdLoopsForLink(llvm::Module &M);
void releaseLoops(llvm::Module &M);

} // namespace poly

#endif
