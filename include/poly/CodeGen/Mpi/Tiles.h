//===- Tiles.h - What the MPI library asks about a tile ---------*- C++ -*-===//
//
// These write into a frame that has names for the tile's parameters, and run
// under the caller's Budget.
//
//===----------------------------------------------------------------------===//

#ifndef POLY_CODEGEN_MPI_TILES_H
#define POLY_CODEGEN_MPI_TILES_H

#include "poly/CodeGen/Frame.h"
#include "poly/Transform/Mpi/Plan.h"

namespace poly::mpi {

/// Passes the boxes of one footprint to \p Collector.
void listBoxes(Frame &F, const Phase &Tile, Usage Which,
               llvm::Value *Collector);

/// A double: the time of one thread, if arithmetic is all that limits it.
llvm::Value *estimateSeconds(Frame &F, const Scop &S, const Phase &Tile);

/// An array of Range on the stack.
llvm::Value *storeRanges(Frame &F, llvm::ArrayRef<Interval> Ranges);

/// Calls a function of the library, and returns if that gives zero.
void callOrReturn(Frame &F, llvm::StringRef Name,
                  llvm::ArrayRef<llvm::Value *> Arguments);

} // namespace poly::mpi

#endif
