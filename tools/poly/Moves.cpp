//===- Moves.cpp - The schedules that are one step from another -----------===//

#include "Moves.h"

#include "llvm/ADT/STLExtras.h"

using namespace llvm;
using namespace poly;

using Nests = std::vector<NestSchedule>;

Names poly::loopsOf(const RegionSchedule &Region, const NestSchedule &Nest) {
  Names Deepest;
  for (const NamedLoops &Named : Region.Loops) {
    if (Named.Statement == Nest.Lead)
      return Named.Loops;
    if (is_contained(Nest.Fuse, Named.Statement) &&
        Named.Loops.size() > Deepest.size())
      Deepest = Named.Loops;
  }
  return Deepest;
}

static Nests tileSizes(const NestSchedule &Nest) {
  Nests Moves;
  for (double Factor : {2.0, 0.5, 4.0, 0.25, 1.5, 0.75})
    for (const auto &[Loop, Size] : Nest.Tile)
      Moves.emplace_back(Nest).Tile[Loop] = std::clamp<int64_t>(
          int64_t(double(Size) * Factor), 2, NestSchedule::MaxTile);
  return Moves;
}

/// Blocks that hold about as many results, the nearest first.
static Nests blockSizes(const NestSchedule &Nest) {
  Nests Moves;
  auto Results = [](const NestSchedule &Of) {
    return double(product_of(make_second_range(Of.Jam), int64_t(1)));
  };
  if (!Nest.Jam.empty())
    Moves.push_back(Nest);
  for (const std::string &Loop : make_first_range(Nest.Jam)) {
    bool HasLanes = Nest.Vectorize && is_contained(*Nest.Vectorize, Loop);
    for (const NestSchedule &Base : std::exchange(Moves, {}))
      for (int64_t Count : {1, 2, 3, 4, 5, 6, 8, 12})
        if (HasLanes ? Count <= 8 : Count > 1)
          Moves.emplace_back(Base).Jam[Loop] = Count;
  }
  auto Distance = [&](const NestSchedule &Other) {
    double Ratio = Results(Other) / Results(Nest);
    return Ratio > 1 && Nest.Jam.size() > 1 ? Ratio * Ratio
                                            : std::max(Ratio, 1 / Ratio);
  };
  erase_if(Moves, [&](const NestSchedule &Other) {
    return Other.Jam == Nest.Jam ||
           Distance(Other) > (Nest.Jam.size() > 1 ? 2 : 4);
  });
  stable_sort(Moves,
              [&](auto &A, auto &B) { return Distance(A) < Distance(B); });
  return Moves;
}

static Nests orders(const NestSchedule &Nest, const Names &Loops) {
  constexpr int64_t NewTile = 96;
  Nests Moves;
  const Names &Order = Nest.Interchange;
  if (Order.empty())
    return Moves;
  for (const std::string &Loop : Loops) {
    if (!is_contained(Order, Loop))
      continue;
    NestSchedule &Other = Moves.emplace_back(Nest);
    if (Other.Tile.erase(Loop)) {
      Other.Interchange.erase(find(Other.Interchange, Loop));
    } else {
      Other.Tile[Loop] = NewTile;
      Other.Interchange.insert(Other.Interchange.begin(), Loop);
    }
  }
  // The last loops are those of the kernel.
  for (size_t Place = 1; Place + Nest.Jam.size() + 1 < Order.size(); ++Place) {
    Names &Swapped = Moves.emplace_back(Nest).Interchange;
    std::swap(Swapped[Place - 1], Swapped[Place]);
  }
  return Moves;
}

/// Each sets one thing, and lets Poly choose the rest to suit it.
static Nests freshStarts(const NestSchedule &Nest, const Names &Loops) {
  Nests Moves;
  NestSchedule Bare{.Fuse = Nest.Fuse};
  if (Nest.Shape) {
    for (Tiling Shape : {Tiling::Split, Tiling::Wavefront, Tiling::Hexagonal,
                         Tiling::Diamond, Tiling::Overlapped, Tiling::Rect})
      if (Shape != Nest.Shape)
        Moves.emplace_back(Bare).Shape = Shape;
    return Moves;
  }
  if (Nest.Pack)
    Moves.emplace_back(Nest).Pack = !*Nest.Pack;
  NestSchedule SameRows{.Fuse = Nest.Fuse,
                        .Lead = Nest.Lead,
                        .Scheduler = Nest.Scheduler,
                        .Skew = Nest.Skew};
  for (const std::string &Loop : reverse(Loops)) {
    if (Nest.Vectorize != Names{Loop})
      Moves.emplace_back(SameRows).Vectorize = Names{Loop};
    if (Nest.Parallelize && Nest.Parallelize != Names{Loop})
      Moves.emplace_back(Nest).Parallelize = Names{Loop};
  }
  for (Scheduler Other :
       {Scheduler::Pluto, Scheduler::Original, Scheduler::Feautrier})
    if (Other != Nest.Scheduler.value_or(Scheduler::Original))
      Moves.emplace_back(Bare).Scheduler = Other;
  return Moves;
}

static std::vector<RegionSchedule> groupings(const RegionSchedule &Region,
                                             size_t Place) {
  std::vector<RegionSchedule> Moves;
  auto Replace = [&](size_t First, size_t Count, const Nests &With) {
    Nests &All = Moves.emplace_back(Region).Nests;
    All.insert(All.erase(All.begin() + First, All.begin() + First + Count),
               With.begin(), With.end());
  };
  for (size_t Second : {Place + 1, Place}) {
    if (Second == 0 || Second == Region.Nests.size())
      continue;
    NestSchedule Both{.Fuse = Region.Nests[Second - 1].Fuse};
    append_range(Both.Fuse, Region.Nests[Second].Fuse);
    Replace(Second - 1, 2, {Both});
    Both.Scheduler = Scheduler::Pluto;
    Replace(Second - 1, 2, {Both});
  }
  const Names &Own = Region.Nests[Place].Fuse;
  for (size_t Cut = 1; Cut < Own.size(); ++Cut)
    Replace(Place, 1,
            {{.Fuse = ArrayRef(Own).take_front(Cut)},
             {.Fuse = ArrayRef(Own).drop_front(Cut)}});
  return Moves;
}

std::vector<RegionSchedule> poly::movesFrom(const RegionSchedule &Region,
                                            size_t Place) {
  const NestSchedule &Nest = Region.Nests[Place];
  Names Loops = loopsOf(Region, Nest);
  std::vector<std::vector<RegionSchedule>> Kinds;
  for (const Nests &Kind : {tileSizes(Nest), blockSizes(Nest),
                            freshStarts(Nest, Loops), orders(Nest, Loops)}) {
    Kinds.emplace_back();
    for (const NestSchedule &Changed : Kind)
      Kinds.back().emplace_back(Region).Nests[Place] = Changed;
  }
  Kinds.push_back(groupings(Region, Place));

  // The kinds take turns.
  std::vector<RegionSchedule> Moves;
  for (size_t Turn = 0, Before = 1; Moves.size() != Before; ++Turn) {
    Before = Moves.size();
    for (std::vector<RegionSchedule> &Kind : Kinds)
      if (Turn < Kind.size())
        Moves.push_back(std::move(Kind[Turn]));
  }
  return Moves;
}
