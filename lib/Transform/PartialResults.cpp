//===- PartialResults.cpp - Reductions over threads -----------------------===//
//
// for (i)                          parallel for (i)
//   for (j)                 =>       for (j)
//     count[A[i][j]]++;                own[thread][A[i][j]]++;
//                                  for (thread)
//                                    for (b) count[b] += own[thread][b];
//
//===----------------------------------------------------------------------===//

#include "poly/Transform/PartialResults.h"
#include "poly/Analysis/Reductions.h"
#include "poly/Analysis/ValueRanges.h"
#include "poly/Support/IslUtils.h"

#include "llvm/ADT/SetVector.h"

using namespace llvm;
using namespace poly;

/// { [x] }: the values of \p Sub in \p M, or null if they are too many.
static isl::set valuesOf(const Part &P, const Member &M, const Subscript &Sub) {
  if (!Sub.Computed)
    return P.narrowed(M).apply(isl::map::from_pw_aff(Sub.Affine));
  constexpr unsigned MostBits = 20;
  ConstantRange Range = rangesOf(*M.Stmt)[*Sub.Computed];
  if (Range.isEmptySet() || Range.getMinSignedBits() > MostBits)
    return {};
  isl::aff Value = dimensionOf(isl::space(P.env().S.ctx(), 0, 1), 0);
  return whereNonNegative(
             Value.add_constant(-Range.getSignedMin().getSExtValue()))
      .intersect(whereNonNegative(
          Value.neg().add_constant(Range.getSignedMax().getSExtValue())));
}

/// Whether neighbours in \p A are neighbours in a dense copy too.
static bool isRowMajor(const Array &A, const PartialResults &Copy) {
  auto Bytes = int64_t(sizeInBytes(Copy.Ty));
  return all_of(enumerate(A.Strides), [&](const auto &Each) {
    const auto &[Dimension, Step] = Each;
    bool IsDense = !Step.Input && std::abs(Step.Factor) == Bytes;
    return Copy.Extents[Dimension] == 1 || !IsDense ||
           (Dimension + 1 == A.Strides.size() && Step.Factor > 0);
  });
}

/// Nothing unless all that \p P does to \p Id is one kind of reduction.
static std::optional<PartialResults> partialResults(const Part &P, ArrayId Id) {
  const Array &A = P.env().S.Arrays[Id];
  PartialResults Copy{Id};
  SmallVector<isl::set, 2> Values;
  Align Greatest;
  for (const Member &M : P.members()) {
    SmallVector<Reduction, 1> Reductions = findReductions(*M.Stmt);
    for (auto [Access, O] : enumerate(M.Stmt->Ops)) {
      if (!O.isAccess() || O.Array != Id)
        continue;
      const auto *R = find_if(
          Reductions, [&](const Reduction &Each) { return Each.owns(Access); });
      if (R == Reductions.end() || !R->IsReorderable ||
          !isVectorElement(O.Ty) ||
          (A.Kind != Array::Storage::Strided && !O.Subscripts.empty()))
        return std::nullopt;
      if (!Copy.Ty)
        Copy = {Id, O.Ty, Align(1), R->Kind, R->Flags};
      if (Copy.Ty != O.Ty || Copy.Kind != R->Kind)
        return std::nullopt;
      Copy.Flags &= R->Flags;
      Greatest = std::max(Greatest, O.Alignment);
      Values.resize(O.Subscripts.size());
      for (auto [Hull, Sub] : zip(Values, O.Subscripts)) {
        isl::set Own = valuesOf(P, M, Sub);
        if (Own.is_null())
          return std::nullopt;
        Hull = Hull.is_null() ? Own : Hull.unite(Own);
      }
    }
  }

  uint64_t Bytes = sizeInBytes(Copy.Ty);
  for (const isl::set &Hull : Values) {
    std::optional<int64_t> Extent = constantExtent(Hull);
    if (!Extent)
      return std::nullopt;
    Copy.Origins.push_back(withoutDivisions(Hull).dim_min(0));
    Copy.Extents.push_back(*Extent);
    Bytes = SaturatingMultiply<uint64_t>(Bytes, *Extent);
  }
  // The accesses keep their alignment in the copy.
  bool IsAligned = Greatest.value() <= sizeInBytes(Copy.Ty) ||
                   Bytes == sizeInBytes(Copy.Ty) ||
                   (Values.size() == 1 && constantValue(Copy.Origins[0]) == 0);
  if (Bytes > P.env().M.L2Bytes / 2 || !IsAligned ||
      Greatest.value() > Machine::LineBytes ||
      (!Values.empty() && !isRowMajor(A, Copy)))
    return std::nullopt;
  return Copy;
}

std::optional<Sharing> poly::shareReductions(const Part &P,
                                             ArrayRef<Tile> Wanted) {
  for (const Tile &T : Wanted) {
    SmallSetVector<ArrayId, 2> Carried;
    for (const Dependence &D : P.dependences())
      if (!holds(D.Pairs.is_subset(P.level(D, T.Row))))
        Carried.insert(P.env().S.Statements[D.Sink.Stmt].Ops[D.Sink.Op].Array);
    Sharing Shared{
        {T.Row, P.tileSize(T.Row).value_or(UnlimitedTile), T.Granule}};
    if (all_of(Carried, [&](ArrayId Id) {
          std::optional<PartialResults> Copy = partialResults(P, Id);
          if (Copy)
            Shared.Partials.push_back(std::move(*Copy));
          return Copy.has_value();
        }))
      return Shared;
  }
  return std::nullopt;
}
