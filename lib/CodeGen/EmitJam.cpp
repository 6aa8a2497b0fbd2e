//===- EmitJam.cpp - Inner loops that run for a block of results ----------===//

#include "poly/CodeGen/BlockCopies.h"
#include "poly/CodeGen/Emitters.h"
#include "poly/CodeGen/JamPacks.h"

#include "llvm/ADT/SmallVectorExtras.h"

using namespace llvm;
using namespace poly;
using namespace poly::loopir;

namespace {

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
  void emitUpdates(const Block &At);
  void emitWindow(const Block &At, const For &Header, const Run &Each);
  void emitSteps(Block At, const For &Header, const Run &Each, Value *First,
                 unsigned Count);
  unsigned leafOf(const Run &R) const;
  std::unique_ptr<BlockCopies> copiesAt(const Block &At, unsigned Leaf,
                                        ArrayRef<Value *> Counters,
                                        bool AllLanes = false);
  std::unique_ptr<BlockCopies> updatesAt(const Block &At, const Run &R);
  void prefetch(unsigned Leaf, ArrayRef<Value *> Counters,
                const Direction &Step, Value *Steps, bool OfLanes);
  void prefetchLaterBlock();
  void fillPacks(Interval Columns);
  Value *packed(const Block &At, unsigned Leaf, OpId Id,
                ArrayRef<Value *> Counters, unsigned Vector);

  Frame &F;
  const Jam &Node;
  const JammedNest &T;
  ArrayRef<Code> Children;
  PackLayout Layout;
  BlockSize Whole;
  /// For each leaf.
  std::vector<LaneAxis> Down, Across;
  /// Of the current block.
  SmallVector<Registers, 2> Results;
  /// The first lane that is packed.
  Value *LaneOrigin = nullptr;
};

} // namespace

JamEmitter::JamEmitter(Frame &F, const Jam &Node, ArrayRef<Code> Children)
    : F(F), Node(Node), T(*Node.Shape), Children(Children), Layout(F, Node),
      Whole{T.RowCount, T.Vectors} {
  for (const JammedNest::Leaf &Leaf : T.Leaves) {
    Down.emplace_back(F.U.S, *Leaf.Stmt, Leaf.RowStep);
    Across.emplace_back(F.U.S, *Leaf.Stmt, Leaf.LaneStep);
  }
}

static SmallVector<Value *> valuesOf(Frame &F, ArrayRef<Expr> Counters) {
  return map_to_vector(Counters, [&](const Expr &E) { return F.index(E); });
}

static SmallVector<Value *, 4> moved(Frame &F, ArrayRef<Value *> Counters,
                                     const Direction &Step, Value *Times) {
  SmallVector<Value *, 4> Result;
  for (auto [Counter, Change] : zip(Counters, Step))
    Result.push_back(
        F.B.CreateNSWAdd(Counter, F.B.CreateNSWMul(Times, F.constant(Change))));
  return Result;
}

unsigned JamEmitter::leafOf(const Run &R) const {
  return find_if(T.Leaves,
                 [&](const auto &Leaf) { return Leaf.Stmt == R.What.Stmt; }) -
         T.Leaves.begin();
}

std::unique_ptr<BlockCopies> JamEmitter::copiesAt(const Block &At,
                                                  unsigned Leaf,
                                                  ArrayRef<Value *> Counters,
                                                  bool AllLanes) {
  const JammedNest::Leaf &Shape = T.Leaves[Leaf];
  const Jam::Leaf &Lowered = Node.Leaves[Leaf];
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
    Value *Rows = Row ? F.min(F.constant(Row), At.LastRow) : F.constant(0);
    int64_t Lane = int64_t(Vector) * T.Lanes;
    BlockCopies::Place Result{moved(F, moved(F, Counters, Shape.RowStep, Rows),
                                    Shape.LaneStep, F.constant(Lane)),
                              {&Across[Leaf], T.Lanes}};
    Interval Own{F.plus(Active.First, -Lane), F.plus(Active.Last, -Lane)};
    if (At.IsPartial)
      Result.Shape = {&Across[Leaf], T.Lanes, Own, Own, /*IsOftenWhole=*/true};
    return Result;
  };
  auto Copies = std::make_unique<BlockCopies>(F, Lowered.What, Down[Leaf],
                                              Across[Leaf], At.Size, Place);
  Copies->MasksRegisters = IsNarrower;
  Copies->MayRepeat = true;
  return Copies;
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
  emit(F, Children[1], [&](const Code &C) {
    const auto *R = std::get_if<Run>(&C.Node);
    if (!R)
      return false;
    unsigned Leaf = leafOf(*R);
    SmallVector<Value *> Counters = valuesOf(F, R->Counters);
    std::unique_ptr<BlockCopies> Copies = copiesAt(At, Leaf, Counters);
    for (OpId Id : T.Leaves[Leaf].Packs)
      for (unsigned Vector : seq(T.Vectors)) {
        BodyEmitter &Copy = Copies->at(0, Vector);
        F.markAccess(F.B.CreateAlignedStore(
                         Copy.widen(Copy.value(Id)),
                         packed(At, Leaf, Id, Counters, Vector), Align(1)),
                     std::nullopt);
      }
    return true;
  });
}

/// Prefetches, \p Steps times \p Step on from \p Counters, what the rows of a
/// leaf read: whole lanes, or else the scalars.
void JamEmitter::prefetch(unsigned Leaf, ArrayRef<Value *> Counters,
                          const Direction &Step, Value *Steps, bool OfLanes) {
  BodyEmitter Later(F, Node.Leaves[Leaf].What, moved(F, Counters, Step, Steps));
  for (auto [Id, O] : enumerate(T.Leaves[Leaf].Stmt->Ops)) {
    const Motion &ByLane = Across[Leaf].Motions[Id];
    // The element may not exist, so its address must take no load.
    if (O.K != Op::Kind::Load ||
        Down[Leaf].Motions[Id].Path != Motion::Walk::Strided ||
        F.U.S.Arrays[O.Array].Kind != Array::Storage::Strided ||
        any_of(O.Subscripts, [](const auto &Sub) { return Sub.Computed; }))
      continue;
    if (OfLanes && ByLane.Path == Motion::Walk::Forward)
      F.prefetch(2, Later.address(Id), 0, T.laneCount() * sizeInBytes(O.Ty));
    else if (!OfLanes && !ByLane.Varies)
      F.prefetch(2, Later.address(Id));
  }
}

/// The far corner of a window is the part that no earlier block has read.
void JamEmitter::prefetchLaterBlock() {
  const JammedNest::Leaf &Lead = T.Leaves.front();
  SmallVector<Value *> Farthest = valuesOf(F, Node.Leaves.front().Corner);
  for (const auto &[Counter, Values] : Node.Leaves.front().InnerCounters)
    Farthest[Counter] = F.range(Values).Last;
  for (unsigned Row : seq(T.RowCount))
    prefetch(0, moved(F, Farthest, Lead.RowStep, F.constant(Row)), T.Ahead,
             F.constant(1), /*OfLanes=*/true);
}

/// Copies that find their results in registers, and their operands in packs.
std::unique_ptr<BlockCopies> JamEmitter::updatesAt(const Block &At,
                                                   const Run &R) {
  unsigned Leaf = leafOf(R);
  const JammedNest::Leaf &Shape = T.Leaves[Leaf];
  SmallVector<Value *> Counters = valuesOf(F, R.Counters);
  std::unique_ptr<BlockCopies> Copies = copiesAt(At, Leaf, Counters);
  for (auto [Access, Number] : Shape.Results)
    Copies->Kept[Access] = &Results[Number];
  Copies->Packed.append(Shape.Packs);
  Copies->Supply = [this, At, Leaf, Counters](OpId Id, unsigned,
                                              unsigned Vector) -> Value * {
    if (!is_contained(T.Leaves[Leaf].Packs, Id))
      return nullptr;
    Value *Loaded = F.B.CreateAlignedLoad(
        FixedVectorType::get(T.Leaves[Leaf].Stmt->Ops[Id].Ty, T.Lanes),
        packed(At, Leaf, Id, Counters, Vector), Align(1));
    F.markAccess(Loaded, std::nullopt);
    return Loaded;
  };
  return Copies;
}

/// Runs \p Count steps of a window that slides along all rows of a block. Each
/// value is loaded once, and all rows that need it take it at once.
void JamEmitter::emitSteps(Block At, const For &Header, const Run &Each,
                           Value *First, unsigned Count) {
  const JammedNest::Leaf &Shape = T.Leaves[leafOf(Each)];
  At.LastRow = F.constant(T.RowCount - 1);
  SmallVector<std::unique_ptr<BlockCopies>> Steps;
  for (unsigned Step : seq(Count)) {
    Frame::Scope Names(F);
    Names.bind(Header.Iterator, F.plus(First, Step));
    Steps.push_back(updatesAt(At, Each));
    if (Step)
      Steps.back()->Supply = [&, Step, Otherwise = Steps.back()->Supply](
                                 OpId Id, unsigned Row, unsigned Vector) {
        return is_contained(Shape.Sliding, Id) && Row + 1 < T.RowCount
                   ? Steps[Step - 1]->at(Row + 1, Vector).value(Id)
                   : Otherwise(Id, Row, Vector);
      };
  }
  for (unsigned Place : seq(T.RowCount + Count - 1))
    for (auto [Step, Copies] : enumerate(Steps))
      if (Step <= Place && Place - Step < T.RowCount)
        for (unsigned Vector : seq(T.Vectors))
          Copies->runOne(Place - Step, Vector);
}

void JamEmitter::emitWindow(const Block &At, const For &Header,
                            const Run &Each) {
  Interval Left{F.index(Header.First), F.index(Header.Last)};
  Value *Last =
      F.B.CreateSelect(F.B.CreateICmpEQ(At.LastRow, F.constant(T.RowCount - 1)),
                       Left.Last, Left.First);
  for (int64_t Count : JammedNest::UnrolledSteps)
    Left.First = F.forEach(
        {Left.First, F.plus(Last, 1 - Count)}, F.constant(Count),
        [&](Value *First) { emitSteps(At, Header, Each, First, Count); });
  F.forEach(Left, F.constant(1), [&](Value *Step) {
    Frame::Scope Names(F);
    Names.bind(Header.Iterator, Step);
    updatesAt(At, Each)->run();
  });
}

void JamEmitter::emitUpdates(const Block &At) {
  // Each panel asks for one of the next rows.
  Value *Panel = F.B.CreateUDiv(F.B.CreateNSWSub(At.Columns.First, LaneOrigin),
                                F.constant(T.laneCount()));
  Value *LaterRow =
      F.plus(F.B.CreateURem(Panel, F.constant(T.RowCount)), T.RowCount);
  emit(F, Children[0], [&](const Code &C) {
    if (const auto *R = std::get_if<Run>(&C.Node)) {
      unsigned Leaf = leafOf(*R);
      if (!T.Leaves[Leaf].Packs.empty())
        prefetch(Leaf, valuesOf(F, R->Counters), T.Leaves[Leaf].RowStep,
                 LaterRow, /*OfLanes=*/false);
      updatesAt(At, *R)->run();
      return true;
    }
    const auto *L = std::get_if<For>(&C.Node);
    const auto *Each = L ? std::get_if<Run>(&C.Children[0].Node) : nullptr;
    std::optional<unsigned> Window =
        Each && !At.IsPartial ? T.Leaves[leafOf(*Each)].Window : std::nullopt;
    if (!Window || L->Step.to_C_str() != "1" ||
        Each->Counters[*Window].to_C_str() != L->Iterator ||
        count_if(Each->Counters, [&](const Expr &Counter) {
          return StringRef(Counter.to_C_str()).contains(L->Iterator);
        }) > 1)
      return false;
    emitWindow(At, *L, *Each);
    return true;
  });
}

void JamEmitter::emitBlock(const Block &At) {
  Frame::Scope Names(F);
  Names.bind(T.LaneBox, At.Columns);
  auto InMemory = [&](const JammedNest::Result &R,
                      function_ref<void(BodyEmitter &, unsigned)> Move) {
    std::unique_ptr<BlockCopies> Copies = copiesAt(
        At, R.Leaf, valuesOf(F, Node.Leaves[R.Leaf].Corner), /*AllLanes=*/true);
    At.Size.forEach([&](unsigned Row, unsigned Vector) {
      Move(Copies->at(Row, Vector), At.Size.number(Row, Vector));
    });
  };
  Results.clear();
  for (const JammedNest::Result &R : T.Results) {
    Registers &Own = Results.emplace_back();
    InMemory(R, [&](BodyEmitter &Copy, unsigned) {
      Type *Ty = Copy.widen(T.Leaves[R.Leaf].Stmt->Ops[R.Store].Ty);
      Own.push_back(F.variable(Ty, R.IsLoaded
                                       ? Copy.widen(Copy.load(R.Store, nullptr))
                                       : Constant::getNullValue(Ty)));
    });
  }

  prefetchLaterBlock();
  emitUpdates(At);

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
