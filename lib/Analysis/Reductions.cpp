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
  case Instruction::UserOp1:
    return Position == 2 ? RecurKind::Add : RecurKind::None;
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
  case Intrinsic::minnum:
    return RecurKind::FMin;
  case Intrinsic::maxnum:
    return RecurKind::FMax;
  case Intrinsic::minimum:
    return RecurKind::FMinimum;
  case Intrinsic::maximum:
    return RecurKind::FMaximum;
  default:
    return RecurKind::None;
  }
}

/// What it is to take \p Then where \p Compare holds, and \p Else where not.
static RecurKind extremumKind(const Op &Compare, OpId Then, OpId Else) {
  CmpInst::Predicate Holds = Compare.Predicate;
  if (Compare.Operands[0] == Else && Compare.Operands[1] == Then)
    Holds = CmpInst::getSwappedPredicate(Holds);
  else if (Compare.Operands[0] != Then || Compare.Operands[1] != Else)
    return RecurKind::None;
  switch (CmpInst::getStrictPredicate(Holds)) {
  case CmpInst::ICMP_SLT:
    return RecurKind::SMin;
  case CmpInst::ICMP_SGT:
    return RecurKind::SMax;
  case CmpInst::ICMP_ULT:
    return RecurKind::UMin;
  case CmpInst::ICMP_UGT:
    return RecurKind::UMax;
  case CmpInst::FCMP_OLT:
  case CmpInst::FCMP_ULT:
    return RecurKind::FMin;
  case CmpInst::FCMP_OGT:
  case CmpInst::FCMP_UGT:
    return RecurKind::FMax;
  default:
    return RecurKind::None;
  }
}

static bool isReorderable(const Reduction &R, const Type *Ty) {
  // Which zero or NaN wins a comparison depends on the order.
  if (R.Kind == RecurKind::FMin || R.Kind == RecurKind::FMax)
    return R.Flags.noNaNs() && R.Flags.noSignedZeros();
  if (R.Kind == RecurKind::FMinimum || R.Kind == RecurKind::FMaximum)
    return true;
  return Ty->isIntegerTy() || R.Flags.allowReassoc();
}

namespace {

/// Follows the value of a load through all the ops that use it.
class Follower {
public:
  Follower(const Statement &Stmt, OpId Load)
      : Stmt(Stmt), R{Load, 0, RecurKind::None, FastMathFlags::getFast()},
        Roles(Stmt.Ops.size()) {}

  std::optional<Reduction> run();

private:
  /// A Result is the old value with some others folded in. A Test compares one
  /// with another value.
  enum class Role : uint8_t { None, Result, Test };

  bool fold(RecurKind Kind, FastMathFlags Flags);
  bool visitComputation(OpId Id);
  bool visitStore(OpId Id);

  const Statement &Stmt;
  Reduction R;
  SmallVector<Role> Roles;
};

} // namespace

bool Follower::fold(RecurKind Kind, FastMathFlags Flags) {
  R.Flags &= Flags;
  RecurKind Earlier = std::exchange(R.Kind, Kind);
  return Kind != RecurKind::None &&
         (Earlier == RecurKind::None || Earlier == Kind);
}

bool Follower::visitComputation(OpId Id) {
  const Op &O = Stmt.Ops[Id];
  auto IsResult = [&](OpId Use) { return Roles[Use] == Role::Result; };
  Roles[Id] = Role::Result;
  R.Links.push_back(Id);
  if (O.Opcode == Instruction::Select) {
    const Op &Test = Stmt.Ops[O.Operands[0]];
    if (Roles[O.Operands[0]] == Role::Test)
      return fold(extremumKind(Test, O.Operands[1], O.Operands[2]),
                  Test.Flags | O.Flags);
    return Roles[O.Operands[0]] == Role::None && IsResult(O.Operands[1]) &&
           IsResult(O.Operands[2]);
  }
  const auto *Old = find_if(O.Operands, IsResult);
  if (O.Guard || Old == O.Operands.end() || count_if(O.Operands, [&](OpId Use) {
                                              return Roles[Use] != Role::None;
                                            }) > 1)
    return false;
  if (O.Predicate == CmpInst::BAD_ICMP_PREDICATE)
    return fold(foldKind(O, Old - O.Operands.begin()), O.Flags);
  Roles[Id] = Role::Test;
  return true;
}

bool Follower::visitStore(OpId Id) {
  const Op &O = Stmt.Ops[Id], &Load = Stmt.Ops[R.Load];
  if (std::exchange(R.Store, Id) || !sameElement(Load, O) ||
      (Load.Guard && Load.Guard != O.Guard))
    return false;
  if (!O.Guard || Roles[*O.Guard] == Role::None)
    return Roles[O.Operands[0]] == Role::Result;
  const Op &Test = Stmt.Ops[*O.Guard];
  return Roles[*O.Guard] == Role::Test &&
         fold(extremumKind(Test, O.Operands[0], R.Load), Test.Flags);
}

std::optional<Reduction> Follower::run() {
  Roles[R.Load] = Role::Result;
  for (auto [Id, O] : drop_begin(enumerate(Stmt.Ops), R.Load + 1)) {
    if (all_of(O.uses(), [&](OpId Use) { return Roles[Use] == Role::None; }))
      continue;
    if (O.K == Op::Kind::Load ||
        !(O.K == Op::Kind::Store ? visitStore(Id) : visitComputation(Id)))
      return std::nullopt;
  }
  if (!R.Store || R.Kind == RecurKind::None)
    return std::nullopt;
  R.IsReorderable = isReorderable(R, Stmt.Ops[R.Load].Ty);
  return R;
}

SmallVector<Reduction, 1> poly::findReductions(const Statement &Stmt) {
  SmallVector<Reduction, 1> Found;
  for (auto [Id, O] : enumerate(Stmt.Ops))
    if (O.K == Op::Kind::Load && any_of(Stmt.Ops, [&](const Op &Other) {
          return Other.K == Op::Kind::Store && Other.Array == O.Array;
        }))
      if (std::optional<Reduction> R = Follower(Stmt, Id).run())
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
