//===- Machine.h - What Poly knows of a processor ---------------*- C++ -*-===//

#ifndef POLY_SUPPORT_MACHINE_H
#define POLY_SUPPORT_MACHINE_H

#include "poly/Support/Options.h"

#include <optional>

namespace llvm {
class Function;
class TargetLibraryInfo;
class Type;
class VecDesc;
} // namespace llvm

namespace poly {

/// The best instructions that add up narrow products in lanes of 32 bits.
enum class DotProducts : uint8_t {
  None,
  /// pmaddwd: signed halves, with no accumulator.
  Halves,
  /// VNNI: unsigned by signed bytes, and signed halves.
  MixedBytes,
  /// sdot and udot: bytes of the same kind.
  LikeBytes
};

/// The defaults describe a processor that Poly knows nothing about.
struct Machine {
  static constexpr unsigned LineBytes = 64;

  unsigned VectorBytes = 16;
  unsigned VectorRegisters = 16;
  /// The narrowest element that has masked loads and stores, if any has.
  std::optional<unsigned> MaskedElementBytes;
  /// Whether llvm.fmuladd rounds once. If unknown, the back end decides.
  std::optional<bool> FusesMultiplyAdd;
  DotProducts Dots = DotProducts::None;
  /// The widest vector that they take.
  unsigned DotBytes = 16;
  /// Knows the functions of the host's -fveclib, if it is set.
  const llvm::TargetLibraryInfo *Library = nullptr;
  /// For one core.
  uint64_t L1Bytes = 32 << 10;
  uint64_t L2Bytes = 512 << 10;

  bool masks(uint64_t ElementBytes) const {
    return MaskedElementBytes && ElementBytes >= *MaskedElementBytes;
  }
};

/// The processor that \p F is compiled for.
Machine machineFor(const llvm::Function &F, const Options &Opts);

/// The widest function of \p M's vector library that does for at most \p Lanes
/// values what \p Callee does, or null.
const llvm::VecDesc *
vectorVariant(const Machine &M, const llvm::Function &Callee, unsigned Lanes);

/// Whether vectors of \p Ty are worth forming, and compute as scalars do.
bool isVectorElement(const llvm::Type *Ty);

} // namespace poly

#endif
