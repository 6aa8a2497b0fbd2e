//===- Host.h - The compilers that can load Poly ----------------*- C++ -*-===//

#ifndef POLY_TOOLS_POLY_HOST_H
#define POLY_TOOLS_POLY_HOST_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

namespace poly {

/// Hosts of one family take the same arguments.
enum class Family : uint8_t { Opt, Clang, Rustc };

struct Host {
  llvm::StringRef Name;
  poly::Family Family;
  /// The environment variable that names another program for this host.
  llvm::StringRef Variable;
  /// What to install if it is missing.
  llvm::StringRef Provider;
};

llvm::ArrayRef<Host> hosts();

/// A host's program, known to be built on Poly's version of LLVM.
struct HostProgram {
  std::string Path;
  /// Whether it is a rustc that takes unstable options as it is.
  bool IsNightly = false;
};

/// Finds the program for \p H. \p Self is this driver's file, and \p Toolchain
/// is rustup's "+name" argument or empty. The tools of Poly's own LLVM are
/// asked for their version only under \p MustAsk.
llvm::Expected<HostProgram> findProgram(const Host &H, llvm::StringRef Self,
                                        llvm::StringRef Toolchain,
                                        bool MustAsk = false);

} // namespace poly

#endif
