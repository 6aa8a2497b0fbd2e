//===- Shares.h - Cutting parallel loops for the threads --------*- C++ -*-===//

#ifndef POLY_CODEGEN_SHARES_H
#define POLY_CODEGEN_SHARES_H

#include "poly/CodeGen/Frame.h"

namespace poly {

/// The tiles of one loop, which differ by at most a granule.
class Shares {
public:
  /// \p Values holds some.
  Shares(Frame &F, const loopir::Tiles &T, Interval Values);

  /// Binds the loop's parameters to the ends of tile \p Number.
  void enter(Frame &F, Frame::Scope &Names, llvm::Value *Number) const;

  /// The number of tiles: at first as few as their size allows.
  llvm::Value *Count;
  llvm::Value *Most;
  std::string Phase;

private:
  Box Tile;
  Interval Values;
  llvm::Value *Granule, *Granules;
};

/// How many of \p Threads the loops together have tiles for.
llvm::Value *threadsWithWork(Frame &F, llvm::ArrayRef<Shares> Loops,
                             llvm::Value *Threads);

/// Cuts \p Loops until the product of their counts is at least \p Fewest and a
/// multiple of \p Threads, if it can be. A later loop is cut only if those
/// before it are too short. Gives the product.
llvm::Value *collapse(Frame &F, llvm::MutableArrayRef<Shares> Loops,
                      llvm::Value *Threads, llvm::Value *Fewest);

/// Enters the tile of each loop that \p Number, below that product, stands for.
void enterTiles(Frame &F, Frame::Scope &Names, llvm::ArrayRef<Shares> Loops,
                llvm::Value *Number);

} // namespace poly

#endif
