//===- WavefrontTiles.cpp - Parallelograms --------------------------------===//
//
//   ^  \    \    \    \      Each tile leans against the one before it, so
//   |   \ 0  \ 1  \ 2  \     threads start one after another. Only this shape
//   t    \    \    \    \    serves sweeps that work in place.
//
//===----------------------------------------------------------------------===//

#include "poly/Transform/Part.h"
#include "poly/Transform/TileShapes.h"

using namespace poly;

TimeBands poly::wavefrontTiles(const GridAxis &A, TileSize Size) {
  PointSpace P(A);
  Loop Bands = P.bands(Size.Steps);
  isl::set Band = withinBox(P.Step, Bands.Tile);
  return {
      Bands, Band, {parallelograms(A, Band, Size.Width, 1, P.TileName)}, true};
}
