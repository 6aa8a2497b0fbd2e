//===- Commands.h - What follows the word poly ------------------*- C++ -*-===//

#ifndef POLY_TOOLS_POLY_COMMANDS_H
#define POLY_TOOLS_POLY_COMMANDS_H

#include "Process.h"

#include "llvm/Support/CommandLine.h"

namespace poly {

/// \p Self is this program's file, and \p Given follows the command's name.
llvm::Error explain(llvm::StringRef Self, llvm::ArrayRef<const char *> Given);
llvm::Error tune(llvm::StringRef Self, llvm::ArrayRef<const char *> Given);
llvm::Error doctor(llvm::StringRef Self, llvm::ArrayRef<const char *> Given);

/// Reads \p Given into the options of \p Own, and gives the --poly-NAME options
/// among them. It prints the help, or an error, and exits where that is due.
llvm::Expected<Words> readCommandLine(const char *Name,
                                      llvm::StringRef Overview,
                                      llvm::cl::OptionCategory &Own,
                                      llvm::ArrayRef<const char *> Given);

} // namespace poly

#endif
