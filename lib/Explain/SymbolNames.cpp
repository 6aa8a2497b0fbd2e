//===- SymbolNames.cpp - The source's names for arrays and sizes ----------===//

#include "poly/Explain/SymbolNames.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/BinaryFormat/Dwarf.h"
#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/DebugProgramInstruction.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/Operator.h"

using namespace llvm;
using namespace poly;

/// Of the variables that hold \p V, the one that is inlined least deeply, and
/// of those the one declared first.
const DIVariable *SymbolNames::variableOf(Value *V) const {
  if (const auto *Global = dyn_cast<GlobalVariable>(V)) {
    SmallVector<DIGlobalVariableExpression *> Described;
    Global->getDebugInfo(Described);
    return Described.empty() ? nullptr : Described.front()->getVariable();
  }
  SmallVector<DbgVariableRecord *> Records;
  if (!isa<Constant>(V))
    findDbgUsers(V, Records);
  auto Rank = [](const DbgVariableRecord *Record) {
    unsigned Depth = 0;
    for (const DILocation *At = Record->getDebugLoc(); At;
         At = At->getInlinedAt())
      ++Depth;
    return std::pair(Depth, Record->getVariable()->getLine());
  };
  erase_if(Records, [&](const DbgVariableRecord *Record) {
    return Record->getExpression()->isImplicit() || !F.getSubprogram() ||
           !isUsersVariable(*Record->getVariable(),
                            F.getSubprogram()->getFilename());
  });
  if (Records.empty())
    return nullptr;
  return (*min_element(Records,
                       [&](auto *A, auto *B) { return Rank(A) < Rank(B); }))
      ->getVariable();
}

std::string SymbolNames::sizeIn(const std::string &Holder) {
  unsigned Number = ++Sizes[Holder];
  return Holder + "_size" + (Number > 1 ? utostr(Number) : "");
}

/// The type behind pointers, references, qualifiers and aliases.
static const DIType *pointee(const DIType *Ty) {
  while (const auto *Derived = dyn_cast_or_null<DIDerivedType>(Ty))
    Ty = Derived->getBaseType();
  return Ty;
}

/// What is loaded at \p Offset of an object: a field that the user named, a
/// number passed by reference, or else the data or a size of some container.
std::string SymbolNames::ofLoad(Value *Holder, const std::string &Name,
                                int64_t Offset, Type *Ty) {
  const DIVariable *Variable = Holder ? variableOf(Holder) : nullptr;
  const DIType *Held = Variable ? pointee(Variable->getType()) : nullptr;
  if (const auto *Record = dyn_cast_or_null<DICompositeType>(Held);
      Record && Record->getFile() == Variable->getFile())
    for (const DINode *Element : Record->getElements())
      if (const auto *Field = dyn_cast<DIDerivedType>(Element);
          Field && Field->getTag() == dwarf::DW_TAG_member &&
          uint64_t(8 * Offset) - Field->getOffsetInBits() <
              Field->getSizeInBits())
        return Name + "." + Field->getName().str();
  if (Ty->isPointerTy() || (!Offset && isa_and_nonnull<DIBasicType>(Held)))
    return Name;
  return Ty->isIntegerTy()
             ? sizeIn(Name)
             : Name + "[" +
                   itostr(Offset /
                          std::max<int64_t>(1, Ty->getScalarSizeInBits() / 8)) +
                   "]";
}

/// Empty if no variable is found within so many \p Steps.
std::string SymbolNames::ofValue(Value *V, unsigned Steps) {
  if (const DIVariable *Variable = variableOf(V))
    return Variable->getName().str();
  if (isa<ConstantInt, ConstantFP>(V))
    return toC(*cast<Constant>(V));
  auto *I = dyn_cast<Instruction>(V);
  if (!I || !Steps--)
    return "";
  if (auto *Load = dyn_cast<LoadInst>(I)) {
    APInt Offset(
        F.getDataLayout().getIndexTypeSizeInBits(Load->getPointerOperandType()),
        0);
    Value *Holder =
        Load->getPointerOperand()->stripAndAccumulateConstantOffsets(
            F.getDataLayout(), Offset, /*AllowNonInbounds=*/true);
    std::string Name = ofValue(Holder, Steps);
    return Name.empty()
               ? ""
               : ofLoad(Holder, Name, Offset.getSExtValue(), I->getType());
  }
  if (isa<CastInst, FreezeInst, GetElementPtrInst>(I))
    return ofValue(I->getOperand(0), Steps);
  if (!isa<BinaryOperator>(I))
    return "";
  // A container's length is the distance between two of its pointers.
  std::string Left = ofValue(I->getOperand(0), Steps);
  if (isa<PtrToIntInst>(I->getOperand(0)))
    return Left.empty() ? "" : sizeIn(Left);
  if (isa<PossiblyExactOperator>(I) && I->isExact())
    return Left;
  std::string Right = ofValue(I->getOperand(1), Steps);
  if (Left.empty() || Right.empty())
    return "";
  return "(" + Left + " " + operatorText(I->getOpcodeName()).str() + " " +
         Right + ")";
}

std::string SymbolNames::ofSymbol(SymbolId Id) {
  constexpr unsigned MaxSteps = 6;
  if (Known.contains(Id))
    return Known[Id];
  const Symbol &Own = Ties.Symbols[Id];
  std::string Name = Own.Origin ? ofValue(Own.Origin, MaxSteps) : "";
  if (Name.empty() && !Own.Operands.empty()) {
    const Polynomial &First = Own.Operands.front();
    std::optional<SymbolId> Base = Ties.Symbols.base(First);
    if (Own.K == Symbol::Kind::Load && Base)
      Name = ofLoad(Ties.Symbols[*Base].Origin, of(First), First.constant(),
                    Own.Ty);
    else if (Ties.Symbols.hasAddress(First))
      Name = Own.Ty->isPointerTy() ? of(First) : sizeIn(of(First));
    else if (Own.K == Symbol::Kind::Sum ||
             isa_and_nonnull<CastInst>(Own.Origin))
      Name = of(First);
    else if (Own.K == Symbol::Kind::Quotient)
      Name = StringRef(of(First)).contains("_size")
                 ? of(First)
                 : "(" + of(First) + " / " + of(Own.Operands[1]) + ")";
  }
  return Known[Id] = Name.empty() ? Own.Name : Name;
}

std::string SymbolNames::of(const Polynomial &P) {
  std::string Text;
  for (const Polynomial::Term &Term : P.terms()) {
    Names Factors;
    if (std::abs(Term.Factor) != 1 || Term.Symbols.empty())
      Factors.push_back(itostr(std::abs(Term.Factor)));
    for (SymbolId Id : Term.Symbols) {
      if (Ties.Symbols.isAddress(Id))
        return ofSymbol(Id);
      if (!Ties.Symbols.hasAddress(P))
        Factors.push_back(ofSymbol(Id));
    }
    Text += Term.Factor < 0 ? (Text.empty() ? "-" : " - ")
            : Text.empty()  ? ""
                            : " + ";
    Text += join(Factors, " * ");
  }
  return P.isZero()                       ? "0"
         : P.asSymbol() || P.isConstant() ? Text
                                          : "(" + Text + ")";
}

Renaming SymbolNames::rename(Scop &S) {
  Renaming Inputs;
  // A stride is never shown, and would take the first name for a size.
  auto IsStride = [&](const Input &In) {
    return In.Ty->isIntegerTy() &&
           isl_set_find_dim_by_name(S.Context.get(), isl_dim_param,
                                    In.Name.c_str()) < 0 &&
           none_of(
               S.Statements,
               [&](const Statement &Stmt) {
                 return any_of(Stmt.Ops, [&](const Op &O) {
                   return O.K == Op::Kind::Input && &S.Inputs[O.Input] == &In;
                 });
               });
  };
  for (auto [Id, In] : enumerate(S.Inputs))
    Inputs[In.Name] =
        Id < Ties.Inputs.size() && Ties.Inputs[Id] && !IsStride(In)
            ? of(*Ties.Inputs[Id])
            : In.Name;
  Names Taken;
  for (Array &A : S.Arrays) {
    bool IsNamed = A.Kind != Array::Storage::Local && Ties.Inputs[A.Base];
    std::string Stem = IsNamed ? Inputs[S.Inputs[A.Base].Name] : A.Name;
    A.Name = Stem;
    for (unsigned Suffix = 2; is_contained(Taken, A.Name); ++Suffix)
      A.Name = Stem + "_" + utostr(Suffix);
    Taken.push_back(A.Name);
  }
  return Inputs;
}
