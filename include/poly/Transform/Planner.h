//===- Planner.h - From rows to tiles, threads and kernels ------*- C++ -*-===//

#ifndef POLY_TRANSFORM_PLANNER_H
#define POLY_TRANSFORM_PLANNER_H

#include "poly/Transform/Part.h"

namespace poly {

struct Strategy {
  /// Keep statements that pass over one array together until it is in cache.
  bool FusesStreams = false;
  /// Give up unless the whole part becomes one jammed nest.
  bool MustJam = false;
  /// Give up unless the part's one statement gets a register tile with these.
  const Attachments *Attached = nullptr;
};

struct Outcome {
  Nest Root;
  /// Whether the rows kept some statement from its best kernel or from being
  /// tiled, so that other rows are worth a try.
  bool WasHindered = false;
};

/// Gives nothing if a Local array cannot be bounded with these rows, or if
/// \p Spent fails.
std::optional<Outcome> planNest(const Part &P, Strategy How,
                                const Budget &Spent);

} // namespace poly

#endif
