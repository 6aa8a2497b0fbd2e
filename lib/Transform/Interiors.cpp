//===- Interiors.cpp - Windows that meet no border ------------------------===//

#include "poly/Transform/Interiors.h"
#include "poly/Support/IslLoops.h"
#include "poly/Transform/Axes.h"
#include "poly/Transform/Insertion.h"
#include "poly/Transform/Ownership.h"

using namespace llvm;
using namespace poly;

/// The piece that follows the counters without an offset by a size, if there is
/// just one.
static std::optional<isl::aff> plainPiece(const isl::pw_aff &Function) {
  SmallVector<isl::aff, 1> Found;
  Function.foreach_piece([&](const isl::set &, const isl::aff &Value) {
    auto Slopes = coefficients(Value);
    if (Slopes && count_if(*Slopes, identity()) > 1 &&
        !involvesParameters(Value))
      Found.push_back(Value);
    return isl::stat::ok();
  });
  return Found.size() == 1 ? std::optional(Found.front()) : std::nullopt;
}

/// Whether \p Stmt has the loops inside its results to itself.
static bool ownsInnerLoops(const Scop &S, const Statement &Stmt,
                           unsigned Outer) {
  return all_of(S.Statements, [&](const Statement &Other) {
    return &Other == &Stmt || sharedLoops(Stmt, Other) <= Outer;
  });
}

static void separateInterior(Scop &S, StatementId Id) {
  const Statement &Whole = S.Statements[Id];
  SmallVector<bool, 8> OfResult = resultCounters(Whole);
  unsigned Outer = Whole.depth();
  while (Outer && !OfResult[Outer - 1])
    --Outer;
  if (Outer == Whole.depth() || Whole.setsErrno() ||
      !ownsInnerLoops(S, Whole, Outer))
    return;

  Statement Interior = Whole;
  isl::set Outside;
  for (Op &O : Interior.Ops)
    for (Subscript &Sub : O.Subscripts) {
      if (Sub.Computed || onlyPiece(Sub.Affine) ||
          depthUsed(Sub.Affine) <= Outer)
        continue;
      std::optional<isl::aff> Plain = plainPiece(Sub.Affine);
      if (!Plain)
        return;
      isl::set Differs = Whole.Domain.intersect(Sub.Affine.ne_set(*Plain));
      Outside = Outside.is_null() ? Differs : Outside.unite(Differs);
      Sub.Affine = *Plain;
    }
  if (Outside.is_null())
    return;

  isl::set Border = isl::manage(
      isl_set_eliminate(Outside.intersect_params(S.Context).release(),
                        isl_dim_set, Outer, Whole.depth() - Outer));
  isl::set Domain = Whole.Domain.intersect_params(S.Context);
  // Only images too small for any window give further pieces.
  isl::set Inside;
  for (const isl::basic_set &Convex :
       disjuncts(Domain.subtract(Border).coalesce()))
    if (equalities(Convex).empty() && Inside.is_null())
      Inside = Convex;
  if (Inside.is_null())
    return;
  if (!holds(Inside.is_equal(Domain.intersect(isl::manage(isl_set_eliminate(
          Inside.copy(), isl_dim_set, Outer, Whole.depth() - Outer))))))
    return;
  Statement Rest = Whole;
  Interior.Domain = Inside.gist_params(S.Context);
  Rest.Domain = Domain.subtract(Inside).coalesce().gist_params(S.Context);
  S.Statements[Id] = std::move(Interior);
  insertAfter(S, Id, std::move(Rest), Outer, "border");
}

void poly::separateInteriors(Scop &S) {
  for (StatementId Id : reverse(seq<StatementId>(S.Statements.size())))
    separateInterior(S, Id);
}
