//===- RareCalls.cpp - Calls kept off the vector path ---------------------===//

#include "poly/CodeGen/RareCalls.h"

#include "llvm/IR/MDBuilder.h"

using namespace llvm;
using namespace poly;

static Value *callFor(IRBuilderBase &B, const Op &O, ArrayRef<Value *> Args) {
  CallInst *Call = B.CreateCall(O.Callee, Args);
  Call->setDoesNotAccessMemory();
  unsigned Part = O.RarePart.value_or(0);
  return Call->getType()->isVectorTy() ? B.CreateExtractElement(Call, Part)
                                       : B.CreateExtractValue(Call, Part);
}

Value *poly::emitRareCall(IRBuilderBase &Caller, const Op &O,
                          ArrayRef<Value *> Args, Value *IsNeeded) {
  // The caller's builder may simplify, which unfinished phis would mislead.
  IRBuilder<> B(Caller.GetInsertBlock());
  B.SetCurrentDebugLocation(Caller.getCurrentDebugLocation());
  LLVMContext &Context = B.getContext();
  BasicBlock *Before = B.GetInsertBlock();
  BasicBlock *Rare = BasicBlock::Create(Context, "rare", Before->getParent());
  BasicBlock *After = BasicBlock::Create(Context, "usual", Before->getParent());
  B.CreateCondBr(IsNeeded ? IsNeeded : B.getTrue(), Rare, After,
                 MDBuilder(Context).createUnlikelyBranchWeights());
  B.SetInsertPoint(Rare);
  Type *Ty = Args.front()->getType();
  Value *Result = nullptr;
  if (auto *Vector = dyn_cast<FixedVectorType>(Ty)) {
    PHINode *Lane = B.CreatePHI(B.getInt32Ty(), 2), *SoFar = B.CreatePHI(Ty, 2);
    SmallVector<Value *, 4> Scalars;
    for (Value *Arg : Args)
      Scalars.push_back(B.CreateExtractElement(Arg, Lane));
    Result = B.CreateInsertElement(SoFar, callFor(B, O, Scalars), Lane);
    Value *Next = B.CreateAdd(Lane, B.getInt32(1));
    Lane->addIncoming(B.getInt32(0), Before);
    Lane->addIncoming(Next, Rare);
    SoFar->addIncoming(Constant::getNullValue(Ty), Before);
    SoFar->addIncoming(Result, Rare);
    Instruction *Latch = B.CreateCondBr(
        B.CreateICmpEQ(Next, B.getInt32(Vector->getNumElements())), After,
        Rare);
    MDNode *Loop = MDNode::getDistinct(
        Context,
        {nullptr,
         MDNode::get(Context,
                     MDString::get(Context, "llvm.loop.unroll.disable"))});
    Loop->replaceOperandWith(0, Loop);
    Latch->setMetadata(LLVMContext::MD_loop, Loop);
  } else {
    Result = callFor(B, O, Args);
    B.CreateBr(After);
  }
  B.SetInsertPoint(After);
  PHINode *Merged = B.CreatePHI(Ty, 2);
  Merged->addIncoming(Constant::getNullValue(Ty), Before);
  Merged->addIncoming(Result, Rare);
  Caller.SetInsertPoint(After);
  return Merged;
}
