//===- Stencil.cpp - How fast dependences spread over a grid --------------===//
//
// An instance's place is that of the element it writes. A front must satisfy
//
//   Slope * dt + dx + Shifts[Sink] - Shifts[Source] >= 0
//
// for each dependence. For a given slope these are difference constraints, so
// the least slope is found by trying each and relaxing the shifts.
//
//===----------------------------------------------------------------------===//

#include "poly/Transform/Stencil.h"
#include "poly/Analysis/AccessPattern.h"
#include "poly/Support/Decline.h"
#include "poly/Support/IslUtils.h"

using namespace llvm;
using namespace poly;

/// Tiles that lean further than this hold too few steps to pay off.
static constexpr int64_t MaxSlope = 32;

namespace {

/// The dependences from one statement to another, along one axis.
struct Edge {
  StatementId Source = 0, Sink = 0;
  /// { [dt, dx] }
  isl::set Distances;
};

} // namespace

static bool movesInSpace(const Statement &Stmt, const Subscript &Sub) {
  return !Sub.Computed && any_of(seq(1U, Stmt.depth()), [&](unsigned Counter) {
    return involvesDimension(Sub.Affine, Counter);
  });
}

/// The subscripts of each array that some loop inside the time loop moves.
static std::map<ArrayId, SmallVector<unsigned, 3>>
spaceSubscripts(const Scop &S, ArrayRef<StatementId> Group) {
  std::map<ArrayId, SmallVector<unsigned, 3>> Found;
  for (StatementId Id : Group)
    for (const Op &O : S.Statements[Id].Ops)
      for (auto [Place, Sub] : enumerate(O.Subscripts))
        if (S.Arrays[O.Array].Kind != Array::Storage::Local &&
            movesInSpace(S.Statements[Id], Sub) &&
            !is_contained(Found[O.Array], Place)) {
          Found[O.Array].push_back(Place);
          sort(Found[O.Array]);
        }
  return Found;
}

/// The access that places \p Stmt on the grid: a store if it has one there.
static const Op *anchorOf(const Statement &Stmt, const Stencil &Grid) {
  for (const Op &O : reverse(Stmt.Ops))
    if (O.isAccess() && Grid.Fields.contains(O.Array) &&
        none_of(Grid.Fields.at(O.Array), [&](unsigned Place) {
          return O.Subscripts[Place].Computed.has_value();
        }))
      return &O;
  return nullptr;
}

/// { Stmt[i] -> [step, x] }
static isl::map stepAndPlace(const isl::pw_aff &Place) {
  return dimensionOf(Place.domain_space(), 0)
      .as_map()
      .flat_range_product(Place.as_map());
}

static std::optional<int64_t> least(const isl::set &Distances, int64_t ByStep,
                                    int64_t ByPlace) {
  isl::space Space = Distances.space();
  return toInteger(Distances.min_val(dimensionOf(Space, 0).scale(ByStep).add(
      dimensionOf(Space, 1).scale(ByPlace))));
}

/// Gives nothing if some distance along the axis has no bound.
static std::optional<std::vector<Edge>>
edgesAlong(const Scop &S, const GridAxis &A, const Dependences &Deps) {
  std::vector<Edge> Edges;
  for (const Dependence &D : Deps) {
    StatementId Source = D.Source.Stmt, Sink = D.Sink.Stmt;
    if (!A.Places.contains(Source) || !A.Places.contains(Sink))
      continue;
    isl::set Distances =
        withoutDivisions(D.Pairs.apply_domain(stepAndPlace(A.Places.at(Source)))
                             .apply_range(stepAndPlace(A.Places.at(Sink)))
                             .deltas()
                             .project_out_all_params())
            .coalesce();
    // A scalar must stay in the tile that computes it.
    ArrayId Through = S.Statements[Sink].Ops[D.Sink.Op].Array;
    bool IsScalar = S.Arrays[Through].Kind == Array::Storage::Local;
    // Most neighbours differ only along other axes.
    if (!IsScalar && any_of(Edges, [&](const Edge &E) {
          return E.Source == Source && E.Sink == Sink &&
                 isl_set_plain_is_equal(E.Distances.get(), Distances.get()) ==
                     isl_bool_true;
        }))
      continue;
    if (!least(Distances, 0, 1) || !least(Distances, 0, -1))
      return std::nullopt;
    Edges.push_back({Source, Sink, Distances});
    if (IsScalar)
      Edges.push_back(
          {Sink, Source, isl::manage(isl_set_neg(Distances.copy()))});
  }
  return Edges;
}

/// The least shifts that go with \p Slope. \p Sign is -1 for the front behind.
static std::optional<Front> frontWith(int64_t Slope, int64_t Sign,
                                      ArrayRef<StatementId> Group,
                                      ArrayRef<Edge> Edges) {
  SmallVector<int64_t> Slack;
  for (const Edge &E : Edges) {
    std::optional<int64_t> Least = least(E.Distances, Slope, Sign);
    if (!Least)
      return std::nullopt;
    Slack.push_back(*Least);
  }
  Front Result{Slope};
  for (StatementId Id : Group)
    Result.Shifts[Id] = 0;
  for (size_t Round = 0; Round <= Group.size(); ++Round) {
    bool Settled = true;
    for (auto [E, Room] : zip(Edges, Slack))
      if (int64_t Needed = Result.Shifts[E.Source] - Room;
          Result.Shifts[E.Sink] < Needed) {
        Result.Shifts[E.Sink] = Needed;
        Settled = false;
      }
    if (Settled)
      return Result;
  }
  return std::nullopt;
}

static std::optional<Front>
slowestFront(int64_t Sign, ArrayRef<StatementId> Group, ArrayRef<Edge> Edges) {
  if (!frontWith(MaxSlope, Sign, Group, Edges))
    return std::nullopt;
  for (int64_t Slope : seq(MaxSlope + 1))
    if (std::optional<Front> Found = frontWith(Slope, Sign, Group, Edges))
      return Found;
  return std::nullopt;
}

/// Brings the sums of the shifts between zero and the spread. A faster front
/// is as valid as a slower one, since no dependence runs back in time.
static void alignFronts(GridAxis &A) {
  int64_t Lowest = INT64_MAX, Highest = INT64_MIN;
  for (auto [Id, Shift] : A.Behind->Shifts) {
    Lowest = std::min(Lowest, Shift + A.Ahead.Shifts[Id]);
    Highest = std::max(Highest, Shift + A.Ahead.Shifts[Id]);
  }
  for (int64_t &Shift : make_second_range(A.Behind->Shifts))
    Shift -= Lowest;
  A.Behind->Slope += std::max<int64_t>(0, Highest - Lowest - A.spread());
}

/// Mirrors the upper half of the lead's places onto the lower half.
static bool fold(const Scop &S, StatementId Lead, GridAxis &A) {
  isl::set Line = S.Statements[Lead].Domain.intersect_params(S.Context).apply(
      A.Places.at(Lead).as_map());
  std::optional<isl::aff> Mirror =
      onlyPiece(Line.dim_min(0).add(Line.dim_max(0)).coalesce());
  if (!Mirror)
    return false;
  for (isl::pw_aff &Place : make_second_range(A.Places))
    Place = Place.min(
        isl::pw_aff(liftTo(Place.domain_space(), *Mirror)).sub(Place));
  return A.IsFolded = true;
}

/// { Stmt[i] -> [step, ahead, behind] }
static isl::pw_multi_aff pointOf(const GridAxis &A, StatementId Id) {
  const isl::pw_aff &Place = A.Places.at(Id);
  isl::aff Step = dimensionOf(Place.domain_space(), 0);
  auto Travel = [&](const Front &F) {
    return Step.scale(F.Slope).add_constant(F.Shifts.at(Id));
  };
  isl::pw_aff Ahead = Place.add(Travel(A.Ahead));
  isl::pw_aff Behind = A.Behind ? Place.sub(Travel(*A.Behind)) : Ahead;
  return isl::pw_multi_aff(isl::pw_aff(Step))
      .flat_range_product(Ahead)
      .flat_range_product(Behind);
}

isl::set GridAxis::instancesIn(StatementId Stmt, const isl::set &Tile) const {
  return Tile.preimage(pointOf(*this, Stmt));
}

isl::pw_aff GridAxis::ahead(StatementId Stmt) const {
  return pointOf(*this, Stmt).at(AheadAt);
}

isl::set GridAxis::aheadIn(StatementId Stmt, const isl::set &Tile) const {
  isl::space Plane(Points.ctx(), 0, 2);
  isl::pw_aff Step = dimensionOf(Plane, StepAt),
              Front = dimensionOf(Plane, AheadAt);
  isl::pw_aff Other = Front;
  if (Behind)
    Other = Front.sub(Step.scale(spread()))
                .add_constant(-Ahead.Shifts.at(Stmt) - Behind->Shifts.at(Stmt));
  return Tile.preimage(
      isl::pw_multi_aff(Step).flat_range_product(Front).flat_range_product(
          Other));
}

static bool findFronts(const Scop &S, const Stencil &Grid,
                       const Dependences &Deps, GridAxis &A) {
  std::optional<std::vector<Edge>> Edges = edgesAlong(S, A, Deps);
  if (!Edges && fold(S, Grid.Lead, A))
    Edges = edgesAlong(S, A, Deps);
  if (!Edges)
    return false;
  std::optional<Front> Ahead = slowestFront(1, Grid.Group, *Edges);
  A.Behind = slowestFront(-1, Grid.Group, *Edges);
  // A sweep that runs down the axis runs up its mirror image.
  if (!Ahead && A.Behind) {
    std::swap(Ahead, A.Behind);
    for (isl::pw_aff &Place : make_second_range(A.Places))
      Place = Place.neg();
  }
  if (!Ahead)
    return false;
  A.Ahead = std::move(*Ahead);
  if (A.Behind)
    alignFronts(A);

  A.Points = isl::set::empty(isl::space(S.ctx(), 0, 3));
  for (StatementId Id : Grid.Group)
    A.Points = A.Points.unite(withoutDivisions(
        S.Statements[Id].Domain.apply(pointOf(A, Id).as_map())));
  A.Points = withoutDivisions(A.Points.gist_params(S.Context).coalesce());
  return true;
}

/// Chooses the lead, and takes the arrays of its rank as the grid's fields.
static Error findFields(const Scop &S, Stencil &Grid) {
  Grid.Fields = spaceSubscripts(S, Grid.Group);
  auto RankOf = [&](StatementId Id) -> unsigned {
    const Op &Last = S.Statements[Id].Ops.back();
    auto Field = Grid.Fields.find(Last.Array);
    return Last.isAccess() && Field != Grid.Fields.end() ? Field->second.size()
                                                         : 0;
  };
  auto Weight = [&](StatementId Id) {
    return std::tuple(RankOf(Id), S.Statements[Id].depth(),
                      S.Statements[Id].Ops.size());
  };
  Grid.Lead = *max_element(Grid.Group, [&](StatementId A, StatementId B) {
    return Weight(A) < Weight(B);
  });
  Grid.Rank = RankOf(Grid.Lead);
  std::erase_if(Grid.Fields, [&](const auto &Field) {
    return Field.second.size() != Grid.Rank;
  });

  const Statement &Lead = S.Statements[Grid.Lead];
  for (StatementId Id : Grid.Group) {
    const Statement &Stmt = S.Statements[Id];
    if (!Stmt.depth() || Stmt.Position[0] != Lead.Position[0])
      return decline("no time loop holds all the statements", Stmt.Location);
    if (!anchorOf(Stmt, Grid))
      return decline("a statement has no place on a grid", Stmt.Location);
  }
  return Error::success();
}

Expected<Stencil> poly::findStencil(const Scop &S, ArrayRef<StatementId> Group,
                                    const Dependences &Deps) {
  Stencil Grid{to_vector<4>(Group)};
  if (Error E = findFields(S, Grid))
    return E;
  for (unsigned Dimension : seq(Grid.Rank)) {
    GridAxis A{Dimension};
    for (StatementId Id : Group) {
      const Op &Anchor = *anchorOf(S.Statements[Id], Grid);
      A.Places[Id] =
          Anchor.Subscripts[Grid.Fields.at(Anchor.Array)[Dimension]].Affine;
    }
    // A place that moves with the step belongs to a factorization or a scan.
    if (!involvesDimension(A.Places[Grid.Lead], 0) &&
        findFronts(S, Grid, Deps, A))
      Grid.Axes.push_back(std::move(A));
  }
  if (Grid.Axes.empty())
    return decline("a step's values travel any distance over the grid");
  if (none_of(Grid.Axes, [](const GridAxis &A) { return A.Ahead.Slope; }))
    return decline("no step waits for the neighbours of the step before");
  return Grid;
}
