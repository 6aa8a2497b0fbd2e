//===- Trace.cpp - Which version of a region ran --------------------------===//

#include "poly/CodeGen/Trace.h"

#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;
using namespace poly;

std::string poly::displayName(const Function &F) {
  return demangle(F.getName());
}

std::string poly::placeInTrace(const Function &F, const DebugLoc &Region) {
  return displayName(F) + ":" + std::to_string(Region ? Region.getLine() : 0);
}

/// void (ptr Printed, ptr Text, i64 Length)
static Function *printOnce(Module &M) {
  constexpr StringLiteral Name = "poly.trace";
  if (Function *Existing = M.getFunction(Name))
    return Existing;
  IRBuilder<> B(M.getContext());
  Function *F = Function::Create(
      FunctionType::get(B.getVoidTy(),
                        {B.getPtrTy(), B.getPtrTy(), B.getInt64Ty()}, false),
      GlobalValue::InternalLinkage, Name, M);
  F->addFnAttr("poly-generated");
  F->addFnAttr(Attribute::NoInline);
  F->setDoesNotThrow();
  // LLVM must not change how it is called, for Poly may run again in a link.
  appendToCompilerUsed(M, {F});
  BasicBlock *Entry = BasicBlock::Create(M.getContext(), "", F);
  BasicBlock *Print = BasicBlock::Create(M.getContext(), "print", F);
  BasicBlock *Done = BasicBlock::Create(M.getContext(), "done", F);
  B.SetInsertPoint(Entry);
  Value *Printed =
      B.CreateAtomicRMW(AtomicRMWInst::Xchg, F->getArg(0), B.getInt32(1),
                        Align(4), AtomicOrdering::Monotonic);
  B.CreateCondBr(B.CreateIsNull(Printed), Print, Done);
  B.SetInsertPoint(Print);
  constexpr int StandardError = 2;
  B.CreateCall(M.getOrInsertFunction("write", B.getInt64Ty(), B.getInt32Ty(),
                                     B.getPtrTy(), B.getInt64Ty()),
               {B.getInt32(StandardError), F->getArg(1), F->getArg(2)});
  B.CreateBr(Done);
  B.SetInsertPoint(Done);
  B.CreateRetVoid();
  return F;
}

void poly::emitTrace(IRBuilderBase &B, const DebugLoc &Region,
                     const Twine &Outcome) {
  Function &F = *B.GetInsertBlock()->getParent();
  Module &M = *F.getParent();
  std::string Line =
      ("poly: " + placeInTrace(F, Region) + ": " + Outcome + "\n").str();
  auto *Printed = new GlobalVariable(M, B.getInt32Ty(), /*isConstant=*/false,
                                     GlobalValue::InternalLinkage,
                                     B.getInt32(0), "poly.traced");
  B.CreateCall(printOnce(M), {Printed, B.CreateGlobalString(Line, "poly.line"),
                              B.getInt64(Line.size())});
}
