//===- IslUtils.cpp - Calls that isl's C++ wrappers lack ------------------===//

#include "poly/Support/IslUtils.h"

#include <isl/constraint.h>

using namespace llvm;
using namespace poly;

isl::aff poly::parameterOn(const isl::space &Domain, StringRef Name) {
  if (Domain.is_null())
    return {};
  isl::id Id = namedId(Domain.ctx(), Name);
  return Domain.add_param(Id).param_aff_on_domain(Id);
}

isl::aff poly::constantOn(const isl::space &Domain, int64_t Value) {
  if (Domain.is_null())
    return {};
  return Domain.zero_aff_on_domain().add_constant(Value);
}

isl::aff poly::dimensionOf(const isl::space &Domain, unsigned Position) {
  return isl::aff::var_on_domain(isl::local_space(Domain), isl::dim::set,
                                 Position);
}

isl::aff poly::liftTo(const isl::space &Domain, const isl::aff &Function) {
  return onlyPiece(Function.insert_domain(Domain)).value_or(isl::aff());
}

isl::aff poly::compose(const isl::aff &Outer, const isl::multi_aff &Inner) {
  return isl::multi_aff(Outer).pullback(Inner).at(0);
}

std::optional<int64_t> poly::toInteger(const isl::val &V) {
  constexpr int64_t Limit = int64_t(1) << 62;
  if (!holds(V.is_int()) || V.cmp_si(Limit) > 0 || V.cmp_si(-Limit) < 0)
    return std::nullopt;
  return V.num_si();
}

std::optional<isl::aff> poly::onlyPiece(const isl::pw_aff &Function) {
  if (isl_pw_aff_n_piece(Function.get()) != 1)
    return std::nullopt;
  isl::aff Piece;
  Function.foreach_piece([&](const isl::set &, isl::aff Value) {
    Piece = std::move(Value);
    return isl::stat::ok();
  });
  return Piece;
}

std::optional<int64_t> poly::constantValue(const isl::pw_aff &Function) {
  std::optional<isl::aff> Piece = onlyPiece(Function);
  if (!Piece || !holds(Piece->is_cst()))
    return std::nullopt;
  return toInteger(Piece->constant_val());
}

static bool hasDivision(const isl::aff &F) {
  return isl_aff_involves_locals(F.get()) != isl_bool_false;
}

std::optional<SmallVector<int64_t, 4>> poly::coefficients(const isl::aff &F) {
  if (hasDivision(F))
    return std::nullopt;
  SmallVector<int64_t, 4> Result;
  for (int I = 0, E = isl_aff_dim(F.get(), isl_dim_in); I < E; ++I) {
    std::optional<int64_t> Coefficient = toInteger(
        isl::manage(isl_aff_get_coefficient_val(F.get(), isl_dim_in, I)));
    if (!Coefficient)
      return std::nullopt;
    Result.push_back(*Coefficient);
  }
  return Result;
}

bool poly::involvesParameters(const isl::aff &Function) {
  return isl_aff_involves_dims(Function.get(), isl_dim_param, 0,
                               count(Function.dim(isl::dim::param))) !=
         isl_bool_false;
}

bool poly::involvesDimension(const isl::pw_aff &Function, unsigned Position) {
  return isl_pw_aff_involves_dims(Function.get(), isl_dim_in, Position, 1) !=
         isl_bool_false;
}

SmallVector<isl::basic_set, 2> poly::disjuncts(const isl::set &Set) {
  SmallVector<isl::basic_set, 2> Result;
  Set.foreach_basic_set([&](isl::basic_set Disjunct) {
    Result.push_back(std::move(Disjunct));
    return isl::stat::ok();
  });
  return Result;
}

SmallVector<isl::basic_map, 2> poly::disjuncts(const isl::map &Map) {
  SmallVector<isl::basic_map, 2> Result;
  Map.foreach_basic_map([&](isl::basic_map Disjunct) {
    Result.push_back(std::move(Disjunct));
    return isl::stat::ok();
  });
  return Result;
}

static void forEachConstraint(const isl::basic_set &Set,
                              function_ref<void(isl::aff, bool)> Visit) {
  isl_basic_set_foreach_constraint(
      Set.get(),
      [](isl_constraint *Constraint, void *User) {
        isl::constraint Owner = isl::manage(Constraint);
        (*static_cast<decltype(Visit) *>(User))(
            isl::manage(isl_constraint_get_aff(Constraint)),
            isl_constraint_is_equality(Constraint) == isl_bool_true);
        return isl_stat_ok;
      },
      &Visit);
}

SmallVector<isl::aff, 8> poly::inequalities(const isl::basic_set &Set) {
  SmallVector<isl::aff, 8> Result;
  forEachConstraint(Set, [&](const isl::aff &Function, bool IsEquality) {
    Result.push_back(Function);
    if (IsEquality)
      Result.push_back(Function.neg());
  });
  return Result;
}

SmallVector<isl::aff, 2> poly::equalities(const isl::set &Set) {
  SmallVector<isl::aff, 2> Result;
  forEachConstraint(withoutDivisions(Set).affine_hull(),
                    [&](const isl::aff &Function, bool) {
                      if (!hasDivision(Function))
                        Result.push_back(Function);
                    });
  return Result;
}

isl::set poly::whereNonNegative(const isl::aff &Function) {
  return isl::manage(isl_pw_aff_nonneg_set(isl::pw_aff(Function).release()));
}

isl::pw_aff poly::bindDimensions(const isl::pw_aff &Function,
                                 ArrayRef<std::string> Names) {
  if (Function.is_null())
    return {};
  isl::id_list Ids(Function.ctx(), static_cast<int>(Names.size()));
  for (const std::string &Name : Names)
    Ids = Ids.add(namedId(Function.ctx(), Name));
  return Function.bind_domain(isl::multi_id(Function.domain_space(), Ids));
}

isl::set poly::forgetParameter(const isl::set &Set, StringRef Name) {
  if (Set.is_null())
    return {};
  return Set.project_out_param(namedId(Set.ctx(), Name));
}

isl::set poly::withoutDivisions(const isl::set &Set) {
  return isl::manage(isl_set_remove_divs(Set.copy()));
}

isl::set poly::valuesOf(const isl::set &Set, unsigned Position) {
  isl::set Values =
      withoutDivisions(Set.apply(dimensionOf(Set.space(), Position).as_map()));
  return Values.coalesce();
}

isl::ast_expr poly::toExpression(const isl::pw_aff &Function) {
  isl::set Anywhere = isl::set::universe(Function.domain_space());
  return isl::ast_build::from_context(Anywhere).expr_from(Function);
}

static std::string adopt(char *Text) {
  std::string Result = Text ? Text : "?";
  free(Text);
  return Result;
}

std::string poly::toText(const isl::map &Map) {
  return adopt(isl_map_to_str(Map.get()));
}

std::string poly::toText(const isl::set &Set) {
  return adopt(isl_set_to_str(Set.get()));
}

std::string poly::toText(const isl::aff &Function) {
  return adopt(isl_aff_to_str(Function.get()));
}
