//===- EmitOffload.h - A plan for a GPU as a host function ------*- C++ -*-===//

#ifndef POLY_CODEGEN_GPU_EMITOFFLOAD_H
#define POLY_CODEGEN_GPU_EMITOFFLOAD_H

#include "poly/Support/Machine.h"
#include "poly/Transform/Gpu/Plan.h"

namespace poly::gpu {

/// Like emitFunction(): adds an internal function that takes the inputs of
/// P.Source and returns a Ran. With a trace, it names itself \p Place when it
/// says why it has not run.
llvm::Expected<llvm::Function *>
emitOffload(const Plan &P, llvm::Function &Original, const Machine &Host,
            const Options &Opts, llvm::StringRef Place);

} // namespace poly::gpu

#endif
