//===- Schedulers.cpp - Candidate rows for a group of statements ----------===//

#include "poly/Transform/Schedulers.h"
#include "poly/Support/IslUtils.h"

#include <isl/options.h>

using namespace llvm;
using namespace poly;

/// With more convex pieces of dependences the solver's numbers can grow without
/// bound. The budget counts operations, and not their digits.
static constexpr size_t MaxPieces = 64;

static Rows sourceRows(const Scop &S, ArrayRef<StatementId> Group) {
  // A loop is named by the positions that lead to it, which sort in preorder.
  std::map<std::vector<unsigned>, Row> Loops;
  for (StatementId Id : Group) {
    const Statement &Stmt = S.Statements[Id];
    for (unsigned Depth : seq(Stmt.depth()))
      Loops[ArrayRef(Stmt.Position).take_front(Depth + 1).vec()][Id] =
          dimensionOf(Stmt.Domain.space(), Depth);
  }
  Rows Result;
  append_range(Result, make_second_range(Loops));
  return Result;
}

/// { First[i] -> Second[j] } where both pass once over an array and read the
/// same element. Scheduled side by side, they pass over it together.
static isl::union_map sharedStreams(const Scop &S, const Statement &First,
                                    const Statement &Second) {
  isl::union_map Result = isl::union_map::empty(S.ctx());
  for (const Op &Early : First.Ops)
    for (const Op &Late : Second.Ops) {
      if (Early.K != Op::Kind::Load || Late.K != Op::Kind::Load ||
          Early.Array != Late.Array || S.Arrays[Early.Array].Rank < 2)
        continue;
      isl::map Pairs =
          accessRelation(S, First, Early)
              .apply_range(accessRelation(S, Second, Late).reverse());
      if (holds(Pairs.is_bijective()))
        return Result.unite(Pairs);
    }
  return Result;
}

static isl::schedule runIsl(const Scop &S, ArrayRef<StatementId> Group,
                            const Dependences &Deps, Scheduler Algorithm) {
  isl_ctx *Ctx = S.ctx().get();
  isl_options_set_schedule_algorithm(Ctx, Algorithm == Scheduler::Feautrier
                                              ? ISL_SCHEDULE_ALGORITHM_FEAUTRIER
                                              : ISL_SCHEDULE_ALGORITHM_ISL);
  // The group is to be fused, into bands that are as deep as can be.
  isl_options_set_schedule_whole_component(Ctx, 1);
  isl_options_set_schedule_maximize_band_depth(Ctx, 1);
  // Larger coefficients give loops with holes, and slow the solver.
  isl_options_set_schedule_max_coefficient(Ctx, 4);
  isl_options_set_schedule_max_constant_term(Ctx, 16);

  isl::union_set Domain = isl::union_set::empty(Ctx);
  isl::union_map Validity = isl::union_map::empty(Ctx), Proximity = Validity;
  for (auto [Place, Id] : enumerate(Group)) {
    Domain = Domain.unite(S.Statements[Id].Domain.intersect_params(S.Context));
    for (StatementId Earlier : Group.take_front(Place))
      Proximity = Proximity.unite(
          sharedStreams(S, S.Statements[Earlier], S.Statements[Id]));
  }
  for (const Dependence &D : Deps)
    if (is_contained(Group, D.Source.Stmt) && is_contained(Group, D.Sink.Stmt))
      Validity = Validity.unite(D.Pairs);
  Validity = Validity.coalesce();
  size_t Pieces = 0;
  Validity.foreach_map([&](const isl::map &Pairs) {
    Pieces += disjuncts(Pairs).size();
    return isl::stat::ok();
  });
  if (Pieces > MaxPieces)
    return {};
  // The wrapper copies its constraints, which crashes if they are null.
  isl_schedule_constraints *Wanted =
      isl_schedule_constraints_on_domain(Domain.release());
  Wanted = isl_schedule_constraints_set_proximity(
      Wanted, Proximity.unite(Validity).release());
  Wanted = isl_schedule_constraints_set_validity(Wanted, Validity.release());
  return isl::manage(isl_schedule_constraints_compute_schedule(Wanted));
}

static void collectRows(const Scop &S, ArrayRef<StatementId> Group,
                        const isl::schedule_node &Node, Rows &Result) {
  if (isl_schedule_node_get_type(Node.get()) == isl_schedule_node_band) {
    isl::multi_union_pw_aff Band =
        Node.as<isl::schedule_node_band>().partial_schedule();
    isl::union_set Inside = Node.universe_domain();
    for (unsigned Member : seq(count(Band.size()))) {
      Row &Coordinate = Result.emplace_back();
      Band.at(static_cast<int>(Member))
          .intersect_domain(Inside)
          .foreach_pw_aff([&](const isl::pw_aff &Function) {
            for (StatementId Id : Group)
              if (holds(Function.domain_space().has_equal_tuples(
                      S.Statements[Id].Domain.space())))
                if (std::optional<isl::aff> Only = onlyPiece(Function))
                  Coordinate[Id] = *Only;
            return isl::stat::ok();
          });
    }
  }
  for (unsigned Child : seq(count(Node.n_children())))
    collectRows(S, Group, Node.child(static_cast<int>(Child)), Result);
}

Rows poly::schedule(const Scop &S, ArrayRef<StatementId> Group,
                    const Dependences &Deps, Scheduler Algorithm) {
  if (Algorithm == Scheduler::Original)
    return sourceRows(S, Group);
  Rows Result;
  isl::schedule Tree = runIsl(S, Group, Deps, Algorithm);
  if (!Tree.is_null())
    collectRows(S, Group, Tree.root(), Result);
  return Result;
}

Rows poly::skewInnermost(Rows Candidates, int64_t Factor) {
  const Row &Previous = Candidates[Candidates.size() - 2];
  for (auto &[Id, Coordinate] : Candidates.back())
    Coordinate = Coordinate.add(Previous.at(Id).scale(Factor));
  return Candidates;
}
