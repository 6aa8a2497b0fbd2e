//===- Assumptions.h - What the guard must establish ------------*- C++ -*-===//

#ifndef POLY_ANALYSIS_ASSUMPTIONS_H
#define POLY_ANALYSIS_ASSUMPTIONS_H

#include "poly/Analysis/Symbols.h"

#include <vector>

namespace poly {

/// A place in the text of a region. Later code has a greater order.
using Order = uint64_t;

namespace model {

/// The values that an expression takes. All polynomials here are fixed.
struct Interval {
  Polynomial Min, Max;
  /// Zero if it takes none.
  Polynomial Taken = 1;
  bool operator==(const Interval &) const = default;
};

/// That a number lies in a range, or else is not zero, wherever it is used.
struct Check {
  struct Product {
    Polynomial Factor;
    Interval Values;
    bool operator==(const Product &) const = default;
  };

  /// The number is Offset plus the products.
  Polynomial Offset;
  llvm::SmallVector<Product, 2> Products;
  /// Zero if the number is never used.
  Polynomial Applies = 1;
  int64_t Min = INT64_MIN, Max = INT64_MAX;
  bool NonZero = false;
  /// Where the original would first go astray.
  Order Position = 0;
  /// What the trace says if the check fails.
  llvm::StringRef Failure;
};

/// A load that the guard does in advance.
struct HoistedLoad {
  SymbolId Value = 0;
  Order Position = 0;
  /// Not zero if the original does the load too. That matters unless the
  /// address is known to be valid.
  std::optional<Polynomial> Reached;
};

/// A box around all that the region touches of one array.
struct Footprint {
  struct Dimension {
    Polynomial Stride;
    /// The subscript lies in the hull of these.
    llvm::SmallVector<Interval, 2> Subscripts;
  };

  Polynomial Base;
  llvm::SmallVector<Dimension, 3> Dimensions;
  uint64_t ElementBytes = 0;
  bool IsWritten = false;
  /// Whether the first dimension leads to a pointer, from which the rest go on.
  bool HasRows = false;
};

/// That every entry of a table holds the same number, such as a row's length.
struct UniformField {
  /// Of one dimension.
  Footprint Entries;
  /// If set, the number is the entry less the one so many bytes after it.
  std::optional<int64_t> Subtrahend;
  Polynomial Value;
};

/// Memory that the guard allocates.
struct Scratch {
  SymbolId Address = 0;
  Polynomial Bytes;
};

/// One pass of the guard over lists, for the extremes of what they hold.
struct Scan {
  struct Extreme {
    /// A Least or a Greatest.
    SymbolId Result = 0;
    /// Linear in Entry symbols and in the outermost counter.
    Polynomial Value;
    /// The entries for which this is not positive are left out.
    Polynomial Counts = 1;
  };

  /// The counter's values, of which there are some.
  Polynomial First, Last;
  /// Whether the lists hold the bounds of loops.
  bool IsOfBounds = false;
  /// Where the original has read from all of them.
  Order Position = 0;
  llvm::SmallVector<Extreme, 2> Extremes;
};

struct Assumptions {
  std::vector<Scratch> Allocations;
  /// In the source's order.
  std::vector<HoistedLoad> Loads;
  std::vector<Check> Checks;
  std::vector<UniformField> UniformFields;
  std::vector<Scan> Scans;
  /// No two subscripts of a written footprint may name the same bytes.
  std::vector<Footprint> Footprints;
  /// Pairs of footprints that must not overlap. If any footprint has rows,
  /// this is empty, and nothing written may overlap anything else.
  std::vector<std::pair<unsigned, unsigned>> Disjoint;
};

} // namespace model
} // namespace poly

#endif
