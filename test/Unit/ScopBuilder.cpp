//===- ScopBuilder.cpp - Scops from a few lines of text -------------------===//

#include "ScopBuilder.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/Intrinsics.h"

using namespace llvm;
using namespace poly;

ScopBuilder::ScopBuilder(Module &M, isl::ctx Ctx)
    : M(M), Real(Type::getDoubleTy(M.getContext())) {
  S.Inputs.push_back({"n", Type::getInt64Ty(M.getContext())});
  S.Context = isl::set(Ctx, "[n] -> { : n > 0 }");
}

Op ScopBuilder::access(StringRef Tuple, StringRef Word) {
  Op O{Word.consume_front("=") ? Op::Kind::Store : Op::Kind::Load, Real};
  O.Alignment = Align(sizeof(double));
  auto [Name, Subscripts] = Word.drop_back().split('[');
  for (StringRef Each : split(Subscripts, ','))
    if (!Each.empty())
      O.Subscripts.push_back({isl::pw_aff(
          S.ctx(), ("[n] -> { " + Tuple + " -> [(" + Each + ")] }").str())});

  O.Array = find_if(S.Arrays, [&](const Array &A) { return A.Name == Name; }) -
            S.Arrays.begin();
  if (O.Array < S.Arrays.size())
    return O;
  Array New{Name.str(), Array::Storage::Local, unsigned(O.Subscripts.size()),
            sizeof(double)};
  if (!Name.starts_with("_")) {
    New.Kind = Array::Storage::Strided;
    New.Base = S.Inputs.size();
    S.Inputs.push_back({Name.str(), PointerType::get(M.getContext(), 0)});
    New.Strides.assign(New.Rank, {sizeof(double), 0});
    New.Strides.back().Input.reset();
  }
  S.Arrays.push_back(New);
  return O;
}

Op ScopBuilder::compute(StringRef Word, SmallVectorImpl<OpId> &Stack) {
  Op O{Op::Kind::Compute, Real};
  O.Opcode = StringSwitch<unsigned>(Word)
                 .Case("+", Instruction::FAdd)
                 .Case("-", Instruction::FSub)
                 .Case("*", Instruction::FMul)
                 .Case("/", Instruction::FDiv)
                 .Case("neg", Instruction::FNeg)
                 .Default(Instruction::Call);
  unsigned Arity = O.Opcode == Instruction::FNeg ? 1 : 2;
  if (O.Opcode == Instruction::Call) {
    O.Callee = Intrinsic::getOrInsertDeclaration(
        &M, Word == "fma" ? Intrinsic::fmuladd : Intrinsic::sqrt, Real);
    Arity = O.Callee->arg_size();
  }
  O.Operands.assign(Stack.end() - Arity, Stack.end());
  Stack.pop_back_n(Arity);
  return O;
}

ScopBuilder &ScopBuilder::add(ArrayRef<unsigned> Position, StringRef Domain,
                              StringRef Body) {
  std::string Named = "S" + std::to_string(S.Statements.size()) + Domain.str();
  Statement Stmt{isl::set(S.ctx(), "[n] -> { " + Named + " }"),
                 SmallVector<unsigned, 4>(Position)};
  SmallVector<OpId> Stack;
  for (StringRef Word : split(Body, ' ')) {
    Op O{Op::Kind::Constant, Real};
    if (Word.ends_with("]"))
      O = access(StringRef(Named).split(':').first, Word);
    else if (isDigit(Word.front()))
      O.Constant = ConstantFP::get(Real, Word);
    else
      O = compute(Word, Stack);
    if (O.K == Op::Kind::Store)
      O.Operands.push_back(Stack.pop_back_val());
    else
      Stack.push_back(Stmt.Ops.size());
    Stmt.Ops.push_back(O);
  }
  S.Statements.push_back(Stmt);
  return *this;
}
