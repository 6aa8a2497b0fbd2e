//===- Options.h - Everything that a user can set ---------------*- C++ -*-===//

#ifndef POLY_SUPPORT_OPTIONS_H
#define POLY_SUPPORT_OPTIONS_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace poly {

enum class Target : uint8_t { Cpu, OpenMP, Gpu, GpuEmulated, Mpi };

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

struct Steering;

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
  /// Patterns for the names of functions.
  std::vector<std::string> Only, Skip;
  /// How many of a module's regions may be optimized.
  std::optional<uint64_t> Bisect;
  std::string ScheduleFile, ReportFolder;
  /// What the schedule file asks of the nest that is being planned.
  const Steering *Asked = nullptr;
  /// The arguments that gave all these values.
  std::vector<std::string> Arguments;
};

/// The names that options take, and that remarks and traces print.
llvm::StringRef name(Target Value);
llvm::StringRef name(Tiling Value);
llvm::StringRef name(Scheduler Value);

/// The error lists the names that there are.
llvm::Error parseName(Tiling &Value, llvm::StringRef Name);
llvm::Error parseName(Scheduler &Value, llvm::StringRef Name);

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

/// Applies the options in \p Line, which are quoted as in a response file.
llvm::Error applyOptions(Options &Opts, llvm::StringRef Line);

/// The line from which applyOptions() reads \p Arguments back.
std::string joinOptions(llvm::ArrayRef<std::string> Arguments);

/// Applies the options in the environment variable POLY_OPTIONS.
llvm::Error applyEnvironment(Options &Opts);

/// \p Defaults, overridden by POLY_OPTIONS and then by the host's flags. Under
/// -fopenmp pass defaults whose target is OpenMP: a target that the user named
/// still wins.
llvm::Expected<Options> readOptions(Options Defaults = {});

} // namespace poly

#endif
