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

/// Whether the argument after \p Option is its value. Lists only the options
/// whose value could be mistaken for an input or for another option.
bool takesValue(llvm::StringRef Option);

/// Whether \p Word makes clang or flang load some copy of the plugin.
bool loadsPoly(llvm::StringRef Word);

/// Whether the last word of \p Args on link-time optimization turns it on.
bool usesLto(llvm::ArrayRef<std::string> Args);

/// The file name of the linker that \p Args choose, or else empty.
llvm::StringRef chosenLinker(llvm::ArrayRef<std::string> Args);

/// Whether clang or flang runs the linker for \p Args, to make a program or a
/// shared library. Otherwise a library draws a warning, or even a link.
bool clangLinks(llvm::ArrayRef<std::string> Args);

/// Whether \p Args tell opt which passes to run.
bool optHasPipeline(llvm::ArrayRef<std::string> Args);

} // namespace poly

#endif
