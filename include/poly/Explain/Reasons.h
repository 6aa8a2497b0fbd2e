//===- Reasons.h - Why the original loops run, and what to do ---*- C++ -*-===//

#ifndef POLY_EXPLAIN_REASONS_H
#define POLY_EXPLAIN_REASONS_H

#include "poly/Explain/SymbolNames.h"

namespace poly {

/// The cases in which the guard takes the original loops.
std::vector<std::string> fallbacksOf(const Bindings &Ties, const SizeTest &Size,
                                     SymbolNames &Source);

/// The cause in \p Reason, a Decline's text, and what the user can do about it.
std::pair<std::string, std::string> causeAndAdvice(llvm::StringRef Reason);

} // namespace poly

#endif
