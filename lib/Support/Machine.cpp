//===- Machine.cpp - What Poly knows of a processor -----------------------===//

#include "poly/Support/Machine.h"

#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/IR/Module.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/TargetRegistry.h"

using namespace llvm;
using namespace poly;

namespace {
struct Caches {
  StringLiteral Processor;
  unsigned L1KiB, L2KiB;
};
} // namespace

/// Where a name covers several chips, the smaller caches are listed.
static constexpr Caches KnownCaches[] = {
    {"haswell", 32, 256},         {"broadwell", 32, 256},
    {"skylake", 32, 256},         {"skylake-avx512", 32, 1024},
    {"cascadelake", 32, 1024},    {"cooperlake", 32, 1024},
    {"icelake-client", 48, 512},  {"icelake-server", 48, 1280},
    {"tigerlake", 48, 1280},      {"alderlake", 48, 1280},
    {"raptorlake", 48, 1280},     {"meteorlake", 48, 2048},
    {"sapphirerapids", 48, 2048}, {"emeraldrapids", 48, 2048},
    {"graniterapids", 48, 2048},  {"x86-64-v4", 32, 1024},
    {"znver4", 32, 1024},         {"znver5", 48, 1024},
    {"neoverse-n1", 64, 1024},    {"neoverse-v1", 64, 1024},
    {"neoverse-v2", 64, 1024}};

static void describeX86(Machine &M, const MCSubtargetInfo &Subtarget) {
  if (Subtarget.checkFeatures("+avx")) {
    M.VectorBytes = 32;
    M.MaskedElementBytes = 4;
  }
  if (Subtarget.checkFeatures("+avx512f")) {
    M.VectorBytes = 64;
    M.VectorRegisters = 32;
  }
  if (Subtarget.checkFeatures("+avx512bw"))
    M.MaskedElementBytes = 1;
  if (Subtarget.checkFeatures("+sse2"))
    M.Dots = DotProducts::Halves;
  if (Subtarget.checkFeatures("+avx2"))
    M.DotBytes = M.masks(1) ? 64 : 32;
  if (Subtarget.checkFeatures("+avx512vnni,+avx512vl,+avx512bw") ||
      (Subtarget.checkFeatures("+avxvnni") && M.DotBytes == 32))
    M.Dots = DotProducts::MixedBytes;
  M.FusesMultiplyAdd =
      Subtarget.checkFeatures("+fma") || Subtarget.checkFeatures("+fma4");
}

Machine poly::machineFor(const Function &F, const Options &Opts) {
  Machine M;
  const Triple &Host = F.getParent()->getTargetTriple();
  StringRef Processor = F.getFnAttribute("target-cpu").getValueAsString();
  StringRef Features = F.getFnAttribute("target-features").getValueAsString();

  // The subtarget expands what a processor's name and its features imply.
  std::string Ignored;
  const llvm::Target *Backend = TargetRegistry::lookupTarget(Host, Ignored);
  std::unique_ptr<MCSubtargetInfo> Subtarget;
  if (Backend && (Host.getArch() == Triple::x86_64 || Host.isAArch64()))
    Subtarget.reset(Backend->createMCSubtargetInfo(Host, Processor, Features));
  if (Subtarget && Host.isX86()) {
    describeX86(M, *Subtarget);
  } else if (Host.isAArch64()) {
    M.VectorRegisters = 32;
    M.FusesMultiplyAdd = true;
    if (Subtarget && Subtarget->checkFeatures("+dotprod") &&
        Host.isLittleEndian())
      M.Dots = DotProducts::LikeBytes;
  }

  // Front ends set this attribute only when the user asks for a width.
  uint64_t Preferred = F.getFnAttributeAsParsedInteger("prefer-vector-width");
  if (Preferred >= 128)
    M.VectorBytes = std::min<unsigned>(M.VectorBytes, bit_floor(Preferred) / 8);

  for (const Caches &Known : KnownCaches)
    if (Known.Processor == Processor) {
      M.L1Bytes = uint64_t(Known.L1KiB) << 10;
      M.L2Bytes = uint64_t(Known.L2KiB) << 10;
    }
  if (Opts.L1Bytes)
    M.L1Bytes = Opts.L1Bytes;
  if (Opts.L2Bytes)
    M.L2Bytes = Opts.L2Bytes;
  return M;
}

const VecDesc *poly::vectorVariant(const Machine &M, const Function &Callee,
                                   unsigned Lanes) {
  Type *Ty = Callee.getReturnType();
  if (!M.Library || !Ty->isFloatingPointTy() || !has_single_bit(Lanes) ||
      any_of(Callee.args(), [&](auto &Each) { return Each.getType() != Ty; }))
    return nullptr;
  for (Lanes = std::min(Lanes, 8 * M.VectorBytes / Ty->getScalarSizeInBits());
       Lanes > 1; Lanes /= 2)
    if (const VecDesc *Found = M.Library->getVectorMappingInfo(
            Callee.getName(), ElementCount::getFixed(Lanes), /*Masked=*/false))
      return Found;
  return nullptr;
}

bool poly::isVectorElement(const Type *Ty) {
  if (Ty->isIntegerTy())
    return is_contained({8U, 16U, 32U, 64U}, Ty->getIntegerBitWidth());
  return Ty->isFloatTy() || Ty->isDoubleTy();
}
