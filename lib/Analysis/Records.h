//===- Records.h - Descriptors that a loop moves about ----------*- C++ -*-===//
//
// A time loop that swaps two vectors, or fills in a descriptor for Fortran's
// run-time library, copies bytes between fixed addresses in the same way in
// each iteration. This traces each such byte back to where it came from.
//
//===----------------------------------------------------------------------===//

#ifndef POLY_LIB_ANALYSIS_RECORDS_H
#define POLY_LIB_ANALYSIS_RECORDS_H

#include "Nest.h"

#include <set>

namespace poly::model {

/// The offsets of the fields of a Fortran descriptor.
namespace descriptor {
constexpr int64_t Address = 0, ElementBytes = 8, Rank = 20, TypeCode = 21,
                  Extra = 23, Dimensions = 24;
/// Within a dimension.
constexpr int64_t LowerBound = 0, Extent = 8, ByteStride = 16,
                  DimensionBytes = 24;
} // namespace descriptor

/// What \p Phi gets from the previous iteration, if that is one value.
llvm::Value *nextValue(const llvm::PHINode &Phi, const llvm::Loop &L);

class Records {
public:
  /// The memory from Base on, or else a Scalar.
  struct Holder {
    Polynomial Base;
    llvm::Value *Scalar = nullptr;
    bool operator==(const Holder &) const = default;
  };
  /// A byte of a holder.
  struct Slot {
    unsigned Holder = 0;
    int64_t Offset = 0;
    Slot operator+(int64_t Bytes) const { return {Holder, Offset + Bytes}; }
    auto operator<=>(const Slot &) const = default;
  };
  struct Touch {
    llvm::Instruction *By = nullptr;
    llvm::Value *Pointer = nullptr;
    Slot First;
    int64_t Bytes = 0;
    bool covers(Slot Byte) const {
      return First <= Byte && Byte < First + Bytes;
    }
  };
  /// A write that happens once in each iteration.
  struct Move : Touch {
    /// If null, it copies the memory at From.
    llvm::Value *Stored = nullptr;
    Slot From;
  };
  /// Where a value lay before the loop, for the first iteration, the second,
  /// and so on. The origins from Lead on repeat.
  struct History {
    llvm::SmallVector<Slot, 4> Origins;
    unsigned Lead = 0;
  };

  Records(Nest &N, Indices &Values, const Level &In);

  const Level &In;
  /// In the order in which they run.
  std::vector<Move> Moves;
  /// All reads and writes of records.
  std::vector<Touch> Touches;

  const Holder &holder(Slot Byte) const { return Holders[Byte.Holder]; }
  std::optional<Slot> slotAt(llvm::Value *Pointer);
  bool isWritten(const Polynomial &Address, int64_t Bytes) const;
  /// Whether \p I is a move, or is a load or phi that gets its value from one.
  bool accountsFor(const llvm::Instruction &I) const {
    return Accounted.contains(&I);
  }
  /// Whether \p Scalar passes a value from one iteration to the next.
  bool isCarried(const llvm::Value *Scalar) const;
  bool holdsAddress(const History &H) const;

  /// Nothing, unless all the bytes have moved together.
  std::optional<History> historyOf(llvm::Value *V);
  /// Of memory just before \p Reader, or if that is null after an iteration.
  std::optional<History> historyAt(Slot First, int64_t Bytes,
                                   const llvm::Instruction *Reader);

private:
  Slot slotOf(const Holder &H, int64_t Offset);
  void addWrites(llvm::Instruction &I, std::vector<Move> &Writes);
  std::set<unsigned> findRecords(llvm::ArrayRef<Move> Writes);
  std::optional<Slot> sourceOf(const Move &Write);
  void findReads(const std::set<unsigned> &Found);
  void findMirrors();

  /// Where a byte was at the start of the iteration.
  Slot origin(llvm::Value *V, int64_t Byte);
  Slot origin(Slot Byte, const llvm::Instruction *Reader);
  Slot previous(Slot Byte);
  std::optional<History> history(llvm::function_ref<Slot(int64_t)> Origin,
                                 int64_t Bytes);

  Nest &N;
  Indices &Values;
  const llvm::Loop &L;
  std::vector<Holder> Holders;
  std::set<unsigned> Descriptors;
  std::set<Slot> Addresses;
  llvm::SmallPtrSet<const llvm::Instruction *, 16> Accounted;
  /// Header phis that always equal some memory, as after load PRE.
  llvm::DenseMap<const llvm::Value *, Slot> Mirrors;
};

} // namespace poly::model

#endif
