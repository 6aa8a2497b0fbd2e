//===- ErrnoCalls.cpp - Math calls that may set errno ---------------------===//

#include "poly/Analysis/ErrnoCalls.h"

#include "llvm/IR/Function.h"

using namespace llvm;
using namespace poly;

bool poly::onlySquareRootsSetErrno(const Scop &S) {
  return all_of(S.Statements, [](const Statement &Stmt) {
    return all_of(Stmt.Ops, [](const Op &O) {
      return !O.SetsErrno || O.Callee->getName() == "sqrt" ||
             O.Callee->getName() == "sqrtf";
    });
  });
}
