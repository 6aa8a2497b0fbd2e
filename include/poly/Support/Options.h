//===- Options.h - Everything that a user can set ---------------*- C++ -*-===//

#ifndef POLY_SUPPORT_OPTIONS_H
#define POLY_SUPPORT_OPTIONS_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

#include <cstdint>

namespace poly {

enum class Target : uint8_t { Cpu, OpenMP, Gpu, GpuEmulated };

inline bool isGpu(Target Where) {
  return Where == Target::Gpu || Where == Target::GpuEmulated;
}

enum class Tiling : uint8_t {
  Auto,
  None,
  Rect,
  Wavefront,
  Diamond,
  Split,
  Hexagonal,
  Overlapped
};

/// Where loops come from. `Auto` lets the cost model choose among the others.
enum class Scheduler : uint8_t { Auto, Original, Pluto, Feautrier };

struct Options {
  /// Whether Poly joins the host's default pipelines.
  bool Enabled = false;
  poly::Target Target = Target::Cpu;
  poly::Tiling Tiling = Tiling::Auto;
  poly::Scheduler Scheduler = Scheduler::Auto;
  /// Ignore profitability and size thresholds, never legality or budgets.
  bool Force = false;
  /// The program says on standard error which version of each region ran.
  bool Trace = false;
  /// Whether a GPU's threads take all parallel loops, or only the outer two.
  bool Collapse = true;
  /// Cache sizes in bytes. Zero takes the processor's.
  uint64_t L1Bytes = 0, L2Bytes = 0;
  /// The isl operations that one stage may spend on one region.
  uint64_t Budget = 2'000'000;
  /// What to print on standard error.
  bool PrintRegions = false, PrintDependences = false, PrintSchedule = false,
       PrintLoops = false, PrintPtx = false;
};

/// The names that options take, and that remarks and traces print.
llvm::StringRef name(Target Value);
llvm::StringRef name(Tiling Value);
llvm::StringRef name(Scheduler Value);

/// A row of the one table of options.
struct OptionInfo {
  /// Without dashes, as in "poly-target".
  llvm::StringRef Name;
  /// How help shows the value. Empty for a switch.
  llvm::StringRef ValueName;
  llvm::StringRef Help;
  /// The error says which values would do.
  llvm::Error (*Set)(Options &Opts, llvm::StringRef Value);
};

llvm::ArrayRef<OptionInfo> optionTable();

/// Whether \p Argument is meant for Poly, though it may be misspelled.
bool isPolyOption(llvm::StringRef Argument);

/// Applies \p Argument, such as "--poly-target=openmp". One dash will do.
llvm::Error applyOption(Options &Opts, llvm::StringRef Argument);

/// Applies the options in the environment variable POLY_OPTIONS.
llvm::Error applyEnvironment(Options &Opts);

/// \p Defaults, overridden by POLY_OPTIONS and then by the host's flags. Under
/// -fopenmp pass defaults whose target is OpenMP: a target that the user named
/// still wins.
llvm::Expected<Options> readOptions(Options Defaults = {});

/// Whether -enable-poly was given. Also true if an option is bad, so that the
/// pass runs and reports it.
bool isEnabled();

} // namespace poly

#endif
