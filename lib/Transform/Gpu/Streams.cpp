//===- Streams.cpp - Time tiles that stream through registers -------------===//
//
// The statements of several steps form a chain of stages, each of which makes
// new versions of some fields from older ones.
//
//===----------------------------------------------------------------------===//

#include "poly/Transform/Gpu/Streams.h"
#include "poly/Support/Decline.h"
#include "poly/Support/IslUtils.h"
#include "poly/Transform/Gpu/Kernels.h"
#include "poly/Transform/Gpu/Portability.h"

#include <numeric>

using namespace llvm;
using namespace poly;
using namespace poly::gpu;

using Cell = StreamKernel::Cell;
using VersionId = StreamKernel::VersionId;

static constexpr unsigned MaxStages = 12, MaxPeriod = 4, MaxReach = 8;

namespace {

/// An access at a constant distance from the cell that its statement writes.
struct GridAccess {
  Cell Offset;
  /// Its leading subscripts in each step of the period.
  SmallVector<SmallVector<int64_t, 1>, 2> Levels;
};

struct Sweep {
  const Member *M;
  /// { Stmt[i] -> [step, cell] }, and its cells.
  isl::map Places;
  isl::set Cells;
  unsigned Area = 0;
  SmallVector<isl::pw_aff, 4> Counters;
  std::map<OpId, GridAccess> Accesses;
};

class Streamer {
public:
  Streamer(const Part &P, Tiling Shape) : P(P), S(P.env().S), Shape(Shape) {}

  Expected<Step> run();

private:
  Error orderSweeps();
  Error findArea(Sweep &W);
  std::optional<GridAccess> onGrid(const Sweep &W, const Op &O) const;
  Error findAccesses(Sweep &W);
  StreamKernel chain(unsigned Steps) const;
  void findScratch(StreamKernel &K) const;
  Error findFronts();
  std::optional<StreamKernel> withSteps(unsigned Steps, Room Size) const;
  std::optional<StreamKernel> tallest() const;

  const Part &P;
  const Scop &S;
  Tiling Shape;
  SmallVector<GridAxis, 3> Axes;
  /// What all heights of tile share.
  StreamKernel Common;
  int64_t FirstStep = 0;
  /// A multiple of the steps after which any time level comes round again.
  unsigned Period = 1;
  std::vector<Sweep> Sweeps;
  /// The cells of each of the kernel's areas.
  std::vector<isl::set> Areas;
  SmallDenseSet<ArrayId> Written;
};

} // namespace

Error Streamer::orderSweeps() {
  Expected<SmallVector<const Member *>> Ordered = sweepsOf(P);
  if (!Ordered)
    return Ordered.takeError();
  Common.Time = valuesOf(P.lead().Instances, 0);
  for (const Member &M : P.members())
    Common.Time = Common.Time.unite(valuesOf(M.Instances, 0));
  Common.Time = boxAround(withoutDivisions(Common.Time.coalesce()));
  Common.Rank = P.lead().Axes.size() - 1;
  std::optional<int64_t> First = toInteger(Common.Time.dim_min_val(0));
  if (!First || First != toInteger(Common.Time.lexmin().dim_max_val(0)) ||
      Common.Rank < 1 || Common.Rank > 3)
    return decline("the loops are not steps over one to three dimensions");
  FirstStep = *First;

  for (const Member *M : *Ordered) {
    if (!isSpeculatable(*M->Stmt))
      return decline("a statement may fail on the edge of a halo");
    Sweeps.push_back({M});
    for (const Op &O : M->Stmt->Ops)
      if (O.K == Op::Kind::Store)
        Written.insert(O.Array);
  }
  return Error::success();
}

/// A statement's cell is given by the last subscripts of its store.
Error Streamer::findArea(Sweep &W) {
  const Statement &Stmt = *W.M->Stmt;
  ArrayRef<Subscript> Stored = Stmt.Ops.back().Subscripts;
  if (Stored.size() < Common.Rank)
    return decline("a result does not lie on the grid", Stmt.Location);
  isl::set Domain = W.M->Instances.intersect_params(S.Context);
  W.Places = dimensionOf(Domain.space(), 0).as_map().intersect_domain(Domain);
  SmallVector<std::string> Names{StreamKernel::StepName.str()};
  for (auto [Dimension, Sub] : enumerate(Stored.take_back(Common.Rank))) {
    W.Places = W.Places.flat_range_product(Sub.Affine.as_map());
    Names.push_back(StreamKernel::cellName(Dimension));
  }

  isl::set Points = W.Places.range();
  W.Cells = Points.project_out(isl::dim::set, 0, 1).coalesce();
  isl::set Box = Common.Time.add_dims(isl::dim::set, Common.Rank);
  StreamKernel::Area Ends;
  for (int Dimension : seq<int>(Common.Rank)) {
    isl::pw_aff First = W.Cells.dim_min(Dimension).coalesce();
    isl::pw_aff Last = W.Cells.dim_max(Dimension).coalesce();
    isl::pw_aff Place = dimensionOf(Box.space(), Dimension + 1);
    Box = Box.intersect(Place.ge_set(First.insert_domain(Box.space())))
              .intersect(Place.le_set(Last.insert_domain(Box.space())));
    Ends.IsThin |= holds(First.ne_set(Last).is_empty());
    // Where there are no cells, the ends are one and zero.
    isl::pw_aff Zero = constantOn(First.domain_space(), 0);
    Ends.First.push_back(
        First.add_constant(-1).union_add(Zero).add_constant(1).gist(S.Context));
    Ends.Last.push_back(Last.union_add(Zero).gist(S.Context));
  }
  if (!holds(W.Places.is_injective()) || !holds(Box.is_subset(Points)))
    return decline("a statement does not cover one box in every step",
                   Stmt.Location);

  W.Area = find_if(Areas,
                   [&](const isl::set &Known) {
                     return holds(Known.is_equal(W.Cells));
                   }) -
           Areas.begin();
  if (W.Area == Areas.size()) {
    Areas.push_back(W.Cells);
    Common.Areas.push_back(std::move(Ends));
  }

  isl::pw_multi_aff Inverse = W.Places.reverse().as_pw_multi_aff();
  for (int Counter : seq<int>(Stmt.depth()))
    W.Counters.push_back(
        bindDimensions(Inverse.at(Counter).gist(Points), Names));
  return Error::success();
}

std::optional<GridAccess> Streamer::onGrid(const Sweep &W, const Op &O) const {
  if (O.Subscripts.size() < Common.Rank)
    return std::nullopt;
  isl::set Domain = W.Places.domain();
  auto ValueOn = [](const isl::set &Where, const isl::pw_aff &Function) {
    isl::set Values = Where.apply(Function.as_map()).project_out_all_params();
    return holds(Values.is_singleton()) ? toInteger(Values.dim_max_val(0))
                                        : std::nullopt;
  };

  GridAccess Found{};
  ArrayRef<Subscript> Own = O.Subscripts;
  ArrayRef<Subscript> Stored = W.M->Stmt->Ops.back().Subscripts;
  for (auto [Dimension, At, Centre] :
       enumerate(Own.take_back(Common.Rank), Stored.take_back(Common.Rank))) {
    std::optional<int64_t> Offset = constantValue(At.Affine.sub(Centre.Affine));
    if (!Offset)
      Offset = ValueOn(Domain, At.Affine.sub(Centre.Affine));
    if (!Offset || std::abs(*Offset) > MaxReach)
      return std::nullopt;
    Found.Offset[Common.axisOf(Dimension)] = int(*Offset);
  }

  isl::aff Step = dimensionOf(Domain.space(), 0);
  for (unsigned Length : seq(1U, MaxPeriod + 1)) {
    bool Repeats = true;
    Found.Levels.assign(Length, {});
    for (auto [Phase, Level] : enumerate(Found.Levels))
      for (const Subscript &Sub : Own.drop_back(Common.Rank)) {
        isl::pw_aff Rest =
            Step.add_constant(-FirstStep - int64_t(Phase)).mod(Length);
        std::optional<int64_t> Value = ValueOn(
            Domain.intersect(Rest.eq_set(constantOn(Domain.space(), 0))),
            Sub.Affine);
        Repeats &= Value.has_value();
        Level.push_back(Value.value_or(0));
      }
    if (Repeats)
      return Found;
  }
  return std::nullopt;
}

Error Streamer::findAccesses(Sweep &W) {
  for (auto [Id, O] : enumerate(W.M->Stmt->Ops)) {
    if (!O.isAccess())
      continue;
    std::optional<GridAccess> Found = onGrid(W, O);
    if (Found && (O.K == Op::Kind::Load || Found->Offset == Cell{})) {
      Period = std::lcm<unsigned>(Period, Found->Levels.size());
      W.Accesses[Id] = *Found;
    } else if (Written.contains(O.Array) || O.Guard) {
      return decline("an access is not at a fixed distance on the grid",
                     W.M->Stmt->Location);
    }
  }
  return Error::success();
}

StreamKernel Streamer::chain(unsigned Steps) const {
  StreamKernel K = Common;
  K.Steps = K.Advance = Steps;
  auto FieldOf = [&](const Op &O, ArrayRef<int64_t> Level) {
    for (auto [Id, Known] : enumerate(K.Fields))
      if (Known.Array == O.Array && ArrayRef(Known.Level) == Level)
        return unsigned(Id);
    VersionId Initial = K.Versions.size();
    K.Versions.push_back({unsigned(K.Fields.size())});
    K.Fields.push_back({O.Array, to_vector<1>(Level), O.Ty, Initial, Initial});
    return K.Versions.back().Field;
  };

  for (unsigned Step : seq(Steps))
    for (const Sweep &W : Sweeps) {
      StreamKernel::Stage Next{W.M->Stmt, W.Counters, W.Area, Step};
      for (const auto &[Id, Access] : W.Accesses) {
        const Op &O = Next.Stmt->Ops[Id];
        unsigned Own = FieldOf(O, Access.Levels[Step % Access.Levels.size()]);
        StreamKernel::Field &F = K.Fields[Own];
        Next.Uses[Id] = {F.Final, Access.Offset};
        if (O.K != Op::Kind::Store)
          continue;
        F.Final = Next.Makes[Id] = K.Versions.size();
        K.Versions.push_back({Own});
        if (!is_contained(F.Writers, W.Area))
          F.Writers.push_back(W.Area);
      }
      K.Stages.push_back(std::move(Next));
    }
  return K;
}

/// A field is scratch if the first step overwrites, unread, all that any
/// writes.
void Streamer::findScratch(StreamKernel &K) const {
  for (StreamKernel::Field &F : K.Fields) {
    F.IsScratch = !F.Writers.empty() && all_of(F.Writers, [&](unsigned Area) {
      return holds(Areas[Area].is_subset(Areas[F.Writers[0]]));
    });
    for (const StreamKernel::Stage &Each : K.Stages)
      for (const auto &[Id, Used] : Each.Uses)
        if (Used.Version == F.Initial)
          F.IsScratch &= Each.Makes.contains(Id) && !Each.Step &&
                         !Each.Stmt->Ops[Id].Guard;
  }
}

/// Tiles that do not overlap are cut along the fronts, on every axis.
Error Streamer::findFronts() {
  Expected<Stencil> Grid = stencilOf(P);
  if (!Grid)
    return Grid.takeError();
  auto LiesOnCells = [&](const GridAxis &A) {
    return A.Behind && all_of(Sweeps, [&](const Sweep &W) {
             ArrayRef<Subscript> Stored = W.M->Stmt->Ops.back().Subscripts;
             return constantValue(A.Places.at(W.M->Id).sub(
                        Stored.take_back(Common.Rank)[A.Dimension].Affine)) ==
                    0;
           });
  };
  if (Grid->Rank != Common.Rank || Grid->Axes.size() != Common.Rank ||
      !all_of(Grid->Axes, LiesOnCells))
    return decline("a step's values travel any distance along some axis");
  Axes = std::move(Grid->Axes);
  return Error::success();
}

std::optional<StreamKernel> Streamer::withSteps(unsigned Steps,
                                                Room Size) const {
  StreamKernel K = chain(Steps);
  SmallVector<StatementId> Order;
  for (const Sweep &W : Sweeps)
    Order.push_back(W.M->Id);
  if (!fitBlock(K, Shape, Size) ||
      (Shape != Tiling::Overlapped && !cutStream(K, Axes, Order, Shape)))
    return std::nullopt;
  findScratch(K);
  return K;
}

std::optional<StreamKernel> Streamer::tallest() const {
  // Both halves of a hexagon start on the same time level.
  unsigned Granule = Period * (Shape == Tiling::Hexagonal ? 2 : 1);
  unsigned Most =
      std::max<size_t>(1, MaxStages / Sweeps.size() / Granule) * Granule;
  for (Room Size : {Room::Ample, Room::Tight})
    for (unsigned Steps = Most; Steps > 1; Steps -= Granule)
      if (std::optional<StreamKernel> K = withSteps(Steps, Size))
        return K;
  // The sweeps of one step may still share their planes.
  if (Shape == Tiling::Overlapped && Period == 1 && Sweeps.size() > 1)
    return withSteps(1, Room::Ample);
  return std::nullopt;
}

static bool mixesTypes(const StreamKernel &K) {
  return any_of(K.Stages, [&](const StreamKernel::Stage &Each) {
    return any_of(Each.Uses, [&](const auto &Used) {
      return Each.Stmt->Ops[Used.first].Ty != K.typeOf(Used.second.Version);
    });
  });
}

Expected<Step> Streamer::run() {
  if (Error E = orderSweeps())
    return E;
  for (Sweep &W : Sweeps) {
    if (Error E = findArea(W))
      return E;
    if (Error E = findAccesses(W))
      return E;
  }

  if (Shape != Tiling::Overlapped)
    if (Error E = findFronts())
      return E;

  if (mixesTypes(chain(Period)))
    return decline("a grid is accessed as more than one type");
  std::optional<StreamKernel> K = tallest();
  if (!K)
    return decline("the planes of two steps do not fit in the registers");

  // A stage takes as long whether its step exists or not.
  unsigned Lower = alignTo(std::max(2U, K->Steps / 3), Period);
  if (Shape == Tiling::Overlapped && 2 * Lower <= K->Steps)
    if (std::optional<StreamKernel> Rest = withSteps(Lower, Room::Ample))
      K->Rest = std::make_shared<StreamKernel>(std::move(*Rest));
  Step Mapped{std::move(*K)};
  weighTimeLoop(Mapped, P);
  return Mapped;
}

Expected<Step> gpu::streamedTiles(const Part &P, Tiling Shape) {
  return Streamer(P, Shape).run();
}
