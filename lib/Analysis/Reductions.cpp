//===- Reductions.cpp - Updates that fold values into one -----------------===//

#include "poly/Analysis/Reductions.h"
#include "poly/Analysis/AccessPattern.h"

#include "llvm/IR/Function.h"
#include "llvm/IR/Intrinsics.h"

using namespace llvm;
using namespace poly;

/// How \p User folds new values into its operand number \p Position.
static RecurKind foldKind(const Op &User, unsigned Position) {
  if (User.K != Op::Kind::Compute)
    return RecurKind::None;
  switch (User.Opcode) {
  case Instruction::Add:
    return RecurKind::Add;
  case Instruction::Sub:
    return Position == 0 ? RecurKind::Add : RecurKind::None;
  case Instruction::Mul:
    return RecurKind::Mul;
  case Instruction::And:
    return RecurKind::And;
  case Instruction::Or:
    return RecurKind::Or;
  case Instruction::Xor:
    return RecurKind::Xor;
  case Instruction::FAdd:
    return RecurKind::FAdd;
  case Instruction::FSub:
    return Position == 0 ? RecurKind::FAdd : RecurKind::None;
  case Instruction::FMul:
    return RecurKind::FMul;
  case Instruction::Call:
    break;
  default:
    return RecurKind::None;
  }
  switch (User.Callee->getIntrinsicID()) {
  case Intrinsic::fmuladd:
    return Position == 2 ? RecurKind::FAdd : RecurKind::None;
  case Intrinsic::smin:
    return RecurKind::SMin;
  case Intrinsic::smax:
    return RecurKind::SMax;
  case Intrinsic::umin:
    return RecurKind::UMin;
  case Intrinsic::umax:
    return RecurKind::UMax;
  default:
    return RecurKind::None;
  }
}

static std::optional<OpId> onlyUser(const Statement &Stmt, OpId Value) {
  SmallVector<OpId, 2> Users;
  for (auto [Id, O] : enumerate(Stmt.Ops))
    Users.append(llvm::count(O.uses(), Value), Id);
  return Users.size() == 1 ? std::optional(Users.front()) : std::nullopt;
}

static std::optional<Reduction> followFrom(const Statement &Stmt, OpId Load) {
  Reduction R{Load, 0, RecurKind::None, FastMathFlags::getFast()};
  for (OpId Value = Load; auto Next = onlyUser(Stmt, Value); Value = *Next) {
    const Op &User = Stmt.Ops[*Next];
    const auto *Operand = find(User.Operands, Value);
    if (Operand == User.Operands.end() || User.Guard)
      return std::nullopt;
    if (User.K == Op::Kind::Store) {
      if (R.Kind == RecurKind::None || !sameElement(Stmt.Ops[Load], User))
        return std::nullopt;
      R.Store = *Next;
      R.IsReorderable = User.Ty->isIntegerTy() || R.Flags.allowReassoc();
      return R;
    }
    RecurKind Kind = foldKind(User, Operand - User.Operands.begin());
    if (Kind == RecurKind::None || (Value != Load && Kind != R.Kind))
      return std::nullopt;
    R.Kind = Kind;
    R.Flags &= User.Flags;
    R.Links.push_back(*Next);
  }
  return std::nullopt;
}

SmallVector<Reduction, 1> poly::findReductions(const Statement &Stmt) {
  SmallVector<Reduction, 1> Found;
  for (auto [Id, O] : enumerate(Stmt.Ops))
    if (O.K == Op::Kind::Load && !O.Guard)
      if (std::optional<Reduction> R = followFrom(Stmt, Id))
        Found.push_back(*R);

  // Another access to the element would see partial results. No dependence
  // tells of a store that meets it within one instance.
  erase_if(Found, [&](const Reduction &R) {
    const Op &Result = Stmt.Ops[R.Store];
    return count_if(Stmt.Ops, [&](const Op &O) {
             return (O.isAccess() && sameElement(O, Result)) ||
                    (O.K == Op::Kind::Store && O.Array == Result.Array &&
                     !offsetBetween(O, Result));
           }) != 2;
  });
  return Found;
}
