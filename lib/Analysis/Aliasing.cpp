//===- Aliasing.cpp - What cannot overlap, whatever the input -------------===//

#include "Aliasing.h"

#include "llvm/Analysis/AliasAnalysis.h"
#include "llvm/Analysis/TypeBasedAliasAnalysis.h"
#include "llvm/IR/GlobalVariable.h"
#include "llvm/IR/Instructions.h"

using namespace llvm;
using namespace poly;
using namespace poly::model;

using Kind = Symbol::Kind;

bool model::areDistinctObjects(const Symbol &A, const Symbol &B) {
  auto Excludes = [](const Symbol &X, const Symbol &Y) {
    if (X.K != Kind::Outside)
      return X.K == Kind::Scratch;
    const Value *Other = Y.K == Kind::Outside ? Y.Origin : nullptr;
    const auto *Restrict = dyn_cast<Argument>(X.Origin);
    const auto *Global = dyn_cast<GlobalVariable>(X.Origin);
    if ((Global && Global->isConstant()) ||
        (Restrict && Restrict->hasNoAliasAttr() &&
         Restrict->hasAttribute(Attribute::ReadOnly)))
      return true;
    if (!Other)
      return (Y.K == Kind::Load || Y.K == Kind::Row) && Restrict &&
             Restrict->hasNoAliasAttr() &&
             !capturesAnyProvenance(Restrict->getAttributes().getCaptureInfo());
    return isIdentifiedObject(Other)
               ? isIdentifiedObject(X.Origin)
               : isa<Argument>(Other) && isIdentifiedFunctionLocal(X.Origin);
  };
  return &A != &B && (Excludes(A, B) || Excludes(B, A));
}

static bool dependsOn(const SymbolTable &Symbols, const Polynomial &P,
                      SymbolId Load) {
  return P.mentions([&](SymbolId Id) {
    const Symbol &S = Symbols[Id];
    auto Depends = [&](const Polynomial &Part) {
      return dependsOn(Symbols, Part, Load);
    };
    return Id == Load || any_of(S.Operands, Depends) ||
           (S.K == Kind::Function &&
            any_of(parametersUsed(S.Function), [&](StringRef Name) {
              return Depends(Polynomial::of(Symbols.named(Name)));
            }));
  });
}

static bool mayWrite(const Nest &N, const Polynomial &Address,
                     const AAMDNodes &Tags, const Hoist &H) {
  std::optional<SymbolId> To = N.Symbols.base(Address);
  std::optional<SymbolId> From = N.Symbols.base(H.Address);
  // A buffer that rotates is whatever it was before the region.
  if (To && From && !N.Symbols.tableOf(Address) &&
      areDistinctObjects(N.Symbols[*To], N.Symbols[*From]))
    return false;
  TypeBasedAAResult Types(/*UsingTypeSanitizer=*/false);
  AAResults Aliases(N.Finder.Library);
  Aliases.addAAResult(Types);
  auto Anywhere = [&](const AAMDNodes &Its) {
    return MemoryLocation::getBeforeOrAfter(
        ConstantPointerNull::get(PointerType::getUnqual(H.Ty->getContext())),
        Its);
  };
  return !Aliases.isNoAlias(Anywhere(Tags), Anywhere(H.Load->getAAMetadata()));
}

void model::requireUnchanged(Nest &N, ArrayRef<Polynomial> Values,
                             Order Position) {
  for (const Hoist &H : N.Hoists) {
    if (!H.Value || none_of(Values, [&](const Polynomial &P) {
          return dependsOn(N.Symbols, P, *H.Value);
        }))
      continue;
    auto ByStore = [&](const Access &Store) {
      return Store.IsStore && Store.Pointer && Store.At.Position < Position &&
             mayWrite(N, Store.Target.Address, Store.Tags, H);
    };
    // Within one record, it is known exactly what the moves change.
    auto ByMove = [&](const Hoist &Move) {
      return Move.IsWritten && Move.At.Position < Position &&
             !(Move.Address - H.Address).isConstant() &&
             mayWrite(N, Move.Address, Move.Load->getAAMetadata(), H);
    };
    if (any_of(N.Accesses, ByStore) || any_of(N.Hoists, ByMove))
      return N.fail("a store may change the pointer or bound that is loaded "
                    "here; copy that to a local variable before the loops",
                    H.Load->getDebugLoc());
  }
}

void model::requireUnchanged(Nest &N, const ListEntry &List) {
  Hoist Read{
      .Load = List.Load, .Ty = List.Load->getType(), .Address = List.Address};
  for (const Access &Store : N.Accesses)
    if (Store.IsStore && Store.Pointer &&
        mayWrite(N, Store.Target.Address, Store.Tags, Read))
      return N.fail("a store may change the bounds that are loaded here; "
                    "declare the arrays restrict",
                    List.Load->getDebugLoc());
}
