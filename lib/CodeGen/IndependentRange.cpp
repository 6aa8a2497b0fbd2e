//===- IndependentRange.cpp - A block whose points share their loads ------===//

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
  /// Takes a copy's store, to be done later, or gives false.
  using Deferrer =
      function_ref<bool(OpId, unsigned Row, unsigned Vector, Value *)>;

  void findAccumulators();
  bool isHoisted(OpId Id) const;
  void emitDepth(Slice &First, Value *Depth, Squares Transposed,
                 Deferrer Defer);
  void forCopies(function_ref<void(unsigned Row, unsigned Vector)> Visit) const;
  Value *slot(OpId Access, unsigned Row, unsigned Vector) const;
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
  // A column knows no accumulators, and in a single row the load may need them.
  return IsLoad && !ByRow && Block.T.RowCount > 1 ? Columns[Vector].value(Id)
                                                  : nullptr;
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
  for (const Accumulator &A : Accumulators)
    forCopies([&](unsigned Row, unsigned Vector) {
      BodyEmitter &Copy = First.at(Row, Vector);
      Value *Result = F.read(slot(A.Store, Row, Vector)), *Changed = nullptr;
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
  Slice Current(Block, IsPartial, Depth,
                [&](OpId Id, unsigned Row, unsigned Vector) -> Value * {
                  if (Value *Slot = slot(Id, Row, Vector))
                    return F.read(Slot);
                  if (isHoisted(Id))
                    return First.at(Row, Vector).value(Id);
                  if (!is_contained(Ops, Id))
                    return nullptr;
                  return Transposed(Current.at(Row, Vector), Id,
                                    Row * Block.T.Vectors + Vector);
                });
  if (Block.T.LookAhead && !IsPartial)
    prefetchLaterRows(Depth);
  if (!IsPartial)
    prefetchOperands(Block, Depth);
  forCopies([&](unsigned Row, unsigned Vector) {
    BodyEmitter &Copy = Current.at(Row, Vector);
    Copy.run([&](OpId Id, Value *Stored, Value *Guard) {
      Stored = Copy.widen(Stored);
      Value *Slot = slot(Id, Row, Vector);
      if (!Slot)
        return Defer && Defer(Id, Row, Vector, Stored);
      F.B.CreateStore(
          Guard ? F.B.CreateSelect(Guard, Stored, F.read(Slot)) : Stored, Slot);
      return true;
    });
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
  for (OpId Id : seq<OpId>(Stmt.Ops.size()))
    if (isHoisted(Id))
      forCopies([&](unsigned Row, unsigned Vector) {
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
        Slice Start(Block, false, F.plus(Depth, -int64_t(Step)), nullptr);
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
