//===- BlockCopies.h - A statement for each vector of a block ---*- C++ -*-===//

#ifndef POLY_CODEGEN_BLOCKCOPIES_H
#define POLY_CODEGEN_BLOCKCOPIES_H

#include "poly/CodeGen/BodyEmitter.h"

#include <deque>

namespace poly {

struct BlockSize {
  unsigned Rows = 1, Vectors = 1;

  /// The narrower block that takes the edge of this one, a piece at a time.
  BlockSize forEdges() const;
  unsigned number(unsigned Row, unsigned Vector) const {
    return Row * Vectors + Vector;
  }
  void forEach(llvm::function_ref<void(unsigned Row, unsigned Vector)>) const;
};

/// A variable for each vector of a block.
using Registers = llvm::SmallVector<llvm::Value *, 0>;

/// The copies of a statement whose instances are independent. A load that is
/// the same for all rows, or for all vectors of a row, is done once.
class BlockCopies {
public:
  struct Place {
    llvm::SmallVector<llvm::Value *, 4> Counters;
    Lanes Shape;
  };
  using Placer = llvm::function_ref<Place(unsigned Row, unsigned Vector)>;
  /// Gives null to have the op emitted as usual.
  using Supplier =
      std::function<llvm::Value *(OpId, unsigned Row, unsigned Vector)>;
  /// Takes a copy's store, to be done later, or gives false.
  using Deferrer = llvm::function_ref<bool(OpId, unsigned Row, unsigned Vector,
                                           llvm::Value *)>;

  BlockCopies(Frame &F, const loopir::Body &What, const LaneAxis &Down,
              const LaneAxis &Across, BlockSize Size, Placer Where);
  BlockCopies(const BlockCopies &) = delete;

  BodyEmitter &at(unsigned Row, unsigned Vector) {
    return Copies[Size.number(Row, Vector)];
  }
  void run(Deferrer Defer = nullptr);
  /// Runs one copy. The first of its row, and of its column, must have run.
  void runOne(unsigned Row, unsigned Vector, Deferrer Defer = nullptr);

  /// Where the element of an access is kept in place of memory.
  llvm::SmallDenseMap<OpId, const Registers *> Kept;
  /// Whether lanes that do not exist must leave those registers as they are.
  bool MasksRegisters = false;
  /// Whether two copies may be one instance, so that all loads must come first.
  bool MayRepeat = false;
  /// Ops that are shared like loads.
  llvm::SmallVector<OpId, 4> Packed;
  /// Is asked for a value that no other copy has.
  Supplier Supply;

private:
  llvm::Value *supply(OpId Id, unsigned Row, unsigned Vector);

  Frame &F;
  const Statement &Stmt;
  const LaneAxis &Down, &Across;
  BlockSize Size;
  std::deque<BodyEmitter> Copies;
};

} // namespace poly

#endif
