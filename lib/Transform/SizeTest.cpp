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

SizeTest poly::sizeTestFor(const Scop &S, const Nest &) {
  SmallVector<const Statement *> Deepest(make_pointer_range(S.Statements));
  auto Dimensions = [](const Statement *Stmt) { return Stmt->depth(); };
  stable_sort(Deepest, [&](const Statement *A, const Statement *B) {
    return Dimensions(A) > Dimensions(B);
  });

  SizeTest Test{.Minimum = MinimumPoints};
  for (const Statement *Stmt : ArrayRef(Deepest).take_front(MaxProducts)) {
    if (Dimensions(Stmt) < Dimensions(Deepest.front()))
      break;
    isl::set Domain = withoutDivisions(Stmt->Domain);
    auto &Factors = Test.Products.emplace_back();
    for (unsigned Counter : seq(Stmt->depth()))
      Factors.push_back(extentOf(Domain, Counter).gist(S.Context));
  }
  return Test;
}
