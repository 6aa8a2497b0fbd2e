//===- Hoisting.cpp - Loads that the guard does in advance ----------------===//
//
// A bound, base or stride that is loaded inside the nest is assumed to stay as
// it was on entry. So is a table of row pointers, whose other fields are taken
// to be the same for all rows. The overlap check makes sure of the former.
//
//===----------------------------------------------------------------------===//

#include "Lists.h"
#include "Steps.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/Loads.h"
#include "llvm/IR/CFG.h"

using namespace llvm;
using namespace poly;
using namespace poly::model;

using Kind = Symbol::Kind;

bool Indices::isCurrentOnEntry(const LoadInst &Load) {
  constexpr unsigned MaxBlocks = 16;
  auto Writes = [&](const Instruction &I) {
    return I.mayWriteToMemory() && N.Finder.roleOf(I) != Role::Hint;
  };
  SmallSetVector<const BasicBlock *, 8> Between;
  Between.insert(N.R.Entering);
  for (unsigned I = 0; I < Between.size(); ++I) {
    const BasicBlock *B = Between[I];
    bool IsFirst = B == Load.getParent();
    if (I == MaxBlocks || std::any_of(IsFirst ? Load.getIterator() : B->begin(),
                                      B->end(), Writes))
      return false;
    if (!IsFirst)
      Between.insert_range(predecessors(B));
  }
  return Load.isSimple();
}

Polynomial model::onFirstIteration(Polynomial P, const Level *In,
                                   SymbolTable &Symbols) {
  for (; In->Depth; In = In->Parent)
    P = Symbols.withCounter(P, In->Depth, In->First);
  return P;
}

/// Whether \p Load reads a field of a record that also holds a pointer.
static bool isBesideRowPointer(const LoadInst &Load) {
  APInt Offset(64, 0);
  const Value *Record =
      Load.getPointerOperand()->stripAndAccumulateConstantOffsets(
          Load.getDataLayout(), Offset, /*AllowNonInbounds=*/true);
  auto LoadsPointer = [](const User *U) {
    return isa<LoadInst>(U) && U->getType()->isPointerTy();
  };
  return isa<Instruction>(Record) &&
         any_of(Record->users(), [&](const User *U) {
           const auto *Field = dyn_cast<GetElementPtrInst>(U);
           return LoadsPointer(U) || (Field && Field->hasAllConstantIndices() &&
                                      any_of(Field->users(), LoadsPointer));
         });
}

/// The value that a field is already taken to have in all entries of its table.
std::optional<Polynomial>
Indices::commonField(const Polynomial &Address) const {
  Polynomial Field = tableEntry(Address, Symbols).Base;
  if (auto It = N.Learned.Fields.find(Field); It != N.Learned.Fields.end())
    return It->second;
  for (const Hoist &H : N.Hoists)
    if (H.Uniform && !H.Subtrahend &&
        tableEntry(H.Address, Symbols).Base == Field)
      return H.Uniform;
  return std::nullopt;
}

std::optional<Index> Indices::load(LoadInst &Load, Place &At) {
  Type *Ty = Load.getType();
  if (!N.definer(&Load)) {
    // If the nest loads the same thing again, both must be one symbol.
    if (!isCurrentOnEntry(Load))
      return std::nullopt;
    return Index{
        Symbols.load(evaluate(Load.getPointerOperand(), At).Value, Ty, &Load)};
  }
  if (N.Learned.Overwritten.contains(&Load))
    return std::nullopt;

  Point Where = N.pointOf(Load);
  Polynomial Address = evaluate(Load.getPointerOperand(), *Where.Where).Value;
  std::optional<SymbolId> Base = Symbols.base(Address);
  if (!Base || Symbols[*Base].Depth || Symbols[*Base].K == Kind::Scratch ||
      (Moved && Moved->isWritten(Address, N.Layout.getTypeStoreSize(Ty))) ||
      (!Symbols.isFixed(Address) &&
       !Symbols.isAffine(Address - Polynomial::of(*Base))))
    return std::nullopt;
  Hoist New{&Load, Ty, Address, Where};
  const Value *Pointer = Load.getPointerOperand();
  New.IsSafe = !N.definer(Pointer->stripInBoundsConstantOffsets()) &&
               isDereferenceablePointer(Pointer, Ty, N.Layout);
  if (!New.IsSafe && Where.In->Decider && Symbols.isFixed(Address) &&
      !segmentBehind(N, *Where.In)) {
    // Data decides if it happens, so something else must show that it is safe.
    std::optional<SymbolId> Same = Symbols.load(Address, Ty).asSymbol();
    if (!Symbols[Same.value_or(0)].Origin &&
        none_of(N.Hoists, [&](const Hoist &H) { return H.Value == Same; }))
      return std::nullopt;
  }
  Polynomial Result;
  if (Symbols.isFixed(Address)) {
    Result = Symbols.load(Address, Ty);
    New.Value = Result.asSymbol();
    Fixed[&Load] = Result;
  } else if (Ty->isPointerTy()) {
    Result = Symbols.row(Address);
  } else if (Ty->isIntegerTy(64) && isBesideRowPointer(Load)) {
    Polynomial First =
        Symbols.load(onFirstIteration(Address, Where.Where->In, Symbols), Ty);
    std::optional<Polynomial> Common = commonField(Address);
    if (!Common && Where.In->Decider)
      return std::nullopt;
    New.Uniform = Result = Common.value_or(First);
    if (Result == First && !Where.In->Decider)
      New.Value = Result.asSymbol();
  } else {
    return std::nullopt;
  }
  if (none_of(N.Hoists, [&](const Hoist &Old) { return Old.Load == &Load; }))
    N.Hoists.push_back(New);
  return Index{Result};
}

/// The buffer that a row of a table is when its loop's counter is \p Step.
static Polynomial bufferIn(int64_t Step, const Symbol &Row,
                           SymbolTable &Symbols) {
  Polynomial Entry = Symbols.withCounter(Row.Operands.front(), Row.Depth, Step);
  std::optional<SymbolId> Table = Entry.withoutConstant().asSymbol();
  return Table ? Symbols[*Table].Operands[Entry.constant() / 8] : Entry;
}

Polynomial Indices::withoutAddresses(const Polynomial &P) {
  Polynomial Addresses = P.filter([&](const Polynomial::Term &T) {
    return T.Symbols.size() == 1 && Symbols.isAddress(T.Symbols.front());
  });
  const auto &Terms = Addresses.terms();
  if (Terms.size() != 2 || Terms[0].Factor * Terms[1].Factor != -1)
    return P;
  if (Symbols.isFixed(Addresses))
    return P - Addresses + Symbols.sum(Addresses);

  // The end of a row less its start is its length.
  SymbolId EndId = Terms[Terms[0].Factor < 0].Symbols.front();
  SymbolId StartId = Terms[Terms[0].Factor > 0].Symbols.front();
  const Symbol &End = Symbols[EndId], &Start = Symbols[StartId];
  if (End.K != Kind::Row || Start.K != Kind::Row)
    return P;
  if (const Symbol *Ends = Symbols.tableOf(Polynomial::of(EndId))) {
    const Symbol *Starts = Symbols.tableOf(Polynomial::of(StartId));
    if (!Starts || Starts->Operands.size() != Ends->Operands.size() ||
        End.Depth != Start.Depth)
      return P;
    SmallVector<Polynomial> Lengths;
    for (int64_t Step : seq<int64_t>(Ends->Operands.size()))
      Lengths.push_back(withoutAddresses(bufferIn(Step, End, Symbols) -
                                         bufferIn(Step, Start, Symbols)));
    if (any_of(Lengths, [&](auto &L) { return Symbols.hasAddress(L); }))
      return P;
    for (const Polynomial &Length : Lengths)
      N.equate(Length, Lengths.front(), failure::Changes);
    return P - Addresses + *min_element(Lengths);
  }
  Polynomial Distance = Start.Operands.front() - End.Operands.front();
  auto It = find_if(N.Hoists, [&](const Hoist &H) {
    return H.Address == End.Operands.front();
  });
  if (!Distance.isConstant() || It == N.Hoists.end())
    return P;
  if (It->At.In->Decider)
    return P;
  Hoist Length = *It, Other = *It;
  Polynomial First =
      onFirstIteration(Length.Address, Length.At.Where->In, Symbols);
  Polynomial Last = Symbols.load(First, End.Ty);
  Polynomial Origin = Symbols.load(First + Distance, End.Ty);
  Length.Value = Last.asSymbol();
  Length.Uniform = Symbols.sum(Last - Origin);
  Length.Subtrahend = Distance.constant();
  Other.Address = Start.Operands.front();
  Other.Value = Origin.asSymbol();
  Other.Uniform.reset();
  N.Hoists.insert(N.Hoists.end(), {Length, Other});
  return P - Addresses + *Length.Uniform;
}
