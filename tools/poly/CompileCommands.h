//===- CompileCommands.h - Compiling again, only to look --------*- C++ -*-===//

#ifndef POLY_TOOLS_POLY_COMPILECOMMANDS_H
#define POLY_TOOLS_POLY_COMPILECOMMANDS_H

#include "Process.h"

namespace poly {

struct CompileCommand {
  Words Arguments;
  /// Empty for the current folder, and for a file that is not known.
  std::string Folder, File;
};

/// Reads a compile_commands.json, or the one in the folder \p Path.
llvm::Expected<std::vector<CompileCommand>> readDatabase(llvm::StringRef Path);

/// Commands that compile what \p Given does, with one of Poly's drivers and
/// with debug information, and that write only to \p Output. A command that is
/// no compiler, such as make, is given back as it is.
llvm::Expected<std::vector<Words>> forLooking(llvm::StringRef Self, Words Given,
                                              const std::string &Output);

} // namespace poly

#endif
