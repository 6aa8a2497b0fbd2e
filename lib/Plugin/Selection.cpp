//===- Selection.cpp - Which functions and loops Poly may touch -----------===//

#include "poly/Plugin/Selection.h"
#include "poly/Support/Decline.h"
#include "poly/Support/FunctionNames.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/Module.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Transforms/Utils/LoopUtils.h"

using namespace llvm;
using namespace poly;

/// A function attribute, "on" or "off", and loop metadata, one or zero.
static constexpr StringLiteral Choice = "poly", LoopChoice = "poly.enable";
static constexpr StringLiteral Pragma = "poly.pragma",
                               NoUnrolling = "llvm.loop.unroll.disable";

static void mark(Function &F, bool IsOn) {
  if (F.isDeclaration() || F.hasFnAttribute(Choice))
    return;
  F.addFnAttr(Choice, IsOn ? "on" : "off");
  DominatorTree Dominators(F);
  LoopInfo Loops(Dominators);
  for (Loop *L : Loops.getLoopsInPreorder())
    if (!findOptionMDForLoop(L, LoopChoice))
      addStringMetadataToLoop(L, LoopChoice.data(), IsOn);
}

static void markAnnotated(Module &M, StringRef Annotation, bool IsOn) {
  const GlobalVariable *All = M.getNamedGlobal("llvm.global.annotations");
  if (!All || !All->hasInitializer())
    return;
  for (const Value *Each : All->getInitializer()->operands()) {
    const auto *Entry = dyn_cast<ConstantStruct>(Each);
    StringRef Text;
    if (!Entry || Entry->getNumOperands() < 2 ||
        !getConstantStringInfo(Entry->getOperand(1), Text) ||
        Text != Annotation)
      continue;
    if (auto *F = dyn_cast<Function>(Entry->getOperand(0)))
      mark(*F, IsOn);
  }
}

static void markNamed(Module &M, ArrayRef<std::string> Patterns, bool IsOn) {
  for (const std::string &Pattern : Patterns)
    for (Function &F : M)
      if (!F.isDeclaration() && namesFunction(Pattern, F.getName()))
        mark(F, IsOn);
}

void poly::markChoices(Module &M, const Options &Opts) {
  markAnnotated(M, "no-poly", false);
  markNamed(M, Opts.Skip, false);
  if (Opts.Only.empty())
    markAnnotated(M, "poly", true);
  markNamed(M, Opts.Only, true);
}

static std::optional<bool> choiceOf(const Function &F) {
  if (!F.hasFnAttribute(Choice))
    return std::nullopt;
  return F.getFnAttribute(Choice).getValueAsString() != "off";
}

bool poly::hasChosenFunction(const Module &M) {
  return any_of(M, [](const Function &F) { return choiceOf(F) == true; });
}

bool poly::isUsersCode(const Function &F) {
  return !F.isDeclarationForLinker() && F.size() > 1 &&
         !F.hasFnAttribute("poly-generated") &&
         !F.getParent()->getTargetTriple().isGPU();
}

static bool lacksVectorRegisters(const Function &F) {
  if (F.hasFnAttribute(Attribute::NoImplicitFloat) ||
      F.getFnAttribute("use-soft-float").getValueAsString() == "true")
    return true;
  const Triple &Host = F.getParent()->getTargetTriple();
  std::string Ignored;
  const llvm::Target *Backend = TargetRegistry::lookupTarget(Host, Ignored);
  StringRef Features = F.getFnAttribute("target-features").getValueAsString();
  // Only a feature that is taken away can lose what every processor has.
  if (Host.isAArch64())
    return Features.contains("-neon") || Features.contains("-fp-armv8");
  if (!Backend || !Host.isX86() ||
      !(Features.contains("-sse") || Features.contains("soft-float")))
    return false;
  std::unique_ptr<MCSubtargetInfo> Subtarget(
      Backend->createMCSubtargetInfo(Host, "x86-64", Features));
  return !Subtarget->checkFeatures("+sse2,-soft-float");
}

StringRef poly::whyExcluded(const Function &F,
                            const TargetLibraryInfo &Library) {
  auto HasAny = [&](std::initializer_list<Attribute::AttrKind> Kinds) {
    return any_of(Kinds, [&](auto Kind) { return F.hasFnAttribute(Kind); });
  };
  if (F.hasOptNone())
    return "the function is not to be optimized; compile with -O2, and without "
           "optnone";
  if (F.hasOptSize())
    return "the function is optimized for size; compile with -O2, and do not "
           "mark it cold";
  if (F.hasFnAttribute(Attribute::StrictFP))
    return "floating point is strict, so its operations keep their order; "
           "compile without -frounding-math, -ftrapping-math and FENV_ACCESS";
  if (HasAny({Attribute::SanitizeAddress, Attribute::SanitizeHWAddress,
              Attribute::SanitizeMemory, Attribute::SanitizeThread,
              Attribute::SanitizeMemTag, Attribute::SanitizeType,
              Attribute::SanitizeRealtime,
              Attribute::SanitizeNumericalStability}))
    return "a sanitizer is to see the source's accesses; compile without it";
  if (HasAny({Attribute::Naked, Attribute::PresplitCoroutine}))
    return "the function has no ordinary frame; move the loops to one that has";
  if (F.getDataLayout().getIndexSizeInBits(0) != 64)
    return "addresses do not have 64 bits; compile for a 64-bit target";
  if (lacksVectorRegisters(F))
    return "the function may not use vector registers; compile without "
           "-mgeneral-regs-only, -mno-sse and -mno-implicit-float";
  const Triple &Host = F.getParent()->getTargetTriple();
  if (!Library.has(LibFunc_malloc) || !Library.has(LibFunc_free) ||
      (Host.getArch() != Triple::UnknownArch && Host.isOSUnknown()))
    return "the function may not call the C library, which holds the new "
           "loops' memory; compile without -ffreestanding and -fno-builtin";
  return "";
}

static MDNode *hintsOf(const BasicBlock &Latch) {
  return Latch.getTerminator()->getMetadata(LLVMContext::MD_loop);
}

static bool isUnrollingOff(const BasicBlock &Latch) {
  return findOptionMDForLoopID(hintsOf(Latch), NoUnrolling);
}

/// Flags such as -O1 put this on every loop, and a pragma on some.
static bool isUnrollingOffByFlag(const Function &F) {
  return all_of(F, [](const BasicBlock &Block) {
    return !hintsOf(Block) || isUnrollingOff(Block);
  });
}

void poly::markPragmas(Module &M) {
  for (Function &F : M) {
    if (none_of(F, isUnrollingOff) || isUnrollingOffByFlag(F))
      continue;
    DominatorTree Dominators(F);
    LoopInfo Loops(Dominators);
    for (Loop *L : Loops.getLoopsInPreorder())
      if (findOptionMDForLoop(L, NoUnrolling))
        addStringMetadataToLoop(L, Pragma.data(), 1);
  }
}

static bool hasDisablingPragma(const Loop &L) {
  return hasDisableAllTransformsHint(&L) ||
         getBooleanLoopAttribute(&L, "llvm.loop.unroll_and_jam.disable") ||
         getOptionalBoolLoopAttribute(&L, "llvm.loop.vectorize.enable") ==
             false ||
         getOptionalBoolLoopAttribute(&L, "llvm.loop.distribute.enable") ==
             false ||
         getOptionalIntLoopAttribute(&L, "llvm.loop.vectorize.width") == 1 ||
         getBooleanLoopAttribute(&L, Pragma);
}

Error poly::checkWanted(const Loop &L, const Options &Opts) {
  constexpr StringLiteral TurnedOff =
      "Poly is turned off for this function; take it out of --poly-skip, or "
      "remove its annotation";
  for (const Loop *Inner : L.getLoopsInPreorder()) {
    if (getOptionalBoolLoopAttribute(Inner, LoopChoice) == false)
      return decline(TurnedOff);
    if (hasDisablingPragma(*Inner))
      return decline("a pragma keeps this loop as it is; remove the pragma",
                     Inner->getStartLoc());
  }
  std::optional<bool> IsOn = getOptionalBoolLoopAttribute(&L, LoopChoice);
  if (!IsOn)
    IsOn = choiceOf(*L.getHeader()->getParent());
  if (IsOn)
    return *IsOn ? Error::success() : decline(TurnedOff);
  if (!Opts.Only.empty())
    return decline("--poly-only does not name this function; add it");
  return Opts.Enabled ? Error::success()
                      : decline("Poly is on only for annotated functions; pass "
                                "-mllvm -enable-poly");
}
