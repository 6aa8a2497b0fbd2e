//===- TileShapes.cpp - The table of shapes, and what they share ----------===//

#include "poly/Transform/TileShapes.h"
#include "poly/Support/IslUtils.h"
#include "poly/Transform/Part.h"

using namespace llvm;
using namespace poly;

static constexpr TileShape Shapes[] = {
    {Tiling::Wavefront, wavefrontTiles, false},
    {Tiling::Split, splitTiles, true},
    {Tiling::Diamond, diamondTiles, true},
    {Tiling::Hexagonal, hexagonalTiles, true},
    {Tiling::Overlapped, overlappedTiles, true}};

const TileShape *poly::findShape(Tiling Name) {
  const auto *Found =
      find_if(Shapes, [&](const TileShape &S) { return S.Name == Name; });
  return Found == std::end(Shapes) ? nullptr : Found;
}

PointSpace::PointSpace(const GridAxis &A)
    : A(A), Step(dimensionOf(A.Points.space(), StepAt)),
      Ahead(dimensionOf(A.Points.space(), AheadAt)),
      Behind(dimensionOf(A.Points.space(), BehindAt)), BandName("_band"),
      TileName("_tile" + std::to_string(A.Dimension)) {}

isl::aff PointSpace::parameter(StringRef Name) const {
  return parameterOn(A.Points.space(), Name);
}

isl::set PointSpace::span(const isl::pw_aff &Value, const isl::pw_aff &Start,
                          int64_t Length) {
  isl::pw_aff Offset = Value.sub(Start);
  isl::space Points = Offset.domain_space();
  return Offset.ge_set(constantOn(Points, 0))
      .intersect(Offset.lt_set(constantOn(Points, Length)));
}

isl::set PointSpace::values(const isl::pw_aff &Value,
                            const isl::set &Within) const {
  return withoutDivisions(A.Points.intersect(Within).apply(Value.as_map()));
}

Loop PointSpace::numbered(const isl::set &Tile, const std::string &Name) const {
  isl::set Values = forgetParameter(values(parameter(Name), Tile), Name);
  return {{}, withoutDivisions(Values), {Name, Name}};
}

Loop PointSpace::bands(int64_t Steps) const {
  // A granule of two keeps the run time from cutting bands of single steps.
  return {{},
          values(Step, A.Points).coalesce(),
          {BandName, BandName + "last", Steps},
          Steps % 2 ? 1 : 2};
}

Phase poly::parallelograms(const GridAxis &A, const isl::set &Within,
                           int64_t Width, int64_t Granule,
                           const std::string &Name) {
  PointSpace P(A);
  Box Ends{Name, Name + "last", Width};
  return {{{}, P.values(P.Ahead, Within), Ends, Granule},
          Within.intersect(withinBox(P.Ahead, Ends))};
}

Loop poly::stepsOf(const GridAxis &A, const isl::set &Points,
                   const std::string &Name) {
  PointSpace P(A);
  return {{}, P.values(P.Step, Points), {Name, Name}};
}

isl::set poly::acrossSteps(const isl::set &Points) {
  isl::set Steps = isl::manage(isl_set_drop_constraints_involving_dims(
      Points.copy(), isl_dim_set, AheadAt, 2));
  return Points.gist(Steps);
}
