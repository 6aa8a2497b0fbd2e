//===- DiamondTiles.cpp - Squares of the two fronts -----------------------===//
//
//   ^   \  /\  /\  /    Both fronts are cut at equal distances. The diamonds
//   |    \/ 1\/ 1\/     side by side form a band, and need only the two bands
//   t    /\  /\  /\     below. So a band is a single phase, and half as high
//       / 0\/ 0\/ 0\    as its tiles.
//
//===----------------------------------------------------------------------===//

#include "poly/Transform/TileShapes.h"

using namespace poly;

TimeBands poly::diamondTiles(const GridAxis &A, TileSize Size) {
  PointSpace P(A);
  // A diamond's height fixes its width.
  int64_t Side =
      std::max<int64_t>(1, A.spread()) * llvm::divideCeilSigned(Size.Steps, 2);
  isl::pw_aff Band = P.parameter(P.BandName).scale(Side);
  isl::pw_aff Corner = P.parameter(P.TileName).scale(Side);
  isl::set Diamond = P.span(P.Ahead, Corner.add(Band), Side)
                         .intersect(P.span(P.Behind, Corner, Side));
  // Each step and each statement's shifts draw the fronts further apart.
  isl::set Steps =
      P.span(P.Step.scale(A.spread()), Band.add_constant(1 - Side - A.spread()),
             2 * Side - 1 + A.spread());
  return {P.numbered(Steps, P.BandName),
          Steps,
          {{P.numbered(Diamond, P.TileName), Diamond}}};
}
