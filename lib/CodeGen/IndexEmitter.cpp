//===- IndexEmitter.cpp - isl expressions to LLVM IR ----------------------===//

#include "poly/CodeGen/IndexEmitter.h"

#include <isl/val.h>

using namespace llvm;
using namespace poly;

/// Reads the digits in place: arithmetic on them could run out of budget.
static APInt toAPInt(const isl::val &V, unsigned Bits) {
  int Words = std::max(1, isl_val_n_abs_num_chunks(V.get(), sizeof(uint64_t)));
  SmallVector<uint64_t, 2> Digits(Words);
  isl_val_get_abs_num_chunks(V.get(), sizeof(uint64_t), Digits.data());
  APInt Magnitude(Bits, Digits);
  return holds(V.is_neg()) ? -Magnitude : Magnitude;
}

Value *IndexEmitter::value(const isl::ast_expr &Expr) {
  Value *V = emit(Expr);
  if (!V->getType()->isIntOrIntVectorTy(1))
    return V;
  return B.CreateZExt(V, V->getType()->getWithNewType(Ty));
}

Value *IndexEmitter::condition(const isl::ast_expr &Expr) {
  Value *V = emit(Expr);
  return V->getType()->isIntOrIntVectorTy(1) ? V : B.CreateIsNotNull(V);
}

Value *IndexEmitter::shapedLike(Value *V, Value *Other) {
  auto *Shape = dyn_cast<VectorType>(Other->getType());
  if (!Shape || V->getType()->isVectorTy())
    return V;
  return B.CreateVectorSplat(Shape->getElementCount(), V);
}

Value *IndexEmitter::emit(const isl::ast_expr &Expr) {
  switch (isl_ast_expr_get_type(Expr.get())) {
  case isl_ast_expr_error: // The caller's Budget has failed.
    return PoisonValue::get(Ty);
  case isl_ast_expr_int:
    return ConstantInt::get(Ty, toAPInt(Expr.val(), Ty->getBitWidth()));
  case isl_ast_expr_id: {
    Value *V = Names.at(Expr.id().name());
    return B.CreateSExtOrTrunc(V, V->getType()->getWithNewType(Ty));
  }
  case isl_ast_expr_op:
    break;
  }

  isl_ast_expr_op_type Kind = isl_ast_expr_op_get_type(Expr.get());
  if (Kind == isl_ast_expr_op_minus)
    return B.CreateNSWNeg(value(Expr.op_arg(0)));
  if (Kind == isl_ast_expr_op_select || Kind == isl_ast_expr_op_cond) {
    Value *Test = condition(Expr.op_arg(0));
    Value *Yes = shapedLike(value(Expr.op_arg(1)), Test);
    Value *No = shapedLike(value(Expr.op_arg(2)), Yes);
    return B.CreateSelect(Test, shapedLike(Yes, No), No);
  }

  bool Logical = is_contained({isl_ast_expr_op_and, isl_ast_expr_op_and_then,
                               isl_ast_expr_op_or, isl_ast_expr_op_or_else},
                              Kind);
  auto Operand = [&](int I) {
    return Logical ? condition(Expr.op_arg(I)) : value(Expr.op_arg(I));
  };
  Value *Result = Operand(0);
  for (int I = 1, E = isl_ast_expr_op_get_n_arg(Expr.get()); I < E; ++I) {
    Value *Next = shapedLike(Operand(I), Result);
    Result = emitBinary(Kind, shapedLike(Result, Next), Next);
  }
  return Result;
}

Value *IndexEmitter::emitBinary(isl_ast_expr_op_type Kind, Value *Left,
                                Value *Right) {
  switch (Kind) {
  case isl_ast_expr_op_and:
  case isl_ast_expr_op_and_then:
    return B.CreateLogicalAnd(Left, Right);
  case isl_ast_expr_op_or:
  case isl_ast_expr_op_or_else:
    return B.CreateLogicalOr(Left, Right);
  case isl_ast_expr_op_max:
    return B.CreateBinaryIntrinsic(Intrinsic::smax, Left, Right);
  case isl_ast_expr_op_min:
    return B.CreateBinaryIntrinsic(Intrinsic::smin, Left, Right);
  case isl_ast_expr_op_add:
    return B.CreateNSWAdd(Left, Right);
  case isl_ast_expr_op_sub:
    return B.CreateNSWSub(Left, Right);
  case isl_ast_expr_op_mul:
    return B.CreateNSWMul(Left, Right);
  case isl_ast_expr_op_div:
  case isl_ast_expr_op_pdiv_q:
    return B.CreateSDiv(Left, Right);
  case isl_ast_expr_op_pdiv_r:
  case isl_ast_expr_op_zdiv_r:
    return B.CreateSRem(Left, Right);
  case isl_ast_expr_op_fdiv_q: {
    // The divisor is positive, so a negative remainder means rounding up.
    Value *RoundedUp = B.CreateIsNeg(B.CreateSRem(Left, Right));
    return B.CreateNSWAdd(B.CreateSDiv(Left, Right),
                          B.CreateSExt(RoundedUp, Left->getType()));
  }
  case isl_ast_expr_op_eq:
    return B.CreateICmpEQ(Left, Right);
  case isl_ast_expr_op_le:
    return B.CreateICmpSLE(Left, Right);
  case isl_ast_expr_op_lt:
    return B.CreateICmpSLT(Left, Right);
  case isl_ast_expr_op_ge:
    return B.CreateICmpSGE(Left, Right);
  case isl_ast_expr_op_gt:
    return B.CreateICmpSGT(Left, Right);
  default:
    llvm_unreachable("not an integer expression");
  }
}
