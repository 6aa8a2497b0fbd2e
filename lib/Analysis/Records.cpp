//===- Records.cpp - Descriptors that a loop moves about ------------------===//

#include "Records.h"
#include "Indices.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;
using namespace poly;
using namespace poly::model;

using Slot = Records::Slot;

/// A longer copy moves data, not a descriptor.
constexpr int64_t MaxRecordBytes = 512;

static Value *withoutCasts(Value *V, const DataLayout &Layout) {
  while (isa<CastInst>(V) && cast<CastInst>(V)->isNoopCast(Layout))
    V = cast<CastInst>(V)->getOperand(0);
  return V;
}

static bool isUsedAsAddress(const Value &V) {
  return V.getType()->isPointerTy() || any_of(V.users(), IsaPred<IntToPtrInst>);
}

/// The size of the descriptors that \p L moves, if one of them is a variable.
static int64_t movedDescriptorBytes(const Loop &L, const DataLayout &Layout) {
  for (const BasicBlock *Block : L.blocks())
    for (const Instruction &I : *Block) {
      if (runtimeCall(I) != RuntimeCall::MoveAlloc)
        continue;
      if (const auto *Local = dyn_cast<AllocaInst>(I.getOperand(0)))
        return Layout.getTypeStoreSize(Local->getAllocatedType());
      if (const auto *Global = dyn_cast<GlobalVariable>(I.getOperand(0)))
        return Layout.getTypeStoreSize(Global->getValueType());
    }
  return 0;
}

Slot Records::slotOf(const Holder &H, int64_t Offset) {
  auto It = find(Holders, H);
  if (It == Holders.end())
    It = Holders.insert(It, H);
  return {unsigned(It - Holders.begin()), Offset};
}

std::optional<Slot> Records::slotAt(Value *Pointer) {
  APInt Offset(64, 0);
  Value *Base = Pointer->stripAndAccumulateConstantOffsets(
      N.Layout, Offset, /*AllowNonInbounds=*/true);
  if (!L.isLoopInvariant(Base))
    return std::nullopt;
  Polynomial Address =
      Values.evaluate(Base, N.top()).Value + Offset.getSExtValue();
  if (AbsoluteValue(Address.constant()) > MaxParameter)
    return std::nullopt;
  return slotOf({Address.withoutConstant()}, Address.constant());
}

void Records::addWrites(Instruction &I, std::vector<Move> &Writes) {
  auto Add = [&](Value *To, int64_t Bytes, Value *Stored, Value *From) {
    if (Bytes <= 0 || Bytes > MaxRecordBytes)
      return;
    std::optional<Slot> Target = slotAt(To);
    std::optional<Slot> Source = From ? slotAt(From) : Slot();
    if (Target && Source)
      Writes.push_back({{&I, To, *Target, Bytes}, Stored, *Source});
  };
  if (auto *Store = dyn_cast<StoreInst>(&I)) {
    Add(Store->getPointerOperand(),
        N.Layout.getTypeStoreSize(Store->getAccessType()),
        Store->getValueOperand(), nullptr);
  } else if (auto *Range = dyn_cast<MemIntrinsic>(&I)) {
    int64_t Bytes =
        Range->getLengthInBytes().value_or(APInt()).getLimitedValue(INT64_MAX);
    if (isa<MemTransferInst>(I))
      Add(I.getOperand(0), Bytes, nullptr, I.getOperand(1));
    else if (match(I.getOperand(1), m_Zero()))
      Add(I.getOperand(0), Bytes, I.getOperand(1), nullptr);
  } else if (runtimeCall(I) == RuntimeCall::MoveAlloc) {
    Value *From = I.getOperand(1);
    size_t Before = Writes.size();
    Add(I.getOperand(0), movedDescriptorBytes(L, N.Layout), nullptr, From);
    if (Writes.size() > Before)
      Add(From, N.Layout.getPointerSize(),
          Constant::getNullValue(From->getType()), nullptr);
  }
}

/// The memory that \p Write copies, if it does.
std::optional<Slot> Records::sourceOf(const Move &Write) {
  if (!Write.Stored)
    return Write.From;
  auto *Load = dyn_cast<LoadInst>(withoutCasts(Write.Stored, N.Layout));
  return Load && L.contains(Load) ? slotAt(Load->getPointerOperand())
                                  : std::nullopt;
}

/// The holders that pass an array's address on, and those that they exchange
/// bytes with.
std::set<unsigned> Records::findRecords(ArrayRef<Move> Writes) {
  std::set<unsigned> Found;
  for (BasicBlock *Block : L.blocks())
    for (Instruction &I : *Block) {
      if (runtimeCall(I) != RuntimeCall::None)
        for (Value *Argument : {I.getOperand(0), I.getOperand(1)})
          if (std::optional<Slot> First = slotAt(Argument)) {
            Descriptors.insert(First->Holder);
            Touches.push_back({&I, Argument, *First, MaxRecordBytes});
          }
      if (Writes.empty() || !isa<LoadInst>(I) || !isUsedAsAddress(I))
        continue;
      std::optional<Slot> First = slotAt(I.getOperand(0));
      if (First && any_of(Writes, [&](auto &W) { return W.covers(*First); }))
        Found.insert(First->Holder);
    }
  Found.insert(Descriptors.begin(), Descriptors.end());
  for (const Move &Write : Writes) {
    Value *Stored =
        Write.Stored ? withoutCasts(Write.Stored, N.Layout) : nullptr;
    if (isCarried(Stored) && isUsedAsAddress(*Stored) &&
        isa<PHINode, LoadInst, CastInst>(nextValue(*cast<PHINode>(Stored), L)))
      Found.insert(Write.First.Holder);
  }
  for (size_t Known = 0; std::exchange(Known, Found.size()) < Found.size();)
    for (const Move &Write : Writes)
      if (std::optional<Slot> From = sourceOf(Write))
        if (Found.contains(From->Holder) || Found.contains(Write.First.Holder))
          Found.insert({From->Holder, Write.First.Holder});
  return Found;
}

void Records::findReads(const std::set<unsigned> &Found) {
  for (BasicBlock *Block : L.blocks())
    for (Instruction &I : *Block) {
      std::optional<Slot> First =
          isa<LoadInst>(I) ? slotAt(I.getOperand(0)) : std::nullopt;
      if (!First || !Found.contains(First->Holder))
        continue;
      int64_t Bytes = N.Layout.getTypeStoreSize(I.getType());
      Touches.push_back({&I, I.getOperand(0), *First, Bytes});
      if (isWritten(holder(*First).Base + First->Offset, Bytes))
        Accounted.insert(&I);
    }
}

void Records::findMirrors() {
  for (PHINode &Phi : L.getHeader()->phis()) {
    auto *Load = dyn_cast<LoadInst>(Phi.getIncomingValueForBlock(N.R.Entering));
    if (Load && isCarried(&Phi) && Values.isCurrentOnEntry(*Load))
      if (std::optional<Slot> First = slotAt(Load->getPointerOperand());
          First && isWritten(holder(*First).Base + First->Offset, 1))
        Mirrors[&Phi] = *First;
  }
  for (PHINode &Phi : L.getHeader()->phis())
    for (int64_t Byte : seq<int64_t>(N.Layout.getTypeStoreSize(Phi.getType())))
      if (Mirrors.contains(&Phi) &&
          origin(nextValue(Phi, L), Byte) != previous(Mirrors[&Phi] + Byte))
        return Mirrors.clear();
}

Records::Records(Nest &N, Indices &Values, const Level &In)
    : In(In), N(N), Values(Values), L(*In.Source) {
  SmallVector<BasicBlock *> Always;
  if (BasicBlock *Latch = L.getLoopLatch())
    for (const DomTreeNode *Node = N.Finder.Dominators.getNode(Latch);
         L.contains(Node->getBlock()); Node = Node->getIDom())
      if (N.Finder.Loops.getLoopFor(Node->getBlock()) == &L)
        Always.push_back(Node->getBlock());
  std::vector<Move> Writes;
  for (BasicBlock *Block : reverse(Always))
    for (Instruction &I : *Block)
      addWrites(I, Writes);

  std::set<unsigned> Found = findRecords(Writes);
  for (const Move &Write : Writes) {
    // A counter or a sum may lie beside the descriptors.
    if (!Found.contains(Write.First.Holder) ||
        (!sourceOf(Write) && !L.isLoopInvariant(Write.Stored) &&
         !isa<PHINode>(withoutCasts(Write.Stored, N.Layout)) &&
         !Descriptors.contains(Write.First.Holder)))
      continue;
    Moves.push_back(Write);
    Accounted.insert(Write.By);
    Touches.push_back(Write);
    if (!Write.Stored)
      Touches.push_back(
          {Write.By, Write.By->getOperand(1), Write.From, Write.Bytes});
  }
  if (Moves.empty())
    return;
  findReads(Found);
  findMirrors();
  for (const Touch &Read : Touches)
    if (isa<LoadInst>(Read.By) && isUsedAsAddress(*Read.By))
      Addresses.insert(origin(Read.By, 0));
  for (PHINode &Phi : L.getHeader()->phis()) {
    std::optional<History> H = historyOf(&Phi);
    if (H && any_of(H->Origins, [&](Slot From) {
          return isWritten(holder(From).Base + From.Offset, 1);
        }))
      Accounted.insert(&Phi);
    if (isUsedAsAddress(Phi))
      Addresses.insert(origin(&Phi, 0));
  }
}

bool Records::isWritten(const Polynomial &Address, int64_t Bytes) const {
  return any_of(Moves, [&](const Move &M) {
    Polynomial Ahead = holder(M.First).Base + M.First.Offset - Address;
    return Ahead.isConstant() && -M.Bytes < Ahead.constant() &&
           Ahead.constant() < Bytes;
  });
}

bool Records::isCarried(const Value *Scalar) const {
  const auto *Phi = dyn_cast_or_null<PHINode>(Scalar);
  return Phi && Phi->getParent() == L.getHeader() && nextValue(*Phi, L);
}

bool Records::holdsAddress(const History &H) const {
  return any_of(H.Origins, [&](Slot From) {
    const Value *Scalar = holder(From).Scalar;
    return Addresses.contains(From) ||
           (Scalar && Scalar->getType()->isPointerTy());
  });
}

Slot Records::origin(Value *V, int64_t Byte) {
  V = withoutCasts(V, N.Layout);
  SmallSetVector<Value *, 8> Web;
  Web.insert(V);
  std::optional<Slot> Common;
  for (unsigned I = 0; I < Web.size(); ++I) {
    auto *Member = dyn_cast<Instruction>(Web[I]);
    bool IsInside = Member && L.contains(Member);
    if (IsInside && isa<PHINode>(Member) &&
        Member->getParent() != L.getHeader()) {
      for (Value *Incoming : Member->operands())
        Web.insert(withoutCasts(Incoming, N.Layout));
      continue;
    }
    std::optional<Slot> Read = IsInside && isa<LoadInst>(Member)
                                   ? slotAt(Member->getOperand(0))
                                   : std::nullopt;
    Slot From = Read                       ? origin(*Read + Byte, Member)
                : Mirrors.contains(Web[I]) ? Mirrors[Web[I]] + Byte
                                           : slotOf({{}, Web[I]}, Byte);
    if (Common && Common != From)
      return slotOf({{}, V}, Byte);
    Common = From;
  }
  return Common ? *Common : slotOf({{}, V}, Byte);
}

Slot Records::origin(Slot Byte, const Instruction *Reader) {
  for (const Move &M : reverse(Moves)) {
    if (!M.covers(Byte) ||
        (Reader && !N.Finder.Dominators.dominates(M.By, Reader)))
      continue;
    int64_t Within = Byte.Offset - M.First.Offset;
    return M.Stored ? origin(M.Stored, Within) : origin(M.From + Within, M.By);
  }
  return Byte;
}

/// Where what \p Byte holds at the start of an iteration was one start earlier.
Slot Records::previous(Slot Byte) {
  Value *Scalar = holder(Byte).Scalar;
  if (!Scalar)
    return origin(Byte, nullptr);
  return isCarried(Scalar)
             ? origin(nextValue(*cast<PHINode>(Scalar), L), Byte.Offset)
             : Byte;
}

std::optional<Records::History>
Records::history(function_ref<Slot(int64_t)> Origin, int64_t Bytes) {
  constexpr unsigned MaxOrigins = 8;
  SmallVector<Slot, 8> Now;
  for (int64_t Byte : seq(Bytes))
    Now.push_back(Origin(Byte));
  History Result;
  while (!Now.empty() && Result.Origins.size() < MaxOrigins) {
    Slot First = Now.front();
    Value *Scalar = holder(First).Scalar;
    if (any_of(seq(Bytes), [&](int64_t I) { return Now[I] != First + I; }) ||
        (Scalar && !match(Scalar, m_Zero()) &&
         int64_t(N.Layout.getTypeStoreSize(Scalar->getType())) != Bytes))
      break;
    Result.Lead = find(Result.Origins, First) - Result.Origins.begin();
    if (Result.Lead < Result.Origins.size())
      return Result;
    Result.Origins.push_back(First);
    for (Slot &Byte : Now)
      Byte = previous(Byte);
  }
  return std::nullopt;
}

std::optional<Records::History> Records::historyOf(Value *V) {
  return history([&](int64_t Byte) { return origin(V, Byte); },
                 N.Layout.getTypeStoreSize(V->getType()));
}

std::optional<Records::History> Records::historyAt(Slot First, int64_t Bytes,
                                                   const Instruction *Reader) {
  return history([&](int64_t Byte) { return origin(First + Byte, Reader); },
                 Bytes);
}
