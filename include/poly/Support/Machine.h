//===- Machine.h - What Poly knows of a processor ---------------*- C++ -*-===//

#ifndef POLY_SUPPORT_MACHINE_H
#define POLY_SUPPORT_MACHINE_H

#include "poly/Support/Options.h"

#include <optional>

namespace llvm {
class Function;
class Type;
} // namespace llvm

namespace poly {

/// The defaults describe a processor that Poly knows nothing about.
struct Machine {
  static constexpr unsigned LineBytes = 64;

  unsigned VectorBytes = 16;
  unsigned VectorRegisters = 16;
  /// The narrowest element that has masked loads and stores, if any has.
  std::optional<unsigned> MaskedElementBytes;
  /// Whether llvm.fmuladd rounds once. If unknown, the back end decides.
  std::optional<bool> FusesMultiplyAdd;
  /// For one core.
  uint64_t L1Bytes = 32 << 10;
  uint64_t L2Bytes = 512 << 10;

  bool masks(uint64_t ElementBytes) const {
    return MaskedElementBytes && ElementBytes >= *MaskedElementBytes;
  }
};

/// The processor that \p F is compiled for.
Machine machineFor(const llvm::Function &F, const Options &Opts);

/// Whether vectors of \p Ty are worth forming, and compute as scalars do.
bool isVectorElement(const llvm::Type *Ty);

} // namespace poly

#endif
