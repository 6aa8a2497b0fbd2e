//===- TileSizes.cpp - Cache tiles around a kernel ------------------------===//

#include "poly/Transform/TileSizes.h"
#include "poly/Transform/CostModel.h"

using namespace llvm;
using namespace poly;

static Tile tile(const Axis &A, uint64_t Size, int64_t Granule,
                 bool IsOptional) {
  int64_t Granules = std::max<int64_t>(2, static_cast<int64_t>(Size) / Granule);
  return {A.Row, Granules * Granule, Granule, IsOptional};
}

/// A strip that is one block wide has no rows to follow.
static Tile fewRows(const Part &P, const Statement &Stmt, const Kernel &K) {
  return {K.Depth->Row, K.rowsAtOnce(Stmt), K.rowsAtOnce(Stmt),
          P.steps(*K.Lanes) <= double(K.laneCount())};
}

/// The rows of a block stay in the first cache while it passes over all lanes
/// of the tile, whose operands fill half of the second.
static void tileProduct(const Part &P, const Statement &Stmt, const Kernel &K,
                        Tiles &Result) {
  const Machine &Target = P.env().M;
  uint64_t Element = elementBytes(Stmt), LaneBytes = 0;
  for (OpId Id : K.LanePacks)
    LaneBytes += sizeInBytes(Stmt.Ops[Id].Ty);
  LaneBytes = std::max(LaneBytes, Element);

  uint64_t Depth =
      std::clamp<uint64_t>(Target.L1Bytes / 2 / (K.RowCount * Element), 8, 256);
  uint64_t Lanes = Target.L2Bytes / 2 / (Depth * LaneBytes);
  uint64_t Rows = Target.L2Bytes / (std::max<uint64_t>(Lanes, 1) * Element);
  Result.push_back(tile(*K.Lanes, Lanes, K.laneCount(), false));
  Result.push_back(tile(*K.Rows, Rows, K.RowCount, true));
  Result.push_back(K.crossesRows(Stmt) ? fewRows(P, Stmt, K)
                                       : tile(*K.Depth, Depth, K.Width, false));
  // The depth's tile bounds the packs.
  Result.back().IsOptional = false;
}

static void tileBlocks(const Part &P, const Statement &Stmt, const Kernel &K,
                       Tiles &Result) {
  const Machine &Target = P.env().M;
  if (K.Rows && K.Lanes)
    return tileProduct(P, Stmt, K, Result);
  uint64_t Long = Target.L2Bytes / 16 / elementBytes(Stmt);
  if (K.Rows)
    Result.push_back(tile(*K.Rows, Long / 32, K.RowCount, true));
  else if (K.crossesRows(Stmt) && K.transposes(Stmt))
    // Each lane keeps a line and a page in use until the next few rows.
    Result.push_back(tile(*K.Lanes, Target.L2Bytes / 16 / Machine::LineBytes,
                          K.laneCount(), false));
  else
    Result.push_back(tile(*K.Lanes, Long, K.laneCount(), true));
  Result.push_back(K.crossesRows(Stmt) ? fewRows(P, Stmt, K)
                                       : tile(*K.Depth, Long, K.Width, true));
  // Short vectors would leave each lane's row after a line or less.
  constexpr int64_t LinesPerVisit = 4;
  if (K.crossesRows(Stmt) && K.transposes(Stmt) && K.Width < RowsAtOnce &&
      !accumulates(Stmt, *K.Depth))
    Result.back().Size *= LinesPerVisit;
}

/// Whether \p Outer walks along the cache lines that \p Inner jumps across.
static bool transposes(const Axis &Outer, const Axis &Inner) {
  return any_of(zip(Outer.Motions, Inner.Motions), [](const auto &Moves) {
    return std::get<0>(Moves).isContiguous() &&
           std::get<1>(Moves).Path == Motion::Walk::Strided;
  });
}

/// Whether each step of \p Outer goes over the same plane of an array again.
static bool revisitsPlanes(const Member &M, const Axis &Outer) {
  return any_of(seq<OpId>(M.Stmt->Ops.size()), [&](OpId Id) {
    auto Moves = [&](const Axis &A) {
      return A.Motions[Id].Path != Motion::Walk::Still;
    };
    return !Moves(Outer) && count_if(M.Axes, Moves) >= 2;
  });
}

static void tilePlain(const Part &P, const Member &M, const Kernel &K,
                      Tiles &Result) {
  const Machine &Target = P.env().M;
  uint64_t Element = elementBytes(*M.Stmt);
  bool Revisits = any_of(M.Axes, [&](const Axis &A) {
    return !K.uses(A) && revisitsPlanes(M, A);
  });
  bool Tiled = Revisits;
  for (Tile &Outer : Result) {
    const Axis &A = *M.axis(Outer.Row);
    if (Revisits || transposes(A, *K.Lanes)) {
      Outer = tile(A, Revisits ? 32 : Target.L1Bytes / 24 / Element, 8, false);
      Tiled = true;
    }
  }
  // The loop that completes the cache lines goes next to the innermost.
  std::stable_partition(Result.begin(), Result.end(), [&](const Tile &Outer) {
    return !transposes(*M.axis(Outer.Row), *K.Lanes);
  });
  uint64_t Length = Target.L1Bytes / (Tiled ? 24 : 4) / Element;
  Result.push_back(tile(*K.Lanes, Length, K.Width, !Tiled));
}

Tiles poly::tilesAround(const Part &P, const Member &M, const Kernel &K) {
  Tiles Result;
  for (const Axis &A : M.Axes)
    if (!K.uses(A))
      Result.push_back({A.Row});
  if (K.Depth)
    tileBlocks(P, *M.Stmt, K, Result);
  else if (K.Lanes)
    tilePlain(P, M, K, Result);
  if (P.env().Opts.Tiling == Tiling::None)
    for (Tile &T : Result)
      T.IsOptional = T.Size != 1;
  return Result;
}

bool poly::shrinkToFit(const Part &P, MutableArrayRef<Tile> Wanted) {
  uint64_t Cache = P.env().M.L2Bytes;
  auto Fits = [&](uint64_t Bytes) {
    Part Inner = P;
    for (const Tile &T : Wanted)
      Inner.resize(T.Row, T.Size);
    return cacheLines(Inner) * Machine::LineBytes <= double(Bytes);
  };
  while (!Fits(Cache / 2)) {
    auto Slack = [](const Tile &T) { return T.Size / T.Granule; };
    Tile *Largest = max_element(Wanted, [&](const Tile &A, const Tile &B) {
      return Slack(A) < Slack(B);
    });
    if (Largest == Wanted.end() || Slack(*Largest) < 2 || Largest->Size < 4)
      return Fits(Cache);
    Largest->Size = Slack(*Largest) / 2 * Largest->Granule;
  }
  return true;
}
