//===- Swaps.cpp - Buffers that change places -----------------------------===//
//
// for (t = 0; t < m; t++) {        for (t = 0; t < m; t++)
//   step(u, next);            =>     step(table[t % 2], table[(t + 1) % 2]);
//   std::swap(u, next);            if (m % 2) std::swap(u, next);
// }
//
// The addresses become the rows of a small table. The extents and strides that
// travel with them are assumed to be equal. Descriptors in memory are read by
// the guard, and get their last values after the new version has run.
//
//===----------------------------------------------------------------------===//

#include "Steps.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/Loads.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;
using namespace poly;
using namespace poly::model;

constexpr unsigned MaxPeriod = 4;

std::optional<Index> Indices::inTurn(SmallVector<Polynomial> Buffers,
                                     const Level &L) {
  int64_t Period = Buffers.size();
  if (Period > MaxPeriod ||
      !all_of(Buffers, [&](auto &P) { return Symbols.base(P).has_value(); }))
    return std::nullopt;
  // All members of a ring share one table.
  auto *Least = std::min_element(Buffers.begin(), Buffers.end());
  int64_t Phase = (Buffers.end() - Least) % Period;
  std::rotate(Buffers.begin(), Least, Buffers.end());
  isl::pw_aff Turn =
      Symbols.affine(Symbols.counter(L.Depth) - L.First + Phase, L.Depth)
          .mod(isl::val(N.Ctx, long(Period)));
  return Index{
      Symbols.row(Symbols.table(Buffers) + Symbols.function(Turn, Period) * 8)};
}

std::optional<Index> Indices::rotation(PHINode &Phi) {
  Block &Header = *N.definer(&Phi);
  const Level &L = *Header.Where->In;
  if (L.Listed)
    return std::nullopt;
  SmallSetVector<PHINode *, 4> Ring;
  Value *Next = &Phi;
  for (;;) {
    auto *Member = dyn_cast_or_null<PHINode>(Next);
    if (!Member || Member->getParent() != Header.IR || Ring.size() > MaxPeriod)
      return std::nullopt;
    if (!Ring.insert(Member))
      break;
    Next = nextValue(*Member, *L.Source);
    while (isa_and_present<IntToPtrInst, PtrToIntInst>(Next) &&
           N.Layout.getTypeSizeInBits(Next->getType()) == 64)
      Next = cast<CastInst>(Next)->getOperand(0);
  }
  SmallVector<Polynomial> Buffers;
  for (PHINode *Member : Ring) {
    std::optional<Index> First =
        merge(*Member, Header.Entries, *Header.Entries.front()->Where);
    if (!First || !Symbols.isFixed(First->Value))
      return std::nullopt;
    Buffers.push_back(First->Value);
  }
  // Phis that only lead into the ring must already repeat it.
  unsigned Period = Ring.end() - find(Ring, Next);
  for (unsigned I = Period; I < Buffers.size(); ++I)
    if (Buffers[I] != Buffers[I - Period])
      return std::nullopt;
  Buffers.resize(Period);
  return Period > 1 ? inTurn(Buffers, L) : std::nullopt;
}

void Indices::followRecords(const Level &L) {
  Moved.emplace(N, *this, L);
  N.IsBold |= !Moved->Moves.empty();
}

int64_t Indices::bytesMovedBy(const Instruction &I) const {
  if (!isMoved(I))
    return 0;
  return find_if(Moved->Moves, [&](auto &M) { return M.By == &I; })->Bytes;
}

std::optional<Index> Indices::onEntry(Records::Slot From, Type *Ty) {
  auto [Base, Scalar] = Moved->holder(From);
  if (!Scalar) {
    if (!is_contained(Cells, std::pair(From, Ty)))
      Cells.emplace_back(From, Ty);
    return Index{Symbols.load(Base + From.Offset, Ty)};
  }
  if (match(Scalar, m_Zero()))
    return Index{0};
  if (Moved->isCarried(Scalar))
    Scalar = cast<PHINode>(Scalar)->getIncomingValueForBlock(N.R.Entering);
  const Block *Definer = N.definer(Scalar);
  if (!isIndexType(Scalar->getType()) ||
      (!Definer && !Moved->In.Source->isLoopInvariant(Scalar)))
    return std::nullopt;
  return evaluate(Scalar, Definer ? *Definer->Where : N.top());
}

std::optional<Index> Indices::valueWith(std::optional<Records::History> H,
                                        Type *Ty) {
  if (!H)
    return std::nullopt;
  if (Moved->holdsAddress(*H))
    Ty = PointerType::getUnqual(Ty->getContext());
  if (H->Origins.size() == 1)
    return onEntry(H->Origins.front(), Ty);
  SmallVector<Polynomial> Values;
  for (Records::Slot From : H->Origins) {
    std::optional<Index> X = onEntry(From, Ty);
    if (!X || !X->IsExtended || !Symbols.isFixed(X->Value))
      return std::nullopt;
    Values.push_back(X->Value);
  }
  unsigned Period = Ty->isPointerTy() ? Values.size() - H->Lead : 1;
  for (unsigned I = Period; I < Values.size(); ++I)
    N.equate(Values[I], Values[I - Period], failure::Changes);
  Values.resize(Period);
  return Period > 1 ? inTurn(Values, Moved->In) : Index{Values.front()};
}

std::optional<Polynomial> Indices::field(CallBase &Call, unsigned Argument,
                                         int64_t Offset, Type *Ty) {
  std::optional<Records::Slot> First =
      Moved ? Moved->slotAt(Call.getArgOperand(Argument)) : std::nullopt;
  if (!First)
    return std::nullopt;
  std::optional<Index> X = valueWith(
      Moved->historyAt(*First + Offset, N.Layout.getTypeStoreSize(Ty), &Call),
      Ty);
  return X && X->IsExtended && !Symbols.has(X->Value, Symbol::Kind::Data)
             ? std::optional(X->Value)
             : std::nullopt;
}

/// The widest piece at \p First that moves as a whole.
int64_t Indices::addWriteBack(Records::Slot First, int64_t Room) {
  for (int64_t Bytes = bit_floor<uint64_t>(Room); Bytes; Bytes /= 2) {
    std::optional<Records::History> H = Moved->historyAt(First, Bytes, nullptr);
    if (!H || First.Offset % Bytes)
      continue;
    LLVMContext &Context = N.R.Exit->getContext();
    WriteBack New{Moved->holder(First).Base + First.Offset,
                  Moved->holdsAddress(*H) && Bytes == 8
                      ? PointerType::getUnqual(Context)
                      : cast<Type>(IntegerType::get(Context, 8 * Bytes)),
                  {},
                  H->Lead,
                  Moved->In.Last - Moved->In.First};
    for (Records::Slot From : H->Origins) {
      std::optional<Index> X = onEntry(From, New.Ty);
      if (!X || !Symbols.isFixed(X->Value))
        return 0;
      New.Values.push_back(X->Value);
    }
    N.WriteBacks.push_back(std::move(New));
    return Bytes;
  }
  return 0;
}

/// Has the guard read \p First where the original first touches it.
void Indices::hoistCell(Records::Slot First, Type *Ty) {
  const Records::Touch *Earliest = nullptr;
  for (const Records::Touch &T : Moved->Touches) {
    const Block *B = N.definer(T.By);
    if (T.covers(First) && B && !B->Entries.empty() && !B->Decider &&
        (!Earliest || N.PositionOf[T.By] < N.PositionOf[Earliest->By]))
      Earliest = &T;
  }
  if (!Earliest)
    return N.fail("only data decides whether a descriptor is read");
  Hoist New{Earliest->By, Ty, Moved->holder(First).Base + First.Offset,
            N.pointOf(*Earliest->By)};
  New.Value = Symbols.load(New.Address, Ty).asSymbol();
  New.IsSafe = isDereferenceableAndAlignedPointer(
      Earliest->Pointer, Align(1),
      APInt(64, First.Offset - Earliest->First.Offset +
                    N.Layout.getTypeStoreSize(Ty)),
      N.Layout);
  N.Hoists.push_back(New);
}

void Indices::settleRecords() {
  if (!Moved)
    return;
  std::set<Records::Slot> Written;
  for (const Records::Move &M : Moved->Moves) {
    const Block *B = N.definer(M.By);
    if (!B || B->Decider ||
        !holds(N.known(*Moved->In.Header->Where).is_subset(B->Where->Domain)))
      return N.fail("descriptors change places in some iterations only",
                    M.By->getDebugLoc());
    for (int64_t Byte : seq(M.Bytes))
      Written.insert(M.First + Byte);
    Hoist Footprint{M.By, IntegerType::get(M.By->getContext(), 8 * M.Bytes),
                    Moved->holder(M.First).Base + M.First.Offset,
                    N.pointOf(*M.By)};
    Footprint.IsWritten = true;
    N.Hoists.push_back(Footprint);
  }
  while (!Written.empty()) {
    Records::Slot First = *Written.begin();
    int64_t Room = 1;
    while (Room < 8 && Written.contains(First + Room))
      ++Room;
    int64_t Bytes = addWriteBack(First, Room);
    if (!Bytes)
      return N.fail("a descriptor gets a new value in each iteration; swap "
                    "whole arrays, or use local pointers",
                    Moved->Moves.front().By->getDebugLoc());
    Written.erase(Written.begin(), Written.lower_bound(First + Bytes));
  }
  for (auto [First, Ty] : Cells)
    hoistCell(First, Ty);
}
