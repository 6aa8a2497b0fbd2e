//===- Source.h - A region's lines and names in the source ------*- C++ -*-===//

#ifndef POLY_EXPLAIN_SOURCE_H
#define POLY_EXPLAIN_SOURCE_H

#include "poly/Analysis/BuildScop.h"
#include "poly/Support/Report.h"
#include "poly/Transform/Schedule/NamedRows.h"

namespace llvm {
class DIVariable;
} // namespace llvm

namespace poly {

/// A report that holds only where the sibling \p Loops are.
NestReport locate(llvm::ArrayRef<llvm::Loop *> Loops);

/// The line of \p Where, or of the call that led there, in the file of \p Nest.
unsigned lineIn(const NestReport &Nest, const llvm::DebugLoc &Where);

/// Whether the user wrote \p Variable in \p File, and no library or compiler.
bool isUsersVariable(const llvm::DIVariable &Variable, llvm::StringRef File);

/// The source's names for the counters, where debug information has them, and
/// i, j, k elsewhere.
LoopNames counterNames(const Region &R, const Scop &S);

} // namespace poly

#endif
