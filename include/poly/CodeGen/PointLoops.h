//===- PointLoops.h - Plain loops from isl's AST generator ------*- C++ -*-===//

#ifndef POLY_CODEGEN_POINTLOOPS_H
#define POLY_CODEGEN_POINTLOOPS_H

#include "poly/CodeGen/LoopIR.h"

namespace poly::loopir {

/// Whether \p N holds only sequences, loops over single values, buffers and
/// leaves.
bool hasOnlyPointLoops(const Nest &N);

/// Lowers such a nest, but for its buffers. isl hoists the conditions, finds
/// the strides, and separates the ranges in which different statements run.
Code lowerPointLoops(const Scop &S, const Nest &N);

Body lowerBody(std::shared_ptr<const Statement> Stmt);

} // namespace poly::loopir

#endif
