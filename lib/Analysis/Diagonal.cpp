//===- Diagonal.cpp - Independent instances of a sweep in place -----------===//

#include "poly/Analysis/Diagonal.h"
#include "poly/Analysis/Forwarding.h"

using namespace llvm;
using namespace poly;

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
  bool Recurs = false;
  for (const Op &O : Stmt.Ops) {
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
    if (Rows)
      Result.Skew = std::max(Result.Skew, -Columns / Rows + 1);
    Recurs |= !Rows && Columns < 0;
  }
  Result.Step = stepOfLoop(Stmt, 1);
  Result.Step.back() = -Result.Skew;
  if (!Recurs ||
      !findForwardings(Stmt, motionAlong(S, Stmt, stepOfLoop(Stmt, 0)),
                       motionAlong(S, Stmt, Result.Step), Diagonal::Rows))
    return std::nullopt;
  return Result;
}
