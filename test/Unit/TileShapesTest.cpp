//===- TileShapesTest.cpp - Slopes, and the legality of every shape -------===//

#include "poly/Transform/TileShapes.h"
#include "poly/Support/IslUtils.h"

#include "gtest/gtest.h"

using namespace llvm;
using namespace poly;

namespace {

/// Builds a Scop of one-dimensional arrays from isl's text.
class Stencils : public testing::Test {
protected:
  Stencils() {
    S.Context = isl::set(Ctx.get(), "[n, steps] -> { : }");
    S.Arrays = {{.Name = "u", .Rank = 1}, {.Name = "v", .Rank = 1}};
  }

  /// Written[i] = f(Read[x] for x in Subscripts), for 2 <= i < n.
  void add(ArrayId Written, ArrayId Read, ArrayRef<std::string> Subscripts) {
    unsigned Id = S.Statements.size();
    std::string Head = "[n, steps] -> { S" + std::to_string(Id) + "[t, i]";
    Statement &Stmt = S.Statements.emplace_back();
    Stmt.Domain =
        isl::set(Ctx.get(), Head + " : 0 <= t < steps and 2 <= i < n }");
    Stmt.Position = {0, Id, 0};
    auto Access = [&](Op::Kind Kind, ArrayId Array, const std::string &At) {
      Stmt.Ops.push_back({.K = Kind,
                          .Array = Array,
                          .Subscripts = {{isl::pw_aff(
                              Ctx.get(), Head + " -> [" + At + "] }")}}});
    };
    for (const std::string &At : Subscripts)
      Access(Op::Kind::Load, Read, At);
    Access(Op::Kind::Store, Written, "i");
  }

  Expected<Stencil> find() {
    Deps = findDependences(S);
    return findStencil(S, to_vector(seq<StatementId>(S.Statements.size())),
                       Deps);
  }

  IslContext Ctx;
  Scop S;
  Dependences Deps;
};

} // namespace

TEST_F(Stencils, SlopesAddUpOverAStep) {
  add(1, 0, {"i - 2", "i + 1"});
  add(0, 1, {"i - 1", "i + 1"});
  GridAxis A = cantFail(find()).Axes.front();
  EXPECT_EQ(A.Ahead.Slope, 3);
  EXPECT_EQ(A.Behind->Slope, 3);
}

TEST_F(Stencils, StaggeredFieldsMoveOnePlace) {
  add(1, 0, {"i", "i + 1"});
  add(0, 1, {"i - 1", "i"});
  GridAxis A = cantFail(find()).Axes.front();
  EXPECT_EQ(A.Ahead.Slope, 1);
  EXPECT_EQ(A.Behind->Slope, 1);
}

TEST_F(Stencils, SweepInPlaceHasOneFront) {
  add(0, 0, {"i - 1", "i + 1"});
  GridAxis A = cantFail(find()).Axes.front();
  EXPECT_EQ(A.Ahead.Slope, 1);
  EXPECT_FALSE(A.Behind);
}

TEST_F(Stencils, RingIsFolded) {
  add(1, 0, {"i - 1] : i > 2; S0[t, 2] -> [n - 1"});
  add(0, 1, {"i + 1] : i < n - 1; S1[t, n - 1] -> [2"});
  GridAxis A = cantFail(find()).Axes.front();
  EXPECT_TRUE(A.IsFolded);
  EXPECT_LE(A.spread(), 4);
}

TEST_F(Stencils, BroadcastIsNoStencil) {
  add(1, 0, {"i", "2"});
  add(0, 1, {"i"});
  EXPECT_EQ(toString(find().takeError()),
            "a step's values travel any distance over the grid");
}

/// Restricts \p Tile to one way of running \p L, with tiles that start at
/// multiples of their size.
static isl::set cutRegularly(const isl::set &Tile, const Loop &L) {
  const Box &Ends = L.Tile;
  if (Ends.Size == 1)
    return Tile;
  std::string Size = std::to_string(Ends.Size);
  return forgetParameter(
      Tile.intersect_params(
          isl::set(Tile.ctx(), "[" + Ends.First + ", " + Ends.Last +
                                   "] -> { : " + Ends.First + " mod " + Size +
                                   " = 0 and " + Ends.Last + " = " +
                                   Ends.First + " + " + Size + " - 1 }")),
      Ends.Last);
}

/// { Stmt[i] -> [band, phase, tile] }
static isl::map tileOf(const GridAxis &A, const TimeBands &Cut,
                       StatementId Id) {
  isl::map Result;
  for (auto [Number, Each] : enumerate(Cut.Phases)) {
    isl::set Tile =
        cutRegularly(cutRegularly(Each.Points, Cut.Bands), Each.Tiles);
    isl::set Instances = A.instancesIn(Id, Tile);
    isl::space Space = Instances.space();
    isl::map Own = parameterOn(Space, Cut.Bands.Tile.First)
                       .as_map()
                       .flat_range_product(constantOn(Space, Number).as_map())
                       .flat_range_product(
                           parameterOn(Space, Each.Tiles.Tile.First).as_map())
                       .intersect_domain(Instances);
    Result = Number ? Result.unite(Own) : Own;
  }
  isl::set Pairs = forgetParameter(Result.wrap(), Cut.Bands.Tile.First);
  return forgetParameter(Pairs, Cut.Phases.front().Tiles.Tile.First).unwrap();
}

TEST_F(Stencils, ShapesCoverEachInstanceOnceAndKeepDependences) {
  add(1, 0, {"i - 2", "i + 1"});
  add(0, 1, {"i", "i + 1"});
  GridAxis A = cantFail(find()).Axes.front();
  for (Tiling Name :
       {Tiling::Wavefront, Tiling::Split, Tiling::Diamond, Tiling::Hexagonal})
    for (TileSize Size : {TileSize{2, 2}, {4, 37}, {5, 64}}) {
      SCOPED_TRACE(name(Name).str() + " of " + std::to_string(Size.Steps));
      TimeBands Cut = findShape(Name)->Cut(A, Size);
      std::vector<isl::map> Tiles;
      for (auto [Id, Stmt] : enumerate(S.Statements)) {
        Tiles.push_back(tileOf(A, Cut, Id).intersect_domain(Stmt.Domain));
        EXPECT_TRUE(holds(Tiles.back().is_single_valued()));
        EXPECT_TRUE(holds(Tiles.back().domain().is_equal(Stmt.Domain)));
      }
      isl::set Forward(
          Ctx.get(), Cut.IsPipelined
                         ? "{ [band, 0, tile] : band >= 0 and tile >= 0 }"
                         : "{ [band, phase, tile] : band > 0 or (band = 0 and "
                           "(phase > 0 or phase = tile = 0)) }");
      for (const Dependence &D : Deps)
        EXPECT_TRUE(holds(D.Pairs.apply_domain(Tiles[D.Source.Stmt])
                              .apply_range(Tiles[D.Sink.Stmt])
                              .deltas()
                              .is_subset(Forward)));
    }
}
