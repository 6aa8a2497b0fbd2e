//===- Pictures.cpp - Iterations, dependences and tiles to draw -----------===//
//
// Real tiles hold thousands of points, so smaller ones are cut along the same
// rows and fronts.
//
//===----------------------------------------------------------------------===//

#include "poly/Explain/Pictures.h"
#include "poly/Support/IslUtils.h"
#include "poly/Transform/Schedule/Observe.h"
#include "poly/Transform/TileShapes.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace poly;

using Point = std::vector<int64_t>;

static constexpr int64_t Side = 12, GridSide = 24, DrawnTile = 4;
static constexpr size_t MaxPictures = 3;

namespace {

class Painter {
public:
  Painter(const Scop &S, StatementId Lead, unsigned Outer, unsigned Inner,
          int64_t Width);

  void cutByRows(const Nest &Root);
  void cutThroughTime(const Nest &Tiled, const Dependences &Deps);
  Picture finish(const Dependences &Deps, const Names &Counters) const;

private:
  isl::map plane(const Statement &Of) const;
  isl::set onPlane(const isl::set &Instances, const isl::set &Given) const;
  void forEachTile(const Loop &L, const isl::set &Given,
                   function_ref<void(const isl::set &)> Visit) const;

  const Scop &S;
  StatementId Lead;
  unsigned Outer, Inner;
  /// { : parameters }, with small values where those leave some instances.
  isl::set Sizes;
  /// { [outer, inner] }
  isl::set Window;
  /// For each point, something that only the points of its tile share.
  std::map<Point, Point> TileOf;
  std::string Caption = "These two loops are not tiled.";
};

} // namespace

static std::vector<Point> pointsOf(const isl::set &Set) {
  std::vector<Point> Points;
  Set.foreach_point([&](const isl::point &One) {
    Point &Own = Points.emplace_back();
    for (unsigned Place : seq(count(Set.tuple_dim())))
      Own.push_back(
          toInteger(One.coordinate_val(isl::dim::set, Place)).value_or(0));
    return isl::stat::ok();
  });
  return Points;
}

static isl::set fixed(const isl::set &Parameters, StringRef Name,
                      int64_t Value) {
  isl::space Space = Parameters.space();
  return Parameters.intersect(
      isl::pw_aff(parameterOn(Space, Name)).eq_set(constantOn(Space, Value)));
}

/// { Stmt[i] -> [outer, inner] }
isl::map Painter::plane(const Statement &Of) const {
  isl::space Space = Of.Domain.space();
  return dimensionOf(Space, Outer)
      .as_map()
      .flat_range_product(dimensionOf(Space, Inner).as_map());
}

isl::set Painter::onPlane(const isl::set &Instances,
                          const isl::set &Given) const {
  return Instances.intersect_params(Given)
      .apply(plane(S.Statements[Lead]))
      .project_out_all_params();
}

Painter::Painter(const Scop &S, StatementId Lead, unsigned Outer,
                 unsigned Inner, int64_t Width)
    : S(S), Lead(Lead), Outer(Outer), Inner(Inner), Sizes(S.Context) {
  const isl::set &Domain = S.Statements[Lead].Domain;
  for (unsigned Place : seq(count(S.Context.dim(isl::dim::param))))
    for (int64_t Value : {Width, int64_t(0), Width * Width}) {
      isl::set Smaller = fixed(
          Sizes, isl_set_get_dim_name(S.Context.get(), isl_dim_param, Place),
          Value);
      if (holds(!Domain.intersect_params(Smaller).is_empty())) {
        Sizes = Smaller;
        break;
      }
    }
  Window = onPlane(Domain, Sizes);
  for (auto [Place, Length] : {std::pair(0, Side), {1, Width}}) {
    int64_t First = toInteger(Window.dim_min_val(Place)).value_or(0);
    Window = Window.intersect(
        PointSpace::span(dimensionOf(Window.space(), Place),
                         constantOn(Window.space(), First), Length));
  }
  for (const Point &P : pointsOf(Window))
    TileOf[P];
}

void Painter::cutByRows(const Nest &Root) {
  Names Real;
  std::vector<Direction> Seen;
  auto Cut = [&](const Loop &L) {
    auto Slopes = L.Coordinate.contains(Lead)
                      ? coefficients(L.Coordinate.at(Lead))
                      : std::nullopt;
    if (!Slopes || L.Tile.Size == 1 || is_contained(Seen, *Slopes) ||
        count_if(*Slopes, identity()) !=
            ((*Slopes)[Outer] != 0) + ((*Slopes)[Inner] != 0))
      return;
    Seen.push_back(*Slopes);
    Real.push_back(L.Tile.Size > NestSchedule::MaxTile ? "a thread's share"
                                                       : itostr(L.Tile.Size));
    for (auto &[P, Tile] : TileOf)
      Tile.push_back(divideFloorSigned(
          (*Slopes)[Outer] * P[0] + (*Slopes)[Inner] * P[1], DrawnTile));
  };
  Root.contains([&](const Nest &N) {
    if (none_of(N.Pieces, [&](const Piece &P) { return P.Id == Lead; }))
      return false;
    if (const auto *L = N.as<Loop>())
      Cut(*L);
    if (const auto *T = N.as<Team>()) {
      Cut(T->Dealt);
      if (T->Pipelined)
        Cut(*T->Pipelined);
    }
    return false;
  });
  if (!Real.empty())
    Caption = formatv("Tiles of up to {0}, drawn {1} wide.", join(Real, " by "),
                      DrawnTile);
}

void Painter::forEachTile(const Loop &L, const isl::set &Given,
                          function_ref<void(const isl::set &)> Visit) const {
  isl::set Values = L.Values.intersect_params(Given).project_out_all_params();
  std::optional<int64_t> First = toInteger(Values.dim_min_val(0));
  if (!First)
    return;
  int64_t Last = std::min(toInteger(Values.dim_max_val(0)).value_or(INT64_MAX),
                          *First + 2 * GridSide);
  for (int64_t At = *First; At <= Last; At += L.Tile.Size)
    Visit(fixed(fixed(Given, L.Tile.First, At), L.Tile.Last,
                At + L.Tile.Size - 1));
}

void Painter::cutThroughTime(const Nest &Tiled, const Dependences &Deps) {
  const TimeTiles &T = *Tiled.as<TimeTiles>();
  Cluster Group;
  append_range(Group, map_range(Tiled.Pieces, std::mem_fn(&Piece::Id)));
  std::optional<Stencil> Grid = expectedToOptional(findStencil(S, Group, Deps));
  const TileShape *Shape = findShape(T.Shape);
  Caption = "";
  if (!Grid || !Shape)
    return;
  const GridAxis &A = Grid->Axes.front();
  TimeBands Cut = Shape->Cut(A, {DrawnTile, 2 * DrawnTile});
  int64_t Number = 0;
  forEachTile(Cut.Bands, Sizes, [&](const isl::set &InBand) {
    for (const Phase &Each : Cut.Phases)
      forEachTile(Each.Tiles, InBand, [&](const isl::set &InTile) {
        isl::set Own = A.instancesIn(Lead, Each.Points)
                           .intersect(S.Statements[Lead].Domain);
        ++Number;
        for (const Point &P : pointsOf(onPlane(Own, InTile).intersect(Window)))
          TileOf[P] = {Number};
      });
  });
  Caption = formatv("Time tiles of the shape '{0}', drawn {1} steps high.",
                    name(T.Shape), DrawnTile);
}

Picture Painter::finish(const Dependences &Deps, const Names &Counters) const {
  Picture Result{Counters[Outer], Counters[Inner], Caption};
  std::map<Point, int64_t> Numbers;
  for (const auto &[P, Tile] : TileOf)
    Result.Points.push_back(
        {P[0], P[1], Numbers.emplace(Tile, Numbers.size()).first->second});

  isl::map Pairs = isl::map::empty(Window.space().map_from_set());
  for (const Dependence &D : Deps) {
    const Statement &Source = S.Statements[D.Source.Stmt];
    const Statement &Sink = S.Statements[D.Sink.Stmt];
    unsigned Depth = S.Statements[Lead].depth();
    // Counters of other loops would mean something else on this plane.
    auto IsBeside = [&](const Statement &Stmt) {
      return Stmt.depth() == Depth &&
             Stmt.Position[0] == S.Statements[Lead].Position[0];
    };
    if (IsBeside(Source) && IsBeside(Sink))
      Pairs = Pairs.unite(D.Pairs.intersect_params(Sizes)
                              .apply_domain(plane(Source))
                              .apply_range(plane(Sink))
                              .project_out_all_params());
  }
  Result.Arrows = pointsOf(
      Pairs.intersect_domain(Window).intersect_range(Window).wrap().flatten());
  erase_if(Result.Arrows,
           [](const Point &P) { return P[0] == P[2] && P[1] == P[3]; });
  return Result;
}

std::vector<Picture> poly::picturesOf(const Plan &P, const Dependences &Deps,
                                      const LoopNames &Counters) {
  const Scop &S = P.Source;
  Cluster Planned;
  for (const Piece &Each : P.Root.Pieces)
    if (Each.Id < S.Statements.size() &&
        Counters.contains(S.Statements[Each.Id].name()))
      Planned.push_back(Each.Id);
  if (Planned.empty())
    return {};
  StatementId Lead = deepest(S, Planned).front();
  const Names &Own = Counters.at(S.Statements[Lead].name());
  const Nest *Tiled = nullptr;
  P.Root.contains([&](const Nest &N) {
    Tiled =
        N.as<TimeTiles>() &&
                any_of(N.Pieces, [&](auto &Each) { return Each.Id == Lead; })
            ? &N
            : nullptr;
    return Tiled;
  });

  std::vector<Picture> Pictures;
  if (Tiled && Own.size() > 1) {
    Painter View(S, Lead, 0, 1, GridSide);
    View.cutThroughTime(*Tiled, Deps);
    return {View.finish(Deps, Own)};
  }
  for (unsigned Inner : reverse(seq<unsigned>(Own.size())))
    for (unsigned Outer : reverse(seq(Inner))) {
      if (Pictures.size() == MaxPictures)
        return Pictures;
      Painter View(S, Lead, Outer, Inner, Side);
      View.cutByRows(P.Root);
      Pictures.insert(Pictures.begin(), View.finish(Deps, Own));
    }
  return Pictures;
}
