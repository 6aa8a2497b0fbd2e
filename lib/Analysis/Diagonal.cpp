//===- Diagonal.cpp - Independent instances of a sweep in place -----------===//

#include "poly/Analysis/Diagonal.h"

using namespace llvm;
using namespace poly;

/// Each value on its way from a store to a load holds a register.
static constexpr int64_t MaxDistance = 2;

Direction poly::stepOfLoop(const Statement &Stmt, unsigned Outward) {
  Direction Step(Stmt.depth());
  Step[Stmt.depth() - 1 - Outward] = 1;
  return Step;
}

/// The one subscript that moves, if it moves by one.
static std::optional<unsigned> movingSubscript(const Motion &Moves) {
  const auto *Found = find_if(Moves.Slopes, identity());
  if (Moves.Path == Motion::Walk::Irregular ||
      count_if(Moves.Slopes, identity()) != 1 || std::abs(*Found) != 1)
    return std::nullopt;
  return Found - Moves.Slopes.begin();
}

std::optional<Diagonal> poly::findDiagonal(const Scop &S,
                                           const Statement &Stmt) {
  auto IsStore = [](const Op &O) { return O.K == Op::Kind::Store; };
  const Op &Store = Stmt.Ops.back();
  if (Stmt.depth() < 2 || count_if(Stmt.Ops, IsStore) != 1 || !isExact(Store))
    return std::nullopt;
  Motion Across = motionAlong(S, Stmt, stepOfLoop(Stmt, 0)).back();
  Motion Down = motionAlong(S, Stmt, stepOfLoop(Stmt, 1)).back();
  std::optional<unsigned> Column = movingSubscript(Across),
                          Row = movingSubscript(Down);
  if (!Column || !Row || Column == Row)
    return std::nullopt;

  // From each load to the instance that stores its element.
  Diagonal Result;
  SmallVector<std::tuple<OpId, int64_t, int64_t>> Earlier;
  for (auto [Id, O] : enumerate(Stmt.Ops)) {
    if (O.K != Op::Kind::Load || O.Array != Store.Array)
      continue;
    auto Offsets = offsetBetween(Store, O);
    if (!Offsets || !isExact(O))
      return std::nullopt;
    int64_t Rows = std::exchange((*Offsets)[*Row], 0) * Down.Slopes[*Row];
    int64_t Columns =
        std::exchange((*Offsets)[*Column], 0) * Across.Slopes[*Column];
    if (any_of(*Offsets, identity()))
      continue;
    if (std::max(std::abs(Rows), std::abs(Columns)) > MaxDistance)
      return std::nullopt;
    if (Rows)
      Result.Skew = std::max(Result.Skew, -Columns / Rows + 1);
    if (Rows < 0 || (!Rows && Columns < 0))
      Earlier.emplace_back(Id, Rows, Columns);
  }
  for (auto [Load, Rows, Columns] : Earlier)
    Result.Flows.push_back({Load, -Rows, -Columns - Rows * Result.Skew});
  if (all_of(Result.Flows, [](const Diagonal::Flow &F) { return F.RowsAbove; }))
    return std::nullopt;
  return Result;
}
