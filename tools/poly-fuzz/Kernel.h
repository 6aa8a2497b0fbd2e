//===- Kernel.h - A C function under construction ---------------*- C++ -*-===//

#ifndef POLY_TOOLS_FUZZ_KERNEL_H
#define POLY_TOOLS_FUZZ_KERNEL_H

#include "Index.h"
#include "Random.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/STLFunctionalExtras.h"

#include <optional>
#include <vector>

namespace poly::fuzz {

struct Type {
  const char *Name;
  /// The type in which such values are computed. For an integer it is unsigned
  /// and at least as wide as int, so that nothing overflows.
  const char *Arithmetic;
  /// The signed twin of Arithmetic. Null for a floating type.
  const char *Signed;

  bool isReal() const { return !Signed; }
};

/// An array element or a variable.
struct Place {
  std::string Text;
  fuzz::Type Type;
};

/// An array of a kernel, by its position.
enum class ArrayId : unsigned {};

/// Collects a function's body and the arrays that it needs, then prints the
/// function and a caller for it.
class Kernel {
public:
  explicit Kernel(uint64_t Seed);

  /// Mostly the kernel's main type.
  Type someType();
  ArrayId addArray(unsigned Rank, Type Element);
  ArrayId addArray(unsigned Rank) { return addArray(Rank, someType()); }
  unsigned rank(ArrayId A) const { return array(A).Demands.size(); }
  /// Grows \p A to hold this element.
  Place at(ArrayId A, llvm::ArrayRef<Index> Subscripts);
  /// A subscript that is read at \p I from a table that nothing writes.
  Index lookUp(const Index &I);
  /// The entries of one row of a compressed matrix, of which there are up to 5.
  Range segment(const Index &Row);
  /// Has the caller spread the values of an integer array over all its bits.
  void scramble(ArrayId A) { array(A).Fill = "$0[i] * 0x9e3779b1u >> 7"; }
  /// Has the caller enlarge the diagonal, which keeps a factorization finite.
  void boostDiagonal(ArrayId A) { array(A).Boosted = true; }

  void line(const std::string &Text);
  /// Writes `Head { Body }`.
  void block(const std::string &Head, llvm::function_ref<void()> Body);
  /// Writes a loop, which now and then counts down or has a stride.
  void loop(const Range &R, llvm::function_ref<void(const Index &)> Body);
  /// Declares a variable that lives until its block ends.
  Place declare(Type T, const std::string &Initial);
  /// The variable that the function returns.
  Place liveOut();

  /// The function kernel_SEED, and check_SEED(size), which calls it.
  std::string print() const;

  Random Rng;
  const Type MainType;
  /// What random statements may use at this point.
  std::vector<ArrayId> Arrays;
  std::vector<Index> Counters;
  std::vector<Place> Variables;

private:
  struct Array {
    std::string Name;
    Type Element;
    /// For each dimension, the extents that accesses need. None covers another.
    std::vector<std::vector<Bound>> Demands;
    bool IsFlat = false;
    /// Unused elements at the end of each row.
    int Padding = 0;
    /// An earlier array with which this one sometimes shares memory.
    std::optional<ArrayId> Overlaps;
    bool IsShared = false;
    bool Boosted = false;
    /// If set, the caller replaces each element $0[i] with this.
    const char *Fill = nullptr;

    /// Whether the caller passes this extent, as the largest of the demands.
    bool passesExtent(unsigned Dim) const;
    std::string extentName(unsigned Dim) const;
    std::string extent(unsigned Dim) const;
  };

  Array &array(ArrayId A) { return Storage[static_cast<unsigned>(A)]; }
  const Array &array(ArrayId A) const {
    return Storage[static_cast<unsigned>(A)];
  }
  ArrayId allocate(unsigned Rank, Type Element);
  std::string loopHead(const std::string &Counter, const Range &R);
  std::string printFunction() const;
  std::string printCaller() const;
  std::string printSizes() const;
  std::string printAllocation(const Array &A) const;

  const std::string Name;
  const llvm::StringRef IndexType;
  const bool UsesRestrict, PrefersFlat;
  /// The caller adds these to the sizes, to make them differ.
  std::array<int, std::size(SizeNames)> SizeOffsets = {};
  std::vector<Array> Storage;
  std::optional<ArrayId> Table, Starts;
  std::optional<Place> LiveOut;
  std::string Body;
  unsigned Indent = 1, VariableCount = 0, MostLongLoops = 0, LongLoops = 0;
};

/// A whole program around the kernels with these seeds and texts.
std::string printProgram(llvm::ArrayRef<uint64_t> Seeds,
                         llvm::ArrayRef<std::string> Kernels);

} // namespace poly::fuzz

#endif
