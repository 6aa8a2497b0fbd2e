//===- HexagonalTiles.cpp - Diamonds with flat ends -----------------------===//
//
//   ^  \____/    \____/     A hexagon is a diamond that is pulled apart, so its
//   |  /    \  1 /    \     width is free of its height. The hexagons side by
//   t  \  0 /----\  0 /     side form a band, which overlaps the next by half
//       \__/      \__/      its steps and is a single phase.
//
//===----------------------------------------------------------------------===//

#include "poly/Transform/TileShapes.h"

using namespace poly;

TimeBands poly::hexagonalTiles(const GridAxis &A, TileSize Size) {
  PointSpace P(A);
  int64_t Half = llvm::divideCeilSigned(Size.Steps, 2);
  int64_t Slant = A.spread() * Half;
  int64_t Flat = std::max<int64_t>(1, Size.Width - Slant);
  isl::pw_aff Band = P.parameter(P.BandName);
  // The first place of the lower end, as the front behind counts it.
  isl::pw_aff Corner =
      Band.scale(Flat).add(P.parameter(P.TileName).scale(2 * Flat + Slant));

  isl::set Steps = P.span(P.Step, Band.scale(Half), 2 * Half);
  isl::set Hexagon =
      Steps
          .intersect(
              P.span(P.Ahead, Corner.add(Band.scale(Slant)), Flat + Slant))
          .intersect(
              P.span(P.Behind, Corner.add_constant(-Slant), Flat + Slant));
  return {P.numbered(Steps, P.BandName),
          Steps,
          {{P.numbered(Hexagon, P.TileName), Hexagon}}};
}
