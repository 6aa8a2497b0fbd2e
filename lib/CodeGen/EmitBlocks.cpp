//===- EmitBlocks.cpp - The loops over a register tile's blocks -----------===//

#include "poly/CodeGen/Emitters.h"
#include "poly/CodeGen/SteadyBlock.h"

#include "llvm/ADT/SmallVectorExtras.h"

using namespace llvm;
using namespace poly;
using namespace poly::loopir;

SteadyBlock::SteadyBlock(Frame &F, const Blocks &Node)
    : F(F), Node(Node), T(*Node.Shape), Stmt(*Node.What.Stmt),
      Depth(F.U.S, Stmt, T.DepthStep), Down(F.U.S, Stmt, T.RowStep),
      Across(F.U.S, Stmt, T.LaneStep), Size{T.RowCount, T.Vectors} {}

SmallVector<Value *, 4> SteadyBlock::counters(Value *AtDepth, Value *Row,
                                              Value *Lane) const {
  Frame::Scope Names(F);
  Names.bind(T.At.Depth, AtDepth);
  Names.bind(T.At.Row, Row);
  Names.bind(T.At.Lane, Lane);
  return map_to_vector<4>(
      Node.Counters, [&](const Expr &Counter) { return F.index(Counter); });
}

Value *SteadyBlock::laneOf(unsigned Vector) const {
  return F.plus(FirstLane, int64_t(Vector) * T.Lanes);
}

Interval SteadyBlock::relative(Interval Values, Value *Origin) const {
  return {F.B.CreateNSWSub(Values.First, Origin),
          F.B.CreateNSWSub(Values.Last, Origin)};
}

Interval SteadyBlock::lanesOfRow(Value *Row) const {
  Frame::Scope Names(F);
  Names.bind(T.At.Row, Row);
  return F.range(Node.KernelLanesOfRow);
}

Lanes SteadyBlock::column(Value *Lane, bool IsPartial) const {
  if (!IsPartial)
    return {&Across, T.Lanes};
  Interval Active = relative(Columns, Lane);
  return {&Across, T.Lanes, Active, Active};
}

static bool readsSquares(const SteadyBlock &Block, OpId Id) {
  return isTransposable(Block.Stmt.Ops[Id], Block.Across.Motions[Id],
                        Block.Depth.Motions[Id], Block.T.Lanes);
}

Value *poly::forSquares(const SteadyBlock &Block, Interval Depths,
                        function_ref<void(Value *, unsigned, Squares)> Body) {
  Frame &F = Block.F;
  unsigned Width = Block.T.Lanes;
  Depths.Last = F.plus(Depths.Last, 1 - int64_t(Width));
  return F.forEach(Depths, F.constant(Width), [&](Value *First) {
    std::map<std::pair<OpId, unsigned>, SmallVector<Value *, 8>> Loaded;
    for (unsigned Step : seq(Width))
      Body(F.plus(First, Step), Step,
           [&](BodyEmitter &At, OpId Id, unsigned Copy) -> Value * {
             if (!readsSquares(Block, Id))
               return nullptr;
             if (!Step)
               Loaded[{Id, Copy}] = At.loadSquare(Id);
             return Loaded.at({Id, Copy})[Step];
           });
  });
}

void poly::forDepths(const SteadyBlock &Block, Interval Depths,
                     ArrayRef<OpId> Ops,
                     function_ref<void(Value *, Squares)> Body) {
  Frame &F = Block.F;
  if (any_of(Ops, [&](OpId Id) { return readsSquares(Block, Id); }))
    Depths.First = forSquares(Block, Depths,
                              [&](Value *Depth, unsigned, Squares Transposed) {
                                Body(Depth, Transposed);
                              });
  F.forEach(Depths, F.constant(1), [&](Value *Depth) {
    Body(Depth,
         [](BodyEmitter &, OpId, unsigned) -> Value * { return nullptr; });
  });
}

/// The face is convex, so it fills the block if its first and last rows do.
static Value *isFull(const SteadyBlock &Block) {
  Frame &F = Block.F;
  Value *Full = F.B.getTrue();
  for (int64_t Row : {0U, Block.T.RowCount - 1})
    Full = F.B.CreateAnd(
        Full, F.B.CreateICmpEQ(
                  F.length(Block.lanesOfRow(F.plus(Block.FirstRow, Row))),
                  F.constant(Block.T.laneCount())));
  return Full;
}

/// Runs a block that is not full. If some of its vectors are empty, narrower
/// blocks take the others.
static void emitEdge(const SteadyBlock &Block) {
  Frame &F = Block.F;
  SteadyBlock Narrow = Block;
  Narrow.Size = Block.Size.forEdges();
  int64_t Width = int64_t(Narrow.Size.Vectors) * Block.T.Lanes;
  if (Width == Block.T.laneCount())
    return emitIndependentRange(Block, true);
  Interval Own = Block.Columns;
  Own.First = F.B.CreateNSWSub(
      Own.First, F.B.CreateURem(F.B.CreateNSWSub(Own.First, Block.FirstLane),
                                F.constant(Width)));
  F.ifThen(
      F.B.CreateICmpSGT(F.length(Own), F.constant(Block.T.laneCount() - Width)),
      [&] { emitIndependentRange(Block, true); },
      [&] {
        F.forEach(Own, F.constant(Width), [&](Value *Lane) {
          Narrow.FirstLane = Lane;
          emitIndependentRange(Narrow, true);
        });
      });
}

static void emitBlock(SteadyBlock &Block, Interval All, const Code *Rest) {
  Frame &F = Block.F;
  const Blocks &Node = Block.Node;
  const RegisterTile &T = Block.T;
  Block.Rows = F.range(Node.KernelRows);
  Block.Columns = F.range(Node.KernelLanes);
  Interval Steady = F.range(Node.Rectangular);
  Steady.First = F.max(Steady.First, All.First);
  Steady.Last = F.min(F.min(Steady.Last, All.Last),
                      F.plus(F.range(Node.Blocked).First, -1));
  Block.Depths = Steady;

  Value *Full = isFull(Block);
  Value *Runs = F.B.CreateAnd(F.holdsAny(Steady),
                              T.MasksEdges ? F.holdsAny(Block.Rows) : Full);
  auto Kernel = [&] {
    F.locate(Block.Stmt.Location);
    if (T.Ordered)
      return T.Lanes > 1 ? emitForwardedRange(Block) : emitOrderedRange(Block);
    fillPacks(Block);
    F.ifThen(
        T.MasksEdges ? Full : F.B.getTrue(),
        [&] { emitIndependentRange(Block, false); }, [&] { emitEdge(Block); });
  };
  if (!Rest)
    return F.ifThen(Runs, Kernel);

  // One copy of the other code serves before the steady range and after it.
  Value *Start = F.B.CreateSelect(Runs, Steady.First, All.First);
  Value *End = F.B.CreateSelect(Runs, F.plus(Steady.Last, 1), All.First);
  F.forEach({F.constant(0), F.constant(1)}, F.constant(1), [&](Value *Phase) {
    Value *Before = F.B.CreateIsNull(Phase);
    Value *Last = F.B.CreateSelect(Before, F.plus(Start, -1), All.Last);
    Interval Own{F.B.CreateSelect(Before, All.First, End), Last};
    Interval Others{F.B.CreateSelect(Before, All.First, Start), Last};
    F.ifThen(F.holdsAny(Others), [&] {
      Frame::Scope Names(F);
      Names.bind(T.KernelRest, Own);
      Names.bind(T.OtherRest, Others);
      emit(F, *Rest);
    });
    F.ifThen(F.B.CreateAnd(Before, Runs), Kernel);
  });
}

static void emitBlocks(SteadyBlock &Block, const Code *Rest) {
  Frame &F = Block.F;
  const Blocks &Node = Block.Node;
  const RegisterTile &T = Block.T;
  Interval AllRows = F.range(Node.AllRows);
  Value *Height = F.constant(T.RowCount), *Width = F.constant(T.laneCount());
  F.forEach(AllRows, Height, [&](Value *FirstRow) {
    Frame::Scope RowNames(F);
    RowNames.bind(T.RowBox, Cut{AllRows, Height}.tileAt(F, FirstRow));
    Block.FirstRow = FirstRow;
    forgetPacks(Block, false);

    // All rows share the panels of lanes, so blocks must line up with those.
    Interval Own = F.range(Node.LanesOfRows);
    Own.First = F.max(Own.First, Block.LaneOrigin);
    if (!Node.LanePacks.empty())
      Own.First = F.B.CreateNSWSub(
          Own.First,
          F.B.CreateURem(F.B.CreateNSWSub(Own.First, Block.LaneOrigin), Width));
    F.forEach(Own, Width, [&](Value *FirstLane) {
      Frame::Scope LaneNames(F);
      LaneNames.bind(T.LaneBox, Cut{Own, Width}.tileAt(F, FirstLane));
      Block.FirstLane = FirstLane;
      Interval Depths = F.range(Node.DepthsOfBlock);
      Depths.First = F.max(Depths.First, Block.DepthOrigin);
      F.ifThen(F.holdsAny(Depths), [&] { emitBlock(Block, Depths, Rest); });
    });
  });
}

void poly::emit(Frame &F, const Blocks &Node, const Code *Rest) {
  SteadyBlock Block(F, Node);
  Block.DepthOrigin = F.range(Node.AllDepths).First;
  Block.LaneOrigin = F.range(Node.AllLanes).First;
  forgetPacks(Block, true);
  forTiles(F, Node.Repeats, [&] { emitBlocks(Block, Rest); });
}
