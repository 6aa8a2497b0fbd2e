//===- Liaison.h - Between one function's regions and the user --*- C++ -*-===//

#ifndef POLY_PLUGIN_LIAISON_H
#define POLY_PLUGIN_LIAISON_H

#include "poly/Analysis/BuildScop.h"
#include "poly/Plugin/Schedules.h"
#include "poly/Support/Report.h"
#include "poly/Transform/Schedule/Follow.h"

namespace poly {

class SymbolNames;

/// What the functions of a module share that have the same options.
struct Assignment {
  Options Opts;
  std::optional<Schedules> Steering;
  /// For --poly-bisect.
  uint64_t RegionsMet = 0;
};

/// Fetches what a schedule file asks of each region, and tells the outcome in
/// remarks and in the report.
class Liaison {
public:
  Liaison(llvm::Function &F, Assignment &Task) : F(F), Task(Task) {}

  /// Call it first, before any loop has changed.
  void numberLoops(RegionFinder &Finder);

  /// Whether --poly-bisect lets \p R be optimized.
  bool admits(const Region &R);

  /// Begins a region. A version that only backs up another is not \p IsShown.
  void begin(const Region &R, const Scop &S, bool IsShown);
  /// Null if nobody asks or listens.
  Consultation *consultation() { return User ? &*User : nullptr; }
  /// Tells of any fault in the schedule, and gives a Decline for it.
  llvm::Error planFailed(llvm::Error Reason);
  void planned(const Plan &P);
  void optimized(const Region &R, llvm::StringRef Summary,
                 llvm::ArrayRef<std::string> Notes);
  void unmet(const Region &R, const std::string &Note);
  /// Ends a region that has a new version. No isl budget may be open.
  void end(const Bindings &Ties, const SizeTest &Size);

  void missed(llvm::Loop &L, llvm::Error Reason);
  /// Writes the report.
  void finish(const llvm::LoopInfo &Loops);

private:
  bool isReporting() const { return !Task.Opts.ReportFolder.empty(); }
  void describePlan(NestReport &Nest, SymbolNames &Source);

  llvm::Function &F;
  Assignment &Task;
  /// By header. The copies that LLVM makes for rare cases have no number.
  llvm::DenseMap<const llvm::BasicBlock *, unsigned> LoopNumbers;
  bool HasMetRegion = false;
  std::vector<NestReport> Reports;

  // Of the current region.
  std::optional<Consultation> User;
  std::optional<NestReport> Current;
  std::optional<Plan> Planned;
  RegionSchedule Named;
  LoopNames Counters;
};

} // namespace poly

#endif
