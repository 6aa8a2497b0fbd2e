//===- Pipeline.cpp - Poly on one function --------------------------------===//

#include "poly/Plugin/Pipeline.h"
#include "poly/Analysis/BuildScop.h"
#include "poly/CodeGen/EmitFunction.h"
#include "poly/CodeGen/Gpu/EmitOffload.h"
#include "poly/CodeGen/Trace.h"
#include "poly/CodeGen/Versioning.h"
#include "poly/Support/Decline.h"
#include "poly/Support/Remarks.h"
#include "poly/Transform/Gpu/Offload.h"
#include "poly/Transform/Optimize.h"

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/Verifier.h"

using namespace llvm;
using namespace poly;

namespace {

/// Tries sequences of nests, then single nests, then the nests inside those.
class FunctionOptimizer {
public:
  FunctionOptimizer(Function &F, const TargetLibraryInfo &Library,
                    const Options &Opts)
      : F(F), Library(Library), Opts(Opts) {}

  bool run();

private:
  Error optimizeRegion(const Region &R, bool MayGuess);
  void addGeneralVersion(BasicBlock *Header, unsigned LoopCount);
  Error addCpuVersion(const Region &R, Scop S,
                      SmallVectorImpl<Version> &Versions);
  Error addGpuVersion(const Region &R, const Scop &S,
                      SmallVectorImpl<Version> &Versions);
  Error spend(unsigned &Left, unsigned Amount);
  void analyse();
  void visitLoopsIn(BasicBlock *ParentHeader);
  void visit(BasicBlock *Header, bool HasLaterNest);

  Function &F;
  const TargetLibraryInfo &Library;
  const Options &Opts;
  IslContext Isl;
  DominatorTree Dominators;
  LoopInfo Loops;
  std::optional<RegionFinder> Finder;
  /// The headers of loops that have failed as part of a sequence.
  SmallPtrSet<BasicBlock *, 8> Alone;
  /// What one function may cost, in blocks modelled and statements scheduled.
  unsigned BlocksLeft = 3000, StatementsLeft = 200;
  bool HasChanged = false;
};

} // namespace

Error FunctionOptimizer::optimizeRegion(const Region &R, bool MayGuess) {
  Expected<ModelledRegion> Model =
      buildScop(R, *Finder, Isl.get(), Opts, MayGuess);
  if (!Model)
    return Model.takeError();
  if (Opts.PrintRegions) {
    errs() << "region " << placeInTrace(F, R.location()) << '\n';
    print(errs(), Model->Program);
  }
  if (Error Spent = spend(StatementsLeft, Model->Program.Statements.size() + 2))
    return Spent;

  SmallVector<Version, 2> Versions;
  if (isGpu(Opts.Target))
    if (Error Reason = addGpuVersion(R, Model->Program, Versions))
      remarkUnmet(*R.Path.front(), R.location(),
                  "not on the GPU: " + toString(std::move(Reason)));
  Error Reason = addCpuVersion(R, std::move(Model->Program), Versions);
  if (Versions.empty())
    return Reason;
  consumeError(std::move(Reason));
  installVersions(R, Model->Ties, Versions, Opts);
  HasChanged = true;
  analyse();
  if (Model->IsGuess)
    addGeneralVersion(R.Path.front(), R.Loops.size());
  return Error::success();
}

/// Its guard runs when that of the version with a guess has failed.
void FunctionOptimizer::addGeneralVersion(BasicBlock *Header,
                                          unsigned LoopCount) {
  Expected<Region> R = Finder->regionFrom(*Loops.getLoopFor(Header), LoopCount);
  consumeError(R ? optimizeRegion(*R, /*MayGuess=*/false) : R.takeError());
}

static void remarkPlan(const Region &R, StringRef Summary,
                       ArrayRef<std::string> Notes) {
  remarkOptimized(*R.Path.front(), R.location(), Summary);
  for (const std::string &Note : Notes)
    remarkUnmet(*R.Path.front(), R.location(), Note);
}

Error FunctionOptimizer::addCpuVersion(const Region &R, Scop S,
                                       SmallVectorImpl<Version> &Versions) {
  Options OnHost = Opts;
  if (isGpu(Opts.Target))
    OnHost.Target = Target::Cpu;
  Machine M = machineFor(F, OnHost);
  Expected<Plan> Best = optimize(std::move(S), M, OnHost);
  if (!Best)
    return Best.takeError();
  Expected<Function *> Generated = emitFunction(*Best, F, M, OnHost);
  if (!Generated)
    return Generated.takeError();
  remarkPlan(R, Best->Summary, Best->Notes);
  Versions.push_back({*Generated, OnHost.Target, Best->TilingName, Best->Size,
                      Best->Allocates || Best->Forks});
  return Error::success();
}

Error FunctionOptimizer::addGpuVersion(const Region &R, const Scop &S,
                                       SmallVectorImpl<Version> &Versions) {
  Machine M = machineFor(F, Opts);
  Expected<gpu::Plan> Best = gpu::offload(S, M, Opts);
  if (!Best)
    return Best.takeError();
  Expected<Function *> Generated =
      gpu::emitOffload(*Best, F, M, Opts, placeInTrace(F, R.location()));
  if (!Generated)
    return Generated.takeError();
  remarkPlan(R, Best->Summary, Best->Notes);
  Versions.push_back({*Generated, Opts.Target, name(Best->Shape).str(),
                      Best->Size, /*HasEffects=*/true});
  return Error::success();
}

Error FunctionOptimizer::spend(unsigned &Left, unsigned Amount) {
  if (!Left)
    return decline("the function has too many nests; split it");
  Left -= std::min(Left, Amount);
  return Error::success();
}

void FunctionOptimizer::analyse() {
  Dominators.recalculate(F);
  Loops.releaseMemory();
  Loops.analyze(Dominators);
  Finder.emplace(Dominators, Loops, Library);
}

void FunctionOptimizer::visit(BasicBlock *Header, bool HasLaterNest) {
  constexpr unsigned MaxSequence = 10;
  auto IsNest = [](const llvm::Loop *L) { return !L->isInnermost(); };
  llvm::Loop &L = *Loops.getLoopFor(Header);
  // LLVM's own passes see to single loops.
  if (isKeptOriginal(L) || (!IsNest(&L) && !HasLaterNest))
    return;

  Expected<Region> R =
      Finder->regionFrom(L, Alone.contains(Header) ? 1 : MaxSequence);
  if (R && (none_of(R->Loops, IsNest) || Finder->isColdCopy(L)))
    return;
  bool IsSequence = R && R->Loops.size() > 1;
  Error Reason = R ? spend(StatementsLeft, 0) : R.takeError();
  if (!Reason)
    Reason = spend(BlocksLeft, R->size());
  if (!Reason)
    Reason = optimizeRegion(*R, /*MayGuess=*/true);
  if (!Reason)
    return;

  if (IsSequence || !IsNest(&L))
    consumeError(std::move(Reason));
  else
    remarkMissed(*Header, L.getStartLoc(), std::move(Reason));
  if (!IsSequence)
    return visitLoopsIn(Header);
  for (const llvm::Loop *Member : R->Loops)
    Alone.insert(Member->getHeader());
  visit(Header, /*HasLaterNest=*/false);
}

void FunctionOptimizer::visitLoopsIn(BasicBlock *ParentHeader) {
  // Loops are found afresh after each change, so hold on to their headers.
  SmallVector<BasicBlock *> Headers;
  size_t LastNest = 0;
  auto Add = [&](const llvm::Loop *L) {
    if (!L->isInnermost())
      LastNest = Headers.size();
    Headers.push_back(L->getHeader());
  };
  if (ParentHeader)
    for_each(*Loops.getLoopFor(ParentHeader), Add);
  else
    for_each(reverse(Loops), Add);
  for (auto [Number, Header] : enumerate(Headers))
    visit(Header, Number < LastNest);
}

bool FunctionOptimizer::run() {
  analyse();
  visitLoopsIn(nullptr);
  if (HasChanged && verifyFunction(F, &errs()))
    F.getContext().emitError("poly: internal error: invalid IR in '" +
                             displayName(F) + "'; please report this");
  return HasChanged;
}

bool poly::isCandidate(const Function &F) {
  static constexpr Attribute::AttrKind Excluded[] = {
      Attribute::OptimizeNone,
      Attribute::StrictFP,
      Attribute::OptimizeForSize,
      Attribute::MinSize,
      Attribute::NoImplicitFloat,
      Attribute::Naked,
      Attribute::PresplitCoroutine,
      Attribute::SanitizeAddress,
      Attribute::SanitizeHWAddress,
      Attribute::SanitizeMemory,
      Attribute::SanitizeThread,
      Attribute::SanitizeMemTag,
      Attribute::SanitizeType,
      Attribute::SanitizeRealtime,
      Attribute::SanitizeNumericalStability};
  const Triple &Host = F.getParent()->getTargetTriple();
  return !F.isDeclarationForLinker() && F.size() > 1 &&
         !F.hasFnAttribute("poly-generated") && !Host.isGPU() &&
         F.getDataLayout().getIndexSizeInBits(0) == 64 &&
         none_of(Excluded, [&](auto Kind) { return F.hasFnAttribute(Kind); });
}

bool poly::optimizeFunction(Function &F, const TargetLibraryInfo &Library,
                            const Options &Opts) {
  return FunctionOptimizer(F, Library, Opts).run();
}
