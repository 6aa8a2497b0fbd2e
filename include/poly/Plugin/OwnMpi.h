//===- OwnMpi.h - Programs that call MPI themselves -------------*- C++ -*-===//

#ifndef POLY_PLUGIN_OWNMPI_H
#define POLY_PLUGIN_OWNMPI_H

#include "llvm/Support/Error.h"

namespace llvm {
class Module;
} // namespace llvm

namespace poly {

/// Fails if \p M calls MPI. On the mpi target only rank 0 runs the program, so
/// such a call would wait for ever.
llvm::Error checkLeavesMpiToPoly(const llvm::Module &M);

} // namespace poly

#endif
