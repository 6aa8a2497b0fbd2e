//===- IslUtils.h - Calls that isl's C++ wrappers lack ----------*- C++ -*-===//
//
// All of these take null objects, which isl gives past its budget.
//
//===----------------------------------------------------------------------===//

#ifndef POLY_SUPPORT_ISLUTILS_H
#define POLY_SUPPORT_ISLUTILS_H

#include "poly/Support/IslContext.h"

#include "llvm/ADT/SmallVector.h"

#include <optional>

namespace poly {

inline isl::id namedId(isl::ctx Ctx, const llvm::Twine &Name) {
  return isl::id::alloc(Ctx, Name.str(), nullptr);
}

/// The parameter or the constant, as a function on the space \p Domain.
isl::aff parameterOn(const isl::space &Domain, llvm::StringRef Name);
isl::aff constantOn(const isl::space &Domain, int64_t Value);
/// { Domain[x] -> [x_Position] }
isl::aff dimensionOf(const isl::space &Domain, unsigned Position);
/// \p Function of the parameters only, as a function on the space \p Domain.
isl::aff liftTo(const isl::space &Domain, const isl::aff &Function);
/// Outer(Inner(x)), whatever parameters each has.
isl::aff compose(const isl::aff &Outer, const isl::multi_aff &Inner);

/// The integer, if \p V is one that fits in 63 bits.
std::optional<int64_t> toInteger(const isl::val &V);
/// The value of a function that is the same integer everywhere.
std::optional<int64_t> constantValue(const isl::pw_aff &Function);
/// The function of its only piece, if it has only one.
std::optional<isl::aff> onlyPiece(const isl::pw_aff &Function);
/// The coefficient of each input dimension, if all are integers and the
/// function holds no division.
std::optional<llvm::SmallVector<int64_t, 4>> coefficients(const isl::aff &F);
bool involvesParameters(const isl::aff &Function);
bool involvesDimension(const isl::pw_aff &Function, unsigned Position);

llvm::SmallVector<isl::basic_set, 2> disjuncts(const isl::set &Set);
llvm::SmallVector<isl::basic_map, 2> disjuncts(const isl::map &Map);
/// Functions that are all at least zero exactly on \p Set.
llvm::SmallVector<isl::aff, 8> inequalities(const isl::basic_set &Set);
/// Functions that are zero on \p Set, and hold no division.
llvm::SmallVector<isl::aff, 2> equalities(const isl::set &Set);
/// { x : Function(x) >= 0 }
isl::set whereNonNegative(const isl::aff &Function);

/// Turns the dimensions of a set or of a function's domain into the
/// parameters \p Names.
isl::pw_aff bindDimensions(const isl::pw_aff &Function,
                           llvm::ArrayRef<std::string> Names);
isl::set forgetParameter(const isl::set &Set, llvm::StringRef Name);
/// A superset of \p Set that needs no existential variable.
isl::set withoutDivisions(const isl::set &Set);
/// { [x] }: the values of one dimension of \p Set, or a few more.
isl::set valuesOf(const isl::set &Set, unsigned Position);

/// An expression for a function of parameters, right where that is defined.
isl::ast_expr toExpression(const isl::pw_aff &Function);

std::string toText(const isl::map &Map);
std::string toText(const isl::set &Set);
std::string toText(const isl::aff &Function);

} // namespace poly

#endif
