//===- Scop.cpp - A region as a small program of its own ------------------===//

#include "poly/Analysis/Scop.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/Function.h"

#include <isl/aff.h>
#include <isl/map.h>
#include <isl/set.h>

using namespace llvm;
using namespace poly;

SmallVector<OpId, 4> Op::uses() const {
  SmallVector<OpId, 4> Uses(Operands.begin(), Operands.end());
  if (Guard)
    Uses.push_back(*Guard);
  for (const Subscript &Sub : Subscripts)
    if (Sub.Computed)
      Uses.push_back(*Sub.Computed);
  return Uses;
}

std::string Statement::name() const {
  return StringRef(isl_set_get_tuple_name(Domain.get())).str();
}

bool Statement::setsErrno() const {
  return any_of(Ops, [](const Op &O) { return O.SetsErrno; });
}

isl::map poly::accessRelation(const Scop &S, const Statement &Stmt,
                              const Op &Access) {
  isl_map *Relation = isl_map_from_domain(Stmt.Domain.copy());
  for (const Subscript &Sub : Access.Subscripts)
    Relation = Sub.Computed
                   ? isl_map_add_dims(Relation, isl_dim_out, 1)
                   : isl_map_flat_range_product(
                         Relation, isl_map_from_pw_aff(Sub.Affine.copy()));
  return isl::manage(isl_map_set_tuple_name(
      Relation, isl_dim_out, S.Arrays[Access.Array].Name.c_str()));
}

bool poly::isExact(const Op &Access) {
  return !Access.Guard && none_of(Access.Subscripts, [](const Subscript &Sub) {
    return Sub.Computed.has_value();
  });
}

/// Takes isl's text for an object and drops the list of parameters.
static std::string withoutParameters(char *Printed) {
  StringRef Text(Printed);
  std::string Result = Text.substr(Text.find('{')).str();
  free(Printed);
  return Result;
}

/// `i0 + 1` for a function of one piece, and isl's text for any other.
static std::string toString(const isl::pw_aff &Value) {
  std::string Text = withoutParameters(isl_pw_aff_to_str(Value.get()));
  size_t Begin = Text.find("[("), End = Text.rfind(")]");
  if (isl_pw_aff_n_piece(Value.get()) != 1 || Begin == std::string::npos)
    return Text;
  return Text.substr(Begin + 2, End - Begin - 2);
}

static void printArray(raw_ostream &OS, const Scop &S, const Array &A) {
  OS << "  array " << A.Name << ": rank " << A.Rank << ", " << A.ElementBytes
     << " bytes, ";
  if (A.Kind == Array::Storage::Local) {
    OS << "local\n";
    return;
  }
  OS << (A.Kind == Array::Storage::Rows ? "rows at " : "at ")
     << S.Inputs[A.Base].Name << ", strides [";
  interleaveComma(A.Strides, OS, [&](const Stride &Step) {
    OS << Step.Factor;
    if (Step.Input)
      OS << " * " << S.Inputs[*Step.Input].Name;
  });
  static constexpr StringLiteral OnEntry[] = {"", ", zeros on entry",
                                              ", undefined on entry"};
  OS << ']' << (A.Dies ? ", dies" : "") << OnEntry[to_underlying(A.OnEntry)]
     << (A.LacksMemory ? ", not allocated\n" : "\n");
}

static void printElement(raw_ostream &OS, const Scop &S, const Op &Access) {
  OS << S.Arrays[Access.Array].Name << '[';
  interleaveComma(Access.Subscripts, OS, [&](const Subscript &Sub) {
    if (Sub.Computed)
      OS << '%' << *Sub.Computed;
    else
      OS << toString(Sub.Affine);
  });
  OS << ']';
}

static void printComputation(raw_ostream &OS, const Op &O) {
  if (O.Callee)
    OS << O.Callee->getName() << (O.SetsErrno ? " errno" : "");
  else if (O.Dot)
    OS << "dot." << "us"[O.Dot->IsSigned[0]] << "us"[O.Dot->IsSigned[1]]
       << O.Dot->Bits;
  else
    OS << Instruction::getOpcodeName(O.Opcode);
  if (O.RarePart)
    OS << '.' << *O.RarePart;
  if (O.Predicate != CmpInst::BAD_ICMP_PREDICATE)
    OS << ' ' << CmpInst::getPredicateName(O.Predicate);
  OS << O.Flags << ' ';
  interleaveComma(O.Operands, OS, [&](OpId Id) { OS << '%' << Id; });
}

static void printOp(raw_ostream &OS, const Scop &S, const Op &O, OpId Id) {
  OS << "    ";
  if (O.K != Op::Kind::Store)
    OS << '%' << Id << " = " << *O.Ty << ' ';
  switch (O.K) {
  case Op::Kind::Constant:
    O.Constant->printAsOperand(OS, /*PrintType=*/false);
    break;
  case Op::Kind::Input:
    OS << S.Inputs[O.Input].Name;
    break;
  case Op::Kind::Affine:
    OS << "affine " << toString(O.Affine);
    break;
  case Op::Kind::Compute:
    printComputation(OS, O);
    break;
  case Op::Kind::Load:
    printElement(OS, S, O);
    break;
  case Op::Kind::Store:
    printElement(OS, S, O);
    OS << " = %" << O.Operands.front();
    break;
  }
  if (O.Guard)
    OS << " if %" << *O.Guard;
  OS << '\n';
}

void poly::print(raw_ostream &OS, const Scop &S) {
  OS << "  inputs: ";
  interleaveComma(S.Inputs, OS,
                  [&](const Input &In) { OS << *In.Ty << ' ' << In.Name; });
  OS << "\n  context: " << withoutParameters(isl_set_to_str(S.Context.get()))
     << '\n';
  for (const Array &A : S.Arrays)
    printArray(OS, S, A);
  for (auto [Number, Part] : enumerate(S.Segments)) {
    OS << "  segment " << Number << " of counter " << Part.Counter << ": %"
       << Part.First << " to %" << Part.Last
       << (Part.Row ? ", disjoint\n" : "\n");
    for (auto [Id, O] : enumerate(Part.Bounds.Ops))
      printOp(OS, S, O, Id);
  }
  for (const Statement &Stmt : S.Statements) {
    OS << "  statement " << withoutParameters(isl_set_to_str(Stmt.Domain.get()))
       << " at [";
    interleaveComma(Stmt.Position, OS);
    OS << ']';
    for (unsigned Number : Stmt.Segments)
      OS << " in segment " << Number;
    OS << '\n';
    for (auto [Id, O] : enumerate(Stmt.Ops))
      printOp(OS, S, O, Id);
  }
}
