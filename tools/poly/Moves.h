//===- Moves.h - The schedules that are one step from another ---*- C++ -*-===//

#ifndef POLY_TOOLS_POLY_MOVES_H
#define POLY_TOOLS_POLY_MOVES_H

#include "poly/Support/ScheduleFile.h"

namespace poly {

/// Variations on the nest \p Place of \p Region, the most promising first. Some
/// are illegal, which only a build can tell.
std::vector<RegionSchedule> movesFrom(const RegionSchedule &Region,
                                      size_t Place);

/// The loops of the statement that the keys of \p Nest are about.
Names loopsOf(const RegionSchedule &Region, const NestSchedule &Nest);

} // namespace poly

#endif
