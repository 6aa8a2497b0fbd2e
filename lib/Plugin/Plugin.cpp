//===- Plugin.cpp - The pass, and its place in the hosts' pipelines -------===//

#include "poly/Plugin/Pipeline.h"

#include "llvm-c/Core.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/IR/Module.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Plugins/PassPlugin.h"

using namespace llvm;
using namespace poly;

namespace {

/// A module pass, because it adds functions.
struct PolyPass : PassInfoMixin<PolyPass> {
  static StringRef name() { return "PolyPass"; }
  PreservedAnalyses run(Module &M, ModuleAnalysisManager &Manager);
};

} // namespace

PreservedAnalyses PolyPass::run(Module &M, ModuleAnalysisManager &Manager) {
  Options Defaults;
  if (M.getModuleFlag("openmp"))
    Defaults.Target = poly::Target::OpenMP;
  Expected<Options> Opts = readOptions(Defaults);
  if (!Opts) {
    M.getContext().emitError("poly: " + toString(Opts.takeError()));
    return PreservedAnalyses::all();
  }

  FunctionAnalysisManager &Functions =
      Manager.getResult<FunctionAnalysisManagerModuleProxy>(M).getManager();
  bool HasChanged = false;
  for (Function *F : to_vector(make_pointer_range(M)))
    if (isCandidate(*F))
      HasChanged |= optimizeFunction(
          *F, Functions.getResult<TargetLibraryAnalysis>(*F), *Opts);
  return HasChanged ? PreservedAnalyses::none() : PreservedAnalyses::all();
}

/// Also true if an option is bad, so that the pass runs and reports it.
static bool isEnabled() {
  std::optional<Options> Opts = expectedToOptional(readOptions());
  return !Opts || Opts->Enabled;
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
          Passes.addPass(PolyPass());
        return Name == "poly";
      });
  // After all inlining, and before vectorization.
  Builder.registerOptimizerEarlyEPCallback([](ModulePassManager &Passes,
                                              OptimizationLevel Level,
                                              ThinOrFullLTOPhase) {
    if (isEnabled() && Level.isOptimizingForSpeed())
      Passes.addPass(PolyPass());
  });
}

extern "C" LLVM_ATTRIBUTE_VISIBILITY_DEFAULT PassPluginLibraryInfo
llvmGetPassPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, "Poly", LLVM_VERSION_STRING, registerPoly};
}
