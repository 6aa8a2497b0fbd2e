//===- StreamCuts.cpp - Split and hexagonal tiles of a block's size -------===//
//
//   ^   \ 1 /  \ 1 /     A block has a thread for each cell of the widest step,
//   |    \_/ 0  \_/      so both phases of split tiles are trapezoids of that
//   t                    width. Hexagons cut only the first dimension. The
//                        others are split, within each band of hexagons.
//
//===----------------------------------------------------------------------===//

#include "poly/Transform/Gpu/Streams.h"

using namespace llvm;
using namespace poly;
using namespace poly::gpu;

using Cut = StreamKernel::Cut;
using Profile = StreamKernel::Profile;

namespace {

/// How far the two fronts have come when a stage runs.
struct Travel {
  int Ahead, Behind;
};

/// The first cell of a tile in such a stage, and the first beyond it.
using Outline = function_ref<std::pair<int, int>(Travel)>;

struct Cutter {
  int extent(Outline Ends) const;
  Profile profile(Outline Ends) const;
  Cut split() const;
  Cut hexagons(int Slant, int Lean) const;

  SmallVector<Travel, 12> Stages;
  /// The cells of a block, and how far an access reaches.
  int Width, Reach;
};

} // namespace

/// From the first cell of any stage to the last of any.
int Cutter::extent(Outline Ends) const {
  int Last = INT_MIN;
  for (Travel Each : Stages)
    Last = std::max(Last, Ends(Each).second);
  return Last - profile(Ends).FirstCell;
}

Profile Cutter::profile(Outline Ends) const {
  Profile Tile{INT_MAX};
  for (Travel Each : Stages)
    Tile.FirstCell = std::min(Tile.FirstCell, Ends(Each).first);
  int CoreEnd = INT_MAX;
  for (Travel Each : Stages) {
    auto [First, End] = Ends(Each);
    Tile.Stages.push_back({First - Tile.FirstCell, End - First});
    Tile.Core.First = std::max(Tile.Core.First, First - Tile.FirstCell + Reach);
    CoreEnd = std::min(CoreEnd, End - Tile.FirstCell - Reach);
  }
  Tile.Core.Length = std::max(0, CoreEnd - Tile.Core.First);
  return Tile;
}

Cut Cutter::split() const {
  int Border = 0, Spacing = 0;
  auto Shrinking = [&](Travel T) {
    return std::pair(T.Behind, Border - T.Ahead);
  };
  auto Growing = [&](Travel T) {
    return std::pair(Border - T.Ahead, Spacing + T.Behind);
  };
  Border = Width - extent(Shrinking);
  Spacing = Width - extent(Growing);
  Cut Tiles{{profile(Shrinking), profile(Growing)}, Spacing};
  // The grid's edge needs no tile of the second phase.
  int Shift = Spacing - Width - Tiles.Phases.back().FirstCell;
  for (Profile &Each : Tiles.Phases)
    Each.FirstCell += Shift;
  return Tiles;
}

/// In half a hexagon's steps the fronts draw apart by \p Slant, of which \p
/// Lean is due to the one behind. These are the hexagons of HexagonalTiles.cpp.
Cut Cutter::hexagons(int Slant, int Lean) const {
  int Flat = 0;
  auto Hexagon = [&](Travel T) {
    return std::pair(std::max(-T.Ahead, T.Behind - Slant),
                     Flat + std::min(Slant - T.Ahead, T.Behind));
  };
  Flat = Width - extent(Hexagon);
  return {{profile(Hexagon)}, 2 * Flat + Slant, Flat + Lean};
}

/// A block stores all of its cells, so those of one launch must lie apart.
static bool isUsable(const Cut &Tiles, int Width) {
  return Tiles.Spacing >= Width && Tiles.Drift >= 0 &&
         all_of(Tiles.Phases, [&](const Profile &Tile) {
           return Tile.FirstCell > -Width &&
                  all_of(Tile.Stages, [&](StreamKernel::Span Each) {
                    return 3 * Each.Length >= Width;
                  });
         });
}

bool gpu::cutStream(StreamKernel &K, ArrayRef<GridAxis> Axes,
                    ArrayRef<StatementId> Sweeps, Tiling Shape) {
  if (Shape == Tiling::Hexagonal)
    K.Advance = K.Steps / 2;
  for (const GridAxis &A : Axes) {
    unsigned Axis = K.axisOf(A.Dimension);
    Cutter Along{{}, K.interior(Axis), std::max(K.Before[Axis], K.After[Axis])};
    for (auto [Number, Stage] : enumerate(K.Stages)) {
      auto Of = [&](const Front &F) {
        return int(F.Slope * Stage.Step +
                   F.Shifts.at(Sweeps[Number % Sweeps.size()]));
      };
      Along.Stages.push_back({Of(A.Ahead), Of(*A.Behind)});
    }
    K.Cuts.push_back(Shape == Tiling::Hexagonal && !A.Dimension
                         ? Along.hexagons(int(A.spread() * K.Advance),
                                          int(A.Behind->Slope * K.Advance))
                         : Along.split());
    if (!isUsable(K.Cuts.back(), Along.Width))
      return false;
  }
  return true;
}
