//===- CText.h - Statements and loops as C, in the user's names -*- C++ -*-===//

#ifndef POLY_EXPLAIN_CTEXT_H
#define POLY_EXPLAIN_CTEXT_H

#include "poly/CodeGen/LoopIR.h"
#include "poly/Transform/Schedule/NamedRows.h"

namespace poly {

/// What to write in place of some identifiers.
using Renaming = std::map<std::string, std::string, std::less<>>;

/// A replacement that is more than a name or a number gets parentheses, where
/// it needs them.
std::string toC(const loopir::Expr &E, const Renaming &Names);

std::string toC(const llvm::Constant &Value);

/// C's operator for LLVM's name of an opcode or a predicate.
llvm::StringRef operatorText(llvm::StringRef Opcode);

/// One line for each store of \p What, after one for each value that is used
/// twice. \p Names must give its counters and the inputs.
Names statementToC(const Scop &S, const loopir::Body &What,
                   const Renaming &Names);

/// The new loops, for reading: tiles are shown at their largest size, and a
/// block of copies and vectors as one statement.
std::string loopsToC(Plan P, const LoopNames &Counters, const Renaming &Inputs);

} // namespace poly

#endif
