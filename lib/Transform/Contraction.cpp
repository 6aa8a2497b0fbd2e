//===- Contraction.cpp - Bounded buffers for Local arrays -----------------===//
//
// for (I = 0; I < n; I += 64)             for (I = 0; I < n; I += 64)
//   for (k = 0; k < p; k++)        =>       for (k = 0; k < p; k++)
//     for (i = I; i < I + 64; i++)            for (i = I; i < I + 64; i++)
//       sum[i] += A[k][i];                      sum[i - I] += A[k][i];
//
//===----------------------------------------------------------------------===//

#include "poly/Transform/Contraction.h"
#include "poly/Support/IslUtils.h"

using namespace llvm;
using namespace poly;

/// { Local[x] -> [the rows' values] } over all instances that touch x.
static isl::map whereUsed(const Part &P, ArrayId Local, ArrayRef<RowId> Ids) {
  isl::map Result;
  for (const Member &M : P.members())
    for (const Op &O : M.Stmt->Ops) {
      if (!O.isAccess() || O.Array != Local)
        continue;
      isl::map Values = isl::map::from_domain(M.Instances);
      for (RowId Id : Ids)
        Values = Values.flat_range_product(P.coordinate(Id, M.Id).as_map());
      Values = Values.apply_domain(accessRelation(P.env().S, *M.Stmt, O));
      Result = Result.is_null() ? Values : Result.unite(Values);
    }
  return Result.intersect_params(P.env().S.Context).coalesce();
}

bool poly::confinesLocals(const Part &P, RowId Id) {
  return all_of(P.unplaced(), [&](ArrayId Local) {
    return holds(whereUsed(P, Local, Id).is_single_valued());
  });
}

/// The fewest tiled rows that tell the elements apart, with the fixed rows.
static std::optional<SmallVector<RowId>>
bufferRows(const Part &P, ArrayId Local, std::optional<RowId> Contiguous) {
  SmallVector<RowId> Needed(make_first_range(P.boxes()));
  std::stable_partition(Needed.begin(), Needed.end(),
                        [&](RowId Id) { return Id != Contiguous; });
  if (!holds(whereUsed(P, Local, Needed).is_injective()))
    return std::nullopt;
  for (RowId Id : SmallVector<RowId>(Needed)) {
    if (P.tileSize(Id) == 1)
      continue;
    SmallVector<RowId> Fewer = Needed;
    erase(Fewer, Id);
    if (holds(whereUsed(P, Local, Fewer).is_injective()))
      Needed = Fewer;
  }
  erase_if(Needed, [&](RowId Id) { return P.tileSize(Id) == 1; });
  return Needed;
}

SmallVector<Buffer, 2> poly::contractLocals(Part &P,
                                            std::optional<RowId> Contiguous) {
  SmallVector<Buffer, 2> Buffers;
  for (ArrayId Local : P.unplaced()) {
    std::optional<SmallVector<RowId>> Ids = bufferRows(P, Local, Contiguous);
    if (!Ids)
      continue;
    Buffer Folded{Local};
    uint64_t Bytes = P.env().S.Arrays[Local].ElementBytes;
    for (RowId Id : *Ids) {
      Folded.Extents.push_back(P.boxes().lookup(Id).Size);
      Bytes = SaturatingMultiply<uint64_t>(Bytes, Folded.Extents.back());
    }
    if (!Ids->empty() && Bytes > 2 * P.env().M.L2Bytes)
      continue;

    P.place(Local, [&](StatementId Stmt) {
      SmallVector<Subscript, 3> Subscripts;
      for (RowId Id : *Ids) {
        isl::pw_aff Coordinate = P.coordinate(Id, Stmt);
        Subscripts.push_back({Coordinate.sub(parameterOn(
            Coordinate.domain_space(), P.boxes().lookup(Id).First))});
      }
      return Subscripts;
    });
    Buffers.push_back(std::move(Folded));
  }
  return Buffers;
}
