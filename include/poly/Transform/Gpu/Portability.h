//===- Portability.h - What a GPU computes as the host does -----*- C++ -*-===//

#ifndef POLY_TRANSFORM_GPU_PORTABILITY_H
#define POLY_TRANSFORM_GPU_PORTABILITY_H

#include "poly/Transform/Part.h"

namespace poly::gpu {

/// The same program on dense arrays of the device. Declines if an access cannot
/// go there.
llvm::Expected<Scop> portToDevice(const Scop &S);

/// Says why the device would not compute \p Stmt as the host does.
llvm::Error checkArithmetic(const Scop &S, const Statement &Stmt,
                            const Machine &Host);
/// Whether that is so of some statement of \p P.
bool needsHost(const Part &P);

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
