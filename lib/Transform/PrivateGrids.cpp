//===- PrivateGrids.cpp - Overlapped tiles in buffers of their own --------===//
//
//   for each band
//     for each tile
//       copy the tile and its halo from each written field to a private buffer
//       run the band's steps there
//       copy what the tile owns to the field's shadow
//     for each tile
//       copy what it owns from the shadow to the field
//
// The shadow keeps a tile's results from the tiles that have yet to read their
// halos. A field that each step writes before it reads has none, and only its
// rim is copied in.
//
//===----------------------------------------------------------------------===//

#include "poly/Transform/PrivateGrids.h"
#include "poly/Support/Decline.h"
#include "poly/Support/IslUtils.h"
#include "poly/Transform/StencilSizes.h"
#include "poly/Transform/TileShapes.h"

using namespace llvm;
using namespace poly;

/// The time levels or components that a buffer may hold for each point.
static constexpr int64_t MaxLevels = 64;

namespace {

/// An array that the stencil writes.
struct Field {
  /// The shadow of a field that needs none is the field itself.
  ArrayId Source = 0, Private = 0, Shadow = 0;
  /// One of its stores, for the type and the alignment.
  Op Store;
  /// { Source[x] }: what the region certainly writes, and certainly touches.
  isl::set Written, Touched;
  /// For each subscript: the axis that it runs along, if any, and the buffer's
  /// first element, counted from the tile on that axis or else from zero.
  SmallVector<std::optional<unsigned>, 3> Axes;
  SmallVector<int64_t, 3> Starts, Extents;
};

class Overlapper {
public:
  Overlapper(const Scop &S, const Stencil &Grid, const Machine &M,
             const Options &Opts, const Budget &Spent);

  Error findFields(const Dependences &Deps);
  std::optional<Nest> run(const Dependences &Deps);
  void addArraysTo(Scop &Result) const;

private:
  const Box &tileOn(unsigned Axis) const {
    return Cuts[Axis].Phases.front().Tiles.Tile;
  }
  Error measure(Field &F);
  bool isRenewed(const Field &F, const Dependences &Deps) const;
  Error addAccess(Field &F, StatementId Id, const Op &Access);
  ArrayId addArray(ArrayId Like, StringRef Suffix);
  void redirect(const Field &F, Op &Access, ArrayId To) const;
  isl::set inTile(const Field &F, const isl::set &Elements,
                  bool WithHalo) const;
  bool addCopy(const Field &F, ArrayId From, ArrayId To,
               const isl::set &Elements, Nest &Parent) const;
  bool addFill(const Field &F, Nest &Parent) const;
  Nest overTiles(Nest Body) const;

  /// The Scop with the new arrays. To the planner they look like the source's,
  /// since it need not find buffers for them.
  Scop S;
  const Stencil &Grid;
  const Machine &M;
  const Options &Opts;
  const Budget &Spent;
  StencilSizes Sizes;
  SmallVector<TimeBands, 3> Cuts;
  std::vector<Field> Fields;
  /// For each axis, how far an access to a field lies from its instance.
  SmallVector<int64_t, 3> Radii;
};

} // namespace

Overlapper::Overlapper(const Scop &S, const Stencil &Grid, const Machine &M,
                       const Options &Opts, const Budget &Spent)
    : S(S), Grid(Grid), M(M), Opts(Opts), Spent(Spent),
      Sizes(steered(overlappedSizesFor(S, Grid, M), Grid, Opts)),
      Radii(Grid.Rank) {
  for (auto [A, Cut] : zip(Grid.Axes, Sizes.Cuts)) {
    Cuts.push_back(overlappedTiles(A, {Sizes.Steps, Cut.Width}));
    Cuts.back().Phases.front().Tiles.Granule = Cut.Granule;
  }
}

/// The least and the greatest of \p Values, if constants bound them.
static std::optional<std::pair<int64_t, int64_t>>
boundsOf(const isl::set &Values, unsigned Dimension) {
  auto Least = toInteger(Values.dim_min_val(Dimension));
  auto Greatest = toInteger(Values.dim_max_val(Dimension));
  if (!Least || !Greatest)
    return std::nullopt;
  return std::pair(*Least, *Greatest);
}

Error Overlapper::addAccess(Field &F, StatementId Id, const Op &Access) {
  const Statement &Stmt = S.Statements[Id];
  bool Stores = Access.K == Op::Kind::Store;
  if (Access.Ty != F.Store.Ty || (Stores && !isExact(Access)))
    return decline("a grid is written in part, or under a condition");
  for (auto [A, Place, Radius] :
       zip(Grid.Axes, Grid.Fields.at(F.Source), Radii)) {
    const Subscript &Sub = Access.Subscripts[Place];
    auto Offsets = boundsOf(
        Stmt.Domain.apply(Sub.Affine.sub(A.Places.at(Id)).as_map()), 0);
    int64_t Furthest = Offsets ? std::max(-Offsets->first, Offsets->second) : 0;
    if (!Offsets || (Stores && Furthest))
      return decline("a statement reaches far from its place on the grid");
    Radius = std::max(Radius, Furthest);
  }
  F.Store.Alignment = std::min(F.Store.Alignment, Access.Alignment);
  isl::set Elements = accessRelation(S, Stmt, Access).range();
  if (Stores)
    F.Written = F.Written.unite(Elements).coalesce();
  if (isExact(Access))
    F.Touched = F.Touched.unite(Elements);
  return Error::success();
}

/// Lays out the private buffer, and checks that it can be filled.
Error Overlapper::measure(Field &F) {
  for (StatementId Id : Grid.Group)
    for (const Op &O : S.Statements[Id].Ops)
      if (O.isAccess() && O.Array == F.Source && !isExact(O) &&
          !holds(accessRelation(S, S.Statements[Id], O)
                     .range()
                     .is_subset(F.Touched)))
        return decline("a halo is read only under a condition");

  F.Axes.resize(S.Arrays[F.Source].Rank);
  for (auto [Axis, Place] : enumerate(Grid.Fields.at(F.Source)))
    F.Axes[Place] = Axis;
  int64_t Levels = 1;
  for (auto [Place, Axis] : enumerate(F.Axes)) {
    auto Ends = boundsOf(F.Touched, Place);
    if (Axis) {
      const GridAxis &A = Grid.Axes[*Axis];
      auto Halo = [&](const Front &Side) {
        return Side.Slope * (Sizes.Steps - 1) + Side.lastShift() -
               *min_element(make_second_range(Side.Shifts)) + Radii[*Axis];
      };
      Ends = {-Halo(*A.Behind), tileOn(*Axis).Size - 1 + Halo(A.Ahead)};
    } else if (!Ends || Ends->second - Ends->first >= MaxLevels / Levels) {
      return decline("a grid has too many levels for a buffer");
    }
    F.Starts.push_back(Ends->first);
    F.Extents.push_back(Ends->second - Ends->first + 1);
    Levels *= Axis ? 1 : F.Extents.back();
  }
  return Error::success();
}

/// Whether each step writes all that any does, and reads none of it before.
bool Overlapper::isRenewed(const Field &F, const Dependences &Deps) const {
  auto StepOf = [&](StatementId Id) {
    return dimensionOf(S.Statements[Id].Domain.space(), 0).as_map();
  };
  isl::map Unwritten = isl::map::from_domain_and_range(
      PointSpace(Grid.Axes.front()).bands(1).Values, F.Written);
  for (StatementId Id : Grid.Group)
    for (auto [At, O] : enumerate(S.Statements[Id].Ops)) {
      if (!O.isAccess() || O.Array != F.Source)
        continue;
      isl::map Elements = accessRelation(S, S.Statements[Id], O);
      if (O.K == Op::Kind::Store) {
        Unwritten = Unwritten.subtract(Elements.apply_domain(StepOf(Id)));
        continue;
      }
      isl::set Readers = Elements.intersect_range(F.Written).domain();
      for (const Dependence &D : Deps)
        if (D.K == Dependence::Kind::Flow && D.Sink == AccessId{Id, OpId(At)} &&
            is_contained(Grid.Group, D.Source.Stmt))
          Readers = Readers.subtract(
              D.Pairs
                  .intersect(
                      StepOf(D.Source.Stmt).apply_range(StepOf(Id).reverse()))
                  .range());
      if (!holds(Readers.intersect_params(S.Context).is_empty()))
        return false;
    }
  return holds(Unwritten.intersect_params(S.Context).is_empty());
}

Error Overlapper::findFields(const Dependences &Deps) {
  for (StatementId Id : Grid.Group) {
    const Statement &Stmt = S.Statements[Id];
    if (Stmt.setsErrno())
      return decline("a call may set errno");
    for (const Op &O : Stmt.Ops) {
      if (O.K != Op::Kind::Store ||
          S.Arrays[O.Array].Kind == Array::Storage::Local ||
          any_of(Fields, [&](const Field &F) { return F.Source == O.Array; }))
        continue;
      if (!Grid.Fields.contains(O.Array))
        return decline("an array beside the grid is written");
      isl::set None =
          isl::set::empty(accessRelation(S, Stmt, O).range().space());
      Fields.push_back(
          {O.Array, addArray(O.Array, "_tile"), O.Array, O, None, None});
    }
  }
  for (Field &F : Fields)
    for (StatementId Id : Grid.Group)
      for (const Op &O : S.Statements[Id].Ops)
        if (O.isAccess() && O.Array == F.Source)
          if (Error E = addAccess(F, Id, O))
            return E;
  for (Field &F : Fields) {
    if (Error E = measure(F))
      return E;
    if (!isRenewed(F, Deps))
      F.Shadow = addArray(F.Source, "_shadow");
  }
  return Error::success();
}

ArrayId Overlapper::addArray(ArrayId Like, StringRef Suffix) {
  const Array &Model = S.Arrays[Like];
  Array New{.Name = "_" + Model.Name + Suffix.str(),
            .Rank = Model.Rank,
            .ElementBytes = Model.ElementBytes};
  New.Strides.assign(New.Rank - 1, {int64_t(M.L1Bytes)});
  New.Strides.push_back({int64_t(New.ElementBytes)});
  S.Arrays.push_back(std::move(New));
  return S.Arrays.size() - 1;
}

void Overlapper::addArraysTo(Scop &Result) const {
  for (const Array &New : drop_begin(S.Arrays, Result.Arrays.size()))
    Result.Arrays.emplace_back(New).Kind = Array::Storage::Local;
}

/// Makes an access to the field one to its element in the array \p To.
void Overlapper::redirect(const Field &F, Op &Access, ArrayId To) const {
  Access.Array = To;
  if (To != F.Source)
    Access.Alignment =
        commonAlignment(Access.Alignment, S.Arrays[To].ElementBytes);
  if (To != F.Private)
    return;
  for (auto [Sub, Axis, Start] : zip(Access.Subscripts, F.Axes, F.Starts)) {
    Sub.Affine = Sub.Affine.add_constant(-Start);
    if (Axis)
      Sub.Affine = Sub.Affine.sub(
          parameterOn(Sub.Affine.domain_space(), tileOn(*Axis).First));
  }
}

isl::set Overlapper::inTile(const Field &F, const isl::set &Elements,
                            bool WithHalo) const {
  isl::set Result = Elements;
  isl::space Space = Elements.space();
  for (auto [Place, Axis, Start, Extent] :
       enumerate(F.Axes, F.Starts, F.Extents)) {
    if (!Axis)
      continue;
    const Box &Tile = tileOn(*Axis);
    isl::pw_aff X = dimensionOf(Space, Place);
    Result =
        Result
            .intersect(X.ge_set(parameterOn(Space, Tile.First)
                                    .add_constant(WithHalo ? Start : 0)))
            .intersect(X.le_set(
                parameterOn(Space, Tile.Last)
                    .add_constant(WithHalo ? Start + Extent - Tile.Size : 0)));
  }
  return Result;
}

bool Overlapper::addCopy(const Field &F, ArrayId From, ArrayId To,
                         const isl::set &Elements, Nest &Parent) const {
  Statement Copy{
      inTile(F, Elements, To == F.Private)
          .set_tuple_id(namedId(S.ctx(), "copy_to_" + S.Arrays[To].Name))};
  Copy.Position.resize(F.Axes.size() + 1);
  Copy.Location = S.Statements[Grid.Lead].Location;
  Op Load{
      .K = Op::Kind::Load, .Ty = F.Store.Ty, .Alignment = F.Store.Alignment};
  for (unsigned Place : seq(Copy.depth()))
    Load.Subscripts.push_back({dimensionOf(Copy.Domain.space(), Place)});
  Op Store = Load;
  Store.K = Op::Kind::Store;
  Store.Operands = {0};
  redirect(F, Load, From);
  redirect(F, Store, To);
  Copy.Ops = {Load, Store};

  Scop Alone = S;
  Alone.Statements = {Copy};
  return StepPlanner(Alone, 0, {}, M, Opts, Spent).addAll(Parent);
}

/// The rim is copied face by face: with the rest it would be a box without its
/// edges, whose many slanted bounds take isl seconds.
bool Overlapper::addFill(const Field &F, Nest &Parent) const {
  isl::set Rim =
      F.Touched.subtract(F.Written).intersect_params(S.Context).coalesce();
  return (F.Shadow == F.Source ||
          addCopy(F, F.Source, F.Private, F.Written, Parent)) &&
         all_of(disjuncts(Rim), [&](const isl::basic_set &Face) {
           return addCopy(F, F.Source, F.Private, Face, Parent);
         });
}

Nest Overlapper::overTiles(Nest Body) const {
  SmallVector<Loop, 3> Loops;
  for (const TimeBands &Cut : Cuts)
    Loops.push_back(Cut.Phases.front().Tiles);
  if (Opts.Target == Target::OpenMP) {
    Team T = teamFor(S, Grid, Loops.front(), Opts);
    T.Collapsed.append(std::next(Loops.begin()), Loops.end());
    return around(std::move(T), std::move(Body));
  }
  for (Loop &L : reverse(Loops))
    Body = around(std::move(L), std::move(Body));
  return Body;
}

std::optional<Nest> Overlapper::run(const Dependences &Deps) {
  for (StatementId Id : Grid.Group)
    for (Op &O : S.Statements[Id].Ops)
      for (const Field &F : Fields)
        if (O.isAccess() && O.Array == F.Source)
          redirect(F, O, F.Private);

  SmallVector<isl::set, 3> Points;
  for (const TimeBands &Cut : Cuts)
    Points.push_back(Cut.Phases.front().Points);
  std::optional<Nest> Steps = StepPlanner(S, Grid.Group, Deps, M, Opts, Spent)
                                  .planTile(Grid, Points, sizesFor(S, Grid, M));
  Nest Compute{Sequence()}, Publish{Sequence()};
  if (!Steps ||
      !all_of(Fields, [&](const Field &F) { return addFill(F, Compute); }))
    return std::nullopt;
  Compute.Children.push_back(std::move(*Steps));
  for (const Field &F : Fields)
    if (!addCopy(F, F.Private, F.Shadow, F.Written, Compute) ||
        (F.Shadow != F.Source &&
         !addCopy(F, F.Shadow, F.Source, F.Written, Publish)))
      return std::nullopt;

  TimeTiles Root{Tiling::Overlapped, M.L2Bytes / Sizes.PointBytes};
  Root.Sizes = byDimension(Sizes, Grid);
  for (const Field &F : Fields) {
    Compute = around(Buffer{F.Private, F.Extents}, std::move(Compute));
    if (F.Shadow == F.Source)
      continue;
    Shadow &Own = Root.Shadows.emplace_back(Shadow{F.Shadow});
    for (unsigned Place : seq<unsigned>(F.Axes.size()))
      Own.Subscripts.push_back(
          F.Written.apply(dimensionOf(F.Written.space(), Place).as_map()));
  }
  Nest Band = around(Sequence(), overTiles(std::move(Compute)));
  Band.Children.push_back(overTiles(std::move(Publish)));
  return around(std::move(Root), around(Cuts.front().Bands, std::move(Band)));
}

Expected<Nest> poly::planOverlapped(Scop &S, const Stencil &Grid,
                                    const Dependences &Deps, const Machine &M,
                                    const Options &Opts, const Budget &Spent) {
  if (Grid.Axes.size() < Grid.Rank ||
      any_of(Grid.Axes, [](const GridAxis &A) { return !A.Behind; }))
    return decline("the sweep works in place");
  if (any_of(Grid.Axes, std::mem_fn(&GridAxis::IsFolded)))
    return decline("a periodic grid's halo lies at its other end");
  Overlapper Worker(S, Grid, M, Opts, Spent);
  if (Error E = Worker.findFields(Deps))
    return E;
  std::optional<Nest> N = Worker.run(Deps);
  if (!N)
    return decline("a step keeps too many scalars alive");
  Worker.addArraysTo(S);
  return std::move(*N);
}
