//===- SizeTest.cpp - When the new loops pay off --------------------------===//

#include "poly/Transform/SizeTest.h"
#include "poly/Support/IslUtils.h"

using namespace llvm;
using namespace poly;

/// Points in the bounding boxes of the deepest statements.
static constexpr uint64_t MinimumPoints = 1 << 17;
static constexpr unsigned MaxProducts = 3;

/// The number of values of a counter, or zero where there are none.
static isl::pw_aff extentOf(const isl::set &Domain, unsigned Counter) {
  int Position = static_cast<int>(Counter);
  isl::pw_aff Extent =
      Domain.dim_max(Position).sub(Domain.dim_min(Position)).add_constant(1);
  isl::pw_aff Zero = constantOn(Domain.params().space(), 0);
  return Extent.union_add(Zero).coalesce();
}

/// Time tiles gain nothing on a grid that stays in a cache, however many steps
/// there are. Gives the points of such a grid if \p Id is tiled so, or zero.
static uint64_t cachedPoints(const Nest &Root, StatementId Id) {
  uint64_t Points = 0;
  Root.contains([&](const Nest &N) {
    const auto *T = N.as<TimeTiles>();
    if (T && any_of(N.Pieces, [&](const Piece &P) { return P.Id == Id; }))
      Points = T->CachedPoints;
    return Points != 0;
  });
  return Points;
}

SizeTest poly::sizeTestFor(const Scop &S, const Nest &Root) {
  SmallVector<const Statement *> Deepest(make_pointer_range(S.Statements));
  auto Dimensions = [](const Statement *Stmt) { return Stmt->depth(); };
  stable_sort(Deepest, [&](const Statement *A, const Statement *B) {
    return Dimensions(A) > Dimensions(B);
  });

  SizeTest Test{.Minimum = MinimumPoints};
  uint64_t Grid = cachedPoints(Root, Deepest.front() - S.Statements.data());
  if (Grid) {
    Test.Minimum = Grid;
    Deepest.truncate(1);
  }
  for (const Statement *Stmt : ArrayRef(Deepest).take_front(MaxProducts)) {
    if (Dimensions(Stmt) < Dimensions(Deepest.front()))
      break;
    isl::set Domain = withoutDivisions(Stmt->Domain);
    auto &Factors = Test.Products.emplace_back();
    for (unsigned Counter : seq(Grid ? 1U : 0U, Stmt->depth()))
      Factors.push_back(extentOf(Domain, Counter).gist(S.Context));
  }
  return Test;
}
