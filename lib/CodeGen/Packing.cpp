//===- Packing.cpp - Operands of a register tile, made contiguous ---------===//
//
// A block packs what it needs just before it runs, and a record says what is
// there already. So a factorization, which writes its operands in the tile that
// reads them, is packed like a product, and nothing is read ahead of its time.
//
//===----------------------------------------------------------------------===//

#include "poly/CodeGen/SteadyBlock.h"

using namespace llvm;
using namespace poly;
using namespace poly::loopir;

static Value *panelOf(const SteadyBlock &Block) {
  Frame &F = Block.F;
  return F.B.CreateUDiv(F.B.CreateNSWSub(Block.FirstLane, Block.LaneOrigin),
                        F.constant(Block.T.laneCount()));
}

static Value *placeIn(const SteadyBlock &Block, const Pack &P, Value *Depth,
                      Value *Index, uint64_t Bytes = 0) {
  Frame &F = Block.F;
  auto Advance = [&](Value *Pointer, Value *Steps, int64_t Stride) {
    return F.B.CreatePtrAdd(Pointer, F.B.CreateMul(Steps, F.constant(Stride)));
  };
  Value *Pointer = Advance(F.scratch(P.Offset), Index, P.IndexStride);
  Pointer = Advance(Pointer, F.B.CreateNSWSub(Depth, Block.DepthOrigin),
                    P.DepthStride);
  return F.B.CreatePtrAdd(Pointer, F.B.getInt64(Bytes));
}

static Align alignmentOf(const SteadyBlock &Block, const Pack &P) {
  return Align(sizeInBytes(Block.Stmt.Ops[P.Value].Ty));
}

static uint64_t vectorBytes(const SteadyBlock &Block, const Pack &P) {
  return Block.T.Lanes * sizeInBytes(Block.Stmt.Ops[P.Value].Ty);
}

Value *poly::loadPacked(const SteadyBlock &Block, OpId Id, Value *Depth,
                        unsigned Row, unsigned Vector) {
  Frame &F = Block.F;
  auto Load = [&](const Pack &P, Type *Ty, Value *Pointer) {
    Value *Loaded = F.B.CreateAlignedLoad(Ty, Pointer, alignmentOf(Block, P));
    F.markAccess(Loaded, std::nullopt);
    return Loaded;
  };
  Type *Ty = Block.Stmt.Ops[Id].Ty;
  for (const Pack &P : Block.Node.LanePacks) {
    if (P.Value != Id)
      continue;
    Value *Pointer = placeIn(Block, P, Depth, panelOf(Block),
                             Vector * vectorBytes(Block, P));
    if (Block.Size.Vectors < Block.T.Vectors)
      Pointer = F.B.CreateGEP(
          Ty, Pointer,
          F.B.CreateURem(F.B.CreateNSWSub(Block.FirstLane, Block.LaneOrigin),
                         F.constant(Block.T.laneCount())));
    return Load(P, FixedVectorType::get(Ty, Block.T.Lanes), Pointer);
  }
  for (const Pack &P : Block.Node.RowPacks)
    if (P.Value == Id)
      return Load(P, Ty, placeIn(Block, P, Depth, F.constant(Row)));
  return nullptr;
}

void poly::prefetchOperands(const SteadyBlock &Block, Value *Depth) {
  constexpr uint64_t Ahead = 1024;
  Frame &F = Block.F;
  if (Block.Node.LanePacks.empty())
    return;
  for (const Pack &P : Block.Node.LanePacks)
    if (P.DepthStride > Machine::LineBytes)
      F.prefetch(1, placeIn(Block, P, Depth, panelOf(Block)), Ahead,
                 P.DepthStride);

  // Each block takes one of the next rows.
  Value *Height = F.constant(Block.T.RowCount);
  Value *Row = F.B.CreateAdd(F.B.CreateAdd(Block.FirstRow, Height),
                             F.B.CreateURem(panelOf(Block), Height));
  BodyEmitter Next(F, Block.Node.What,
                   Block.counters(Depth, Row, Block.FirstLane));
  for (auto [Id, O] : enumerate(Block.Stmt.Ops))
    if (isPlainLoad(O) && Block.Down.Motions[Id].Varies &&
        Block.Depth.Motions[Id].Varies && !Block.Across.Motions[Id].Varies &&
        F.U.S.Arrays[O.Array].Kind == Array::Storage::Strided)
      F.prefetch(2, Next.address(Id));
}

static void pack(const SteadyBlock &Block, const Pack &P, BodyEmitter &Body,
                 Value *Pointer) {
  Frame &F = Block.F;
  F.markAccess(F.B.CreateAlignedStore(Body.widen(Body.value(P.Value)), Pointer,
                                      alignmentOf(Block, P)),
               std::nullopt);
}

static void packLanes(const SteadyBlock &Block, Interval Depths) {
  Frame &F = Block.F;
  SmallVector<OpId> Ops = neededOps(Block.Stmt, Block.T.LanePacks);
  auto Fill = [&](Value *Depth, Value *Vector, Squares Transposed) {
    Value *Lane = F.B.CreateNSWAdd(
        Block.FirstLane, F.B.CreateMul(Vector, F.constant(Block.T.Lanes)));
    BodyEmitter Body(F, Block.Node.What,
                     Block.counters(Depth, Block.Rows.First, Lane),
                     Block.column(Lane, Block.T.MasksEdges),
                     [&](OpId Id) { return Transposed(Body, Id, 0); });
    for (const Pack &P : Block.Node.LanePacks)
      pack(Block, P, Body,
           F.B.CreatePtrAdd(
               placeIn(Block, P, Depth, panelOf(Block)),
               F.B.CreateMul(Vector, F.B.getInt64(vectorBytes(Block, P)))));
  };

  // Whichever way the source is contiguous is the inner loop.
  if (any_of(Ops, [&](OpId Id) {
        return Block.Across.Motions[Id].Path == Motion::Walk::Strided;
      }))
    F.forEach({F.constant(0), F.constant(Block.T.Vectors - 1)}, F.constant(1),
              [&](Value *Vector) {
                forDepths(Block, Depths, Ops,
                          [&](Value *Depth, Squares Transposed) {
                            Fill(Depth, Vector, Transposed);
                          });
              });
  else
    forDepths(Block, Depths, {}, [&](Value *Depth, Squares None) {
      for (unsigned Vector : seq(Block.T.Vectors))
        Fill(Depth, F.constant(Vector), None);
    });
}

static void packRows(const SteadyBlock &Block, const Pack &P, Interval Depths) {
  Frame &F = Block.F;
  const RegisterTile &T = Block.T;
  Value *Lane = Block.Columns.First;
  // A missing row repeats one that exists, so that it holds harmless values.
  auto RowByRow = [&](Value *Depth, const Lanes &Shape) {
    F.forEach({F.constant(0), F.constant(T.RowCount - 1)}, F.constant(1),
              [&](Value *Row) {
                Value *Source =
                    F.clamp(F.B.CreateNSWAdd(Block.FirstRow, Row), Block.Rows);
                BodyEmitter Body(F, Block.Node.What,
                                 Block.counters(Depth, Source, Lane), Shape);
                pack(Block, P, Body, placeIn(Block, P, Depth, Row));
              });
  };
  if (P.IndexStride >= P.DepthStride)
    return forVectors(F, Depths, Block.Depth, T.Lanes, false, RowByRow);

  Value *HasAllRows =
      F.B.CreateICmpEQ(F.length(Block.Rows), F.constant(T.RowCount));
  F.forEach(Depths, F.constant(1), [&](Value *Depth) {
    F.ifThen(
        T.MasksEdges ? HasAllRows : F.B.getTrue(),
        [&] {
          BodyEmitter Body(F, Block.Node.What,
                           Block.counters(Depth, Block.FirstRow, Lane),
                           {&Block.Down, T.RowCount});
          pack(Block, P, Body, placeIn(Block, P, Depth, F.constant(0)));
        },
        [&] { RowByRow(Depth, {}); });
  });
}

/// Runs \p Fill on the steady depths that record \p Number lacks. A record
/// holds the depths that are packed, and the rows or lanes they are packed for.
static void fillMissing(const SteadyBlock &Block, Value *Number,
                        Interval Owners, function_ref<void(Interval)> Fill) {
  Frame &F = Block.F;
  Value *Record =
      F.B.CreatePtrAdd(F.scratch(Block.Node.RecordsOffset),
                       F.B.CreateMul(Number, F.constant(Blocks::RecordBytes)));
  auto Field = [&](unsigned Place) {
    return F.B.CreateConstGEP1_64(F.B.getInt64Ty(), Record, Place);
  };
  auto Read = [&](unsigned Place) {
    return F.B.CreateLoad(F.B.getInt64Ty(), Field(Place));
  };

  Interval Had{Read(0), Read(1)}, Wanted = Block.Depths;
  Value *Continues =
      F.B.CreateAnd({F.B.CreateICmpEQ(Read(2), Owners.First),
                     F.B.CreateICmpEQ(Read(3), Owners.Last),
                     F.B.CreateICmpSGE(Wanted.First, Had.First),
                     F.B.CreateICmpSLE(Wanted.First, F.plus(Had.Last, 1))});
  Interval Missing{
      F.B.CreateSelect(Continues, F.plus(Had.Last, 1), Wanted.First),
      Wanted.Last};
  F.ifThen(F.holdsAny(Missing), [&] {
    Value *Fields[] = {F.B.CreateSelect(Continues, Had.First, Wanted.First),
                       Wanted.Last, Owners.First, Owners.Last};
    for (auto [Place, Content] : enumerate(Fields))
      F.B.CreateStore(Content, Field(Place));
    Fill(Missing);
  });
}

void poly::fillPacks(const SteadyBlock &Block) {
  Frame &F = Block.F;
  if (!Block.Node.LanePacks.empty())
    fillMissing(Block, F.plus(panelOf(Block), 1), Block.Columns,
                [&](Interval Depths) { packLanes(Block, Depths); });
  if (!Block.Node.RowPacks.empty())
    fillMissing(Block, F.constant(0), Block.Rows, [&](Interval Depths) {
      for (const Pack &P : Block.Node.RowPacks)
        packRows(Block, P, Depths);
    });
}

void poly::forgetPacks(const SteadyBlock &Block, bool AlsoLanes) {
  if (!Block.Node.Records)
    return;
  // These bytes make numbers that are far below any index.
  Block.F.B.CreateMemSet(
      Block.F.scratch(Block.Node.RecordsOffset), Block.F.B.getInt8(0x90),
      (AlsoLanes ? Block.Node.Records : 1) * Blocks::RecordBytes,
      Align(sizeof(int64_t)));
}
