//===- IndependentRange.cpp - A block whose points share their loads ------===//

#include "poly/CodeGen/SteadyBlock.h"

#include <deque>

using namespace llvm;
using namespace poly;

using Walk = Motion::Walk;

namespace {

/// The copies of the kernel at one depth.
class Slice : public BlockCopies {
public:
  Slice(const SteadyBlock &Block, bool IsPartial, Value *Depth);

  /// Comes before packs and memory.
  Supplier Given;

private:
  std::deque<BodyEmitter> Columns;
};

/// An element that stays in registers across the steady range.
struct Accumulator {
  OpId Store;
  /// Whether every store to it has a guard.
  bool IsConditional;
  Registers Slots;
};

/// Rows and lanes are independent, so loads may be shared and moved freely.
class IndependentRange {
public:
  IndependentRange(const SteadyBlock &Block, bool IsPartial);

  void run();

private:
  using Deferrer = BlockCopies::Deferrer;

  void findAccumulators();
  bool isHoisted(OpId Id) const;
  void emitDepth(Slice &First, Value *Depth, Squares Transposed,
                 Deferrer Defer);
  void loadResults(Slice &First);
  Value *isEndOfUpdates(bool IsLast) const;
  void runAttached(ArrayRef<loopir::Body> Bodies);
  void prefetchNextResults(Slice &First);
  void prefetchLaterRows(Value *Depth);
  void writeBack(Slice &First);

  const SteadyBlock &Block;
  Frame &F;
  const Statement &Stmt;
  bool IsPartial;
  /// The ops that a full block evaluates itself.
  SmallVector<OpId> Ops;
  SmallVector<Accumulator, 1> Accumulators;
  /// The accumulator that each load or store belongs to.
  SmallDenseMap<OpId, unsigned> Owner;
};

} // namespace

static BlockCopies::Place placeOf(const SteadyBlock &Block, bool IsPartial,
                                  Value *Depth, unsigned Row, unsigned Vector,
                                  const LaneAxis &Across) {
  // A missing row has no lanes, and reads its scalars from one that exists.
  Value *Own = Block.F.plus(Block.FirstRow, Row);
  Value *Source = IsPartial ? Block.F.clamp(Own, Block.Rows) : Own;
  Value *Lane = Block.laneOf(Vector);
  Lanes Shape{&Across, Block.T.Lanes};
  if (IsPartial) {
    Shape.Active = Block.relative(Block.lanesOfRow(Own), Lane);
    Shape.Safe = Block.relative(Block.lanesOfRow(Source), Lane);
    Shape.IsOftenWhole = true;
  }
  return {Block.counters(Depth, Source, Lane), Shape};
}

Slice::Slice(const SteadyBlock &Block, bool IsPartial, Value *Depth)
    : BlockCopies(Block.F, Block.Node.What, Block.Down, Block.Across,
                  Block.Size, [&](unsigned Row, unsigned Vector) {
                    return placeOf(Block, IsPartial, Depth, Row, Vector,
                                   Block.Across);
                  }) {
  for (unsigned Vector : seq(Block.Size.Vectors))
    Columns.emplace_back(
        Block.F, Block.Node.What,
        Block.counters(Depth, IsPartial ? Block.Rows.First : Block.FirstRow,
                       Block.laneOf(Vector)),
        Block.column(Block.laneOf(Vector), IsPartial));
  Packed.append(Block.T.LanePacks);
  Packed.append(Block.T.RowPacks);
  Supply = [this, &Block, Depth](OpId Id, unsigned Row,
                                 unsigned Vector) -> Value * {
    if (Value *Known = Given ? Given(Id, Row, Vector) : nullptr)
      return Known;
    if (Value *Loaded = loadPacked(Block, Id, Depth, Row, Vector))
      return Loaded;
    // A column knows no accumulators, and in one row the load may need them.
    return Block.Stmt.Ops[Id].K == Op::Kind::Load &&
                   !Block.Down.Motions[Id].Varies && Block.T.RowCount > 1
               ? Columns[Vector].value(Id)
               : nullptr;
  };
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

/// Whether the steady range begins with the first update of its results, or
/// ends with the last.
Value *IndependentRange::isEndOfUpdates(bool IsLast) const {
  auto Counters =
      Block.counters(IsLast ? Block.Depths.Last : Block.Depths.First,
                     Block.FirstRow, Block.FirstLane);
  Value *IsEnd = F.B.getTrue();
  for (const auto &[Counter, Values] : Block.Node.Updates) {
    Interval All = F.range(Values);
    IsEnd =
        F.B.CreateAnd(IsEnd, F.B.CreateICmpEQ(Counters[Counter],
                                              IsLast ? All.Last : All.First));
  }
  return IsEnd;
}

void IndependentRange::runAttached(ArrayRef<loopir::Body> Bodies) {
  for (const loopir::Body &What : Bodies) {
    LaneAxis Down(F.U.S, *What.Stmt, Block.T.RowStep);
    LaneAxis Across(F.U.S, *What.Stmt, Block.T.LaneStep);
    BlockCopies Copies(F, What, Down, Across, Block.Size,
                       [&](unsigned Row, unsigned Vector) {
                         return placeOf(Block, IsPartial, Block.Depths.First,
                                        Row, Vector, Across);
                       });
    for (auto [Id, O] : enumerate(What.Stmt->Ops))
      for (const Accumulator &A : Accumulators)
        if (O.isAccess() && sameElement(O, Stmt.Ops[A.Store]))
          Copies.Kept[Id] = &A.Slots;
    Copies.run();
  }
}

void IndependentRange::loadResults(Slice &First) {
  for (Accumulator &A : Accumulators)
    Block.Size.forEach([&](unsigned, unsigned) {
      A.Slots.push_back(F.variable(First.at(0, 0).widen(Stmt.Ops[A.Store].Ty)));
    });
  // Where the prologue does not read them, these loads are dead.
  auto Load = [&] {
    for (Accumulator &A : Accumulators)
      Block.Size.forEach([&](unsigned Row, unsigned Vector) {
        BodyEmitter &Copy = First.at(Row, Vector);
        F.B.CreateStore(Copy.widen(Copy.load(A.Store, nullptr)),
                        A.Slots[Block.Size.number(Row, Vector)]);
      });
  };
  F.ifThen(
      Block.Node.Prologue.empty() ? F.B.getFalse() : isEndOfUpdates(false),
      [&] {
        Load();
        runAttached(Block.Node.Prologue);
      },
      Load);
}

/// A sum that keeps its order needs its old value before its first step, so
/// the next block would otherwise begin by waiting for memory.
void IndependentRange::prefetchNextResults(Slice &First) {
  for (const Accumulator &A : Accumulators) {
    if (Block.Across.Motions[A.Store].Path != Walk::Forward)
      continue;
    uint64_t Bytes = Block.T.laneCount() * sizeInBytes(Stmt.Ops[A.Store].Ty);
    for (unsigned Row : seq(Block.T.RowCount))
      F.prefetch(2, First.at(Row, 0).address(A.Store),
                 Bytes + Machine::LineBytes - 1, Bytes);
  }
}

/// The processor's prefetcher starts afresh in each row of a tile.
void IndependentRange::prefetchLaterRows(Value *Depth) {
  BodyEmitter Later(F, Block.Node.What,
                    Block.counters(F.plus(Depth, Block.T.LookAhead),
                                   Block.FirstRow, Block.FirstLane));
  for (OpId Id : Ops) {
    const Op &O = Stmt.Ops[Id];
    // The later row may not exist, so its address must take no load.
    if (Block.Across.Motions[Id].Path == Walk::Forward &&
        Block.Depth.Motions[Id].Path == Walk::Strided &&
        F.U.S.Arrays[O.Array].Kind == Array::Storage::Strided &&
        none_of(O.Subscripts,
                [](const Subscript &Sub) { return Sub.Computed; }))
      F.prefetch(2, Later.address(Id), 0,
                 Block.T.laneCount() * sizeInBytes(O.Ty));
  }
}

void IndependentRange::writeBack(Slice &First) {
  if (!Block.Node.Epilogue.empty())
    F.ifThen(isEndOfUpdates(true), [&] { runAttached(Block.Node.Epilogue); });
  for (const Accumulator &A : Accumulators)
    Block.Size.forEach([&](unsigned Row, unsigned Vector) {
      BodyEmitter &Copy = First.at(Row, Vector);
      Value *Result = F.read(A.Slots[Block.Size.number(Row, Vector)]);
      Value *Changed = nullptr;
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

bool IndependentRange::isHoisted(OpId Id) const {
  return isPlainLoad(Stmt.Ops[Id]) && !Block.Depth.Motions[Id].Varies &&
         !Owner.contains(Id);
}

void IndependentRange::emitDepth(Slice &First, Value *Depth, Squares Transposed,
                                 Deferrer Defer) {
  Slice Current(Block, IsPartial, Depth);
  for (auto [Access, Number] : Owner)
    Current.Kept[Access] = &Accumulators[Number].Slots;
  Current.Given = [&](OpId Id, unsigned Row, unsigned Vector) -> Value * {
    if (isHoisted(Id))
      return First.at(Row, Vector).value(Id);
    if (!is_contained(Ops, Id))
      return nullptr;
    return Transposed(Current.at(Row, Vector), Id,
                      Block.Size.number(Row, Vector));
  };
  if (Block.T.LookAhead && !IsPartial)
    prefetchLaterRows(Depth);
  if (!IsPartial)
    prefetchOperands(Block, Depth);
  Current.run(Defer);
}

void IndependentRange::run() {
  findAccumulators();
  Slice First(Block, IsPartial, Block.Depths.First);
  loadResults(First);
  for (OpId Id : seq<OpId>(Stmt.Ops.size()))
    if (isHoisted(Id))
      Block.Size.forEach([&](unsigned Row, unsigned Vector) {
        First.at(Row, Vector).value(Id);
      });
  if (!Block.T.LanePacks.empty() && !IsPartial)
    prefetchNextResults(First);

  Ops = neededOps(Stmt, {}, Block.T.LanePacks);
  erase_if(Ops, [&](OpId Id) {
    return IsPartial || is_contained(Block.T.LanePacks, Id);
  });
  auto WritesSquares = [&](OpId Id) {
    const Op &O = Stmt.Ops[Id];
    // It must not overtake a later store of its own instance.
    return O.K == Op::Kind::Store && !O.Guard &&
           formsSquares(Block.Across.Motions[Id], Block.Depth.Motions[Id],
                        Block.T.Lanes) &&
           none_of(drop_begin(Stmt.Ops, Id + 1),
                   [&](const Op &Later) { return Later.Array == O.Array; });
  };
  if (none_of(Ops, WritesSquares)) {
    forDepths(Block, Block.Depths, Ops, [&](Value *Depth, Squares Transposed) {
      emitDepth(First, Depth, Transposed, nullptr);
    });
    return writeBack(First);
  }

  std::map<std::tuple<OpId, unsigned, unsigned>, SmallVector<Value *, 8>>
      Waiting;
  Value *Next = forSquares(
      Block, Block.Depths,
      [&](Value *Depth, unsigned Step, Squares Transposed) {
        emitDepth(First, Depth, Transposed,
                  [&](OpId Id, unsigned Row, unsigned Vector, Value *Stored) {
                    if (WritesSquares(Id))
                      Waiting[{Id, Row, Vector}].push_back(Stored);
                    return WritesSquares(Id);
                  });
        if (Step + 1 < Block.T.Lanes)
          return;
        Slice Start(Block, false, F.plus(Depth, -int64_t(Step)));
        for (const auto &[Place, Square] : Waiting) {
          auto [Id, Row, Vector] = Place;
          Start.at(Row, Vector).storeSquare(Id, Square);
        }
      });
  forDepths(Block, {Next, Block.Depths.Last}, {},
            [&](Value *Depth, Squares None) {
              emitDepth(First, Depth, None, nullptr);
            });
  writeBack(First);
}

void poly::emitIndependentRange(const SteadyBlock &Block, bool IsPartial) {
  IndependentRange(Block, IsPartial).run();
}
