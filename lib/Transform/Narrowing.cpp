//===- Narrowing.cpp - Integer arithmetic in fewer bits -------------------===//
//
// An int that is made of bytes gets a twin of 16 bits if its range fits them.
// A sum of unsigned bytes also gets one of 8 bits that stops at 255, which is
// as good as the sum for comparing it with less. Ops that nothing uses any more
// are never emitted.
//
//===----------------------------------------------------------------------===//

#include "poly/Transform/Narrowing.h"
#include "poly/Analysis/ValueRanges.h"

#include "llvm/IR/Constants.h"
#include "llvm/IR/Instructions.h"

using namespace llvm;
using namespace poly;

static constexpr unsigned HalfBits = 16, ByteBits = 8;

namespace {

/// What has become of one op.
struct Twins {
  OpId Whole = 0;
  std::optional<OpId> Half, Saturated;
  /// Of an integer.
  std::optional<ConstantRange> Range;
};

class Narrower {
public:
  explicit Narrower(const Statement &Stmt)
      : Old(Stmt.Ops), Ranges(rangesOf(Stmt)) {}

  std::vector<Op> run();

private:
  const Twins &operand(const Op &O, unsigned Place) const {
    return Done[O.Operands[Place]];
  }
  OpId add(Op O);
  OpId compute(unsigned Opcode, Type *Ty, ArrayRef<OpId> Operands,
               CmpInst::Predicate Predicate = CmpInst::BAD_ICMP_PREDICATE);
  OpId constant(Type *Ty, int64_t Value);
  std::optional<OpId> half(const Op &O);
  std::optional<OpId> saturated(const Op &O);
  std::optional<OpId> comparison(const Op &O);
  OpId renumbered(Op O);

  ArrayRef<Op> Old;
  std::vector<ConstantRange> Ranges;
  std::vector<Op> New;
  std::vector<Twins> Done;
};

} // namespace

static bool isExtension(const Op &O) {
  return O.Opcode == Instruction::ZExt || O.Opcode == Instruction::SExt;
}

OpId Narrower::add(Op O) {
  New.push_back(std::move(O));
  return New.size() - 1;
}

OpId Narrower::compute(unsigned Opcode, Type *Ty, ArrayRef<OpId> Operands,
                       CmpInst::Predicate Predicate) {
  return add({.K = Op::Kind::Compute,
              .Ty = Ty,
              .Operands = to_vector<3>(Operands),
              .Opcode = Opcode,
              .Predicate = Predicate});
}

OpId Narrower::constant(Type *Ty, int64_t Value) {
  return add({.Ty = Ty, .Constant = ConstantInt::getSigned(Ty, Value)});
}

/// For an op whose range fits. The low bits of these operations' results come
/// from the low bits of their operands alone.
std::optional<OpId> Narrower::half(const Op &O) {
  Type *Ty = O.Ty->getWithNewBitWidth(HalfBits);
  if (O.K == Op::Kind::Constant)
    return constant(Ty, cast<ConstantInt>(O.Constant)->getSExtValue());
  if (isExtension(O) && operand(O, 0).Range->getBitWidth() < HalfBits)
    return compute(O.Opcode, Ty, operand(O, 0).Whole);
  if (!Instruction::isBinaryOp(O.Opcode) || !operand(O, 0).Half ||
      !operand(O, 1).Half)
    return std::nullopt;
  if (is_contained({Instruction::Add, Instruction::Sub, Instruction::Mul,
                    Instruction::And, Instruction::Or, Instruction::Xor},
                   O.Opcode) ||
      (O.Opcode == Instruction::Shl &&
       operand(O, 1).Range->getUnsignedMax().ult(HalfBits)))
    return compute(O.Opcode, Ty, {*operand(O, 0).Half, *operand(O, 1).Half});
  return std::nullopt;
}

/// For an op whose range fits 16 bits, so that a sum has not wrapped.
std::optional<OpId> Narrower::saturated(const Op &O) {
  if (O.Opcode == Instruction::ZExt &&
      operand(O, 0).Range->getBitWidth() == ByteBits)
    return operand(O, 0).Whole;
  if (O.Opcode != Instruction::Add || !operand(O, 0).Saturated ||
      !operand(O, 1).Saturated)
    return std::nullopt;
  // LLVM makes one instruction of this.
  Type *Ty = O.Ty->getWithNewBitWidth(ByteBits);
  OpId Left = *operand(O, 0).Saturated, Right = *operand(O, 1).Saturated;
  OpId Sum = compute(Instruction::Add, Ty, {Left, Right});
  OpId Wrapped = compute(Instruction::ICmp, Ty->getWithNewBitWidth(1),
                         {Sum, Left}, CmpInst::ICMP_ULT);
  return compute(Instruction::Select, Ty, {Wrapped, constant(Ty, -1), Sum});
}

std::optional<OpId> Narrower::comparison(const Op &O) {
  const Twins &Left = operand(O, 0), &Right = operand(O, 1);
  if (!Left.Half || !Right.Half)
    return std::nullopt;
  const APInt *Limit = Right.Range->getSingleElement();
  if (!Left.Saturated || !Limit || Limit->uge(UINT8_MAX))
    return compute(O.Opcode, O.Ty, {*Left.Half, *Right.Half}, O.Predicate);
  return compute(
      O.Opcode, O.Ty,
      {*Left.Saturated, constant(New[*Left.Saturated].Ty,
                                 Limit->trunc(ByteBits).getSExtValue())},
      ICmpInst::getUnsignedPredicate(O.Predicate));
}

OpId Narrower::renumbered(Op O) {
  for (OpId &Operand : O.Operands)
    Operand = Done[Operand].Whole;
  if (O.Guard)
    O.Guard = Done[*O.Guard].Whole;
  for (Subscript &Sub : O.Subscripts)
    if (Sub.Computed)
      Sub.Computed = Done[*Sub.Computed].Whole;
  return add(std::move(O));
}

std::vector<Op> Narrower::run() {
  for (const Op &O : Old) {
    Twins T;
    if (O.Ty->isIntegerTy())
      T.Range = Ranges[Done.size()];
    if (T.Range && T.Range->getBitWidth() > HalfBits &&
        T.Range->getMinSignedBits() <= HalfBits) {
      T.Half = half(O);
      T.Saturated = saturated(O);
    }
    std::optional<OpId> Narrow;
    if (O.Opcode == Instruction::ICmp)
      Narrow = comparison(O);
    else if (T.Half && Instruction::isBinaryOp(O.Opcode))
      Narrow = compute(Instruction::SExt, O.Ty, *T.Half);
    T.Whole = Narrow ? *Narrow : renumbered(O);
    Done.push_back(std::move(T));
  }
  return std::move(New);
}

void poly::narrowIntegers(Statement &Stmt) { Stmt.Ops = Narrower(Stmt).run(); }
