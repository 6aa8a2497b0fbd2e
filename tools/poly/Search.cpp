//===- Search.cpp - Climbing to a faster schedule -------------------------===//

#include "Search.h"
#include "Moves.h"
#include "poly/Support/FunctionNames.h"

#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/StringExtras.h"

#include <cmath>

using namespace llvm;
using namespace poly;

double Contender::seconds() const { return *min_element(Times); }

double Contender::median() const {
  std::vector<double> Sorted = Times;
  sort(Sorted);
  return Sorted[(Sorted.size() - 1) / 2];
}

/// An entry that a person wrote may leave out all but the function.
bool poly::sameRegion(const RegionSchedule &A, const RegionSchedule &B) {
  auto Agree = [](const auto &X, const auto &Y) {
    return X == Y || X == decltype(X){} || Y == decltype(Y){};
  };
  return (namesFunction(A.Function, B.Function) ||
          namesFunction(B.Function, A.Function)) &&
         Agree(A.File, B.File) && Agree(A.Loop, B.Loop) &&
         Agree(A.Fingerprint, B.Fingerprint);
}

/// When no single move is left, it makes two.
std::optional<RegionSchedule> Search::untried(const RegionSchedule &Region,
                                              size_t Place) {
  std::vector<RegionSchedule> Moves = movesFrom(Region, Place);
  for (const RegionSchedule &Move : Moves)
    if (Proposed.insert(toText(Move)).second)
      return Move;
  for (size_t Sum : seq(Moves.size()))
    for (size_t First : seq(Sum + 1)) {
      if (Moves[First].Nests.size() != Region.Nests.size())
        continue;
      std::vector<RegionSchedule> Further = movesFrom(Moves[First], Place);
      if (Sum - First < Further.size() &&
          Proposed.insert(toText(Further[Sum - First])).second)
        return Further[Sum - First];
    }
  return std::nullopt;
}

std::optional<ScheduleFile> Search::propose(const Contender &Best) {
  // What is assumed of a nest until it has been timed, and of any after that.
  constexpr double Hope = 0.1, Doubt = 0.002;
  std::vector<std::tuple<double, const RegionSchedule *, size_t, Record *>>
      Ranked;
  for (const RegionSchedule &Region : Best.Chosen)
    for (auto [Place, Nest] : enumerate(Region.Nests)) {
      Record &R =
          Records[Region.Function + Region.Fingerprint + join(Nest.Fuse, " ")];
      double Effect = (R.Effect + Hope) / (R.Timed + 1) + Doubt;
      // A deeper nest most likely takes far more of the time.
      double Weight =
          std::pow(8, std::min<size_t>(4, loopsOf(Region, Nest).size()));
      Ranked.emplace_back(Weight * Effect / (1 + R.Tries), &Region, Place, &R);
    }
  stable_sort(Ranked,
              [](auto &A, auto &B) { return std::get<0>(A) > std::get<0>(B); });

  for (auto [Score, Region, Place, R] : Ranked)
    if (std::optional<RegionSchedule> Move = untried(*Region, Place)) {
      ++(Last = R)->Tries;
      ScheduleFile Next = Best.Asked;
      erase_if(Next, [&](auto &Old) { return sameRegion(Old, *Move); });
      Next.push_back(std::move(*Move));
      return Next;
    }
  return std::nullopt;
}

bool Search::isNew(const ScheduleFile &Chosen) {
  return Seen.insert(toText(Chosen)).second;
}

void Search::tell(double Ratio) {
  ++Last->Timed;
  Last->Effect += std::min(1.0, std::abs(std::log(Ratio)));
}
