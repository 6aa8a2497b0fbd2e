//===- Pipeline.cpp - Poly on one function --------------------------------===//

#include "poly/Plugin/Pipeline.h"
#include "poly/Analysis/BuildScop.h"
#include "poly/Analysis/Chains.h"
#include "poly/CodeGen/EmitFunction.h"
#include "poly/CodeGen/Gpu/EmitOffload.h"
#include "poly/CodeGen/Mpi/EmitRegion.h"
#include "poly/CodeGen/Trace.h"
#include "poly/CodeGen/Versioning.h"
#include "poly/Plugin/Complain.h"
#include "poly/Plugin/Liaison.h"
#include "poly/Plugin/Selection.h"
#include "poly/Support/Decline.h"
#include "poly/Transform/Gpu/Offload.h"
#include "poly/Transform/Mpi/Distribute.h"
#include "poly/Transform/Optimize.h"
#include "poly/Transform/Pipelines/Inlining.h"

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/Verifier.h"

using namespace llvm;
using namespace poly;

/// Only temporaries tie more loops together.
static constexpr unsigned MaxSequence = 10;

/// How many times --poly-budget one function may spend.
static uint64_t budgetsFor(poly::Target Where) {
  return Where == Target::Mpi ? 12 : isGpu(Where) ? 6 : 2;
}

namespace {

/// Tries sequences of nests, then single nests, then the nests inside those.
class FunctionOptimizer {
public:
  FunctionOptimizer(Function &F, const TargetLibraryInfo &Library,
                    Assignment &Task)
      : F(F), Library(Library), Opts(Task.Opts), Dominators(F),
        Loops(Dominators), User(F, Task),
        Allowance(Opts.Budget * budgetsFor(Opts.Target)) {}

  bool run();
  void declineAll(StringRef Reason);

private:
  Error optimizeRegion(const Region &R, bool MayGuess);
  void addGeneralVersion(BasicBlock *Header, unsigned LoopCount);
  Error addCpuVersion(const Region &R, Scop S,
                      SmallVectorImpl<Version> &Versions);
  Error addGpuVersion(const Region &R, const Scop &S,
                      SmallVectorImpl<Version> &Versions);
  Error addMpiVersion(const Region &R, const Scop &S,
                      SmallVectorImpl<Version> &Versions);
  Expected<ModelledRegion> model(const Region &R, bool MayGuess);
  Error addVersions(const Region &R, const Scop &S,
                    SmallVectorImpl<Version> &Versions);
  void spend(uint64_t Amount) { Allowance -= std::min(Allowance, Amount); }
  void analyse();
  void visitLoopsIn(BasicBlock *ParentHeader);
  bool optimizeChain(llvm::Loop &First);
  void visit(BasicBlock *Header, bool HasLaterNest);

  Function &F;
  const TargetLibraryInfo &Library;
  const Options &Opts;
  IslContext Isl;
  DominatorTree Dominators;
  LoopInfo Loops;
  Liaison User;
  std::optional<RegionFinder> Finder;
  std::vector<Allocation> Temporaries;
  /// The headers of loops that have failed as part of a sequence.
  SmallPtrSet<BasicBlock *, 8> Alone;
  /// And as part of a chain.
  SmallPtrSet<BasicBlock *, 8> Unchained;
  /// What the function may still cost, in isl operations of the usual kind.
  uint64_t Allowance;
  bool HasChanged = false;
};

} // namespace

Error FunctionOptimizer::optimizeRegion(const Region &R, bool MayGuess) {
  for (const llvm::Loop *L : R.Loops)
    if (Error Reason = checkWanted(*L, Opts))
      return Reason;
  Expected<ModelledRegion> Model = model(R, MayGuess);
  if (!Model)
    return Model.takeError();
  if (!User.admits(R))
    return Error::success();
  User.begin(R, Model->Program, /*IsShown=*/!isKeptOriginal(*R.Loops.front()));
  if (Opts.PrintRegions) {
    errs() << "region " << placeInTrace(F, R.location()) << '\n';
    print(errs(), Model->Program);
  }
  SmallVector<Version, 2> Versions;
  if (Error Reason = addVersions(R, Model->Program, Versions))
    return Reason;
  User.end(Model->Ties, Versions.back().Size);
  BasicBlock *Header = R.Loops.front()->getHeader();
  installVersions(R, Model->Ties, Versions, Opts);
  HasChanged = true;
  analyse();
  if (Model->IsGuess)
    addGeneralVersion(Header, R.Loops.size());
  if (Model->IsBold && MayGuess)
    visitLoopsIn(Header);
  return Error::success();
}

/// Its guard runs when that of the version with a guess has failed.
void FunctionOptimizer::addGeneralVersion(BasicBlock *Header,
                                          unsigned LoopCount) {
  Expected<Region> R = Finder->regionFrom(*Loops.getLoopFor(Header), LoopCount);
  consumeError(R ? optimizeRegion(*R, /*MayGuess=*/false) : R.takeError());
}

Expected<ModelledRegion> FunctionOptimizer::model(const Region &R,
                                                  bool MayGuess) {
  if (!Allowance)
    return decline("the function has used up its compile time; split it, or "
                   "raise --poly-budget");
  Budget Limit(Isl.get(), Allowance);
  Expected<ModelledRegion> Model =
      buildScop(R, *Finder, Isl.get(), Opts, MayGuess);
  spend(Limit.spent());
  return Model;
}

/// How much longer than usual an isl operation takes on \p S: many divisions,
/// and the fusion of many nests, make for large tableaus.
static unsigned slowness(const Region &R, const Scop &S) {
  constexpr unsigned ManyDivisions = 24;
  unsigned Divisions = 0;
  for (const Statement &Stmt : S.Statements)
    for (const Op &O : Stmt.Ops)
      for (const Subscript &Sub : O.Subscripts)
        Divisions += !Sub.Computed && holds(Sub.Affine.involves_locals());
  // A sequence that had to be cut is one of many that the function pays for.
  return std::max<unsigned>(
      {1, Divisions > ManyDivisions ? 6U : 1U,
       R.Loops.size() == MaxSequence ? 5U : 1U,
       std::min<unsigned>(R.Loops.size(), MaxSequence) / 3});
}

Error FunctionOptimizer::addVersions(const Region &R, const Scop &S,
                                     SmallVectorImpl<Version> &Versions) {
  unsigned Slowness = slowness(R, S);
  Budget Limit(Isl.get(), Allowance / Slowness + 1);
  if (isGpu(Opts.Target))
    if (Error Reason = addGpuVersion(R, S, Versions))
      User.unmet(R, "not on the GPU: " + toString(std::move(Reason)));
  Error Reason = addCpuVersion(R, S, Versions);
  // It comes last, so that the budget suffices for the version that runs alone.
  if (Opts.Target == Target::Mpi)
    if (Error Obstacle = addMpiVersion(R, S, Versions))
      User.unmet(R, "not distributed: " + toString(std::move(Obstacle)));
  spend(Limit.spent() * Slowness);
  if (Versions.empty())
    return Reason;
  consumeError(std::move(Reason));
  return Error::success();
}

/// The options for what runs on one machine's processors.
static Options forProcessor(Options Opts) {
  if (isGpu(Opts.Target))
    Opts.Target = Target::Cpu;
  if (Opts.Target == Target::Mpi)
    Opts.Target = Target::OpenMP;
  return Opts;
}

Error FunctionOptimizer::addCpuVersion(const Region &R, Scop S,
                                       SmallVectorImpl<Version> &Versions) {
  Options OnHost = forProcessor(Opts);
  Machine M = machineFor(F, OnHost);
  M.Library = &Library;
  Expected<Plan> Best = optimize(std::move(S), M, OnHost, /*HasSource=*/true,
                                 User.consultation());
  if (!Best)
    return User.planFailed(Best.takeError());
  Expected<Function *> Generated = emitFunction(*Best, F, M, OnHost);
  if (!Generated)
    return Generated.takeError();
  User.planned(*Best);
  User.optimized(R, Best->Summary, Best->Notes);
  Versions.push_back({*Generated, OnHost.Target, Best->TilingName, Best->Size,
                      Best->Allocates || Best->Forks});
  return Error::success();
}

Error FunctionOptimizer::addGpuVersion(const Region &R, const Scop &S,
                                       SmallVectorImpl<Version> &Versions) {
  if (!S.Segments.empty())
    return decline("a loop's bounds depend on data");
  Machine M = machineFor(F, Opts);
  Scop Inlined = S;
  inlineStages(Inlined, Opts.Budget);
  Expected<gpu::Plan> Best = gpu::offload(Inlined, M, Opts);
  if (!Best)
    return Best.takeError();
  Expected<Function *> Generated =
      gpu::emitOffload(*Best, F, M, Opts, placeInTrace(F, R.location()));
  if (!Generated)
    return Generated.takeError();
  User.optimized(R, Best->Summary, Best->Notes);
  StringRef Aside = Best->UsesHost ? ", some statements on the host" : "";
  Versions.push_back({*Generated, Opts.Target,
                      (name(Best->Shape) + Aside).str(), Best->Size,
                      /*HasEffects=*/true});
  return Error::success();
}

Error FunctionOptimizer::addMpiVersion(const Region &R, const Scop &S,
                                       SmallVectorImpl<Version> &Versions) {
  Options InRank = forProcessor(Opts);
  // A tile has more bounds than its nest.
  InRank.Budget = SaturatingMultiply<uint64_t>(Opts.Budget, 4);
  Machine M = machineFor(F, InRank);
  M.Library = &Library;
  Expected<mpi::Plan> Best = mpi::spreadOverRanks(S, M, InRank);
  if (!Best)
    return Best.takeError();
  Expected<Function *> Generated =
      mpi::emitRegion(*Best, F, M, InRank, placeInTrace(F, R.location()));
  if (!Generated)
    return Generated.takeError();
  User.optimized(R, Best->Summary, {});
  Versions.insert(Versions.begin(), {*Generated, Target::Mpi, Best->TilingName,
                                     Best->Size, /*HasEffects=*/true});
  return Error::success();
}

void FunctionOptimizer::analyse() {
  Dominators.recalculate(F);
  Loops.releaseMemory();
  Loops.analyze(Dominators);
  Finder.emplace(Dominators, Loops, Library);
  if (!Loops.empty())
    Temporaries = findLargeObjects(F, *Finder);
}

bool FunctionOptimizer::optimizeChain(llvm::Loop &First) {
  if (isKeptOriginal(First) || Unchained.contains(First.getHeader()) ||
      Finder->isColdCopy(First))
    return false;
  // Only plans for this processor find memory for their temporaries.
  bool Omits = Opts.Target == Target::Cpu || Opts.Target == Target::OpenMP;
  std::optional<Chain> Found =
      findChain(*Finder, Temporaries, First, MaxSequence, Omits);
  if (!Found)
    return false;
  for (const llvm::Loop *Member : Found->Whole.Loops)
    Unchained.insert(Member->getHeader());
  // The work on a chain is about linear in its length.
  Allowance += Opts.Budget * (Found->Whole.Loops.size() / (MaxSequence / 2));
  BasicBlock *Header = First.getHeader();
  IsolatedChain Isolated(std::move(*Found), Dominators, Loops);
  Finder.emplace(Dominators, Loops, Library);
  bool HasFailed =
      errorToBool(optimizeRegion(Isolated.region(), /*MayGuess=*/true));
  if (isKeptOriginal(*Loops.getLoopFor(Header)))
    Isolated.keep();
  Finder.emplace(Dominators, Loops, Library);
  return !HasFailed;
}

void FunctionOptimizer::visit(BasicBlock *Header, bool HasLaterNest) {
  auto IsNest = [](const llvm::Loop *L) { return !L->isInnermost(); };
  llvm::Loop &L = *Loops.getLoopFor(Header);
  if (optimizeChain(L))
    return;
  // LLVM's own passes see to single loops.
  if (isKeptOriginal(L) || (!IsNest(&L) && !HasLaterNest))
    return;

  Expected<Region> R =
      Finder->regionFrom(L, Alone.contains(Header) ? 1 : MaxSequence);
  if (R && (none_of(R->Loops, IsNest) || Finder->isColdCopy(L)))
    return;
  bool IsSequence = R && R->Loops.size() > 1;
  Error Reason = R ? optimizeRegion(*R, /*MayGuess=*/true) : R.takeError();
  if (!Reason)
    return;

  if (IsSequence || !IsNest(&L))
    consumeError(std::move(Reason));
  else
    User.missed(L, std::move(Reason));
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
  User.numberLoops(Finder.emplace(Dominators, Loops, Library));
  if (!Loops.empty())
    Temporaries = findLargeObjects(F, *Finder);
  visitLoopsIn(nullptr);
  User.finish(Loops);
  if (HasChanged && verifyFunction(F, &errs()))
    complain(*F.getParent(), "internal error: invalid IR in '" +
                                 displayName(F) + "'; please report this");
  return HasChanged;
}

void FunctionOptimizer::declineAll(StringRef Reason) {
  User.numberLoops(Finder.emplace(Dominators, Loops, Library));
  for (llvm::Loop *L : reverse(Loops))
    if (!L->isInnermost())
      User.missed(*L, decline(Reason));
  User.finish(Loops);
}

bool poly::optimizeFunction(Function &F, const TargetLibraryInfo &Library,
                            Assignment &Task) {
  return FunctionOptimizer(F, Library, Task).run();
}

void poly::declineFunction(Function &F, const TargetLibraryInfo &Library,
                           Assignment &Task, StringRef Reason) {
  FunctionOptimizer(F, Library, Task).declineAll(Reason);
}
