//===- TileShapes.h - Tiles that reach through time -------------*- C++ -*-===//
//
// A shape cuts the points of one axis of a stencil. It knows neither the
// statements nor the target:
//
//   for each band of steps
//     for each phase
//       for each tile of the phase, in parallel or as a pipeline
//         the tile's instances, in the source's order
//
// Any axis of a tile can be cut again by parallelograms(). Several axes can be
// split within the same band: then a tile's phase is the sum of its phases.
//
//===----------------------------------------------------------------------===//

#ifndef POLY_TRANSFORM_TILESHAPES_H
#define POLY_TRANSFORM_TILESHAPES_H

#include "poly/Support/Options.h"
#include "poly/Transform/Plan.h"
#include "poly/Transform/Stencil.h"

namespace poly {

/// The loops have no Coordinate: only sets refer to their parameters. One whose
/// box has the size one numbers tiles of a fixed size. Any other may cut its
/// values into runs of at least its granule and at most its size, but must cut
/// them alike in all phases.
struct Phase {
  Loop Tiles;
  /// { [step, ahead, behind] } of the current tile.
  isl::set Points;
};

struct TimeBands {
  Loop Bands;
  /// { [step, ahead, behind] }: the steps that the current band reaches.
  isl::set Steps;
  llvm::SmallVector<Phase, 2> Phases;
  /// Whether a tile needs those before it in its phase.
  bool IsPipelined = false;
  /// The places that a tile needs for each step of the current band. Where that
  /// is less than its granule, it will do.
  int64_t WidthPerStep = 0;
  /// Two phases in one, told apart by the parameter that its loop names.
  std::optional<Phase> Either;
};

/// A tile spans up to Steps steps, and Width places where it is widest. A shape
/// that needs a wider tile for so many steps takes the narrowest that will do.
struct TileSize {
  int64_t Steps = 2, Width = 1;
};

struct TileShape {
  Tiling Name;
  TimeBands (*Cut)(const GridAxis &, TileSize);
  /// Whether the axis must have a front behind.
  bool NeedsBothFronts;
};

/// Null if \p Name is no shape of time tiles.
const TileShape *findShape(Tiling Name);

TimeBands wavefrontTiles(const GridAxis &A, TileSize Size);
TimeBands splitTiles(const GridAxis &A, TileSize Size);
TimeBands diamondTiles(const GridAxis &A, TileSize Size);
TimeBands hexagonalTiles(const GridAxis &A, TileSize Size);
/// A tile's box is the places that it owns. Its points are also other tiles',
/// so it must run on a copy of the grid.
TimeBands overlappedTiles(const GridAxis &A, TileSize Size);

/// Cuts \p Within, a set of points, along the front ahead into tiles that run
/// in turn. The parameters' names begin with \p Name.
Phase parallelograms(const GridAxis &A, const isl::set &Within, int64_t Width,
                     int64_t Granule, const std::string &Name);

/// Runs over the steps of \p Points one by one, in the parameter \p Name.
Loop stepsOf(const GridAxis &A, const isl::set &Points,
             const std::string &Name);

/// \p Points without its bounds on the step alone, which stepsOf() keeps.
isl::set acrossSteps(const isl::set &Points);

/// What the shapes are written in: functions on the space of points.
struct PointSpace {
  explicit PointSpace(const GridAxis &A);

  isl::aff parameter(llvm::StringRef Name) const;
  /// { : Start <= Value < Start + Length }
  static isl::set span(const isl::pw_aff &Value, const isl::pw_aff &Start,
                       int64_t Length);
  /// The values that \p Value takes on the points of the axis in \p Within.
  isl::set values(const isl::pw_aff &Value, const isl::set &Within) const;
  /// Runs the parameter \p Name over the values for which \p Tile holds points.
  Loop numbered(const isl::set &Tile, const std::string &Name) const;
  /// Cuts all steps into bands of up to \p Steps.
  Loop bands(int64_t Steps) const;

  const GridAxis &A;
  isl::aff Step, Ahead, Behind;
  /// The names that the shapes give to the current band, and tile of the axis.
  std::string BandName, TileName;
};

} // namespace poly

#endif
