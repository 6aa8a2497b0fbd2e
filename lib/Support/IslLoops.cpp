//===- IslLoops.cpp - Sets and functions of loop counters -----------------===//

#include "poly/Support/IslLoops.h"

#include <isl/aff.h>
#include <isl/ilp.h>
#include <isl/map.h>
#include <isl/set.h>

using namespace llvm;
using namespace poly;

isl::set poly::atDepth(const isl::set &Set, unsigned Depth) {
  unsigned Now = count(Set.tuple_dim());
  if (Now == Depth)
    return Set;
  return Now < Depth ? Set.add_dims(isl::dim::set, Depth - Now)
                     : Set.project_out(isl::dim::set, Depth, Now - Depth);
}

isl::pw_aff poly::atDepth(const isl::pw_aff &Function, unsigned Depth) {
  unsigned Now = count(Function.dim(isl::dim::in));
  if (Now == Depth)
    return Function;
  return isl::manage(
      Now < Depth
          ? isl_pw_aff_add_dims(Function.copy(), isl_dim_in, Depth - Now)
          : isl_pw_aff_drop_dims(Function.copy(), isl_dim_in, Depth,
                                 Now - Depth));
}

unsigned poly::depthUsed(const isl::pw_aff &Function) {
  unsigned Depth = count(Function.dim(isl::dim::in));
  while (Depth && isl_pw_aff_involves_dims(Function.get(), isl_dim_in,
                                           Depth - 1, 1) == isl_bool_false)
    --Depth;
  return Depth;
}

bool poly::involvesCounters(const isl::set &Set) {
  return holds(Set.involves_dims(isl::dim::set, 0, count(Set.tuple_dim())));
}

isl::pw_aff poly::firstOfLast(const isl::set &Set) {
  unsigned Depth = count(Set.tuple_dim());
  if (!Depth)
    return {};
  isl::map ByOuter = isl::map::from_range(Set).move_dims(
      isl::dim::in, 0, isl::dim::out, 0, Depth - 1);
  return ByOuter.lexmin_pw_multi_aff().at(0).coalesce();
}

bool poly::lastHasLowerBound(const isl::set &Set) {
  unsigned Depth = count(Set.tuple_dim());
  return Depth &&
         isl_set_dim_has_lower_bound(withoutDivisions(Set).get(), isl_dim_set,
                                     Depth - 1) == isl_bool_true;
}

isl::pw_aff poly::withCounter(const isl::pw_aff &Function, unsigned Position,
                              const isl::pw_aff &Value) {
  isl_pw_multi_aff *Replace = isl_pw_multi_aff_identity_on_domain_space(
      isl_pw_aff_get_domain_space(Value.get()));
  Replace = isl_pw_multi_aff_set_pw_aff(Replace, Position, Value.copy());
  return isl::manage(
      isl_pw_aff_pullback_pw_multi_aff(Function.copy(), Replace));
}

isl::pw_aff poly::indicator(const isl::set &Set) {
  return isl::manage(isl_set_indicator_function(Set.copy()));
}

isl::set poly::whereNonNegative(const isl::pw_aff &Function) {
  return isl::manage(isl_pw_aff_nonneg_set(Function.copy()));
}

isl::set poly::whereZero(const isl::pw_aff &Function) {
  return isl::manage(isl_pw_aff_zero_set(Function.copy()));
}

static isl::set valuesOn(const isl::pw_aff &Function, const isl::set &Domain) {
  return isl::map::from_pw_aff(Function).intersect_domain(Domain).range();
}

/// Dropping a division can loosen a bound by a constant, as for every other
/// column from a start that changes with the row. This takes that back.
static isl::set tightHull(const isl::set &Values) {
  isl::set Hull = isl::set::empty(Values.space());
  for (const isl::basic_set &Exact : disjuncts(Values)) {
    isl::set Loose = withoutDivisions(Exact);
    if (isl_basic_set_dim(Exact.get(), isl_dim_div) > 0)
      for (const isl::basic_set &Convex : disjuncts(Loose))
        for (const isl::aff &Bound : inequalities(Convex))
          if (involvesDimension(Bound, 0))
            Loose = Loose.intersect(whereNonNegative(
                Bound.add_constant(-lowestValue(Bound, Exact).value_or(0))));
    Hull = Hull.unite(Loose);
  }
  return Hull;
}

std::pair<isl::pw_aff, isl::pw_aff> poly::extremes(const isl::pw_aff &Function,
                                                   const isl::set &Domain) {
  isl::map Values =
      isl::map::from_range(tightHull(valuesOn(Function, Domain))).coalesce();
  return {Values.dim_min(0).coalesce(), Values.dim_max(0).coalesce()};
}

std::optional<int64_t> poly::lowestValue(const isl::pw_aff &Function,
                                         const isl::set &Domain) {
  return toInteger(
      valuesOn(Function, Domain).project_out_all_params().dim_min_val(0));
}

isl::pw_aff poly::simplifiedOn(const isl::pw_aff &Function,
                               const isl::set &Domain) {
  constexpr unsigned MostPiecesToCompare = 4;
  if (count(Function.n_piece()) == 1)
    if (std::optional<isl::aff> Only = onlyPiece(Function))
      return *Only;
  isl::pw_aff Part = Function.intersect_domain(Domain).coalesce();
  SmallVector<isl::aff> Pieces;
  Part.foreach_piece([&](const isl::set &, const isl::aff &Piece) {
    Pieces.push_back(Piece);
    return isl::stat::ok();
  });
  if (Pieces.size() <= MostPiecesToCompare)
    for (const isl::aff &Piece : Pieces)
      if (Pieces.size() == 1 || holds(Part.ne_set(Piece).is_empty()))
        return Piece;
  return Part.gist(Domain);
}

SmallVector<std::string> poly::parametersUsed(const isl::set &Set) {
  SmallVector<std::string> Names;
  isl::set Used = trimmed(Set);
  for (unsigned I = 0, E = count(Used.dim(isl::dim::param)); I < E; ++I)
    Names.push_back(isl_set_get_dim_name(Used.get(), isl_dim_param, I));
  return Names;
}

SmallVector<std::string> poly::parametersUsed(const isl::pw_aff &Function) {
  SmallVector<std::string> Names;
  isl::pw_aff Used = trimmed(Function);
  for (unsigned I = 0, E = count(Used.dim(isl::dim::param)); I < E; ++I)
    Names.push_back(isl_pw_aff_get_dim_name(Used.get(), isl_dim_param, I));
  return Names;
}

isl::set poly::trimmed(const isl::set &Set) {
  return isl::manage(isl_set_drop_unused_params(Set.copy()));
}

isl::pw_aff poly::trimmed(const isl::pw_aff &Function) {
  return isl::manage(isl_pw_aff_drop_unused_params(Function.copy()));
}

isl::pw_aff poly::withDomainName(const isl::pw_aff &Function,
                                 const isl::id &Name) {
  return Function.set_tuple_id(isl::dim::in, Name);
}

isl::pw_aff poly::onParameters(const isl::pw_aff &Function) {
  return isl::manage(isl_pw_aff_project_domain_on_params(Function.copy()));
}

isl::pw_aff poly::aligned(const isl::pw_aff &Function,
                          const isl::space &Parameters) {
  return isl::manage(
      isl_pw_aff_align_params(Function.copy(), Parameters.copy()));
}
