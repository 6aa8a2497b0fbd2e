//===- Comparison.h - Building a program with and without Poly --*- C++ -*-===//

#ifndef POLY_TOOLS_COMPARE_COMPARISON_H
#define POLY_TOOLS_COMPARE_COMPARISON_H

#include "llvm/ADT/StringSet.h"
#include "llvm/Support/Error.h"

#include <vector>

namespace poly {

using Flags = std::vector<std::string>;

/// What a program printed.
struct Outcome {
  std::string Output;
  /// Standard error, which holds the trace.
  std::string Trace;

  /// The functions in which generated code ran, on a target or in a tiling.
  llvm::StringSet<> functionsThatRan(llvm::StringRef Target = "") const;
};

/// A folder for temporary files, removed with all that it holds.
class ScratchFolder {
public:
  static llvm::Expected<ScratchFolder> create();
  ScratchFolder(ScratchFolder &&Other) noexcept
      : Path(std::exchange(Other.Path, "")) {}
  ~ScratchFolder();

  std::string file(llvm::StringRef Name) const {
    return Path + "/" + Name.str();
  }

private:
  explicit ScratchFolder(std::string Path) : Path(std::move(Path)) {}

  std::string Path;
};

llvm::Expected<std::string> readFile(llvm::StringRef Path);

/// Builds the C file \p Source with plain clang, and runs it.
llvm::Expected<Outcome> runPlain(llvm::StringRef Source,
                                 const Flags &CompilerFlags);

/// Builds \p Source with Poly and a trace, and runs it with three threads at
/// hand. Fails unless it prints what \p Plain printed.
llvm::Expected<Outcome> runWithPoly(llvm::StringRef Source,
                                    const Flags &CompilerFlags,
                                    const Outcome &Plain);

/// A shell command that builds \p Source as runWithPoly does, and runs it.
std::string commandWithPoly(llvm::StringRef Source, const Flags &CompilerFlags);

} // namespace poly

#endif
