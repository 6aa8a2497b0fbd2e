//===- Forwarding.cpp - Recurrences that registers can carry --------------===//

#include "poly/Analysis/Forwarding.h"

using namespace llvm;
using namespace poly;

/// Each depth that a value waits takes a register.
static constexpr int64_t MaxDepths = 4;

/// The depths and lanes by which a store must go back to move by \p Offsets.
/// Nothing if it never gets there.
static std::optional<std::pair<int64_t, int64_t>>
stepsBack(ArrayRef<int64_t> Offsets, const Motion &Depth, const Motion &Lanes) {
  int64_t LanesBack = 0, DepthsBack = 0;
  for (auto [Offset, ByDepth, ByLane] :
       zip(Offsets, Depth.Slopes, Lanes.Slopes))
    if (!ByDepth && ByLane)
      LanesBack = -Offset / ByLane;
  for (auto [Offset, ByDepth, ByLane] :
       zip(Offsets, Depth.Slopes, Lanes.Slopes))
    if (ByDepth)
      DepthsBack = -(Offset + LanesBack * ByLane) / ByDepth;
  for (auto [Offset, ByDepth, ByLane] :
       zip(Offsets, Depth.Slopes, Lanes.Slopes))
    if (Offset + DepthsBack * ByDepth + LanesBack * ByLane)
      return std::nullopt;
  return std::pair(DepthsBack, LanesBack);
}

bool poly::formsSquaresEitherWay(const Motion &Lanes, Motion Depth,
                                 unsigned Width) {
  if (Depth.isContiguous())
    Depth.Path = Motion::Walk::Forward;
  return formsSquares(Lanes, Depth, Width);
}

/// Whether each lane writes along a row of its own.
static bool writesRows(const Op &Store, const Motion &Depth,
                       const Motion &Lanes, unsigned Width) {
  return !Store.Guard && formsSquaresEitherWay(Lanes, Depth, Width) &&
         any_of(zip(Depth.Slopes, Lanes.Slopes), [](const auto &Slopes) {
           return !std::get<0>(Slopes) && std::get<1>(Slopes);
         });
}

std::optional<SmallVector<Forwarding, 4>>
poly::findForwardings(const Statement &Stmt, ArrayRef<Motion> Depth,
                      ArrayRef<Motion> Lanes, unsigned Width) {
  SmallVector<Forwarding, 4> Found;
  for (auto [StoreId, Store] : enumerate(Stmt.Ops)) {
    if (Store.K != Op::Kind::Store)
      continue;
    if (!writesRows(Store, Depth[StoreId], Lanes[StoreId], Width))
      return std::nullopt;
    for (auto [Id, O] : enumerate(Stmt.Ops)) {
      if (!O.isAccess() || O.Array != Store.Array || Id == StoreId)
        continue;
      auto Offsets = offsetBetween(Store, O);
      if (!Offsets || O.K == Op::Kind::Store)
        return std::nullopt;
      auto Back = stepsBack(*Offsets, Depth[StoreId], Lanes[StoreId]);
      if (!Back || Back->first <= 0 || Back->second >= Width)
        continue;
      if (Back->first > MaxDepths || Back->second < 0)
        return std::nullopt;
      Found.push_back({OpId(Id), OpId(StoreId), unsigned(Back->first),
                       unsigned(Back->second)});
    }
  }
  return Found;
}
