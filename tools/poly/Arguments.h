//===- Arguments.h - What a driver reads from its arguments -----*- C++ -*-===//

#ifndef POLY_TOOLS_POLY_ARGUMENTS_H
#define POLY_TOOLS_POLY_ARGUMENTS_H

#include "Host.h"
#include "poly/Support/Options.h"

#include <vector>

namespace poly {

struct Arguments {
  /// What goes to the host, in order.
  std::vector<std::string> Passed;
  /// The same with response files expanded, to be looked at.
  std::vector<std::string> Expanded;
  /// The --poly-NAME arguments, which the host would not understand.
  std::vector<std::string> Taken;
  /// The options as the plugin will see them.
  Options Opts;
};

/// Sorts \p Given, and checks every option of Poly in it and in POLY_OPTIONS.
llvm::Expected<Arguments> readArguments(Family F,
                                        llvm::ArrayRef<const char *> Given);

/// Whether clang or flang runs the linker for \p Args, to make a program or a
/// shared library. Otherwise a library draws a warning, or even a link.
bool clangLinks(llvm::ArrayRef<std::string> Args);

/// Whether \p Args tell opt which passes to run.
bool optHasPipeline(llvm::ArrayRef<std::string> Args);

} // namespace poly

#endif
