//===- IndexEmitter.h - isl expressions to LLVM IR --------------*- C++ -*-===//

#ifndef POLY_CODEGEN_INDEXEMITTER_H
#define POLY_CODEGEN_INDEXEMITTER_H

#include "poly/Support/IslContext.h"

#include "llvm/ADT/StringMap.h"
#include "llvm/IR/IRBuilder.h"

namespace poly {

/// Emits isl's integer expressions without branches. The caller sees to it
/// that they fit the type. A name may be bound to a vector, and then so is
/// whatever depends on it.
class IndexEmitter {
public:
  IndexEmitter(llvm::IRBuilderBase &B,
               const llvm::StringMap<llvm::Value *> &Names,
               llvm::IntegerType *Ty)
      : B(B), Names(Names), Ty(Ty) {}

  llvm::Value *value(const isl::ast_expr &Expr);
  llvm::Value *condition(const isl::ast_expr &Expr);

private:
  llvm::Value *emit(const isl::ast_expr &Expr);
  llvm::Value *emitBinary(isl_ast_expr_op_type Kind, llvm::Value *Left,
                          llvm::Value *Right);
  llvm::Value *shapedLike(llvm::Value *V, llvm::Value *Other);

  llvm::IRBuilderBase &B;
  const llvm::StringMap<llvm::Value *> &Names;
  llvm::IntegerType *Ty;
};

} // namespace poly

#endif
