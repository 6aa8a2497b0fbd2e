//===- EmitJam.cpp - Inner loops that run for a block of results ----------===//

#include "poly/CodeGen/BlockCopies.h"
#include "poly/CodeGen/Emitters.h"

#include "llvm/ADT/SmallVectorExtras.h"

using namespace llvm;
using namespace poly;
using namespace poly::loopir;

namespace {

/// Where the packed values of one panel of lanes lie, in steps of the inner
/// loops. The extents of those are known only at run time.
class PackLayout {
public:
  PackLayout(Frame &F, const Jam &Node);

  Value *offset(unsigned Leaf, OpId Id, ArrayRef<Value *> Counters) const;

  /// Somewhere above the limit if it would be.
  Value *PanelBytes;

private:
  Frame &F;
  const JammedNest &T;
  std::vector<std::map<unsigned, Interval>> Ranges;
  std::map<std::pair<unsigned, OpId>, Value *> Starts;
};

class JamEmitter {
public:
  JamEmitter(Frame &F, const Jam &Node, ArrayRef<Code> Children);

  void run();

private:
  /// The current block. Rows past the last repeat it.
  struct Block {
    BlockSize Size;
    Interval Columns;
    bool IsPartial;
    Value *LastRow;
  };

  void emitTile(Interval Columns);
  void emitRows(Interval Columns, Value *LastRow);
  void emitBlock(const Block &At);
  void emitLeaves(const Code &Loops,
                  function_ref<void(unsigned, ArrayRef<Value *>)> Leaf);
  void withCopies(const Block &At, unsigned Leaf, ArrayRef<Value *> Counters,
                  bool AllLanes, function_ref<void(BlockCopies &)> Use);
  void prefetchNextRows(const Block &At, unsigned Leaf,
                        ArrayRef<Value *> Counters, bool AlongLanes);
  void fillPacks(Interval Columns);
  Value *packed(const Block &At, unsigned Leaf, OpId Id,
                ArrayRef<Value *> Counters, unsigned Vector);

  Frame &F;
  const Jam &Node;
  const JammedNest &T;
  ArrayRef<Code> Children;
  PackLayout Layout;
  BlockSize Whole;
  /// The first lane that is packed.
  Value *LaneOrigin = nullptr;
};

} // namespace

PackLayout::PackLayout(Frame &F, const Jam &Node)
    : PanelBytes(F.constant(0)), F(F), T(*Node.Shape) {
  Interval Sane{F.constant(0), F.constant(int64_t(T.PackLimit) + 1)};
  for (auto [Number, Leaf] : enumerate(Node.Leaves)) {
    Value *Steps = F.constant(1);
    auto &Own = Ranges.emplace_back();
    if (T.Leaves[Number].Packs.empty())
      continue;
    for (const auto &[Counter, Values] : Leaf.InnerCounters) {
      Own[Counter] = F.range(Values);
      Steps = F.min(F.B.CreateMul(Steps, F.clamp(F.length(Own[Counter]), Sane)),
                    Sane.Last);
    }
    for (OpId Id : T.Leaves[Number].Packs) {
      Starts[{Number, Id}] = PanelBytes;
      uint64_t Line = T.laneCount() * sizeInBytes(Leaf.What.Stmt->Ops[Id].Ty);
      PanelBytes =
          F.B.CreateAdd(PanelBytes, F.B.CreateMul(Steps, F.B.getInt64(Line)));
    }
  }
}

Value *PackLayout::offset(unsigned Leaf, OpId Id,
                          ArrayRef<Value *> Counters) const {
  Value *Steps = F.constant(0);
  for (const auto &[Counter, Values] : Ranges[Leaf])
    Steps = F.B.CreateAdd(F.B.CreateMul(Steps, F.length(Values)),
                          F.B.CreateSub(Counters[Counter], Values.First));
  uint64_t Line = T.laneCount() * sizeInBytes(T.Leaves[Leaf].Stmt->Ops[Id].Ty);
  return F.B.CreateAdd(Starts.at({Leaf, Id}),
                       F.B.CreateMul(Steps, F.B.getInt64(Line)));
}

Value *poly::packsFit(Frame &F, const Code &C) {
  Value *Fits = F.B.getTrue();
  if (const auto *Node = std::get_if<Jam>(&C.Node))
    return F.B.CreateICmpULE(PackLayout(F, *Node).PanelBytes,
                             F.B.getInt64(Node->Shape->PackLimit));
  for (const Code &Child : C.Children)
    Fits = F.B.CreateAnd(Fits, packsFit(F, Child));
  return Fits;
}

JamEmitter::JamEmitter(Frame &F, const Jam &Node, ArrayRef<Code> Children)
    : F(F), Node(Node), T(*Node.Shape), Children(Children), Layout(F, Node),
      Whole{T.RowCount, T.Vectors} {}

static SmallVector<Value *> valuesOf(Frame &F, ArrayRef<Expr> Counters) {
  return map_to_vector(Counters, [&](const Expr &E) { return F.index(E); });
}

void JamEmitter::emitLeaves(
    const Code &Loops, function_ref<void(unsigned, ArrayRef<Value *>)> Leaf) {
  emit(F, Loops, [&](const Code &C) {
    const auto *R = std::get_if<Run>(&C.Node);
    for (auto [Number, Each] : enumerate(T.Leaves))
      if (R && Each.Stmt == R->What.Stmt)
        Leaf(Number, valuesOf(F, R->Counters));
    return R != nullptr;
  });
}

void JamEmitter::withCopies(const Block &At, unsigned Leaf,
                            ArrayRef<Value *> Counters, bool AllLanes,
                            function_ref<void(BlockCopies &)> Use) {
  const JammedNest::Leaf &Shape = T.Leaves[Leaf];
  const Jam::Leaf &Lowered = Node.Leaves[Leaf];
  LaneAxis Down(F.U.S, *Shape.Stmt, Shape.RowStep);
  LaneAxis Across(F.U.S, *Shape.Stmt, Shape.LaneStep);
  Interval Active{F.constant(0), F.plus(F.length(At.Columns), -1)};
  bool IsNarrower = At.IsPartial && Lowered.Lanes && !AllLanes;
  if (IsNarrower) {
    Frame::Scope Names(F);
    for (auto [Name, Counter] : zip(T.Counters, Counters))
      Names.bind(Name, Counter);
    Interval Own = F.range(*Lowered.Lanes);
    Active = {F.max(Active.First, Own.First), F.min(Active.Last, Own.Last)};
  }

  auto Place = [&](unsigned Row, unsigned Vector) {
    BlockCopies::Place Result{{}, {&Across, T.Lanes}};
    Value *Rows = Row ? F.min(F.constant(Row), At.LastRow) : F.constant(0);
    int64_t Lane = int64_t(Vector) * T.Lanes;
    for (auto [Counter, ByRow, ByLane] :
         zip(Counters, Shape.RowStep, Shape.LaneStep))
      Result.Counters.push_back(F.plus(
          F.B.CreateNSWAdd(Counter, F.B.CreateNSWMul(Rows, F.constant(ByRow))),
          Lane * ByLane));
    Interval Own{F.plus(Active.First, -Lane), F.plus(Active.Last, -Lane)};
    if (At.IsPartial)
      Result.Shape = {&Across, T.Lanes, Own, Own, /*IsOftenWhole=*/true};
    return Result;
  };
  BlockCopies Copies(F, Lowered.What, Down, Across, At.Size, Place);
  Copies.MasksRegisters = IsNarrower;
  Copies.MayRepeat = true;
  Use(Copies);
}

Value *JamEmitter::packed(const Block &At, unsigned Leaf, OpId Id,
                          ArrayRef<Value *> Counters, unsigned Vector) {
  Value *Lane = F.B.CreateNSWSub(At.Columns.First, LaneOrigin);
  Value *Width = F.constant(T.laneCount());
  Value *Panel = F.B.CreatePtrAdd(
      F.scratch(Node.PackOffset),
      F.B.CreateMul(F.B.CreateUDiv(Lane, Width), Layout.PanelBytes));
  Type *Ty = T.Leaves[Leaf].Stmt->Ops[Id].Ty;
  if (At.Size.Vectors < T.Vectors)
    Panel = F.B.CreateGEP(Ty, Panel, F.B.CreateURem(Lane, Width));
  return F.B.CreateConstGEP1_64(
      Ty, F.B.CreatePtrAdd(Panel, Layout.offset(Leaf, Id, Counters)),
      uint64_t(Vector) * T.Lanes);
}

void JamEmitter::fillPacks(Interval Columns) {
  Frame::Scope Names(F);
  Names.bind(T.LaneBox, Columns);
  Block At{{1, T.Vectors}, Columns, /*IsPartial=*/true};
  emitLeaves(Children[1], [&](unsigned Leaf, ArrayRef<Value *> Counters) {
    withCopies(At, Leaf, Counters, false, [&](BlockCopies &Copies) {
      for (OpId Id : T.Leaves[Leaf].Packs)
        for (unsigned Vector : seq(T.Vectors)) {
          BodyEmitter &Copy = Copies.at(0, Vector);
          F.markAccess(F.B.CreateAlignedStore(
                           Copy.widen(Copy.value(Id)),
                           packed(At, Leaf, Id, Counters, Vector), Align(1)),
                       std::nullopt);
        }
    });
  });
}

/// Asks for what the next row of blocks reads at \p Counters: in all its rows
/// for loads that go along the lanes, and for the others in one of them.
void JamEmitter::prefetchNextRows(const Block &At, unsigned Leaf,
                                  ArrayRef<Value *> Counters, bool AlongLanes) {
  const JammedNest::Leaf &Shape = T.Leaves[Leaf];
  LaneAxis Down(F.U.S, *Shape.Stmt, Shape.RowStep);
  LaneAxis Across(F.U.S, *Shape.Stmt, Shape.LaneStep);
  Value *Panel = F.B.CreateUDiv(F.B.CreateNSWSub(At.Columns.First, LaneOrigin),
                                F.constant(T.laneCount()));
  for (unsigned Row : seq(AlongLanes ? T.RowCount : 1)) {
    Value *Ahead =
        F.plus(AlongLanes ? F.constant(Row)
                          : F.B.CreateURem(Panel, F.constant(T.RowCount)),
               T.RowCount);
    SmallVector<Value *> Later;
    for (auto [Counter, Step] : zip(Counters, Shape.RowStep))
      Later.push_back(Step ? F.B.CreateAdd(Counter, Ahead) : Counter);
    BodyEmitter Next(F, Node.Leaves[Leaf].What, Later);
    for (auto [Id, O] : enumerate(Shape.Stmt->Ops)) {
      // The later row may not exist, so its address must take no load.
      if (!O.isAccess() || Down.Motions[Id].Path != Motion::Walk::Strided ||
          F.U.S.Arrays[O.Array].Kind != Array::Storage::Strided ||
          any_of(O.Subscripts, [](const auto &Sub) { return Sub.Computed; }))
        continue;
      if (AlongLanes && Across.Motions[Id].Path == Motion::Walk::Forward)
        F.prefetch(2, Next.address(Id), 0, T.laneCount() * sizeInBytes(O.Ty));
      else if (!AlongLanes && !Across.Motions[Id].Varies)
        F.prefetch(2, Next.address(Id));
    }
  }
}

void JamEmitter::emitBlock(const Block &At) {
  Frame::Scope Names(F);
  Names.bind(T.LaneBox, At.Columns);
  auto InMemory = [&](const JammedNest::Result &R,
                      function_ref<void(BodyEmitter &, unsigned)> Move) {
    withCopies(At, R.Leaf, valuesOf(F, Node.Leaves[R.Leaf].Corner), true,
               [&](BlockCopies &Copies) {
                 At.Size.forEach([&](unsigned Row, unsigned Vector) {
                   Move(Copies.at(Row, Vector), At.Size.number(Row, Vector));
                 });
               });
  };
  SmallVector<Registers, 2> Results;
  for (const JammedNest::Result &R : T.Results) {
    Registers &Own = Results.emplace_back();
    InMemory(R, [&](BodyEmitter &Copy, unsigned) {
      Type *Ty = Copy.widen(T.Leaves[R.Leaf].Stmt->Ops[R.Store].Ty);
      Own.push_back(F.variable(Ty, R.IsLoaded
                                       ? Copy.widen(Copy.load(R.Store, nullptr))
                                       : Constant::getNullValue(Ty)));
    });
  }

  // The far corner of a window is the part that no earlier block has read.
  SmallVector<Value *> Farthest = valuesOf(F, Node.Leaves.front().Corner);
  for (const auto &[Counter, Values] : Node.Leaves.front().InnerCounters)
    Farthest[Counter] = F.range(Values).Last;
  prefetchNextRows(At, 0, Farthest, /*AlongLanes=*/true);

  emitLeaves(Children[0], [&](unsigned Leaf, ArrayRef<Value *> Counters) {
    const JammedNest::Leaf &Shape = T.Leaves[Leaf];
    if (!Shape.Packs.empty())
      prefetchNextRows(At, Leaf, Counters, /*AlongLanes=*/false);
    withCopies(At, Leaf, Counters, false, [&](BlockCopies &Copies) {
      for (auto [Access, Number] : Shape.Results)
        Copies.Kept[Access] = &Results[Number];
      Copies.Packed.append(Shape.Packs);
      Copies.Supply = [&](OpId Id, unsigned, unsigned Vector) -> Value * {
        if (!is_contained(Shape.Packs, Id))
          return nullptr;
        Value *Loaded = F.B.CreateAlignedLoad(
            Copies.at(0, 0).widen(Shape.Stmt->Ops[Id].Ty),
            packed(At, Leaf, Id, Counters, Vector), Align(1));
        F.markAccess(Loaded, std::nullopt);
        return Loaded;
      };
      Copies.run();
    });
  });

  for (auto [R, Own] : zip(T.Results, Results))
    if (R.IsStored)
      InMemory(R, [&](BodyEmitter &Copy, unsigned Number) {
        Copy.store(R.Store, F.read(Own[Number]), nullptr);
      });
}

/// Runs one row of blocks. \p LastRow counts from its first.
void JamEmitter::emitRows(Interval Columns, Value *LastRow) {
  Cut Panels{Columns, F.constant(T.laneCount())};
  F.forEach(Columns, Panels.Size, [&](Value *First) {
    Interval Panel = Panels.tileAt(F, First);
    Frame::Scope Names(F);
    Names.bind(T.LaneBox, Panel);
    Value *Last = F.plus(First, T.laneCount() - 1);
    Value *Alike = F.min(Columns.Last, F.range(Node.LaneBreaks).First);
    F.ifThen(
        F.B.CreateICmpSLE(Last, Alike),
        [&] { emitBlock({Whole, {First, Last}, false, LastRow}); },
        [&] {
          BlockSize Edge = Whole.forEdges();
          Cut Pieces{Panel, F.constant(int64_t(Edge.Vectors) * T.Lanes)};
          F.forEach(Panel, Pieces.Size, [&](Value *Lane) {
            emitBlock({Edge, Pieces.tileAt(F, Lane), true, LastRow});
          });
        });
  });
}

void JamEmitter::emitTile(Interval Columns) {
  LaneOrigin = Columns.First;
  Cut Panels{Columns, F.constant(T.laneCount())};
  if (T.PackLimit)
    F.forEach(Columns, Panels.Size,
              [&](Value *First) { fillPacks(Panels.tileAt(F, First)); });

  forTiles(F, Node.Repeats, [&] {
    Interval Rows = F.range(Node.AllRows);
    Value *Next = F.variable(F.B.getInt64Ty(), Rows.First);
    F.ifThen(F.holdsAny(Rows), [&] {
      F.repeat([&] {
        Value *First = F.read(Next);
        Frame::Scope Names(F);
        Names.bind(T.FirstRow, First);
        Value *Last = F.min(F.min(F.plus(First, T.RowCount - 1), Rows.Last),
                            F.range(Node.RowBreaks).First);
        emitRows(Columns, F.B.CreateNSWSub(Last, First));
        F.B.CreateStore(F.plus(Last, 1), Next);
        return F.B.CreateICmpSLT(Last, Rows.Last);
      });
    });
  });
}

void JamEmitter::run() {
  forTiles(F, Node.Outer, [&] {
    Interval All = F.range(Node.AllLanes);
    if (!T.PackLimit)
      return F.ifThen(F.holdsAny(All), [&] { emitTile(All); });
    Value *One = F.constant(1);
    Value *Panels = F.max(One, F.B.CreateUDiv(F.B.getInt64(T.PackTarget),
                                              F.max(One, Layout.PanelBytes)));
    Cut Tiles{All, F.B.CreateMul(Panels, F.constant(T.laneCount()))};
    F.forEach(All, Tiles.Size,
              [&](Value *First) { emitTile(Tiles.tileAt(F, First)); });
  });
}

void poly::emit(Frame &F, const Jam &Node, ArrayRef<Code> Children) {
  JamEmitter(F, Node, Children).run();
}
