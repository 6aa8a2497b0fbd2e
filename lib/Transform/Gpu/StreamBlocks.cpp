//===- StreamBlocks.cpp - A block for a chain of stages -------------------===//
//
// A stage trails those that it reads by enough planes that their values are
// ready, and by one more where a value comes from another thread. So one
// barrier serves a plane of all stages.
//
//===----------------------------------------------------------------------===//

#include "poly/Transform/Gpu/Streams.h"

#include <set>

using namespace llvm;
using namespace poly;
using namespace poly::gpu;

using Cell = StreamKernel::Cell;
using VersionId = StreamKernel::VersionId;

static bool isSideways(const Cell &Offset) { return Offset[1] || Offset[2]; }

static void findLags(StreamKernel &K) {
  auto IsLoaded = [&](VersionId V) {
    return K.Fields[K.Versions[V].Field].Initial == V;
  };
  for (const StreamKernel::Field &F : K.Fields)
    K.Versions[F.Initial].Lag = INT_MAX;
  for (StreamKernel::Stage &Each : K.Stages) {
    for (const auto &[V, Offset] : make_second_range(Each.Uses))
      if (!IsLoaded(V))
        Each.Lag = std::max(Each.Lag,
                            K.Versions[V].Lag + Offset[0] + isSideways(Offset));
    // A load starts one plane early, which hides its latency.
    for (const auto &[V, Offset] : make_second_range(Each.Uses))
      if (IsLoaded(V))
        K.Versions[V].Lag =
            std::min(K.Versions[V].Lag, Each.Lag - Offset[0] - 1);
    for (VersionId Made : make_second_range(Each.Makes))
      K.Versions[Made].Lag = Each.Lag;
  }

  for (const StreamKernel::Stage &Each : K.Stages)
    for (const auto &[V, Offset] : make_second_range(Each.Uses))
      if (StreamKernel::Version &Read = K.Versions[V]; isSideways(Offset))
        Read.HaloAge = std::min(Read.HaloAge.value_or(INT_MAX),
                                Each.Lag - Offset[0] - Read.Lag);
}

/// The halos of overlapped tiles add up from stage to stage.
static void findHalos(StreamKernel &K, bool Overlaps) {
  std::vector<std::pair<Cell, Cell>> Halos(K.Versions.size());
  for (const StreamKernel::Stage &Each : K.Stages) {
    Cell Before{}, After{};
    for (const auto &[V, Offset] : make_second_range(Each.Uses))
      for (unsigned Axis : seq(3U)) {
        Before[Axis] =
            std::max(Before[Axis], Halos[V].first[Axis] - Offset[Axis]);
        After[Axis] =
            std::max(After[Axis], Halos[V].second[Axis] + Offset[Axis]);
        K.Before[Axis] = std::max(K.Before[Axis], Before[Axis]);
        K.After[Axis] = std::max(K.After[Axis], After[Axis]);
      }
    if (Overlaps)
      for (VersionId Made : make_second_range(Each.Makes))
        Halos[Made] = {Before, After};
  }
}

namespace {
struct Needs {
  /// The 32-bit registers that hold a thread's planes from one to the next.
  uint64_t Registers = 0;
  /// For one copy of what the threads publish.
  uint64_t SharedBytes = 0;
};
} // namespace

/// Also sets how far the threads reach.
static Needs measure(StreamKernel &K) {
  // For a version, a row and a column: the planes that are kept.
  std::map<std::tuple<VersionId, int, int>, int> Kept;
  std::set<std::tuple<VersionId, int, int>> Published;
  K.Reach = {};
  for (const StreamKernel::Stage &Each : K.Stages)
    for (const auto &[V, Offset] : make_second_range(Each.Uses))
      for (int Row : seq(Offset[1], Offset[1] + K.Patch[1]))
        for (int Column : seq(Offset[2], Offset[2] + K.Patch[2])) {
          int Age = Each.Lag - Offset[0] - K.Versions[V].Lag;
          int Down = divideFloorSigned(Row, K.Patch[1]);
          int Across = divideFloorSigned(Column, K.Patch[2]);
          if (Down || Across) {
            Age -= *K.Versions[V].HaloAge;
            Published.insert(
                {V, Row - Down * K.Patch[1], Column - Across * K.Patch[2]});
          }
          K.Reach = {0, std::max(K.Reach[1], std::abs(Down)),
                     std::max(K.Reach[2], std::abs(Across))};
          int &Planes = Kept[{V, Row, Column}];
          Planes = std::max(Planes, Age);
        }

  Needs Total;
  auto BytesOf = [&](const auto &Place) {
    return sizeInBytes(K.typeOf(std::get<0>(Place)));
  };
  for (const auto &[Place, Planes] : Kept)
    Total.Registers += Planes * divideCeil(BytesOf(Place), 4);
  // What a stage computes from its counters is hoisted out of the walk.
  for (const StreamKernel::Stage &Each : K.Stages)
    Total.Registers += 2 * count_if(Each.Stmt->Ops, [](const Op &O) {
                         return O.K == Op::Kind::Affine;
                       });
  for (const auto &Place : Published)
    Total.SharedBytes += alignTo(BytesOf(Place) * K.sharedPlane(), 16);
  return Total;
}

bool gpu::fitBlock(StreamKernel &K, Tiling Shape, Room Size) {
  bool Overlaps = Shape == Tiling::Overlapped, IsSolid = K.Rank == 3;
  K.Threads = IsSolid ? Cell{1, 16, 32} : Cell{1, 1, 256};
  K.Patch = {1, !IsSolid ? 1 : Size == Room::Ample ? 3 : 2, 1};
  // Split tiles lean for twice as many steps as hexagons. With more planes they
  // need no more barriers.
  K.Planes = (IsSolid ? 12 : 32) * (Shape == Tiling::Split ? 5 : 4);
  // About half of a thread's registers may hold planes. The many stages of a
  // flat tile that does not overlap also need some for their outlines.
  unsigned MaxRegisters = IsSolid ? 60 : Overlaps ? 64 : 44;

  findLags(K);
  findHalos(K, Overlaps);
  Needs Own = measure(K);
  K.SharedCopies = 2 * Own.SharedBytes <= MaxSharedBytes / 2 ? 2 : 1;
  return all_of(K.Versions,
                [](const auto &V) { return V.Lag < StreamKernel::MaxLag; }) &&
         Own.SharedBytes <= MaxSharedBytes && Own.Registers <= MaxRegisters &&
         K.interior(1) > 0 &&
         2 * K.interior(1) * K.interior(2) >= K.tile(1) * K.tile(2);
}
