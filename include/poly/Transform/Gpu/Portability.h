//===- Portability.h - What a GPU computes as the host does -----*- C++ -*-===//

#ifndef POLY_TRANSFORM_GPU_PORTABILITY_H
#define POLY_TRANSFORM_GPU_PORTABILITY_H

#include "poly/Analysis/Scop.h"
#include "poly/Support/Machine.h"

namespace poly::gpu {

/// The same program on dense arrays of the device. Declines if a type, a call
/// or an access cannot go there.
llvm::Expected<Scop> portToDevice(const Scop &S, const Machine &Host);

/// Gives array \p Id of \p Device dense storage, whose place is an input.
void storeOnDevice(Scop &Device, ArrayId Id);

/// Whether \p Stmt may be computed on garbage, if its results are dropped.
bool isSpeculatable(const Statement &Stmt);

/// The function of NVIDIA's libdevice that may stand in for \p Callee, if any.
std::optional<std::string> libdeviceName(const llvm::Function &Callee);

/// Where the CUDA toolkit has that library, if it is installed.
std::optional<std::string> libdevicePath();

} // namespace poly::gpu

#endif
