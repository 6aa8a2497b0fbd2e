//===- Search.h - Climbing to a faster schedule -----------------*- C++ -*-===//

#ifndef POLY_TOOLS_POLY_SEARCH_H
#define POLY_TOOLS_POLY_SEARCH_H

#include "Trials.h"

#include <set>

namespace poly {

struct Contender {
  /// Entries only for the regions that are not left to Poly.
  ScheduleFile Asked;
  ScheduleFile Chosen;
  std::vector<double> Times;

  /// Noise only adds time, so this is the least.
  double seconds() const;
  double median() const;
};

/// Proposes changes to one nest at a time. It turns most often to the nests
/// whose changes have moved the program's time.
class Search {
public:
  /// A change of \p Best that is new, if there is one left.
  std::optional<ScheduleFile> propose(const Contender &Best);

  /// Whether no build has given \p Chosen before.
  bool isNew(const ScheduleFile &Chosen);

  /// Tells that the last proposal took \p Ratio times as long as the best.
  void tell(double Ratio);

private:
  struct Record {
    unsigned Tries = 0, Timed = 0;
    double Effect = 0;
  };

  std::optional<RegionSchedule> untried(const RegionSchedule &Region,
                                        size_t Place);

  std::map<std::string, Record> Records;
  Record *Last = nullptr;
  std::set<std::string> Proposed, Seen;
};

/// Whether two entries are for one region.
bool sameRegion(const RegionSchedule &A, const RegionSchedule &B);

} // namespace poly

#endif
