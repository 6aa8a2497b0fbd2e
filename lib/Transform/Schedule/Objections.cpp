//===- Objections.cpp - The dependence that a request breaks --------------===//

#include "poly/Transform/Schedule/Objections.h"
#include "poly/Support/IslUtils.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;
using namespace poly;

using Step = LoopChoices::Step;

bool poly::occurs(const Scop &S, const Dependence &D) {
  return holds(!D.Pairs.intersect_params(S.Context).is_empty());
}

/// One point of \p Points for some parameters, near the origin if it can be.
static SmallVector<int64_t> example(const isl::set &Points) {
  isl::set Any = Points.project_out_all_params().flatten(), Natural = Any;
  unsigned Size = count(Any.tuple_dim());
  for (unsigned Place : seq(Size))
    Natural = Natural.lower_bound_si(isl::dim::set, Place, 0);
  isl::point One =
      (holds(Natural.is_empty()) ? Any : Natural.lexmin()).sample_point();
  SmallVector<int64_t> Values;
  for (unsigned Place : seq(Size))
    Values.push_back(
        toInteger(One.coordinate_val(isl::dim::set, Place)).value_or(0));
  return Values;
}

Error poly::objection(const Scop &S, const LoopNames &Loops,
                      const Dependence &D, const NestSchedule &Asked,
                      const std::string &Key) {
  const Statement &First = S.Statements[D.Source.Stmt];
  const Statement &Second = S.Statements[D.Sink.Stmt];
  const Op &Access = First.Ops[D.Source.Op];
  SmallVector<int64_t> Values =
      example(D.Pairs.intersect_params(S.Context)
                  .range_product(accessRelation(S, First, Access))
                  .wrap());
  Values.resize(First.depth() + Second.depth() + Access.Subscripts.size());

  ArrayRef<int64_t> Left = Values;
  auto Instance = [&](const Statement &Stmt, OpId Id) {
    Names Counters;
    for (const std::string &Name : Loops.at(Stmt.name()))
      Counters.push_back(Name + "=" + itostr(Left.consume_front()));
    return Stmt.name() + "(" + join(Counters, ", ") + ")" +
           (Stmt.Ops[Id].K == Op::Kind::Store ? " writes " : " reads ");
  };
  std::string Before = Instance(First, D.Source.Op);
  std::string After = Instance(Second, D.Sink.Op);
  std::string Element = S.Arrays[Access.Array].Name;
  if (S.Arrays[Access.Array].Kind != Array::Storage::Local)
    for (auto [Sub, Value] : zip(Access.Subscripts, Left))
      Element += "[" + (Sub.Computed ? "..." : itostr(Value)) + "]";
  return badSchedule(
      Asked.lineOf(Key),
      "'" + Key + "' would break a dependence: " + Before + Element +
          " before " + After + "it" +
          (First.Location ? "" : " (-g gives arrays their names)"));
}

static bool allHave(const Part &P, RowId Id) {
  return all_of(P.members(), [&](const Member &M) {
    return P.env().Candidates[Id].contains(M.Id);
  });
}

/// A dependence whose ends \p Compare along the row, such as by going back.
static Broken along(const Part &P, RowId Id,
                    isl_map *(*Compare)(isl_map *, isl_map *)) {
  if (!allHave(P, Id))
    return std::nullopt;
  for (Dependence D : P.dependences()) {
    D.Pairs = D.Pairs.intersect(
        isl::manage(Compare(P.coordinate(Id, D.Source.Stmt).as_map().release(),
                            P.coordinate(Id, D.Sink.Stmt).as_map().release())));
    if (occurs(P.env().S, D))
      return D;
  }
  return std::nullopt;
}

/// The statements that no distribution can part from \p Stmt.
static Part cycleOf(const Part &P, StatementId Stmt) {
  for (const Cluster &Cycle : distribute(P, Tie::Cycles))
    for (unsigned Place : Cycle)
      if (P.members()[Place].Id == Stmt)
        return P.select(Cycle);
  llvm_unreachable("every member is in a cluster");
}

/// Takes \p P into the loops, until one breaks a dependence or is not shared.
static Broken enter(Part &P, StatementId Stmt, Steps Order) {
  P = cycleOf(P, Stmt);
  for (Step Next : Order) {
    if (!P.allows(Next.Row))
      return along(P, Next.Row, isl_map_lex_gt_map);
    std::string Name = "_c" + std::to_string(Next.Row);
    if (!Next.IsTile)
      P = cycleOf(P.inside(Next.Row, {Name, Name}), Stmt);
  }
  return std::nullopt;
}

Broken poly::brokenByFusion(const Part &P) {
  for (RowId Id : seq<RowId>(P.env().Candidates.size()))
    if (Broken D = along(P, Id, isl_map_lex_gt_map))
      return D;
  return std::nullopt;
}

Broken poly::brokenByOrder(const Part &P, StatementId Stmt, Steps Order) {
  Part Inner = P;
  return enter(Inner, Stmt, Order);
}

/// Jamming is tiling, with the loop over the tile's points innermost.
Broken poly::brokenByJam(const Part &P, StatementId Stmt, Steps Order,
                         RowId Id) {
  SmallVector<Step> Jammed(Order);
  for (Step &Each : Jammed)
    Each.IsTile |= Each.Row == Id;
  return brokenByOrder(P, Stmt, Jammed);
}

Broken poly::brokenByVectors(const Part &P, StatementId Stmt, RowId Id) {
  const Member &M =
      *find_if(P.members(), [&](const Member &M) { return M.Id == Stmt; });
  for (const Dependence &D : P.carriedInnermost(M, Id))
    if (D.K != Dependence::Kind::Anti && !D.IsReorderable &&
        occurs(P.env().S, D))
      return D;
  return std::nullopt;
}

Broken poly::brokenByThreads(const Part &P, StatementId Stmt, Steps Order,
                             RowId Id) {
  Part Inner = P;
  if (Broken D = enter(Inner, Stmt,
                       Order.take_until([&](Step S) { return S.Row == Id; })))
    return D;
  Broken Forward = along(Inner, Id, isl_map_lex_lt_map);
  return Forward ? Forward : along(Inner, Id, isl_map_lex_gt_map);
}
