//===- Borders.cpp - Splitting off periodic and clamped borders -----------===//
//
// for (i = 0; i < n; i++)            v[0] = u[n - 1];
//   v[i] = u[(i + n - 1) % n];  =>   for (i = 1; i < n; i++)
//                                      v[i] = u[i - 1];
//
//===----------------------------------------------------------------------===//

#include "poly/Transform/Borders.h"
#include "poly/Support/IslUtils.h"

using namespace llvm;
using namespace poly;

/// Enough for both ends of two axes, and for grids that are all border.
static constexpr size_t MaxParts = 32;

/// Whether the pieces of \p Sub differ within one step of the outermost loop.
static bool hasBorder(const Statement &Stmt, const Subscript &Sub) {
  return !Sub.Computed && !onlyPiece(Sub.Affine) &&
         any_of(seq(1U, Stmt.depth()), [&](unsigned Counter) {
           return involvesDimension(Sub.Affine, Counter);
         });
}

/// Cuts each of \p Parts where subscript \p Place of op \p Id has its pieces.
static std::vector<Statement> splitBy(ArrayRef<Statement> Parts, OpId Id,
                                      unsigned Place, const isl::set &Context) {
  std::vector<Statement> Finer;
  for (const Statement &Whole : Parts)
    Whole.Ops[Id].Subscripts[Place].Affine.foreach_piece(
        [&](const isl::set &Where, const isl::aff &Value) {
          isl::set Domain = Whole.Domain.intersect(Where);
          if (!holds(Domain.intersect_params(Context).is_empty())) {
            Statement &Part = Finer.emplace_back(Whole);
            Part.Domain = Domain;
            Part.Ops[Id].Subscripts[Place].Affine = Value;
          }
          return isl::stat::ok();
        });
  return Finer;
}

std::vector<Statement> poly::splitAtBorders(const Statement &Stmt,
                                            const isl::set &Context) {
  std::vector<Statement> Parts{Stmt};
  for (auto [Id, O] : enumerate(Stmt.Ops))
    for (auto [Place, Sub] : enumerate(O.Subscripts))
      if (hasBorder(Stmt, Sub) && Parts.size() <= MaxParts)
        Parts = splitBy(Parts, Id, Place, Context);

  // In a union of ranges, isl would test each instance and leave no vectors.
  std::vector<Statement> Convex;
  for (const Statement &Part : Parts)
    for (const isl::basic_set &Domain : disjuncts(isl::manage(
             isl_set_make_disjoint(Part.Domain.coalesce().release()))))
      Convex.emplace_back(Part).Domain = Domain;
  if (Parts.size() > MaxParts || Convex.size() > 2 * MaxParts)
    return {Stmt};
  return Convex;
}
