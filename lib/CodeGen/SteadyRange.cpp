//===- SteadyRange.cpp - The unrolled and jammed loop of a block ----------===//

#include "poly/CodeGen/SteadyBlock.h"

#include <deque>

using namespace llvm;
using namespace poly;

using Walk = Motion::Walk;

namespace {

/// The copies of the statement at one depth. A load that is the same for all
/// rows, or for all vectors of a row, is done once.
class Slice {
public:
  using Supplier = std::function<Value *(OpId, unsigned Row, unsigned Vector)>;

  Slice(const SteadyBlock &Block, bool IsPartial, Value *Depth,
        Supplier Supply);
  Slice(const Slice &) = delete;

  BodyEmitter &at(unsigned Row, unsigned Vector) {
    return Copies[Row * Block.T.Vectors + Vector];
  }

private:
  Value *shared(OpId Id, unsigned Row, unsigned Vector);

  const SteadyBlock &Block;
  Value *Depth;
  Supplier Supply;
  std::deque<BodyEmitter> Copies, Columns;
};

/// An element that stays in registers across the steady range.
struct Accumulator {
  OpId Store;
  /// Whether every store to it has a guard.
  bool IsConditional;
  /// A variable for each copy.
  SmallVector<Value *, 0> Slots;
};

/// Rows and lanes are independent, so loads may be shared and moved freely.
class IndependentRange {
public:
  IndependentRange(const SteadyBlock &Block, bool IsPartial);

  void run();

private:
  void findAccumulators();
  void forCopies(function_ref<void(unsigned Row, unsigned Vector)> Visit) const;
  Value *slot(OpId Access, unsigned Row, unsigned Vector) const;
  void prefetchNextResults(Slice &First);
  void prefetchLaterRows(ArrayRef<OpId> Ops, Value *Depth);
  void writeBack(Slice &First);

  const SteadyBlock &Block;
  Frame &F;
  const Statement &Stmt;
  bool IsPartial;
  SmallVector<Accumulator, 1> Accumulators;
  /// The accumulator that each load or store belongs to.
  SmallDenseMap<OpId, unsigned> Owner;
};

} // namespace

Slice::Slice(const SteadyBlock &Block, bool IsPartial, Value *Depth,
             Supplier Supply)
    : Block(Block), Depth(Depth), Supply(std::move(Supply)) {
  Frame &F = Block.F;
  for (unsigned Vector : seq(Block.T.Vectors))
    Columns.emplace_back(
        F, Block.Node.What,
        Block.counters(Depth, IsPartial ? Block.Rows.First : Block.FirstRow,
                       Block.laneOf(Vector)),
        Block.column(Block.laneOf(Vector), IsPartial));

  for (unsigned Row : seq(Block.T.RowCount)) {
    // A missing row has no lanes, and reads its scalars from one that exists.
    Value *Own = F.plus(Block.FirstRow, Row);
    Value *Source = IsPartial ? F.clamp(Own, Block.Rows) : Own;
    for (unsigned Vector : seq(Block.T.Vectors)) {
      Value *Lane = Block.laneOf(Vector);
      Lanes Shape{&Block.Across, Block.T.Lanes};
      if (IsPartial) {
        Shape.Active = Block.relative(Block.lanesOfRow(Own), Lane);
        Shape.Safe = Block.relative(Block.lanesOfRow(Source), Lane);
      }
      Copies.emplace_back(
          F, Block.Node.What, Block.counters(Depth, Source, Lane), Shape,
          [this, Row, Vector](OpId Id) { return shared(Id, Row, Vector); });
    }
  }
}

Value *Slice::shared(OpId Id, unsigned Row, unsigned Vector) {
  if (Value *Given = Supply ? Supply(Id, Row, Vector) : nullptr)
    return Given;
  bool ByRow = Block.Down.Motions[Id].Varies;
  bool ByLane = Block.Across.Motions[Id].Varies;
  bool IsLoad = Block.Stmt.Ops[Id].K == Op::Kind::Load;
  if (IsLoad || is_contained(Block.T.LanePacks, Id) ||
      is_contained(Block.T.RowPacks, Id)) {
    if (!ByRow && Row)
      return at(0, Vector).value(Id);
    if (!ByLane && Vector)
      return at(Row, 0).value(Id);
  }
  if (Value *Packed = loadPacked(Block, Id, Depth, Row, Vector))
    return Packed;
  return IsLoad && !ByRow ? Columns[Vector].value(Id) : nullptr;
}

IndependentRange::IndependentRange(const SteadyBlock &Block, bool IsPartial)
    : Block(Block), F(Block.F), Stmt(Block.Stmt), IsPartial(IsPartial) {}

void IndependentRange::findAccumulators() {
  for (auto [Id, Store] : enumerate(Stmt.Ops)) {
    if (Store.K != Op::Kind::Store || Owner.contains(Id) ||
        Block.Depth.Motions[Id].Path != Walk::Still)
      continue;
    SmallVector<OpId> Accesses;
    bool IsTouched = false, IsWritten = false;
    for (auto [Other, O] : enumerate(Stmt.Ops))
      if (O.isAccess() && sameElement(Store, O)) {
        Accesses.push_back(Other);
        IsTouched |= !O.Guard;
        IsWritten |= !O.Guard && O.K == Op::Kind::Store;
      }
    // An element that is only touched under guards may not be there to load.
    if (!IsTouched)
      continue;
    for (OpId Access : Accesses)
      Owner[Access] = Accumulators.size();
    Accumulators.push_back({OpId(Id), !IsWritten});
  }
}

void IndependentRange::forCopies(
    function_ref<void(unsigned, unsigned)> Visit) const {
  for (unsigned Row : seq(Block.T.RowCount))
    for (unsigned Vector : seq(Block.T.Vectors))
      Visit(Row, Vector);
}

Value *IndependentRange::slot(OpId Access, unsigned Row,
                              unsigned Vector) const {
  auto Found = Owner.find(Access);
  return Found == Owner.end() ? nullptr
                              : Accumulators[Found->second]
                                    .Slots[Row * Block.T.Vectors + Vector];
}

static Value *read(Frame &F, Value *Slot) {
  return F.B.CreateLoad(cast<AllocaInst>(Slot)->getAllocatedType(), Slot);
}

/// Asks the second cache for the lines from \p Skip bytes past \p Pointer on.
static void prefetch(Frame &F, Value *Pointer, uint64_t Skip, uint64_t Bytes) {
  for (uint64_t At = Skip; At < Skip + Bytes; At += Machine::LineBytes)
    F.B.CreateIntrinsic(Intrinsic::prefetch, F.B.getPtrTy(),
                        {F.B.CreatePtrAdd(Pointer, F.B.getInt64(At)),
                         F.B.getInt32(0), F.B.getInt32(2), F.B.getInt32(1)});
}

/// A sum that keeps its order needs its old value before its first step, so
/// the next block would otherwise begin by waiting for memory.
void IndependentRange::prefetchNextResults(Slice &First) {
  for (const Accumulator &A : Accumulators) {
    if (Block.Across.Motions[A.Store].Path != Walk::Forward)
      continue;
    uint64_t Bytes = Block.T.laneCount() * sizeInBytes(Stmt.Ops[A.Store].Ty);
    for (unsigned Row : seq(Block.T.RowCount))
      prefetch(F, First.at(Row, 0).address(A.Store),
               Bytes + Machine::LineBytes - 1, Bytes);
  }
}

/// The processor's prefetcher starts afresh in each row of a tile.
void IndependentRange::prefetchLaterRows(ArrayRef<OpId> Ops, Value *Depth) {
  BodyEmitter Later(F, Block.Node.What,
                    Block.counters(F.plus(Depth, Block.T.LookAhead),
                                   Block.FirstRow, Block.FirstLane));
  for (OpId Id : Ops) {
    const Op &O = Stmt.Ops[Id];
    if (Block.Across.Motions[Id].Path == Walk::Forward &&
        Block.Depth.Motions[Id].Path == Walk::Strided &&
        none_of(O.Subscripts,
                [](const Subscript &Sub) { return Sub.Computed; }))
      prefetch(F, Later.address(Id), 0,
               Block.T.laneCount() * sizeInBytes(O.Ty));
  }
}

void IndependentRange::writeBack(Slice &First) {
  for (const Accumulator &A : Accumulators)
    forCopies([&](unsigned Row, unsigned Vector) {
      BodyEmitter &Copy = First.at(Row, Vector);
      Value *Result = read(F, slot(A.Store, Row, Vector)), *Changed = nullptr;
      // Where the bits have changed, the source has stored too.
      if (A.IsConditional) {
        Type *Bits = Copy.widen(F.B.getIntNTy(
            F.Fn->getDataLayout().getTypeSizeInBits(Stmt.Ops[A.Store].Ty)));
        Value *Old = Copy.widen(Copy.load(A.Store, nullptr));
        Changed = F.B.CreateFreeze(
            F.B.CreateICmpNE(F.B.CreateBitOrPointerCast(Old, Bits),
                             F.B.CreateBitOrPointerCast(Result, Bits)));
      }
      Copy.store(A.Store, Result, Changed);
    });
}

void IndependentRange::run() {
  findAccumulators();
  Slice First(Block, IsPartial, Block.Depths.First, nullptr);
  for (Accumulator &A : Accumulators)
    forCopies([&](unsigned Row, unsigned Vector) {
      BodyEmitter &Copy = First.at(Row, Vector);
      Value *Old = Copy.widen(Copy.load(A.Store, nullptr));
      A.Slots.push_back(F.variable(Old->getType(), Old));
    });
  auto IsHoisted = [&](OpId Id) {
    return isPlainLoad(Stmt.Ops[Id]) && !Block.Depth.Motions[Id].Varies &&
           !Owner.contains(Id);
  };
  for (OpId Id : make_filter_range(seq<OpId>(Stmt.Ops.size()), IsHoisted))
    forCopies([&](unsigned Row, unsigned Vector) {
      First.at(Row, Vector).value(Id);
    });
  if (!Block.T.LanePacks.empty() && !IsPartial)
    prefetchNextResults(First);

  SmallVector<OpId> Ops = neededOps(Stmt, {}, Block.T.LanePacks);
  erase_if(Ops, [&](OpId Id) {
    return IsPartial || is_contained(Block.T.LanePacks, Id);
  });
  forDepths(Block, Block.Depths, Ops, [&](Value *Depth, Squares Transposed) {
    Slice Current(Block, IsPartial, Depth,
                  [&](OpId Id, unsigned Row, unsigned Vector) -> Value * {
                    if (Value *Slot = slot(Id, Row, Vector))
                      return read(F, Slot);
                    if (IsHoisted(Id))
                      return First.at(Row, Vector).value(Id);
                    if (!is_contained(Ops, Id))
                      return nullptr;
                    return Transposed(Current.at(Row, Vector), Id,
                                      Row * Block.T.Vectors + Vector);
                  });
    if (Block.T.LookAhead && !IsPartial)
      prefetchLaterRows(Ops, Depth);
    forCopies([&](unsigned Row, unsigned Vector) {
      BodyEmitter &Copy = Current.at(Row, Vector);
      Copy.run([&](OpId Id, Value *Stored, Value *Guard) {
        Value *Slot = slot(Id, Row, Vector);
        if (!Slot)
          return false;
        Stored = Copy.widen(Stored);
        F.B.CreateStore(Guard ? F.B.CreateSelect(Guard, Stored, read(F, Slot))
                              : Stored,
                        Slot);
        return true;
      });
    });
  });
  writeBack(First);
}

namespace {

/// The values that elements are known to hold within one depth of a block.
class KnownElements {
public:
  explicit KnownElements(const SteadyBlock &Block) : Block(Block) {}

  Value *&at(OpId Access, unsigned Row);
  /// Forgets what a store by \p Access may overwrite.
  void clobber(OpId Access, unsigned Row);
  bool canTrack(OpId Access) const;

private:
  struct Entry {
    OpId Access;
    unsigned Row;
    Value *Content = nullptr;
  };

  /// Whether two accesses name one element, if their subscripts tell.
  std::optional<bool> coincide(const Entry &Known, OpId Access,
                               unsigned Row) const;

  const SteadyBlock &Block;
  std::vector<Entry> Entries;
};

} // namespace

bool KnownElements::canTrack(OpId Access) const {
  return Block.Stmt.Ops[Access].isAccess() &&
         Block.Down.Motions[Access].Path != Walk::Irregular &&
         none_of(Block.Stmt.Ops[Access].Subscripts,
                 [](const Subscript &Sub) { return Sub.Computed; });
}

std::optional<bool> KnownElements::coincide(const Entry &Known, OpId Access,
                                            unsigned Row) const {
  const Op &First = Block.Stmt.Ops[Known.Access],
           &Second = Block.Stmt.Ops[Access];
  if (First.Array != Second.Array)
    return false;
  auto Offsets = offsetBetween(First, Second);
  if (!Offsets || !canTrack(Access))
    return std::nullopt;
  int64_t Rows = int64_t(Row) - Known.Row;
  return all_of(zip(*Offsets, Block.Down.Motions[Access].Slopes),
                [&](const auto &Dimension) {
                  const auto &[Offset, Slope] = Dimension;
                  return Offset + Rows * Slope == 0;
                });
}

Value *&KnownElements::at(OpId Access, unsigned Row) {
  for (Entry &Known : Entries)
    if (coincide(Known, Access, Row) == true)
      return Known.Content;
  return Entries.emplace_back(Entry{Access, Row}).Content;
}

void KnownElements::clobber(OpId Access, unsigned Row) {
  erase_if(Entries, [&](const Entry &Known) {
    return coincide(Known, Access, Row) != false;
  });
}

/// Each row takes its step after the row above, whose result it gets from a
/// register. The rows' recurrences then overlap in the processor.
static void emitOrderedRange(const SteadyBlock &Block) {
  Frame &F = Block.F;
  F.forEach(Block.Depths, F.constant(1), [&](Value *Depth) {
    KnownElements Known(Block);
    for (unsigned Row : seq(Block.T.RowCount)) {
      auto Counters =
          Block.counters(Depth, F.plus(Block.FirstRow, Row), Block.FirstLane);
      BodyEmitter Loader(F, Block.Node.What, Counters);
      BodyEmitter Copy(
          F, Block.Node.What, Counters, {}, [&](OpId Id) -> Value * {
            if (!isPlainLoad(Block.Stmt.Ops[Id]) || !Known.canTrack(Id))
              return nullptr;
            Value *&Content = Known.at(Id, Row);
            return Content = Content ? Content : Loader.value(Id);
          });
      Copy.run([&](OpId Id, Value *Stored, Value *Guard) {
        Known.clobber(Id, Row);
        if (!Guard && Known.canTrack(Id))
          Known.at(Id, Row) = Stored;
        return false;
      });
    }
  });
}

void poly::emitSteadyRange(const SteadyBlock &Block, bool IsPartial) {
  Block.F.locate(Block.Stmt.Location);
  if (Block.T.Ordered)
    emitOrderedRange(Block);
  else
    IndependentRange(Block, IsPartial).run();
}
