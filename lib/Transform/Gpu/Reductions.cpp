//===- Reductions.cpp - Blocks that share a reduction ---------------------===//

#include "poly/Support/IslUtils.h"
#include "poly/Transform/Gpu/Kernels.h"

using namespace llvm;
using namespace poly;
using namespace poly::gpu;

std::optional<Step> gpu::reductionKernel(const Part &P) {
  const Member &M = P.lead();
  if (P.members().size() != 1 || !P.unplaced().empty() ||
      P.dependences().empty() ||
      !all_of(P.dependences(), std::mem_fn(&Dependence::IsReorderable)))
    return std::nullopt;

  ReductionKernel Kernel{.Folds = findReductions(*M.Stmt)};
  if (!all_of(Kernel.Folds, std::mem_fn(&Reduction::IsReorderable)) ||
      static_cast<size_t>(count_if(
          M.Stmt->Ops, [](const Op &O) { return O.K == Op::Kind::Store; })) !=
          Kernel.Folds.size() ||
      any_of(Kernel.Folds,
             [&](const Reduction &R) { return M.Stmt->Ops[R.Store].Guard; }))
    return std::nullopt;

  SmallVector<unsigned> Deep;
  for (const Axis &A : M.Axes) {
    std::optional<unsigned> Counter = Counters::along(A);
    if (!Counter)
      return std::nullopt;
    if (P.isParallel(A.Row))
      continue;
    if (any_of(Kernel.Folds, [&](const Reduction &R) {
          return A.Motions[R.Store].Path != Motion::Walk::Still;
        }))
      return std::nullopt;
    Deep.push_back(*Counter);
  }

  Counters Own(P.env().S, P.pieces().front(), "_r");
  Kernel.What = Own.What;
  isl::set OfResult = P.narrowed(M);
  for (auto [Counter, Each] : enumerate(Own.All)) {
    bool IsDeep = is_contained(Deep, Counter);
    (IsDeep ? Kernel.Depth : Kernel.Results).push_back(Each);
    if (!IsDeep)
      OfResult = OfResult.intersect(withinBox(
          dimensionOf(OfResult.space(), Counter), {Each.Name, Each.Name}));
  }
  Kernel.HasResult = OfResult.params().gist(P.env().S.Context);

  // A block's threads fold their partial results even if few of them had work.
  double Depth = 1;
  for (const Axis &A : M.Axes)
    Depth *= P.isParallel(A.Row) ? 1 : P.steps(A);
  Pace Speed = plainPace(*M.Stmt);
  Speed.InOneThread *= 1 + 512 / Depth;
  Step Mapped{std::move(Kernel)};
  weigh(Mapped, P, to_vector(make_pointer_range(M.Axes)), Speed);
  return Mapped;
}
