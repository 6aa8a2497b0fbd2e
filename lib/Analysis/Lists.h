//===- Lists.h - Indices and bounds that are read from lists ----*- C++ -*-===//

#ifndef POLY_LIB_ANALYSIS_LISTS_H
#define POLY_LIB_ANALYSIS_LISTS_H

#include "Indices.h"

namespace poly::model {

/// One of the entries in \p P, if it is linear in entries with one subscript
/// and in that subscript. Indices::isListed() must have seen them.
const ListEntry *listOf(const Nest &N, const Polynomial &P);

/// Such a \p P in terms of Entry symbols, as a Scan holds it.
Polynomial inScan(Nest &N, const Polynomial &P);

/// Has the guard find the least and the greatest \p P while the subscript runs
/// over \p Read. Gives both, or nothing if it cannot.
llvm::SmallVector<Polynomial, 2> addScan(Nest &N, const Polynomial &P,
                                         const Interval &Read,
                                         Assumptions &Assumed);
/// The same for the two results of hullOf().
bool addScan(Nest &N, const ListedBounds &Loop, const Interval &Read,
             Assumptions &Assumed);

/// The least and the greatest counter in any of a loop's segments.
std::pair<Polynomial, Polynomial> hullOf(Nest &N, const ListedBounds &Loop);

bool hasSegments(const Nest &N);

/// A loop that runs for every segment that is not empty, and never without
/// \p B.
const Level *segmentBehind(const Nest &N, const Block &B);

/// Not zero if that loop behind \p H runs at all. One if there is none.
Polynomial whenEntered(Nest &N, const Hoist &H);

} // namespace poly::model

#endif
