//===- Footprints.cpp - The data that some instances use ------------------===//

#include "poly/Analysis/Footprints.h"
#include "poly/Support/IslUtils.h"

using namespace llvm;
using namespace poly;

isl::set poly::noElements(const Scop &S, ArrayId Array) {
  return isl::set::empty(isl::space(S.ctx(), 0, S.Arrays[Array].Rank))
      .set_tuple_id(namedId(S.ctx(), S.Arrays[Array].Name));
}

/// Takes from \p Readers those that one of \p Instances is sure to supply.
static isl::set unsupplied(const Scop &S, const Dependences &Deps,
                           AccessId Load, isl::set Readers,
                           const isl::union_set &Instances) {
  for (const Dependence &D : Deps) {
    const Statement &Source = S.Statements[D.Source.Stmt];
    if (D.Sink == Load && isExact(Source.Ops[D.Source.Op]))
      Readers = Readers.subtract(
          Instances.extract_set(Source.Domain.space()).apply(D.Pairs));
  }
  return Readers.coalesce();
}

ArrayFootprint poly::footprintOf(const Scop &S, const Dependences &Deps,
                                 ArrayId Array,
                                 const isl::union_set &Instances) {
  isl::set None = noElements(S, Array);
  ArrayFootprint Result{None, None, None, None, None};
  auto Add = [](isl::set &To, const isl::set &More) {
    if (!holds(More.is_subset(To)))
      To = To.unite(More).coalesce();
  };
  for (auto [StmtId, Stmt] : enumerate(S.Statements)) {
    isl::set Own =
        Instances.extract_set(Stmt.Domain.space()).intersect_params(S.Context);
    for (auto [Id, O] : enumerate(Stmt.Ops)) {
      if (!O.isAccess() || O.Array != Array)
        continue;
      isl::map Access = accessRelation(S, Stmt, O);
      isl::set Elements = Own.apply(Access);
      Add(Result.Possible, Elements);
      if (isExact(O))
        Add(Result.Certain, Elements);
      if (O.K == Op::Kind::Store)
        Add(isExact(O) ? Result.Written : Result.PerhapsWritten, Elements);
      else
        Add(Result.LiveIn,
            unsupplied(S, Deps, {StatementId(StmtId), OpId(Id)}, Own, Instances)
                .apply(Access));
    }
  }
  Result.PerhapsWritten =
      Result.PerhapsWritten.subtract(Result.Written).coalesce();
  return Result;
}
