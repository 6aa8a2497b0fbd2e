//===- Index.h - Subscripts and loop bounds with known ranges ---*- C++ -*-===//
//
// Every index carries bounds on its value. An array is made as large as the
// indices used on it demand, so that no program reaches outside one.
//
//===----------------------------------------------------------------------===//

#ifndef POLY_TOOLS_FUZZ_INDEX_H
#define POLY_TOOLS_FUZZ_INDEX_H

#include "llvm/ADT/StringRef.h"

#include <array>
#include <string>

namespace poly::fuzz {

/// \p Pattern with $0, $1 and so on replaced by \p Parts.
std::string text(llvm::StringRef Pattern,
                 std::initializer_list<std::string> Parts);

/// The sizes that a kernel takes. None is negative, and `Few` is at most six.
enum Size : uint8_t { N, M, P, Few };
inline constexpr const char *SizeNames[] = {"n", "m", "p", "t"};

/// A constant plus non-negative multiples of the sizes.
struct Bound {
  std::array<int, std::size(SizeNames)> Factors = {};
  int Constant = 0;

  static Bound of(Size S);
  Bound operator+(const Bound &Other) const;
  Bound operator+(int Offset) const { return *this + Bound{{}, Offset}; }
  /// Whether this is at least \p Other, whatever the sizes.
  bool covers(const Bound &Other) const;
  bool isConstant() const { return Factors == Bound().Factors; }
  std::string str() const;
};

/// A C expression whose value lies in [Min, End), where Min is not negative.
struct Index {
  std::string Text;
  int Min = 0;
  Bound End;

  static Index constant(int Value);
  /// An offset that could make the index negative is cut short.
  Index operator+(int Offset) const;
  Index operator-(int Offset) const { return *this + -Offset; }
  Index operator+(const Index &Other) const;
  Index operator*(int Factor) const;
  Index operator/(int Divisor) const;
  Index operator%(int Divisor) const;
  /// End - 1 - this.
  Index mirrored() const;
  /// The neighbour above or below, or this at the edge.
  Index clampedNext() const;
  Index clampedPrevious() const;
};

/// The values of a loop: Lower <= i and i + Margin < Upper. The margin is kept
/// apart because subtracting it could wrap an unsigned bound.
struct Range {
  Index Lower;
  std::string Upper;
  int Margin = 0;
  /// At least Upper - Margin.
  Bound End;

  /// [Skip, S - Margin)
  static Range over(Size S, int Skip = 0, int Margin = 0);
  /// [0, Count)
  static Range upTo(int Count);
  /// [0, I)
  static Range below(const Index &I);
  /// [I, S)
  static Range from(const Index &I, Size S);
};

} // namespace poly::fuzz

#endif
