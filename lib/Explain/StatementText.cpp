//===- StatementText.cpp - A statement as C -------------------------------===//

#include "poly/Explain/CText.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/Function.h"
#include "llvm/IR/Intrinsics.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace poly;

static bool isInName(char C) { return isAlnum(C) || C == '_' || C == '.'; }

static bool isAtom(StringRef Text) {
  if (!Text.consume_front("(") || !Text.consume_back(")"))
    return all_of(Text, isInName) || Text.ends_with("]");
  int Depth = 0;
  return all_of(
      Text, [&](char C) { return (Depth += (C == '(') - (C == ')')) >= 0; });
}

std::string poly::toC(const loopir::Expr &E, const Renaming &Names) {
  std::string Given = E.is_null() ? "?" : E.to_C_str(), Result;
  for (StringRef Rest = Given; !Rest.empty();) {
    StringRef Word =
        isInName(Rest[0]) ? Rest.take_while(isInName) : Rest.take_front();
    Rest = Rest.drop_front(Word.size());
    auto Found = Names.find(Word);
    if (Found == Names.end())
      Result += Word.size() > 1 && isAlpha(Word[1]) ? Word.ltrim('_') : Word;
    else if (isAtom(Found->second) ||
             (Result.empty() && !Rest.starts_with(" *") &&
              !Rest.starts_with(" %") && !Rest.starts_with(" /")))
      Result += Found->second;
    else
      Result += "(" + Found->second + ")";
  }
  return Result;
}

namespace {

/// How tightly an expression's outermost operator binds.
enum Binding : uint8_t {
  Condition,
  Bits,
  Comparison,
  Shift,
  Sum,
  Product,
  Atom
};

struct Text {
  std::string C;
  Binding Binds = Atom;

  std::string within(unsigned Least) const {
    return Binds < Least ? "(" + C + ")" : C;
  }
};

class Writer {
public:
  Writer(const Scop &S, const loopir::Body &What, const Renaming &Names)
      : S(S), What(What), Renamed(Names) {}

  Names run();

private:
  Text element(OpId Id) const;
  Text call(const Op &O) const;
  Text computation(const Op &O) const;
  Text value(OpId Id) const;

  const Scop &S;
  const loopir::Body &What;
  const Renaming &Renamed;
  std::vector<Text> Values;
};

} // namespace

static Text infix(const Text &Left, StringRef Operator, const Text &Right,
                  Binding Binds) {
  if (Operator == "+" && StringRef(Right.C).starts_with("-") &&
      Right.Binds > Sum)
    return infix(Left, "-", {Right.C.substr(1), Right.Binds}, Binds);
  return {Left.within(Binds == Bits ? Sum : Binds) + " " + Operator.str() +
              " " + Right.within(Binds == Bits ? Sum : Binds + 1),
          Binds};
}

std::string poly::toC(const Constant &Value) {
  if (const auto *Integer = dyn_cast<ConstantInt>(&Value))
    return toString(Integer->getValue(), 10, Integer->getBitWidth() > 1);
  SmallString<24> Digits;
  if (const auto *Real = dyn_cast<ConstantFP>(&Value))
    Real->getValue().toString(Digits, /*FormatPrecision=*/7);
  return Digits.empty() ? "constant" : Digits.str().str();
}

static std::pair<StringRef, Binding> operatorOf(StringRef Name) {
  static constexpr std::tuple<StringRef, StringRef, Binding> Operators[] = {
      {"add", "+", Sum},        {"sub", "-", Sum},
      {"mul", "*", Product},    {"div", "/", Product},
      {"rem", "%", Product},    {"shl", "<<", Shift},
      {"shr", ">>", Shift},     {"and", "&", Bits},
      {"xor", "^", Bits},       {"or", "|", Bits},
      {"eq", "==", Comparison}, {"ne", "!=", Comparison},
      {"lt", "<", Comparison},  {"le", "<=", Comparison},
      {"gt", ">", Comparison},  {"ge", ">=", Comparison}};
  // LLVM's names only add a letter for the kind of number.
  for (auto [Ending, Symbol, Binds] : Operators)
    if (Name.ends_with(Ending))
      return {Symbol, Binds};
  return {Name, Comparison};
}

StringRef poly::operatorText(StringRef Opcode) {
  return operatorOf(Opcode).first;
}

Text Writer::element(OpId Id) const {
  const Op &O = What.Stmt->Ops[Id];
  std::string C = S.Arrays[O.Array].Name;
  for (auto [Sub, Index] : zip(O.Subscripts, What.Indices[Id]))
    C += "[" + (Sub.Computed ? Values[*Sub.Computed].C : toC(Index, Renamed)) +
         "]";
  return {C};
}

Text Writer::call(const Op &O) const {
  Intrinsic::ID Kind =
      O.Dot ? Intrinsic::not_intrinsic : O.Callee->getIntrinsicID();
  if (Kind == Intrinsic::fmuladd)
    return infix(
        Values[O.Operands[2]], "+",
        infix(Values[O.Operands[0]], "*", Values[O.Operands[1]], Product), Sum);
  StringRef Name = O.Dot  ? "dot"
                   : Kind ? Intrinsic::getBaseName(Kind).split('.').second
                          : O.Callee->getName();
  auto Arguments = map_range(O.Operands, [&](OpId Id) { return Values[Id].C; });
  return {Name.str() + "(" + join(Arguments, ", ") + ")"};
}

Text Writer::computation(const Op &O) const {
  if (O.Callee || O.Dot)
    return call(O);
  const Text &First = Values[O.Operands[0]];
  if (O.Opcode == Instruction::FNeg)
    return {"-" + First.within(Atom)};
  if (O.Opcode == Instruction::Select)
    return {formatv("{0} ? {1} : {2}", First.within(Bits),
                    Values[O.Operands[1]].within(Bits),
                    Values[O.Operands[2]].C),
            Condition};
  if (O.Operands.size() == 2) {
    auto [Symbol, Binds] =
        operatorOf(O.Predicate == CmpInst::BAD_ICMP_PREDICATE
                       ? Instruction::getOpcodeName(O.Opcode)
                       : CmpInst::getPredicateName(O.Predicate));
    return infix(First, Symbol, Values[O.Operands[1]], Binds);
  }
  // Changes of an integer's width are implicit in C as well.
  if (O.Ty->isIntegerTy() == What.Stmt->Ops[O.Operands[0]].Ty->isIntegerTy())
    return First;
  StringRef Type = O.Ty->isIntegerTy() ? "int"
                   : O.Ty->isFloatTy() ? "float"
                                       : "double";
  return {"(" + Type.str() + ")" + First.within(Atom)};
}

Text Writer::value(OpId Id) const {
  const Op &O = What.Stmt->Ops[Id];
  if (O.isAccess())
    return element(Id);
  if (O.K == Op::Kind::Constant)
    return {toC(*O.Constant)};

  if (O.K == Op::Kind::Compute)
    return computation(O);
  std::string C = O.K == Op::Kind::Input
                      ? Renamed.at(S.Inputs[O.Input].Name)
                      : toC(What.Indices[Id].front(), Renamed);
  return {C, isAtom(C) ? Atom : Condition};
}

Names Writer::run() {
  const std::vector<Op> &Ops = What.Stmt->Ops;
  std::vector<unsigned> Uses(Ops.size());
  for (const Op &O : Ops)
    for (OpId Used : O.uses())
      ++Uses[Used];

  Names Lines;
  for (auto [Id, O] : enumerate(Ops)) {
    Text Own = value(Id);
    if (O.K == Op::Kind::Store) {
      std::string Line = O.Guard ? "if (" + Values[*O.Guard].C + ") " : "";
      Lines.push_back(Line + Own.C + " = " + Values[O.Operands[0]].C + ";");
    } else if (O.K == Op::Kind::Compute && Uses[Id] > 1) {
      std::string Name = "v" + std::to_string(Lines.size());
      Lines.push_back(Name + " = " + Own.C + ";");
      Own = {Name};
    }
    Values.push_back(std::move(Own));
  }
  return Lines;
}

Names poly::statementToC(const Scop &S, const loopir::Body &What,
                         const Renaming &Names) {
  return Writer(S, What, Names).run();
}
