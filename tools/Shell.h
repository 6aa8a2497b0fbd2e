//===- Shell.h - Text that a POSIX shell reads back unchanged ---*- C++ -*-===//

#ifndef POLY_TOOLS_SHELL_H
#define POLY_TOOLS_SHELL_H

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

namespace poly {

/// \p Text as one shell word, in which nothing is expanded.
inline std::string shellWord(llvm::StringRef Text) {
  auto IsPlain = [](char C) {
    return llvm::isAlnum(C) || llvm::StringRef("+,-./=_").contains(C);
  };
  if (!Text.empty() && llvm::all_of(Text, IsPlain))
    return Text.str();
  return "'" + llvm::join(llvm::split(Text, '\''), R"('\'')") + "'";
}

} // namespace poly

#endif
