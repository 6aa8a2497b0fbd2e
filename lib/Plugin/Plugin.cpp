//===- Plugin.cpp - The pass, and its place in the hosts' pipelines -------===//

#include "poly/Plugin/LinkTime.h"
#include "poly/Plugin/ModuleOptimizer.h"
#include "poly/Plugin/Selection.h"

#include "llvm-c/Core.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/IR/Module.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Plugins/PassPlugin.h"

using namespace llvm;
using namespace poly;

using Phase = ThinOrFullLTOPhase;

namespace {

/// A module pass, because it adds functions.
struct PolyPass : PassInfoMixin<PolyPass> {
  PolyPass(Occasion When, bool HoldsLoops = false)
      : When(When), HoldsLoops(HoldsLoops) {}
  static StringRef name() { return "PolyPass"; }
  PreservedAnalyses run(Module &M, ModuleAnalysisManager &Manager);

  Occasion When;
  bool HoldsLoops;
};

/// A full LTO link offers only functions between its inliner and its
/// vectorizer. New ones go to the module's end, where the passes reach them.
struct PolyLinkPass : PassInfoMixin<PolyLinkPass> {
  static StringRef name() { return "PolyLinkPass"; }
  PreservedAnalyses run(Function &F, FunctionAnalysisManager &Manager);

  std::shared_ptr<ModuleOptimizer> Optimizer;
};

/// Changes only Poly's own marks and hints, which no analysis reads.
struct PolyMarkPass : PassInfoMixin<PolyMarkPass> {
  explicit PolyMarkPass(void (*Mark)(Module &)) : Mark(Mark) {}
  static StringRef name() { return "PolyMarkPass"; }
  PreservedAnalyses run(Module &M, ModuleAnalysisManager &) {
    Mark(M);
    return PreservedAnalyses::all();
  }

  void (*Mark)(Module &);
};

} // namespace

PreservedAnalyses PolyPass::run(Module &M, ModuleAnalysisManager &Manager) {
  ModuleOptimizer Optimizer(M, When);
  if (!Optimizer.isOn())
    return PreservedAnalyses::all();
  FunctionAnalysisManager &Functions =
      Manager.getResult<FunctionAnalysisManagerModuleProxy>(M).getManager();
  bool HasChanged = false;
  for (Function *F : to_vector(make_pointer_range(M)))
    if (!F->isDeclaration())
      HasChanged |= Optimizer.optimize(
          *F, Functions.getResult<TargetLibraryAnalysis>(*F));
  Optimizer.finish();
  if (HoldsLoops)
    holdLoopsForLink(M);
  return HasChanged ? PreservedAnalyses::none() : PreservedAnalyses::all();
}

PreservedAnalyses PolyLinkPass::run(Function &F,
                                    FunctionAnalysisManager &Manager) {
  if (!Optimizer)
    Optimizer = std::make_shared<ModuleOptimizer>(*F.getParent(),
                                                  Occasion{.IsInLink = true});
  return Optimizer->isOn() &&
                 Optimizer->optimize(
                     F, Manager.getResult<TargetLibraryAnalysis>(F))
             ? PreservedAnalyses::none()
             : PreservedAnalyses::all();
}

/// The main pass reports bad options.
static void markBeforeInlining(Module &M) {
  std::optional<Options> Opts = expectedToOptional(readOptions());
  if (!Opts)
    return;
  markChoices(M, *Opts);
  if (Opts->Enabled || hasChosenFunction(M))
    markPragmas(M);
}

static void joinCompiles(PassBuilder &Builder) {
  Builder.registerPipelineStartEPCallback(
      [](ModulePassManager &Passes, OptimizationLevel) {
        Passes.addPass(PolyMarkPass(markBeforeInlining));
      });
  // After all inlining, and before vectorization. A ThinLTO link has it too.
  Builder.registerOptimizerEarlyEPCallback(
      [](ModulePassManager &Passes, OptimizationLevel Level, Phase Now) {
        // poly-rustc knows that the link will follow, in this process.
        if (std::getenv("POLY_RUNS_IN_LINK")) {
          if (Now == Phase::ThinLTOPreLink)
            return;
          Now = Phase::None;
        }
        Occasion When{.IsForSpeed = Level.isOptimizingForSpeed(),
                      .IsBeforeLink = Now == Phase::ThinLTOPreLink ||
                                      Now == Phase::FullLTOPreLink,
                      .IsInLink = Now == Phase::ThinLTOPostLink};
        Passes.addPass(PolyPass(When, Now == Phase::FullLTOPreLink));
      });
  Builder.registerOptimizerLastEPCallback(
      [](ModulePassManager &Passes, OptimizationLevel, Phase Now) {
        if (Now == Phase::FullLTOPreLink)
          Passes.addPass(PolyMarkPass(releaseLoops));
      });
}

static void joinFullLinks(PassBuilder &Builder) {
  // Whether the pipeline that is being built is a full link's.
  auto IsLink = std::make_shared<bool>(false);
  Builder.registerFullLinkTimeOptimizationEarlyEPCallback(
      [IsLink](ModulePassManager &Passes, OptimizationLevel) {
        *IsLink = true;
        Passes.addPass(PolyMarkPass(markBeforeInlining));
      });
  Builder.registerVectorizerStartEPCallback(
      [IsLink](FunctionPassManager &Passes, OptimizationLevel Level) {
        if (*IsLink && Level.isOptimizingForSpeed())
          Passes.addPass(PolyLinkPass());
      });
  Builder.registerFullLinkTimeOptimizationLastEPCallback(
      [IsLink](ModulePassManager &, OptimizationLevel) { *IsLink = false; });
}

static void registerPoly(PassBuilder &Builder) {
  unsigned Major, Minor, Patch;
  LLVMGetVersion(&Major, &Minor, &Patch);
  if (Major != LLVM_VERSION_MAJOR)
    reportFatalUsageError("poly: this plugin is for LLVM " +
                          Twine(LLVM_VERSION_MAJOR) +
                          ", but the compiler uses LLVM " + Twine(Major) +
                          "; use a compiler of the same major version");

  Builder.registerPipelineParsingCallback(
      [](StringRef Name, ModulePassManager &Passes,
         ArrayRef<PassBuilder::PipelineElement>) {
        if (Name == "poly")
          Passes.addPass(PolyPass({.IsNamed = true}));
        return Name == "poly";
      });
  joinCompiles(Builder);
  joinFullLinks(Builder);
}

extern "C" LLVM_ATTRIBUTE_VISIBILITY_DEFAULT PassPluginLibraryInfo
llvmGetPassPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, "Poly", LLVM_VERSION_STRING, registerPoly};
}
