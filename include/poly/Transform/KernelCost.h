//===- KernelCost.h - The cycles and registers of a kernel ------*- C++ -*-===//

#ifndef POLY_TRANSFORM_KERNELCOST_H
#define POLY_TRANSFORM_KERNELCOST_H

#include "poly/Transform/Kernel.h"

namespace poly {

/// On a core that starts two vector operations, two loads and one store in a
/// cycle, with all data in the nearest cache.
double cyclesPerInstance(const Part &P, const Member &M, const Kernel &K);

/// Whether \p Stmt runs in vectors and makes no call, which would take all the
/// registers of a block.
bool fitsBlocks(const Scop &S, const Statement &Stmt);

/// How many values one instance folds into its result, one after another.
unsigned linksOfChain(const Statement &Stmt);

/// Whether a register tile runs without spills, and is of a sane length.
bool fitsRegisters(const Part &P, const Member &M, const Kernel &K);

} // namespace poly

#endif
