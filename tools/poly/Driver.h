//===- Driver.h - Running a host with Poly loaded ---------------*- C++ -*-===//

#ifndef POLY_TOOLS_POLY_DRIVER_H
#define POLY_TOOLS_POLY_DRIVER_H

#include "Host.h"

namespace poly {

enum class Role : uint8_t {
  /// Such as poly-clang: turns Poly on.
  Driver,
  /// Such as the clang of `poly env`: only loads the plugin.
  Shim
};

/// The file \p Relative to the folder above the one that holds \p Self.
std::string installedFile(llvm::StringRef Self, llvm::StringRef Relative);

/// Prints, as a response file, the flags with which a plain clang or flang
/// compiles as a driver would. After --link it prints those of the link.
llvm::Error printFlags(llvm::StringRef Self,
                       llvm::ArrayRef<const char *> Given);

/// Replaces this process, whose file is \p Self, with the host. Returns only
/// if it cannot.
llvm::Error runHost(const Host &H, Role R, llvm::StringRef Self,
                    llvm::ArrayRef<const char *> Given);

} // namespace poly

#endif
