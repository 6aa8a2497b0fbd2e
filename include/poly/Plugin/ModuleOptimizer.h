//===- ModuleOptimizer.h - Poly on one module -------------------*- C++ -*-===//

#ifndef POLY_PLUGIN_MODULEOPTIMIZER_H
#define POLY_PLUGIN_MODULEOPTIMIZER_H

#include "llvm/ADT/StringRef.h"

#include <map>
#include <memory>

namespace llvm {
class Function;
class Module;
class TargetLibraryInfo;
} // namespace llvm

namespace poly {

struct Assignment;

/// Where in a host's work Poly runs.
struct Occasion {
  /// The pipeline names the pass, so it needs no -enable-poly.
  bool IsNamed = false;
  bool IsForSpeed = true;
  bool IsBeforeLink = false, IsInLink = false;
};

/// Reads the options and the schedule file, and hands functions to the
/// pipeline. In a link, each file's functions bring their own options.
class ModuleOptimizer {
public:
  ModuleOptimizer(llvm::Module &M, Occasion When);
  ~ModuleOptimizer();

  /// Whether there may be anything to do. If not, call nothing else.
  bool isOn() const { return IsOn; }
  /// Returns whether \p F has changed.
  bool optimize(llvm::Function &F, const llvm::TargetLibraryInfo &Library);
  void finish();

private:
  /// Null after an error, which is reported once.
  Assignment *assignment(llvm::StringRef Recorded);

  llvm::Module &M;
  Occasion When;
  bool IsOn = false;
  std::map<std::string, std::unique_ptr<Assignment>> Assignments;
};

} // namespace poly

#endif
