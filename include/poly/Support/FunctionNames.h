//===- FunctionNames.h - What users call a function -------------*- C++ -*-===//

#ifndef POLY_SUPPORT_FUNCTIONNAMES_H
#define POLY_SUPPORT_FUNCTIONNAMES_H

#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringRef.h"

namespace poly {

/// The source's name for \p Symbol, with its scopes and any parameters, and
/// without the hashes and numbers that differ from build to build.
std::string stableName(llvm::StringRef Symbol);

/// The same without a result or parameters.
std::string qualifiedName(llvm::StringRef Symbol);

/// The symbol, its stable name, and that without its parameters, its template
/// arguments and each of its scopes.
llvm::SmallVector<std::string, 6> namesOf(llvm::StringRef Symbol);

/// Whether \p Pattern, a name or a glob, fits one of those names. Case matters
/// only where the language minds it.
bool namesFunction(llvm::StringRef Pattern, llvm::StringRef Symbol);

} // namespace poly

#endif
