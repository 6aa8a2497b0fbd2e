//===- MathCalls.cpp - Calls to the math library from vector code ---------===//

#include "poly/CodeGen/BodyEmitter.h"
#include "poly/CodeGen/Errno.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/Analysis/VectorUtils.h"
#include "llvm/IR/Module.h"

using namespace llvm;
using namespace poly;

/// \p At are the counters of the instance.
Value *BodyEmitter::callScalar(OpId Id, ArrayRef<Value *> Args,
                               ArrayRef<Value *> At) {
  const Op &O = Stmt.Ops[Id];
  auto Call = [&]() -> Value * {
    CallInst *Made = F.B.CreateCall(O.Callee, Args);
    Made->setCallingConv(O.Callee->getCallingConv());
    if (!O.SetsErrno)
      Made->setDoesNotAccessMemory();
    return Made;
  };
  return O.SetsErrno ? callNotingErrno(F, Stmt, Id, At, Call) : Call();
}

/// One loop of calls, so that the vectors around it are saved only once.
Value *BodyEmitter::callForEachLane(OpId Id, ArrayRef<Value *> Args,
                                    Value *Mask) {
  Type *Ty = Stmt.Ops[Id].Ty;
  auto InMemory = [&](Type *Element) {
    // In a vector, truth values are packed.
    return Element->isIntegerTy(1) ? F.B.getInt8Ty() : Element;
  };
  auto Spill = [&](Value *V) {
    Type *Whole = widen(InMemory(V->getType()->getScalarType()));
    return F.variable(Whole, F.B.CreateZExt(widen(V), Whole));
  };
  auto Slots = map_to_vector(Args, Spill);
  Value *Wanted = Mask ? Spill(F.B.CreateFreeze(Mask)) : nullptr;
  Value *Results = Spill(Constant::getNullValue(Ty));

  F.forEach(
      {F.constant(0), F.constant(Shape.Width - 1)}, F.constant(1),
      [&](Value *Lane) {
        auto Take = [&](Value *Slot, Type *Element) {
          Type *Stored = InMemory(Element);
          return F.B.CreateTrunc(
              F.B.CreateLoad(Stored, F.B.CreateGEP(Stored, Slot, Lane)),
              Element);
        };
        F.ifThen(Mask ? Take(Wanted, F.B.getInt1Ty()) : F.B.getTrue(), [&] {
          SmallVector<Value *, 4> Own, At;
          for (auto [Slot, Arg] : zip(Slots, Args))
            Own.push_back(Take(Slot, Arg->getType()->getScalarType()));
          for (auto [Counter, Step] : zip(Counters, Shape.Along->Step))
            At.push_back(F.B.CreateNSWAdd(
                Counter, F.B.CreateNSWMul(Lane, F.constant(Step))));
          F.B.CreateStore(F.B.CreateZExt(callScalar(Id, Own, At), InMemory(Ty)),
                          F.B.CreateGEP(InMemory(Ty), Results, Lane));
        });
      });
  return F.B.CreateTrunc(F.read(Results), widen(Ty));
}

Value *BodyEmitter::callVariant(OpId Id, const VecDesc &Variant,
                                ArrayRef<Value *> Args, Value *Mask) {
  const Op &O = Stmt.Ops[Id];
  unsigned Width = Variant.getVectorizationFactor().getFixedValue();
  Type *Ty = FixedVectorType::get(O.Ty, Width);
  FunctionCallee Callee = F.Fn->getParent()->getOrInsertFunction(
      Variant.getVectorFnName(),
      FunctionType::get(Ty, SmallVector<Type *, 2>(Args.size(), Ty), false));
  CallingConv::ID Convention =
      Variant.getCallingConv().value_or(CallingConv::C);
  if (auto *Declared = dyn_cast<Function>(Callee.getCallee()))
    Declared->setCallingConv(Convention);

  // A lane that does not run gets a value that is fine for every function.
  auto Harmless = map_to_vector(Args, [&](Value *Arg) {
    return Mask ? F.B.CreateSelect(Mask, Arg,
                                   ConstantFP::get(Arg->getType(), 0.5))
                : Arg;
  });
  auto Call = [&] {
    SmallVector<Value *> Parts;
    for (unsigned First = 0; First < Shape.Width; First += Width) {
      CallInst *Made =
          F.B.CreateCall(Callee, map_to_vector(Harmless, [&](Value *Arg) {
                           return F.B.CreateShuffleVector(
                               Arg, createSequentialMask(First, Width, 0));
                         }));
      Made->setCallingConv(Convention);
      Made->setDoesNotThrow();
      Parts.push_back(Made);
    }
    return Parts.size() == 1 ? Parts.front() : concatenateVectors(F.B, Parts);
  };
  return O.SetsErrno ? callNotingErrno(F, Stmt, Id, Counters, Call) : Call();
}
