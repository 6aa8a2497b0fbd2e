//===- EmitFunction.cpp - A plan as a function of its own -----------------===//

#include "poly/CodeGen/EmitFunction.h"
#include "poly/CodeGen/Emitters.h"
#include "poly/CodeGen/Errno.h"
#include "poly/CodeGen/JamPacks.h"
#include "poly/CodeGen/Shadows.h"
#include "poly/CodeGen/Slots.h"
#include "poly/CodeGen/Streaming.h"
#include "poly/Support/Decline.h"

#include "llvm/Analysis/AssumptionCache.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/PassInstrumentation.h"
#include "llvm/IR/Verifier.h"
#include "llvm/Transforms/Scalar/EarlyCSE.h"
#include "llvm/Transforms/Scalar/SROA.h"

using namespace llvm;
using namespace poly;

/// Runs the loops if scratch memory can be had, and sets \p Result if they ran.
static void emitLoops(Frame &F, const Plan &P, Value *Result) {
  Frame::Scope Names(F);
  Value *TeamBytes = P.Forks ? prepareTeams(F, Names) : F.constant(0);
  auto Run = [&] {
    emit(F, F.U.Loops.Root);
    drainStreams(F);
    Value *Alone = F.B.getInt8(to_underlying(Ran::Alone));
    F.B.CreateStore(
        P.Forks
            ? F.B.CreateSelect(ranWithTeam(F),
                               F.B.getInt8(to_underlying(Ran::WithTeam)), Alone)
            : Alone,
        Result);
  };
  if (!P.Allocates)
    return Run();

  uint64_t SharedBytes = F.U.Loops.SharedBytes;
  Value *BeforeSlots = F.B.CreateAdd(TeamBytes, layOutShadows(F, Names));
  Value *Bytes = F.plus(F.B.CreateAdd(BeforeSlots, layOutSlots(F, Names)),
                        int64_t(SharedBytes + Machine::LineBytes));
  Type *Size = F.B.getIntPtrTy(F.Fn->getDataLayout());
  Value *Memory = F.valueIf(packsFit(F, F.U.Loops.Root), [&] {
    return F.call("malloc", F.B.getPtrTy(), F.B.CreateTrunc(Bytes, Size));
  });
  F.ifThen(F.B.CreateIsNotNull(Memory), [&] {
    Value *Padding =
        F.B.CreateAnd(F.B.CreateNeg(F.B.CreatePtrToInt(Memory, Size)),
                      Machine::LineBytes - 1);
    Names.bind(Frame::Scratch, F.B.CreatePtrAdd(Memory, Padding));
    bindTeamScratch(Names, F.scratch(SharedBytes));
    bindShadows(F, Names, F.B.CreatePtrAdd(F.scratch(SharedBytes), TeamBytes));
    bindSlots(F, Names, F.B.CreatePtrAdd(F.scratch(SharedBytes), BeforeSlots));
    Run();
    F.call("free", F.B.getVoidTy(), Memory);
  });
}

static void emitEntry(Unit &U, const Plan &P) {
  Frame F(U, U.addEntry(""));
  F.bindInputs();
  Type *Byte = F.Fn->getReturnType();
  Value *Result = F.variable(Byte, F.B.getInt8(to_underlying(Ran::Not)));
  if (P.Allocates || P.Forks ||
      any_of(U.S.Statements, std::mem_fn(&Statement::setsErrno)))
    withErrnoKept(F, [&] { emitLoops(F, P, Result); });
  else
    emitLoops(F, P, Result);
  F.B.CreateRet(F.B.CreateLoad(Byte, Result));
}

/// Turns variables into registers and merges the copies' common work. What is
/// left of the host's pipeline does neither.
static void cleanUp(Function &F) {
  FunctionAnalysisManager Analyses;
  Analyses.registerPass([] { return AssumptionAnalysis(); });
  Analyses.registerPass([] { return DominatorTreeAnalysis(); });
  Analyses.registerPass([] { return PassInstrumentationAnalysis(); });
  Analyses.registerPass([] { return TargetIRAnalysis(); });
  Analyses.registerPass([] { return TargetLibraryAnalysis(); });
  FunctionPassManager Passes;
  Passes.addPass(SROAPass(SROAOptions::PreserveCFG));
  Passes.addPass(EarlyCSEPass());
  Passes.run(F, Analyses);
}

Error poly::finishFunction(Function &F) {
  std::string Complaint;
  raw_string_ostream OS(Complaint);
  if (verifyFunction(F, &OS))
    return decline("internal error, the new code is malformed: " + Complaint);
  cleanUp(F);
  return Error::success();
}

static Error emitUnit(Unit &U, const Plan &P, const Budget &Spent) {
  U.declareAliasScopes();
  emitEntry(U, P);
  if (Error E = Spent.check("generating the loops"))
    return E;
  for (Function *F : U.Functions)
    if (Error E = finishFunction(*F))
      return E;
  return Error::success();
}

Expected<Function *> poly::emitFunction(const Plan &P, Function &Original,
                                        const Machine &M, const Options &Opts) {
  if (!hasAllSlots(P))
    return decline("the plan has no memory for a temporary");
  Budget Spent(P.Source.ctx(), Opts.Budget);
  loopir::Program Loops = loopir::lower(P);
  if (Error E = Spent.check("generating the loops"))
    return E;
  if (Opts.PrintLoops)
    loopir::print(errs(), P.Source, Loops);

  Unit U{P.Source, M, Loops, Original};
  if (Error E = emitUnit(U, P, Spent)) {
    U.discard();
    return E;
  }
  return U.Functions.front();
}
