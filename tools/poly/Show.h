//===- Show.h - Reports as text and as a page -------------------*- C++ -*-===//

#ifndef POLY_TOOLS_POLY_SHOW_H
#define POLY_TOOLS_POLY_SHOW_H

#include "poly/Support/Report.h"

namespace poly {

std::string asText(llvm::ArrayRef<NestReport> Nests);

/// One page, which loads nothing and runs no script.
std::string asHtml(llvm::ArrayRef<NestReport> Nests);

struct SourceLine {
  /// Zero stands for lines that are left out.
  int64_t Number = 0;
  std::string Text;
};

/// The nest's lines as its file now has them. A long nest loses its middle.
std::vector<SourceLine> sourceOf(const NestReport &Nest);

/// FILE:FIRST-LAST, from the current folder if the file is in it.
std::string placeOf(const NestReport &Nest);

/// Such as "2 of 3 nests optimized".
std::string tally(llvm::ArrayRef<NestReport> Nests);

} // namespace poly

#endif
