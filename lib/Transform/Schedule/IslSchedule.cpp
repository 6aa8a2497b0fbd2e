//===- IslSchedule.cpp - Rows from a schedule in isl's notation -----------===//
//
// { S0[i, j] -> [j, 0, i]; S1[i, j] -> [j, 1, i] }  has three rows: j for both
// statements, and an i for each. A dimension that is constant only parts them.
//
//===----------------------------------------------------------------------===//

#include "poly/Support/IslUtils.h"
#include "poly/Transform/Schedule/NamedRows.h"
#include "poly/Transform/Schedule/Objections.h"

using namespace llvm;
using namespace poly;

/// { Stmt[i] -> [x] } for each dimension of each statement's time.
using Times = std::map<StatementId, SmallVector<isl::aff>>;

static isl::union_map parse(isl_ctx *Ctx, const std::string &Text) {
  if (!StringRef(Text).contains("domain"))
    return isl::manage(isl_union_map_read_from_str(Ctx, Text.c_str()));
  isl::schedule Tree =
      isl::manage(isl_schedule_read_from_str(Ctx, Text.c_str()));
  return isl::manage(isl_schedule_get_map(Tree.get()));
}

/// A schedule tree may name the parameters of its domain, which mean nothing
/// here: their names are not known in a build without debug information.
static Error addTime(const Statement &Stmt, const isl::map &Given,
                     unsigned Line, SmallVectorImpl<isl::aff> &Time) {
  if (count(Given.domain_tuple_dim()) != Stmt.depth())
    return badSchedule(Line, Stmt.name() + " has " + Twine(Stmt.depth()) +
                                 " loops, and not " +
                                 Twine(count(Given.domain_tuple_dim())));
  isl::map Free = Given.project_out_all_params();
  if (!holds(Free.is_single_valued()))
    return badSchedule(Line, "the time of " + Stmt.name() +
                                 " must be a function of its counters alone");
  isl::pw_multi_aff Function = Free.as_pw_multi_aff();
  for (unsigned Dimension : seq(count(Free.range_tuple_dim()))) {
    std::optional<isl::aff> Only = onlyPiece(Function.at(Dimension));
    if (!Only || !coefficients(*Only))
      return badSchedule(Line, "the time of " + Stmt.name() +
                                   " must have no division and no cases; ask "
                                   "for tiles with 'tile'");
    Time.push_back(isl::manage(isl_aff_align_params(
        Only->copy(), Stmt.Domain.params().space().release())));
  }
  return Error::success();
}

static Expected<Times> readTimes(const Scop &S, const Cluster &Group,
                                 const NestSchedule &Asked) {
  unsigned Line = Asked.lineOf("isl");
  isl::union_map Given = parse(S.ctx().get(), Asked.Isl);
  if (Given.is_null())
    return badSchedule(Line, "isl cannot read this; write a map such as "
                             "\"{ S0[i, j] -> [j, i] }\", or a schedule tree");
  Times Result;
  isl::map_list Maps = Given.map_list();
  for (int Place : seq<int>(count(Maps.size()))) {
    isl::map Own = Maps.at(Place);
    StringRef Name = isl_map_get_tuple_name(Own.get(), isl_dim_in);
    const auto *Id = find_if(Group, [&](StatementId Id) {
      return Name.equals_insensitive(S.Statements[Id].name());
    });
    if (Id == Group.end() || Result.contains(*Id))
      return badSchedule(Line, "'" + Name +
                                   "' is no statement of this nest, "
                                   "or has two times");
    const Statement &Stmt = S.Statements[*Id];
    if (Error Fault =
            addTime(Stmt, Own.set_domain_tuple(namedId(S.ctx(), Stmt.name())),
                    Line, Result[*Id]))
      return Fault;
  }
  size_t Longest = 1;
  for (StatementId Id : Group) {
    if (!Result.contains(Id))
      return badSchedule(Line, S.Statements[Id].name() + " has no time");
    Longest = std::max(Longest, Result[Id].size());
  }
  for (auto &[Id, Time] : Result)
    Time.resize(Longest, constantOn(S.Statements[Id].Domain.space(), 0));
  return Result;
}

static isl::map asMap(ArrayRef<isl::aff> Time) {
  isl::map Result = Time.front().as_map();
  for (const isl::aff &Next : Time.drop_front())
    Result = Result.flat_range_product(Next.as_map());
  return Result;
}

static void collectRows(const Times &All, const Cluster &Group,
                        unsigned Dimension, Rows &Result) {
  if (Dimension == All.begin()->second.size())
    return;
  Row Coordinate;
  std::map<std::optional<int64_t>, Cluster> ByConstant;
  for (StatementId Id : Group) {
    Coordinate[Id] = All.at(Id)[Dimension];
    ByConstant[constantValue(Coordinate[Id])].push_back(Id);
  }
  if (ByConstant.contains(std::nullopt)) {
    Result.push_back(std::move(Coordinate));
    return collectRows(All, Group, Dimension + 1, Result);
  }
  for (const Cluster &Part : make_second_range(ByConstant))
    collectRows(All, Part, Dimension + 1, Result);
}

Expected<Rows> poly::rowsOfIsl(const Scop &S, const Dependences &Deps,
                               const LoopNames &Loops, const Cluster &Group,
                               const NestSchedule &Asked) {
  Expected<Times> All = readTimes(S, Group, Asked);
  if (!All)
    return All.takeError();
  for (Dependence D : Deps) {
    if (!All->contains(D.Source.Stmt) || !All->contains(D.Sink.Stmt))
      continue;
    // Statements of one time run in the source's order.
    auto Breaks =
        D.Source.Stmt < D.Sink.Stmt ? isl_map_lex_gt_map : isl_map_lex_ge_map;
    D.Pairs = D.Pairs.intersect(
        isl::manage(Breaks(asMap(All->at(D.Source.Stmt)).release(),
                           asMap(All->at(D.Sink.Stmt)).release())));
    if (occurs(S, D))
      return objection(S, Loops, D, Asked, "isl");
  }
  Rows Result;
  collectRows(*All, Group, 0, Result);
  return Result;
}
