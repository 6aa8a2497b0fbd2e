//===- Complain.h - Errors and warnings in any host -------------*- C++ -*-===//

#ifndef POLY_PLUGIN_COMPLAIN_H
#define POLY_PLUGIN_COMPLAIN_H

#include "llvm/IR/DiagnosticInfo.h"

namespace poly {

/// Has the host print "poly: " and \p Message. An error fails the build.
void complain(const llvm::Module &M, const llvm::Twine &Message,
              llvm::DiagnosticSeverity Kind = llvm::DS_Error);

} // namespace poly

#endif
