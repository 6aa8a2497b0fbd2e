//===- Splitting.cpp - Index-set splitting --------------------------------===//
//
// for (j = 0; j < n; j++)          for (j = 0; j < k; j++)      A[j] += A[k];
//   A[j] += A[k];            =>    A[k] += A[k];
//                                  for (j = k + 1; j < n; j++)  A[j] += A[k];
//
//===----------------------------------------------------------------------===//

#include "poly/Transform/Splitting.h"
#include "poly/Support/IslUtils.h"

using namespace llvm;
using namespace poly;

/// The row minus its value on \p Instances, if that is one function of the
/// parameters.
static std::optional<isl::aff> distanceFrom(const isl::set &Instances,
                                            const isl::aff &Coordinate) {
  for (const isl::aff &Zero :
       equalities(Instances.apply(Coordinate.as_map()))) {
    auto Slope = coefficients(Zero);
    if (Slope && std::abs(Slope->front()) == 1)
      return compose(Slope->front() > 0 ? Zero : Zero.neg(), Coordinate);
  }
  return std::nullopt;
}

static SmallVector<Part, 0> splitAt(const Part &P, const isl::aff &Distance) {
  isl::aff Zero = constantOn(Distance.domain_space(), 0);
  SmallVector<Part, 0> Parts;
  for (const isl::set &Side :
       {isl::pw_aff(Distance).lt_set(Zero), isl::pw_aff(Distance).eq_set(Zero),
        isl::pw_aff(Distance).gt_set(Zero)}) {
    Part Cut = P.restrict([&](const Member &) { return Side; });
    if (!Cut.members().empty())
      Parts.push_back(std::move(Cut));
  }
  return Parts;
}

SmallVector<Part, 0> poly::splitIndexSet(const Part &P, RowId Id) {
  if (P.members().size() != 1 || !P.unplaced().empty() || !P.allows(Id) ||
      P.isParallel(Id))
    return {};
  const Member &M = P.members().front();
  const isl::aff &Coordinate = P.coordinate(Id, M.Id);
  isl::set Inside = P.narrowed(M);

  // If one value serves all dependences, it serves the first.
  for (const Dependence &D : P.dependences()) {
    isl::map Carried =
        D.Pairs.subtract(P.level(D, Id)).intersect_domain(Inside);
    if (holds(Carried.is_empty()))
      continue;
    auto Convex = disjuncts(Carried);
    isl::map Some = Convex.empty() ? Carried : Convex.front();
    for (const isl::set &End : {Some.domain(), Some.range()})
      if (std::optional<isl::aff> Distance = distanceFrom(End, Coordinate)) {
        SmallVector<Part, 0> Parts = splitAt(P, *Distance);
        if (Parts.size() > 1 &&
            all_of(Parts, [&](const Part &Cut) { return Cut.isParallel(Id); }))
          return Parts;
      }
    break;
  }
  return {};
}
