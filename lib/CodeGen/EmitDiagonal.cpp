//===- EmitDiagonal.cpp - A sweep in place, in vectors --------------------===//
//
//   a a a 0 1 2 3 4 5 b          A vector is a diagonal, whose instances are
//   a a 0 1 2 3 4 5 b b          independent, so no sum changes its order. Each
//   a 0 1 2 3 4 5 b b b          lane is a recurrence along its row. The
//   corners 0 1 2 3 4 5 b b b b          run one by one.
//
//===----------------------------------------------------------------------===//

#include "poly/CodeGen/Emitters.h"
#include "poly/CodeGen/Recurrences.h"

#include "llvm/ADT/SmallVectorExtras.h"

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
  BodyEmitter bodyAt(Value *Row, Value *Column, const Lanes &Shape = {},
                     BodyEmitter::Supplier Supply = nullptr);
  void runCorner(function_ref<Interval(Value *Delay)> Columns);

  Frame &F;
  const For &Outer;
  const VectorFor &V;
  const Statement &Stmt;
  const Diagonal &D;
  LaneAxis Across, Slant;
};

} // namespace

DiagonalEmitter::DiagonalEmitter(Frame &F, const For &Outer, const VectorFor &V)
    : F(F), Outer(Outer), V(V), Stmt(*V.Each.What.Stmt), D(*V.Shape.Slant),
      Across(F.U.S, Stmt, V.Shape.Step), Slant(F.U.S, Stmt, D.Step) {}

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

void DiagonalEmitter::run() {
  Interval All{F.index(V.Header.First), F.index(V.Header.Last)};
  Value *Start = F.plus(All.First, (Width - 1) * D.Skew);
  Interval Columns{Start, F.max(All.Last, F.plus(Start, -1))};
  runCorner([&](Value *Delay) -> Interval {
    return {All.First,
            F.min(F.B.CreateNSWSub(F.plus(Start, -1), Delay), All.Last)};
  });
  F.ifThen(F.holdsAny(Columns), [&] {
    emitRecurrences(F, Stmt, Across, Slant, Width, Columns,
                    [&](Value *Column, BodyEmitter::Supplier Supply) {
                      return bodyAt(F.constant(0), Column, {&Slant, Width},
                                    std::move(Supply));
                    });
  });
  runCorner([&](Value *Delay) -> Interval {
    return {F.B.CreateNSWSub(F.plus(Columns.Last, 1), Delay), All.Last};
  });
}

static bool mentions(const Expr &E, StringRef Name) {
  if (isl_ast_expr_get_type(E.get()) == isl_ast_expr_id)
    return E.id().name() == Name;
  return isl_ast_expr_get_type(E.get()) == isl_ast_expr_op &&
         any_of(seq(isl_ast_expr_op_get_n_arg(E.get())),
                [&](int Place) { return mentions(E.op_arg(Place), Name); });
}

/// Whether \p Outer is the loop that the lanes take, and all its rows are
/// alike.
static bool fillsLanes(const For &Outer, const VectorFor &V) {
  return holds(Outer.Step.val().is_one()) &&
         !mentions(V.Header.First, Outer.Iterator) &&
         !mentions(V.Header.Last, Outer.Iterator) &&
         !mentions(V.Each.Counters.back(), Outer.Iterator) &&
         any_of(
             zip(V.Each.Counters, V.Shape.Slant->Step), [&](const auto &Each) {
               const auto &[Counter, Step] = Each;
               return Step == 1 && mentions(Counter, Outer.Iterator) &&
                      isl_ast_expr_get_type(Counter.get()) == isl_ast_expr_id;
             });
}

Value *poly::emitDiagonals(Frame &F, const For &Outer, const VectorFor &V) {
  Value *First = F.index(Outer.First);
  if (!V.Shape.Slant || !fillsLanes(Outer, V))
    return First;
  return F.forEach({First, F.plus(F.index(Outer.Last), 1 - Width)},
                   F.constant(Width), [&](Value *At) {
                     Frame::Scope Names(F);
                     Names.bind(Outer.Iterator, At);
                     DiagonalEmitter(F, Outer, V).run();
                   });
}
