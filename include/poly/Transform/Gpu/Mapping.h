//===- Mapping.h - Which loops become launches and threads ------*- C++ -*-===//

#ifndef POLY_TRANSFORM_GPU_MAPPING_H
#define POLY_TRANSFORM_GPU_MAPPING_H

#include "poly/Transform/Gpu/Plan.h"
#include "poly/Transform/Part.h"

namespace poly::gpu {

/// The source's loops, with one row for all those of a depth. Each is shifted
/// so that neighbouring nests reach an element at the same value.
Rows alignedRows(const Scop &S);

/// The fastest way found to run \p P. Gives nothing if \p Spent fails.
std::optional<Step> mapToDevice(const Part &P, const Budget &Spent);

struct MappedGroup {
  Part Statements;
  Step How;
};

/// The same, as the groups of statements that run one after another.
std::vector<MappedGroup> mapGroups(const Part &P, const Budget &Spent);

/// Runs \p Steps in turn.
Step inTurn(std::vector<Step> Steps);

/// Whether \p Mapped is about as fast as plain threads can run \p P.
bool fillsDevice(const Part &P, const Step &Mapped);

} // namespace poly::gpu

#endif
