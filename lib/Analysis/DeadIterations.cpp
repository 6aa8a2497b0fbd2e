//===- DeadIterations.cpp - Work that nobody sees -------------------------===//
//
// for (t = 0; t < m; t++)          for (i = 0; i < n; i++)
//   for (i = 0; i < n; i++)   =>     A[i] = B[m - 1][i];
//     A[i] = B[t][i];
//
//===----------------------------------------------------------------------===//

#include "poly/Analysis/DeadIterations.h"
#include "poly/Support/IslUtils.h"

using namespace llvm;
using namespace poly;

/// The instances in which \p Store has an effect that lasts or is read.
static isl::set usefulInstances(const Scop &S, AccessId Store,
                                const Dependences &Deps) {
  const Statement &Stmt = S.Statements[Store.Stmt];
  const Op &Write = Stmt.Ops[Store.Op];
  if (any_of(Write.Subscripts, [](const Subscript &X) { return X.Computed; }))
    return Stmt.Domain;

  isl::set Read = isl::set::empty(Stmt.Domain.space());
  const Array &Written = S.Arrays[Write.Array];
  isl::set Lasting = Written.Kind == Array::Storage::Local || Written.Dies
                         ? Read
                         : Stmt.Domain.intersect_params(S.Context);
  for (const Dependence &D : Deps) {
    if (D.Source != Store)
      continue;
    const Statement &Sink = S.Statements[D.Sink.Stmt];
    if (D.K == Dependence::Kind::Flow)
      Read = Read.unite(D.Pairs.intersect_range(Sink.Domain).domain());
    else if (isExact(Sink.Ops[D.Sink.Op]))
      Lasting = Lasting.subtract(D.Pairs.domain());
  }
  return Read.unite(Lasting);
}

/// Whether \p Live has lost a dimension of \p Domain. Shaving off a border is
/// not worth domains that no longer match their neighbours'.
static bool isThinner(const isl::set &Live, const isl::set &Domain) {
  auto FixedCounters = [](const isl::set &Set) {
    return count_if(equalities(Set), [](const isl::aff &Equality) {
      auto Coefficients = coefficients(Equality);
      return Coefficients && any_of(*Coefficients, identity());
    });
  };
  return disjuncts(Live).size() == 1 &&
         FixedCounters(Live) > FixedCounters(Domain);
}

void poly::removeDeadIterations(Scop &S, Dependences &Deps) {
  bool Changed = false;
  // Backwards, so that a dead consumer takes its producers with it.
  for (StatementId Id : reverse(seq<StatementId>(S.Statements.size()))) {
    Statement &Stmt = S.Statements[Id];
    if (Stmt.setsErrno())
      continue;
    isl::set Live = isl::set::empty(Stmt.Domain.space());
    for (auto [Store, O] : enumerate(Stmt.Ops))
      if (O.K == Op::Kind::Store)
        Live = Live.unite(usefulInstances(S, {Id, OpId(Store)}, Deps));
    if (holds(Stmt.Domain.intersect_params(S.Context).is_subset(Live)))
      continue;
    Live = Live.coalesce();
    if (holds(Live.is_empty()) || isThinner(Live, Stmt.Domain)) {
      Stmt.Domain = Live;
      Changed = true;
    }
  }
  if (!Changed)
    return;
  erase_if(S.Statements,
           [](const Statement &Stmt) { return holds(Stmt.Domain.is_empty()); });
  Deps = findDependences(S);
}
