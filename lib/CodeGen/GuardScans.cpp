//===- GuardScans.cpp - The extremes of lists of indices ------------------===//

#include "poly/CodeGen/Guard.h"

using namespace llvm;
using namespace poly;
using namespace poly::model;

using Kind = Symbol::Kind;

namespace {

/// Evaluates polynomials of the entries at one subscript.
class EntryReader {
public:
  EntryReader(IRBuilderBase &B, const SymbolTable &Symbols)
      : B(B), Symbols(Symbols) {}

  /// The entry as it is in memory.
  Value *entry(SymbolId Id);
  Value *value(const Polynomial &P);
  Value *extended(Value *V, SymbolId Entry) {
    return B.CreateIntCast(V, B.getInt64Ty(), !isUnsigned(Entry));
  }
  bool isUnsigned(SymbolId Entry) const {
    return !Symbols[Entry].Operands[2].isZero();
  }

  /// The bases, strides and offsets, from before the loop.
  std::map<Polynomial, Value *> Fixed;
  Value *Subscript = nullptr;

private:
  IRBuilderBase &B;
  const SymbolTable &Symbols;
  SmallDenseMap<SymbolId, Value *> Loaded;
};

} // namespace

Value *EntryReader::entry(SymbolId Id) {
  const Symbol &S = Symbols[Id];
  Value *&Known = Loaded[Id];
  if (!Known)
    Known = B.CreateFreeze(B.CreateAlignedLoad(
        S.Ty,
        B.CreatePtrAdd(Fixed.at(S.Operands[0]),
                       B.CreateMul(Subscript, Fixed.at(S.Operands[1]))),
        Align(1)));
  return Known;
}

Value *EntryReader::value(const Polynomial &P) {
  Polynomial Offset = Symbols.factor(P).Offset, Varying = P - Offset;
  Value *Sum = Fixed.at(Offset);
  for (const Polynomial::Term &T : Varying.terms()) {
    SymbolId Id = T.Symbols.front();
    Value *Part =
        Symbols[Id].K == Kind::Entry ? extended(entry(Id), Id) : Subscript;
    Sum = B.CreateAdd(Sum, B.CreateMul(Part, B.getInt64(T.Factor)));
  }
  return Sum;
}

/// An entry that needs no arithmetic is compared in its own width, so that the
/// loop vectorizer gets more lanes.
static std::optional<SymbolId> plainEntry(const Scan::Extreme &E,
                                          const SymbolTable &Symbols) {
  std::optional<SymbolId> Id = E.Value.asSymbol();
  return Id && Symbols[*Id].K == Kind::Entry && E.Counts == 1 ? Id
                                                              : std::nullopt;
}

void Guard::scan(const Scan &Pass) {
  EntryReader Reader(B, Symbols);
  for (const Scan::Extreme &E : Pass.Extremes)
    for (const Polynomial &P : {E.Value, E.Counts}) {
      Polynomial Offset = Symbols.factor(P).Offset;
      Reader.Fixed[Offset] = number(Offset);
      P.mentions([&](SymbolId Id) {
        const Symbol &S = Symbols[Id];
        if (S.K == Kind::Entry) {
          Reader.Fixed[S.Operands[0]] = valueOf(S.Operands[0], B.getPtrTy());
          Reader.Fixed[S.Operands[1]] = number(S.Operands[1]);
        }
        return false;
      });
    }
  Range Subscripts{number(Pass.First), number(Pass.Last)};
  // The lists are only there if the original gets as far as reading them.
  for (const HoistedLoad &Load : Assumed.Loads)
    if (Load.Position < Pass.Position && !Values.contains(Load.Value))
      symbol(Load.Value);
  emitChecksBefore(UINT64_MAX);
  if (!Pass.IsOfBounds)
    testOverlaps(/*MayScan=*/false);
  test(B.CreateICmpSLE(Subscripts.Min, Subscripts.Max), "a loop is empty");

  BasicBlock *Before = B.GetInsertBlock();
  SmallVector<Value *> Results;
  forEach(Subscripts, [&](Value *Subscript) {
    Reader.Subscript = Subscript;
    BasicBlock *Loop = B.GetInsertBlock();
    for (const Scan::Extreme &E : Pass.Extremes) {
      std::optional<SymbolId> Plain = plainEntry(E, Symbols);
      bool IsUnsigned = Plain && Reader.isUnsigned(*Plain);
      bool IsLeast = Symbols[E.Result].K == Kind::Least;
      Intrinsic::ID Fold = IsUnsigned
                               ? (IsLeast ? Intrinsic::umin : Intrinsic::umax)
                               : (IsLeast ? Intrinsic::smin : Intrinsic::smax);
      Value *Now = Plain ? Reader.entry(*Plain) : Reader.value(E.Value);
      Value *Neutral = ConstantExpr::getIntrinsicIdentity(Fold, Now->getType());
      if (E.Counts != 1) {
        Neutral = B.getInt64(IsLeast ? MaxParameter : -MaxParameter);
        Now = B.CreateSelect(
            B.CreateICmpSGT(Reader.value(E.Counts), B.getInt64(0)), Now,
            Neutral);
      }
      PHINode *SoFar = PHINode::Create(Now->getType(), 2, "", Loop->begin());
      Results.push_back(B.CreateBinaryIntrinsic(Fold, SoFar, Now));
      SoFar->addIncoming(Neutral, Before);
      SoFar->addIncoming(Results.back(), Loop);
    }
  });
  for (auto [E, Result] : zip(Pass.Extremes, Results)) {
    std::optional<SymbolId> Plain = plainEntry(E, Symbols);
    Scanned[E.Result] = Plain ? Reader.extended(Result, *Plain) : Result;
  }
}

Value *Guard::extreme(SymbolId Id) {
  for (const Scan &Pass : Assumed.Scans)
    if (!Scanned.contains(Id) &&
        any_of(Pass.Extremes,
               [&](const Scan::Extreme &E) { return E.Result == Id; }))
      scan(Pass);
  return Scanned.lookup(Id);
}
