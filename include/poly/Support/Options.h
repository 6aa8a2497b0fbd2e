//===- Options.h - Everything that a user can set ---------------*- C++ -*-===//

#ifndef POLY_SUPPORT_OPTIONS_H
#define POLY_SUPPORT_OPTIONS_H

#include <cstdint>

namespace poly {

enum class Target : uint8_t { Cpu, OpenMP };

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
  poly::Target Target = Target::Cpu;
  poly::Tiling Tiling = Tiling::Auto;
  poly::Scheduler Scheduler = Scheduler::Auto;
  /// Ignore profitability and size thresholds, never legality or budgets.
  bool Force = false;
  /// The program says on standard error which version of each region ran.
  bool Trace = false;
  /// Cache sizes in bytes. Zero takes the processor's.
  uint64_t L1Bytes = 0, L2Bytes = 0;
  /// The isl operations that one stage may spend on one region.
  uint64_t Budget = 2'000'000;
  /// What to print on standard error.
  bool PrintRegions = false, PrintDependences = false, PrintSchedule = false,
       PrintLoops = false;
};

} // namespace poly

#endif
