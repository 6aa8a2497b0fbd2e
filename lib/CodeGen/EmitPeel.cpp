//===- EmitPeel.cpp - A time tile's core and what is around it ------------===//
//
//   0 0 0 0 0 0      The boxes run in the order of their numbers. They are cut
//   1 2 2 2 2 3      along the fronts ahead, as the tile itself is, so no
//   1 2 2 2 2 3      dependence runs against that order. One loop runs them
//   4 4 4 4 4 4      all, so that the code for the rest is written once.
//
//===----------------------------------------------------------------------===//

#include "poly/CodeGen/Emitters.h"

using namespace llvm;
using namespace poly;
using namespace poly::loopir;

using Extent = SmallVector<Interval, 3>;

static Interval choose(Frame &F, Value *Condition, Interval Yes, Interval No) {
  return {F.B.CreateSelect(Condition, Yes.First, No.First),
          F.B.CreateSelect(Condition, Yes.Last, No.Last)};
}

static Interval common(Frame &F, Interval A, Interval B) {
  return {F.max(A.First, B.First), F.min(A.Last, B.Last)};
}

static Interval before(Frame &F, Interval Whole, Interval Part) {
  return {Whole.First, F.plus(Part.First, -1)};
}

static Interval after(Frame &F, Interval Whole, Interval Part) {
  return {F.plus(Part.Last, 1), Whole.Last};
}

static Value *holdsAny(Frame &F, const Extent &Sides) {
  Value *Result = F.B.getTrue();
  for (Interval Side : Sides)
    Result = F.B.CreateAnd(Result, F.holdsAny(Side));
  return Result;
}

/// Keeps the longer part of \p Inner on either side of a border within it.
static void avoid(Frame &F, ArrayRef<Range> Border, unsigned ThinAxis,
                  Extent &Inner) {
  Extent Shared;
  for (auto [Places, Side] : zip(Border, Inner))
    Shared.push_back(common(F, F.range(Places), Side));
  Interval &Side = Inner[ThinAxis];
  Interval Low = before(F, Side, Shared[ThinAxis]);
  Interval High = after(F, Side, Shared[ThinAxis]);
  Value *IsLower = F.B.CreateICmpSGT(F.length(Low), F.length(High));
  Side = choose(F, holdsAny(F, Shared), choose(F, IsLower, Low, High), Side);
}

/// A core that is empty lies past the tile, which so is all in the first box.
static Extent findCore(Frame &F, const Peel &Node, const Extent &Tile) {
  Extent Inner;
  for (auto [Filled, Side] : zip(Node.Filled, Tile))
    Inner.push_back(common(F, F.range(Filled), Side));
  for (auto [Places, Border] : zip(Node.Borders, Node.Shape->Borders))
    avoid(F, Places, Border.ThinAxis, Inner);
  for (auto [Side, Shape] : zip(Inner, Node.Shape->Sides))
    Side.Last = F.B.CreateSub(
        Side.Last, F.B.CreateURem(F.max(F.length(Side), F.constant(0)),
                                  F.constant(Shape.Granule)));
  Inner.front() = choose(F, holdsAny(F, Inner), Inner.front(),
                         after(F, Tile.front(), Tile.front()));
  return Inner;
}

void poly::emit(Frame &F, const Peel &Node, const Code &Rest,
                const Code &Inside) {
  Extent Tile;
  for (const Core::Side &Side : Node.Shape->Sides)
    Tile.push_back({F.Names.at(Side.Tile.First), F.Names.at(Side.Tile.Last)});
  Extent Inner = findCore(F, Node, Tile);

  // Boxes are numbered from the core. Most tiles are all core.
  auto Rank = static_cast<int64_t>(Tile.size());
  Value *Reach = F.constant(0);
  for (int64_t Axis : reverse(seq(Rank)))
    Reach = F.B.CreateSelect(
        F.B.CreateICmpEQ(F.length(Inner[Axis]), F.length(Tile[Axis])), Reach,
        F.constant(Rank - Axis));

  F.forEach({F.B.CreateNeg(Reach), Reach}, F.constant(1), [&](Value *Number) {
    Value *Distance = F.max(Number, F.B.CreateNeg(Number));
    Frame::Scope Names(F);
    Extent Own;
    for (int64_t Axis : seq(Rank)) {
      Value *Cut = F.constant(Rank - Axis);
      Interval Beside =
          choose(F, F.B.CreateIsNeg(Number), before(F, Tile[Axis], Inner[Axis]),
                 after(F, Tile[Axis], Inner[Axis]));
      Own.push_back(choose(
          F, F.B.CreateICmpSLT(Distance, Cut), Inner[Axis],
          choose(F, F.B.CreateICmpEQ(Distance, Cut), Beside, Tile[Axis])));
      Names.bind(Node.Shape->Sides[Axis].Tile, Own.back());
    }
    F.ifThen(holdsAny(F, Own), [&] {
      F.ifThen(
          F.B.CreateIsNull(Number), [&] { emit(F, Inside); },
          [&] { emit(F, Rest); });
    });
  });
}
