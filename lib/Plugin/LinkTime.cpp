//===- LinkTime.cpp - What a compile leaves for an LTO link ---------------===//

#include "poly/Plugin/LinkTime.h"
#include "poly/Plugin/Selection.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/FileSystem.h"

using namespace llvm;
using namespace poly;

static constexpr StringLiteral Recorded = "poly-options", Held = "poly.held",
                               Disable = "llvm.loop.disable_nonforced";

void poly::recordOptions(Module &M, const Options &Opts) {
  std::vector<std::string> Lasting;
  for (StringRef Argument : Opts.Arguments)
    if (!is_contained({"poly-report", "poly-print", "poly-schedule"},
                      Argument.ltrim('-').split('=').first))
      Lasting.push_back(Argument.str());
  if (SmallString<128> Path(Opts.ScheduleFile); !Path.empty()) {
    // Failing that, the link may still run in this folder.
    if (sys::fs::make_absolute(Path))
      Path = Opts.ScheduleFile;
    Lasting.push_back(("--poly-schedule=" + Path).str());
  }
  if (Lasting.empty())
    return;
  std::string Line = joinOptions(Lasting);
  for (Function &F : M)
    if (!F.isDeclaration())
      F.addFnAttr(Recorded, Line);
}

StringRef poly::recordedOptions(const Function &F) {
  return F.getFnAttribute(Recorded).getValueAsString();
}

void poly::holdLoopsForLink(Module &M) {
  LLVMContext &Context = M.getContext();
  auto Hint = [&](StringRef Name) {
    return MDNode::get(Context, MDString::get(Context, Name));
  };
  for (Function &F : M) {
    if (!isUsersCode(F) || F.hasOptNone())
      continue;
    bool MayMove =
        !F.hasLocalLinkage() && !F.hasFnAttribute(Attribute::NoInline);
    DominatorTree Dominators(F);
    LoopInfo Loops(Dominators);
    auto Calls = [](const BasicBlock *Block) {
      return any_of(*Block, [](const Instruction &I) {
        const auto *Call = dyn_cast<CallBase>(&I);
        return Call && !Call->getIntrinsicID();
      });
    };
    for (Loop *Nest : Loops)
      if (MayMove || any_of(Nest->blocks(), Calls))
        for (Loop *L : Nest->getLoopsInPreorder())
          if (!findOptionMDForLoop(L, Disable))
            L->setLoopID(makePostTransformationMetadata(
                Context, L->getLoopID(), {}, {Hint(Disable), Hint(Held)}));
  }
}

void poly::releaseLoops(Module &M) {
  // The latches of one loop must go on sharing its node.
  DenseMap<MDNode *, MDNode *> Released;
  for (Function &F : M)
    for (BasicBlock &Block : F) {
      Instruction *Last = Block.getTerminator();
      MDNode *Hints = Last->getMetadata(LLVMContext::MD_loop);
      if (!Hints || !findOptionMDForLoopID(Hints, Held))
        continue;
      MDNode *&Free = Released[Hints];
      if (!Free)
        Free = makePostTransformationMetadata(M.getContext(), Hints,
                                              {Disable, Held}, {});
      Last->setMetadata(LLVMContext::MD_loop, Free);
    }
}
