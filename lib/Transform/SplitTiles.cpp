//===- SplitTiles.cpp - Parallelograms cut in two -------------------------===//
//
//   ^  \ 1  /  \ 1  /  \     The front behind cuts each parallelogram into a
//   |   \  / 0  \  / 0  \    trapezoid that needs no other tile of its band,
//   t    \/      \/      \   and a triangle that needs the two beside it.
//
//===----------------------------------------------------------------------===//

#include "poly/Transform/Part.h"
#include "poly/Transform/TileShapes.h"

using namespace llvm;
using namespace poly;

TimeBands poly::splitTiles(const GridAxis &A, TileSize Size) {
  PointSpace P(A);
  Loop Bands = P.bands(Size.Steps);
  isl::set Band = withinBox(P.Step, Bands.Tile);
  // Where the fronts through a point cross the first step of the band.
  isl::pw_aff Start = P.parameter(Bands.Tile.First);
  isl::pw_aff Right = isl::pw_aff(P.Ahead).sub(Start.scale(A.Ahead.Slope));
  isl::pw_aff Left = isl::pw_aff(P.Behind).add(Start.scale(A.Behind->Slope));

  // In tiles this wide, no point lies above two borders.
  int64_t Granule = std::max<int64_t>(2, A.spread() * Size.Steps);
  Box Ends{P.TileName, P.TileName + "last",
           std::max<int64_t>(1, Size.Width / Granule) * Granule};
  Loop Tiles{
      {}, P.values(Left, Band).unite(P.values(Right, Band)), Ends, Granule};

  isl::aff First = P.parameter(Ends.First), Last = P.parameter(Ends.Last);
  isl::set Trapezoid = Left.ge_set(First).intersect(Right.le_set(Last));
  isl::set Triangle = Left.lt_set(First).intersect(Right.ge_set(First));
  Phase Either{Tiles};
  Either.Tiles.Phase = "_phase" + std::to_string(A.Dimension);
  int64_t Beyond = Ends.Size + Granule;
  Either.Points = Band.intersect(Right.ge_set(First))
                      .intersect(Right.le_set(Last))
                      .intersect(PointSpace::span(
                          Left,
                          isl::pw_aff(First).sub(
                              P.parameter(Either.Tiles.Phase).scale(Beyond)),
                          Beyond));
  return {
      Bands,
      Band,
      {{Tiles, Band.intersect(Trapezoid)}, {Tiles, Band.intersect(Triangle)}},
      false,
      A.spread(),
      Either};
}
