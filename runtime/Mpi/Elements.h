//===- Elements.h - Sets of a region's array elements -----------*- C++ -*-===//

#ifndef POLY_RUNTIME_MPI_ELEMENTS_H
#define POLY_RUNTIME_MPI_ELEMENTS_H

#include "poly/Support/MpiAbi.h"

#include <functional>
#include <span>
#include <vector>

namespace poly::mpi {

using Box = std::span<const Range>;

/// A set of points [array, subscripts...]. A box takes constant space, and a
/// triangle a box for each row. Equal sets have equal boxes in equal order,
/// which is how a sender and a receiver agree on a message.
class Elements {
public:
  Elements() = default;
  explicit Elements(Box Ranges);

  bool empty() const { return Words.empty(); }
  Elements operator|(const Elements &Other) const;
  Elements operator&(const Elements &Other) const;
  Elements operator-(const Elements &Other) const;

  /// The boxes are disjoint.
  void forEachBox(
      const std::function<void(int64_t Array, Box Subscripts)> &Visit) const;

private:
  /// Rising ranges of the first coordinate. Each is its two ends, the number of
  /// words of the set that the other coordinates form there, and those words.
  std::vector<int64_t> Words;
};

/// The number of points.
double volume(Box Ranges);
/// The bytes of \p Set, with \p RowCost more for each of its rows.
double bytesOf(const Elements &Set, const Region &Where, double RowCost = 0);

/// Unites many sets in a balanced tree.
class Union {
public:
  void add(Elements More);
  Elements take();

private:
  std::vector<Elements> Stack;
  size_t Count = 0;
};

/// Has generated code list footprints, and counts the boxes.
class Collector {
public:
  explicit Collector(const void *Inputs) : Inputs(Inputs) {}

  /// The result is meaningless once the limit is reached.
  Elements list(const PhaseCode &Phase, Usage Which, const Tile &T);
  bool add(Box Ranges);
  bool isExhausted() const { return Listed > Limit; }

  double Listed = 0, Limit = 1e300;

private:
  const void *Inputs;
  Union Boxes;
};

} // namespace poly::mpi

#endif
