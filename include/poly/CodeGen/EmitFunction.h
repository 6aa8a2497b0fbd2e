//===- EmitFunction.h - A plan as a function of its own ---------*- C++ -*-===//

#ifndef POLY_CODEGEN_EMITFUNCTION_H
#define POLY_CODEGEN_EMITFUNCTION_H

#include "poly/Support/Machine.h"
#include "poly/Transform/Plan.h"

namespace poly {

/// What a generated function returns, as an i8.
enum class Ran : uint8_t {
  /// It found no scratch memory, and has stored nothing.
  Not,
  Alone,
  /// On a GPU, but the time loop was too short for its tiles.
  SingleStep,
  WithTeam
};

/// Adds to \p Original's module an internal function that takes the Scop's
/// inputs. It and its helpers have the attribute "poly-generated". Opens its
/// own isl budget, and leaves no function behind if it declines.
llvm::Expected<llvm::Function *> emitFunction(const Plan &P,
                                              llvm::Function &Original,
                                              const Machine &M,
                                              const Options &Opts);

/// Verifies a generated function, and turns its variables into registers.
llvm::Error finishFunction(llvm::Function &F);

} // namespace poly

#endif
