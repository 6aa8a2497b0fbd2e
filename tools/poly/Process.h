//===- Process.h - Running commands that may hang or be stopped -*- C++ -*-===//
//
// LLVM's own way cannot end a command's children, nor go on after an interrupt.
//
//===----------------------------------------------------------------------===//

#ifndef POLY_TOOLS_POLY_PROCESS_H
#define POLY_TOOLS_POLY_PROCESS_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"

namespace poly {

using Words = std::vector<std::string>;

/// A temporary folder, which goes with all that it holds.
class Scratch {
public:
  static llvm::Expected<Scratch> create();
  Scratch(Scratch &&Other) noexcept : Path(std::exchange(Other.Path, "")) {}
  ~Scratch();

  std::string operator/(const llvm::Twine &Name) const {
    return (Path + "/" + Name).str();
  }

private:
  explicit Scratch(std::string Path) : Path(std::move(Path)) {}

  std::string Path;
};

struct Command {
  /// The first is looked for on PATH.
  Words Arguments;
  /// Added to POLY_OPTIONS.
  Words Options;
  /// Files for standard output and error. Empty stands for our standard error.
  std::string Output, Errors;
  /// In seconds. Zero sets none.
  double Limit = 0;
};

struct Ending {
  bool IsSuccess = false;
  double Seconds = 0;
};

/// Fails only if the command cannot be started.
llvm::Expected<Ending> run(const Command &C);

/// From now on an interrupt ends the running command, and not this process.
void catchInterrupts();
bool wasInterrupted();

/// On a steady clock.
double secondsNow();

/// Empty if the file cannot be read.
std::string contentsOf(const llvm::Twine &Path);

/// Replaces the file in one step. "-" is standard output.
llvm::Error writeFile(llvm::StringRef Path, llvm::StringRef Contents);

} // namespace poly

#endif
