//===- Schedules.h - Finding the entry for a region -------------*- C++ -*-===//

#ifndef POLY_PLUGIN_SCHEDULES_H
#define POLY_PLUGIN_SCHEDULES_H

#include "poly/Analysis/Scop.h"
#include "poly/Support/ScheduleFile.h"

#include "llvm/ADT/SmallPtrSet.h"
#include "llvm/IR/DiagnosticInfo.h"

namespace poly {

/// An entry that names \p S, the region of \p F that begins with its loop
/// number
/// \p FirstLoop, and asks nothing.
RegionSchedule entryNaming(const llvm::Function &F, unsigned FirstLoop,
                           const Scop &S);

/// A schedule file, as one module uses it.
class Schedules {
public:
  Schedules(llvm::Module &M, std::string Path, ScheduleFile Entries)
      : M(M), Path(std::move(Path)), Entries(std::move(Entries)) {}

  /// The entry for the region of \p F that \p Named names, if there is one.
  const RegionSchedule *find(const llvm::Function &F,
                             const RegionSchedule &Named, bool IsFirstRegion);

  /// Warns of the entries for this module that found no region.
  void warnOfStale() const;

  /// Tells the user of \p Fault, which begins with its line and a colon.
  void diagnose(const llvm::Twine &Fault, llvm::DiagnosticSeverity Kind) const;

private:
  llvm::Module &M;
  std::string Path;
  ScheduleFile Entries;
  llvm::SmallPtrSet<const RegionSchedule *, 8> Used;
};

} // namespace poly

#endif
