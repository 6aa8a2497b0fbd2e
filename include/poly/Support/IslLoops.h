//===- IslLoops.h - Sets and functions of loop counters ---------*- C++ -*-===//
//
// Analysis describes a point in a nest by an unnamed tuple with one dimension
// for each enclosing loop, outermost first. All of these take null objects.
//
//===----------------------------------------------------------------------===//

#ifndef POLY_SUPPORT_ISLLOOPS_H
#define POLY_SUPPORT_ISLLOOPS_H

#include "poly/Support/IslUtils.h"

namespace poly {

inline isl::space loopSpace(isl::ctx Ctx, unsigned Depth) {
  return isl::space(Ctx, 0, Depth);
}

/// The same thing as seen from a loop at \p Depth: dimensions are added, or
/// dropped. Dropping projects a set, and a function must not depend on them.
isl::set atDepth(const isl::set &Set, unsigned Depth);
isl::pw_aff atDepth(const isl::pw_aff &Function, unsigned Depth);

/// How many of the outermost dimensions it takes to evaluate \p Function.
unsigned depthUsed(const isl::pw_aff &Function);
bool involvesCounters(const isl::set &Set);

/// The least value of the last dimension, as a function of the others.
isl::pw_aff firstOfLast(const isl::set &Set);
bool lastHasLowerBound(const isl::set &Set);

/// \p Function with \p Value for the counter at \p Position. Both are
/// functions on the same space.
isl::pw_aff withCounter(const isl::pw_aff &Function, unsigned Position,
                        const isl::pw_aff &Value);

/// One on \p Set and zero elsewhere.
isl::pw_aff indicator(const isl::set &Set);
isl::set whereNonNegative(const isl::pw_aff &Function);
isl::set whereZero(const isl::pw_aff &Function);

/// The extremes of \p Function on \p Domain, as functions of parameters on a
/// space without dimensions.
std::pair<isl::pw_aff, isl::pw_aff> extremes(const isl::pw_aff &Function,
                                             const isl::set &Domain);

/// The least value for any parameters, if there is one.
std::optional<int64_t> lowestValue(const isl::pw_aff &Function,
                                   const isl::set &Domain);

/// A function that equals \p Function on \p Domain, of one piece if possible.
isl::pw_aff simplifiedOn(const isl::pw_aff &Function, const isl::set &Domain);

/// The names of the parameters that matter.
llvm::SmallVector<std::string> parametersUsed(const isl::set &Set);
llvm::SmallVector<std::string> parametersUsed(const isl::pw_aff &Function);

/// The same thing without the parameters that do not matter.
isl::set trimmed(const isl::set &Set);
isl::pw_aff trimmed(const isl::pw_aff &Function);

/// \p Function, which has no dimensions, on the space of parameters.
isl::pw_aff onParameters(const isl::pw_aff &Function);

isl::pw_aff aligned(const isl::pw_aff &Function, const isl::space &Parameters);
isl::pw_aff withDomainName(const isl::pw_aff &Function, const isl::id &Name);

} // namespace poly

#endif
