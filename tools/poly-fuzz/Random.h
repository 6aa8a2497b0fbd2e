//===- Random.h - Choices that a seed repeats anywhere ----------*- C++ -*-===//
//
// C++ leaves the order of a call's arguments open, so two choices in one call
// would depend on the compiler. Make them in separate statements, or in a
// braced list, which runs from left to right.
//
//===----------------------------------------------------------------------===//

#ifndef POLY_TOOLS_FUZZ_RANDOM_H
#define POLY_TOOLS_FUZZ_RANDOM_H

#include "llvm/Support/ErrorHandling.h"

#include <random>

namespace poly::fuzz {

/// A row in a table of constructs.
template <typename T> struct Weighted {
  int Weight;
  T Item;
};

/// Avoids the standard distributions, which differ between libraries.
class Random {
public:
  explicit Random(uint64_t Seed) : Engine(Seed) {}

  /// Both ends are included.
  int between(int Least, int Most) {
    return Least + static_cast<int>(Engine() % (Most - Least + 1));
  }
  bool percent(int Chance) { return between(1, 100) <= Chance; }

  template <typename Range> auto from(const Range &Items) {
    return *(std::begin(Items) + Engine() % std::size(Items));
  }
  template <typename T> T oneOf(std::initializer_list<T> Items) {
    return from(Items);
  }

  template <typename T, size_t N> T weighted(const Weighted<T> (&Table)[N]) {
    int Total = 0;
    for (const Weighted<T> &Row : Table)
      Total += Row.Weight;
    int Left = between(1, Total);
    for (const Weighted<T> &Row : Table) {
      Left -= Row.Weight;
      if (Left <= 0)
        return Row.Item;
    }
    llvm_unreachable("the weights add up to the total");
  }

  template <typename Range> void shuffle(Range &Items) {
    for (int Last = static_cast<int>(std::size(Items)) - 1; Last > 0; --Last)
      std::swap(Items[Last], Items[between(0, Last)]);
  }

private:
  std::mt19937_64 Engine;
};

} // namespace poly::fuzz

#endif
