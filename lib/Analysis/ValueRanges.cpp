//===- ValueRanges.cpp - The values that integer ops can take -------------===//

#include "poly/Analysis/ValueRanges.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/Function.h"
#include "llvm/IR/Intrinsics.h"

using namespace llvm;
using namespace poly;

static ConstantRange rangeOf(const Op &O, ArrayRef<ConstantRange> Earlier) {
  unsigned Bits = O.Ty->isIntegerTy() ? O.Ty->getIntegerBitWidth() : 1;
  if (!O.Ty->isIntegerTy())
    return ConstantRange::getFull(Bits);
  if (const auto *Known = dyn_cast_if_present<ConstantInt>(O.Constant))
    return Known->getValue();
  auto Operands =
      map_to_vector(O.Operands, [&](OpId Id) { return Earlier[Id]; });
  if (is_contained({Instruction::ZExt, Instruction::SExt, Instruction::Trunc},
                   O.Opcode))
    return Operands[0].castOp(Instruction::CastOps(O.Opcode), Bits);
  if (Instruction::isBinaryOp(O.Opcode))
    return Operands[0].binaryOp(Instruction::BinaryOps(O.Opcode), Operands[1]);
  if (O.Opcode == Instruction::Select)
    return Operands[1].unionWith(Operands[2]);
  if (O.Callee && is_contained({Intrinsic::smin, Intrinsic::smax,
                                Intrinsic::umin, Intrinsic::umax},
                               O.Callee->getIntrinsicID()))
    return ConstantRange::intrinsic(O.Callee->getIntrinsicID(), Operands);
  return ConstantRange::getFull(Bits);
}

std::vector<ConstantRange> poly::rangesOf(const Statement &Stmt) {
  std::vector<ConstantRange> Ranges;
  Ranges.reserve(Stmt.Ops.size());
  for (const Op &O : Stmt.Ops)
    Ranges.push_back(rangeOf(O, Ranges));
  return Ranges;
}
