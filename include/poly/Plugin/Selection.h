//===- Selection.h - Which functions and loops Poly may touch ---*- C++ -*-===//
//
// Annotations, --poly-only and --poly-skip become marks on a function and its
// loops before inlining, so that a loop keeps its function's choice wherever it
// ends up.
//
//===----------------------------------------------------------------------===//

#ifndef POLY_PLUGIN_SELECTION_H
#define POLY_PLUGIN_SELECTION_H

#include "poly/Support/Options.h"

namespace llvm {
class Function;
class Loop;
class Module;
class TargetLibraryInfo;
} // namespace llvm

namespace poly {

/// Marks the functions that are turned on or off, and that have no mark yet.
void markChoices(llvm::Module &M, const Options &Opts);

/// Marks the loops that the user keeps from being unrolled. Call it before
/// LLVM's own passes, which use the same hint.
void markPragmas(llvm::Module &M);

/// Whether a mark turns Poly on for some function.
bool hasChosenFunction(const llvm::Module &M);

/// Whether \p F is the user's own code, and may hold a loop.
bool isUsersCode(const llvm::Function &F);

/// Why the flags that \p F is compiled with keep Poly out, or else empty.
llvm::StringRef whyExcluded(const llvm::Function &F,
                            const llvm::TargetLibraryInfo &Library);

/// Declines if a mark, an option or a pragma keeps Poly from the nest \p L.
llvm::Error checkWanted(const llvm::Loop &L, const Options &Opts);

} // namespace poly

#endif
