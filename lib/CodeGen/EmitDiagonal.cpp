//===- EmitDiagonal.cpp - A sweep in place, in vectors --------------------===//
//
//   a a a 0 1 2 3 4 5 b          A vector is a diagonal, whose instances are
//   a a 0 1 2 3 4 5 b b          independent, so no sum changes its order. New
//   a 0 1 2 3 4 5 b b b          values pass from each vector to the next in
//   0 1 2 3 4 5 b b b b          registers. Old ones are read along the rows
//                                and transposed. The corners run one by one.
//
//===----------------------------------------------------------------------===//

#include "poly/CodeGen/EmitDiagonal.h"
#include "poly/Analysis/Diagonal.h"
#include "poly/CodeGen/BodyEmitter.h"

#include "llvm/ADT/SmallVectorExtras.h"

#include <deque>

using namespace llvm;
using namespace poly;
using namespace poly::loopir;

static constexpr int64_t Width = Diagonal::Rows;

namespace {

class DiagonalEmitter {
public:
  DiagonalEmitter(Frame &F, const For &Outer, const VectorFor &V);

  void run();

private:
  /// The values that a flow's load will have at the next few columns.
  using Queue = std::deque<Value *>;

  BodyEmitter bodyAt(Value *Row, Value *Column, const Lanes &Shape = {},
                     BodyEmitter::Supplier Supply = nullptr);
  /// \p Column is that of the first row.
  BodyEmitter vectorAt(Value *Column, BodyEmitter::Supplier Supply = nullptr) {
    return bodyAt(F.constant(0), Column, {&Slant, Width}, std::move(Supply));
  }
  void runCorner(function_ref<Interval(Value *Delay)> Columns);
  Value *withRowsAbove(const Diagonal::Flow &Flow, Value *Moved, Value *Column);
  void runSquare(Value *Column, MutableArrayRef<Queue> Pending);
  void runVectors(Interval Columns);

  Frame &F;
  const For &Outer;
  const VectorFor &V;
  const Statement &Stmt;
  Diagonal D;
  LaneAxis Across, Slant;
};

} // namespace

static Direction slantOf(const Statement &Stmt, const Diagonal &D) {
  Direction Step = stepOfLoop(Stmt, 1);
  Step.back() = -D.Skew;
  return Step;
}

DiagonalEmitter::DiagonalEmitter(Frame &F, const For &Outer, const VectorFor &V)
    : F(F), Outer(Outer), V(V), Stmt(*V.Each.What.Stmt),
      D(*findDiagonal(F.U.S, Stmt)), Across(F.U.S, Stmt, V.Shape.Step),
      Slant(F.U.S, Stmt, slantOf(Stmt, D)) {}

BodyEmitter DiagonalEmitter::bodyAt(Value *Row, Value *Column,
                                    const Lanes &Shape,
                                    BodyEmitter::Supplier Supply) {
  Frame::Scope Names(F);
  Names.bind(V.Header.Iterator, Column);
  Names.bind(Outer.Iterator, F.B.CreateNSWAdd(F.Names.at(Outer.Iterator), Row));
  return {F, V.Each.What,
          map_to_vector(V.Each.Counters,
                        [&](const Expr &Counter) { return F.index(Counter); }),
          Shape, std::move(Supply)};
}

/// Runs \p Columns of each row, given how far it lags behind the first.
void DiagonalEmitter::runCorner(function_ref<Interval(Value *)> Columns) {
  Value *One = F.constant(1);
  F.forEach({F.constant(0), F.constant(Width - 1)}, One, [&](Value *Row) {
    F.forEach(Columns(F.B.CreateNSWMul(Row, F.constant(D.Skew))), One,
              [&](Value *Column) { bodyAt(Row, Column).run(); });
  });
}

/// The first lanes read rows that were finished before.
Value *DiagonalEmitter::withRowsAbove(const Diagonal::Flow &Flow, Value *Moved,
                                      Value *Column) {
  for (int64_t Row : seq(Flow.RowsAbove))
    Moved = F.B.CreateInsertElement(
        Moved,
        bodyAt(F.constant(Row), F.plus(Column, -Row * D.Skew)).value(Flow.Load),
        Row);
  return Moved;
}

void DiagonalEmitter::runSquare(Value *First, MutableArrayRef<Queue> Pending) {
  SmallDenseMap<OpId, SmallVector<Value *, 8>> Squares;
  for (auto [Id, O] : enumerate(Stmt.Ops))
    if (isPlainLoad(O) && Across.Motions[Id].Path == Motion::Walk::Forward &&
        Slant.Motions[Id].Path == Motion::Walk::Strided &&
        !is_contained(map_range(D.Flows, std::mem_fn(&Diagonal::Flow::Load)),
                      Id))
      Squares[Id] = vectorAt(First).loadSquare(Id);

  for (int64_t Step : seq(Width)) {
    Value *Column = F.plus(First, Step);
    SmallDenseMap<OpId, Value *> Given;
    for (const auto &[Id, Square] : Squares)
      Given[Id] = Square[Step];
    for (auto [Flow, Values] : zip(D.Flows, Pending)) {
      Given[Flow.Load] = withRowsAbove(Flow, Values.front(), Column);
      Values.pop_front();
    }
    BodyEmitter Body =
        vectorAt(Column, [&](OpId Id) { return Given.lookup(Id); });
    Body.run();
    Value *Result = Body.widen(Body.value(Stmt.Ops.back().Operands.front()));
    for (auto [Flow, Values] : zip(D.Flows, Pending)) {
      SmallVector<int> Lower;
      for (int64_t Lane : seq(Width))
        Lower.push_back(std::max<int64_t>(0, Lane - Flow.RowsAbove));
      Values.push_back(F.B.CreateShuffleVector(Result, Lower));
    }
  }
}

/// \p Columns fill some whole squares.
void DiagonalEmitter::runVectors(Interval Columns) {
  // What the first vectors need of the new values, the corner has stored.
  SmallVector<SmallVector<AllocaInst *>> Slots;
  for (const Diagonal::Flow &Flow : D.Flows) {
    Slots.emplace_back();
    for (int64_t Step : seq(Flow.Lag)) {
      BodyEmitter Body = vectorAt(F.plus(Columns.First, Step));
      Value *Stored = Body.value(Flow.Load);
      Slots.back().push_back(
          cast<AllocaInst>(F.variable(Stored->getType(), Stored)));
    }
  }
  F.forEach(Columns, F.constant(Width), [&](Value *Column) {
    std::vector<Queue> Pending(Slots.size());
    for (auto [Own, Values] : zip(Slots, Pending))
      for (AllocaInst *Slot : Own)
        Values.push_back(F.B.CreateLoad(Slot->getAllocatedType(), Slot));
    runSquare(Column, Pending);
    for (auto [Own, Values] : zip(Slots, Pending))
      for (auto [Slot, Later] : zip(Own, Values))
        F.B.CreateStore(Later, Slot);
  });
}

void DiagonalEmitter::run() {
  Interval All{F.index(V.Header.First), F.index(V.Header.Last)};
  Value *Start = F.plus(All.First, (Width - 1) * D.Skew);
  Value *Whole = F.B.CreateAnd(
      F.max(F.length({Start, All.Last}), F.constant(0)), F.constant(-Width));
  Interval Columns{Start, F.plus(F.B.CreateNSWAdd(Start, Whole), -1)};
  runCorner([&](Value *Delay) -> Interval {
    return {All.First,
            F.min(F.B.CreateNSWSub(F.plus(Start, -1), Delay), All.Last)};
  });
  F.ifThen(F.holdsAny(Columns), [&] { runVectors(Columns); });
  runCorner([&](Value *Delay) -> Interval {
    return {F.B.CreateNSWSub(F.plus(Columns.Last, 1), Delay), All.Last};
  });
}

void poly::emitDiagonal(Frame &F, const For &Outer, const VectorFor &V) {
  DiagonalEmitter(F, Outer, V).run();
}
