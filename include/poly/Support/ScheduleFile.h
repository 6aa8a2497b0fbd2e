//===- ScheduleFile.h - What a user asks of regions -------------*- C++ -*-===//
//
// The values of a schedule file, in the user's names. They say both what is
// asked of a region and what Poly chose for it. docs/schedules.md has the
// format. Loops' names are in lower case, and statements' in upper case.
//
//===----------------------------------------------------------------------===//

#ifndef POLY_SUPPORT_SCHEDULEFILE_H
#define POLY_SUPPORT_SCHEDULEFILE_H

#include "poly/Support/Options.h"

#include <map>

namespace poly {

using Names = std::vector<std::string>;
/// A number for each of some loops.
using Amounts = std::map<std::string, int64_t>;

/// Statements that share loops. What is absent is left to Poly.
struct NestSchedule {
  static constexpr int64_t MaxTile = 16384, MaxCopies = 16;

  Names Fuse;
  /// The statement that the other keys are about, if not all the deepest.
  std::string Lead;
  std::optional<poly::Scheduler> Scheduler;
  std::string Isl;
  /// For each statement, what to add to its loops.
  std::map<std::string, Amounts> Shift;
  /// For each loop, the multiples of other loops to add to it.
  std::map<std::string, Amounts> Skew;
  Names Reverse;
  /// Outermost first. A tiled loop may be named for its tiles and its points.
  Names Interchange;
  std::optional<Tiling> Shape;
  Amounts Tile, Jam;
  /// An empty list forbids vectors, or threads.
  std::optional<Names> Vectorize, Parallelize;
  std::optional<bool> Pack;

  /// Where the nest begins, and where each key stands.
  unsigned Line = 0;
  std::map<std::string, unsigned> Lines;

  unsigned lineOf(const std::string &Key) const {
    return Lines.contains(Key) ? Lines.at(Key) : Line;
  }
};

/// Names for the loops around a statement, outermost first.
struct NamedLoops {
  /// Empty stands for every statement.
  std::string Statement;
  Names Loops;
  std::string Comment;
  unsigned Line = 0;
};

struct RegionSchedule {
  std::string Function, File;
  /// The place of its first loop among the function's, from one. Zero stands
  /// for the first region.
  unsigned Loop = 0;
  /// Tells whether the region is still the one that was meant.
  std::string Fingerprint;
  std::vector<NamedLoops> Loops;
  /// In the order in which they run. If the only one fuses nothing, Poly groups
  /// the statements.
  std::vector<NestSchedule> Nests;
  std::string Comment;
  unsigned Line = 0;
};

using ScheduleFile = std::vector<RegionSchedule>;

/// A fault at one line of a schedule file. Unlike a Decline it fails the build.
class BadSchedule : public llvm::ErrorInfo<BadSchedule> {
public:
  static inline char ID = 0;

  BadSchedule(unsigned Line, const llvm::Twine &Fault)
      : Line(Line), Fault(Fault.str()) {}

  void log(llvm::raw_ostream &OS) const override {
    OS << Line << ": " << Fault;
  }
  std::error_code convertToErrorCode() const override {
    return llvm::inconvertibleErrorCode();
  }

  unsigned Line;
  std::string Fault;
};

inline llvm::Error badSchedule(unsigned Line, const llvm::Twine &Fault) {
  return llvm::make_error<BadSchedule>(Line, Fault);
}

/// Fails with a BadSchedule.
llvm::Expected<ScheduleFile> parseSchedule(llvm::StringRef Text);

/// An error names \p Path, and the line.
llvm::Expected<ScheduleFile> readSchedule(llvm::StringRef Path);

std::string toText(llvm::ArrayRef<RegionSchedule> Regions);

/// The line "KEY: VALUE" for each key that \p Nest has.
Names entriesOf(const NestSchedule &Nest);

} // namespace poly

#endif
