//===- Distribution.h - Which statements may be parted ----------*- C++ -*-===//

#ifndef POLY_TRANSFORM_DISTRIBUTION_H
#define POLY_TRANSFORM_DISTRIBUTION_H

#include "poly/Transform/Part.h"

namespace poly {

/// What keeps statements in one loop. Each includes those before it.
enum class Tie : uint8_t {
  /// A cycle of dependences.
  Cycles,
  /// A Local array that has no bounded buffer yet.
  Locals,
  /// A pass over the same array.
  Streams
};

/// Places in Part::members().
using Cluster = llvm::SmallVector<unsigned, 4>;

/// The smallest clusters that \p Ties allow, in a legal order that is as near
/// to the source's as can be. None of \p Joined is parted.
std::vector<Cluster> distribute(const Part &P, Tie Ties,
                                llvm::ArrayRef<Cluster> Joined = {});

/// Whether both pass once over an array that they share.
bool shareStream(const Member &First, const Member &Second);

} // namespace poly

#endif
