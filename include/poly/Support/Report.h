//===- Report.h - What the plugin tells the poly command --------*- C++ -*-===//
//
// Under --poly-report the plugin writes a file of JSON for each function with
// loops. Only the poly command of the same version is sure to read it.
//
//===----------------------------------------------------------------------===//

#ifndef POLY_SUPPORT_REPORT_H
#define POLY_SUPPORT_REPORT_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"

namespace poly {

/// A corner of a nest's iterations, seen along two of its loops.
struct Picture {
  std::string Outer, Inner, Caption;
  /// Each is its outer and inner counter, and the number of its tile.
  std::vector<std::vector<int64_t>> Points;
  /// Each is the two counters of a dependence's source, then of its sink.
  std::vector<std::vector<int64_t>> Arrows;
};

struct NestReport {
  std::string Function, File;
  /// Zero without debug locations.
  int64_t FirstLine = 0, LastLine = 0;
  bool IsOptimized = false;
  /// One loop, which was not looked at.
  bool IsSingle = false;
  /// What was done, or why nothing was.
  std::string Summary;
  std::string Advice;
  /// The line that is to blame, or zero.
  int64_t CulpritLine = 0;
  std::vector<std::string> Notes;
  /// When the guard takes the original loops.
  std::vector<std::string> Fallbacks;
  std::string Loops;
  /// Schedule files for this region alone: one that gives these loops again,
  /// and one that says all that was chosen. They differ if it was steered.
  std::string Schedule, Chosen;
  std::vector<Picture> Pictures;
};

/// Adds a file to \p Folder.
llvm::Error writeReports(llvm::StringRef Folder,
                         llvm::ArrayRef<NestReport> Nests);

/// All that \p Folder holds, by file and line. A nest that was met twice, as
/// under LTO or in a header, is given once.
llvm::Expected<std::vector<NestReport>> readReports(llvm::StringRef Folder);

} // namespace poly

#endif
