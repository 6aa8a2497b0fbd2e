//===- Emulation.cpp - A kernel as a function of the host -----------------===//

#include "poly/CodeGen/Gpu/Launch.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;
using namespace poly;

Function *gpu::emulate(Function &Kernel, Unit &Host) {
  Function *Emulated = Host.addFunction(Kernel.getFunctionType(), ".kernel");
  Emulated->setSubprogram(nullptr);
  Emulated->splice(Emulated->end(), &Kernel);
  Kernel.getArg(0)->replaceAllUsesWith(Emulated->getArg(0));
  redeclareCallees(*Emulated);

  IRBuilder<> B(Kernel.getContext());
  FunctionCallee Check = Emulated->getParent()->getOrInsertFunction(
      "polyDeviceAccess", B.getVoidTy(), B.getPtrTy(), B.getInt32Ty(),
      B.getInt32Ty(), B.getInt32Ty());
  for (Instruction &I : instructions(Emulated)) {
    Value *Address = getLoadStorePointerOperand(&I);
    if (!Address || isa<AllocaInst, Argument>(getUnderlyingObject(Address)))
      continue;
    B.SetInsertPoint(&I);
    B.CreateCall(
        Check,
        {Address,
         B.getInt32(I.getDataLayout().getTypeStoreSize(getLoadStoreType(&I))),
         B.getInt32(getLoadStoreAlignment(&I).value()),
         B.getInt32(isa<StoreInst>(I))});
  }
  return Emulated;
}
