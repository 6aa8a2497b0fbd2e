//===- OverlappedTiles.cpp - Trapezoids that recompute their halos --------===//
//
//   ^    ____ ____ ____      A tile owns some places, and holds every point
//   |   /   /X\  /X\   \     that their last values need. So it waits for no
//   t  / 0 /   \/   \ 2 \    other tile of its band, but must not write to
//     /___/____/\____\___\   the grid while they read it.
//
//===----------------------------------------------------------------------===//

#include "poly/Transform/Part.h"
#include "poly/Transform/TileShapes.h"

using namespace llvm;
using namespace poly;

TimeBands poly::overlappedTiles(const GridAxis &A, TileSize Size) {
  PointSpace P(A);
  Loop Bands = P.bands(Size.Steps);
  isl::set Band = withinBox(P.Step, Bands.Tile);
  // The places that the fronts through a point have come to after step T.
  auto Right = [&](const isl::pw_aff &T) {
    return isl::pw_aff(P.Ahead)
        .sub(T.scale(A.Ahead.Slope))
        .add_constant(-A.Ahead.lastShift());
  };
  auto Left = [&](const isl::pw_aff &T) {
    return isl::pw_aff(P.Behind)
        .add(T.scale(A.Behind->Slope))
        .add_constant(A.Behind->lastShift());
  };

  Box Owned{P.TileName, P.TileName + "last", Size.Width};
  isl::set Places =
      P.values(Left(P.Step), A.Points).unite(P.values(Right(P.Step), A.Points));
  isl::pw_aff End = P.parameter(Bands.Tile.Last);
  isl::set Needed = Right(End)
                        .le_set(P.parameter(Owned.Last))
                        .intersect(Left(End).ge_set(P.parameter(Owned.First)));
  return {Bands, Band, {{{{}, Places, Owned}, Band.intersect(Needed)}}};
}
