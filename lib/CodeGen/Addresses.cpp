//===- Addresses.cpp - From subscripts to pointers ------------------------===//

#include "poly/CodeGen/Addresses.h"

using namespace llvm;
using namespace poly;

std::string poly::bufferName(ArrayId Array) {
  return "_buffer" + std::to_string(Array);
}

std::string poly::strideName(ArrayId Array, unsigned Dimension) {
  return bufferName(Array) + "stride" + std::to_string(Dimension);
}

Value *poly::strideOf(Frame &F, ArrayId Id, unsigned Dimension) {
  const Array &A = F.U.S.Arrays[Id];
  if (Value *LaidOut = F.Names.lookup(strideName(Id, Dimension)))
    return LaidOut;
  if (A.Kind == Array::Storage::Local)
    return F.constant(F.U.LocalStrides.at(Id)[Dimension]);
  const Stride &Bytes = A.Strides[Dimension];
  if (!Bytes.Input)
    return F.constant(Bytes.Factor);
  return F.B.CreateMul(F.Names.at(F.U.S.Inputs[*Bytes.Input].Name),
                       F.constant(Bytes.Factor));
}

static Value *loadRow(IRBuilderBase &B, Value *Entry, Value *Mask) {
  Type *Ty = Entry->getType();
  if (Ty->isVectorTy())
    return B.CreateMaskedGather(Ty, Entry, Align(1), Mask);
  // Generated functions are never inlined, so the table is constant to them.
  LoadInst *Row = B.CreateAlignedLoad(Ty, Entry, Align(1));
  Row->setMetadata(LLVMContext::MD_invariant_load,
                   MDNode::get(B.getContext(), {}));
  return Row;
}

Value *poly::addressOf(Frame &F, ArrayId Id, ArrayRef<Value *> Subscripts,
                       Value *Mask) {
  const Array &A = F.U.S.Arrays[Id];
  // A buffer stands in for a Local array, and for a thread's partial results.
  Value *Pointer = F.Names.lookup(bufferName(Id));
  if (!Pointer)
    Pointer = F.Names.at(F.U.S.Inputs[A.Base].Name);
  for (auto [Dimension, Subscript] : enumerate(Subscripts)) {
    Value *Stride = strideOf(F, Id, Dimension);
    if (auto *Shape = dyn_cast<VectorType>(Subscript->getType()))
      Stride = F.B.CreateVectorSplat(Shape->getElementCount(), Stride);
    Pointer = F.B.CreatePtrAdd(Pointer, F.B.CreateMul(Subscript, Stride));
    if (A.Kind == Array::Storage::Rows && Dimension == 0)
      Pointer = loadRow(F.B, Pointer, Mask);
  }
  return Pointer;
}
