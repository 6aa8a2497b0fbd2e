//===- RegisterTiling.cpp - Blocks that run from registers ----------------===//
//
// Within a permutable band a block may run depth by depth, so any range of
// depths can be set apart. In a factorization, the block at (I, J) has
//
//   k < min(I, J):   only updates, which touch nothing else in the block
//   k >= min(I, J):  a few depths with divisions and triangular borders
//
// The first range is steady, and is a plain product whatever nest it is from.
//
//===----------------------------------------------------------------------===//

#include "poly/Transform/RegisterTiling.h"
#include "poly/Support/IslUtils.h"

using namespace llvm;
using namespace poly;

namespace {

enum Dimension : uint8_t { DepthAt, RowAt, LaneAt };

class Shaper {
public:
  Shaper(const Part &P, const Member &M, const Kernel &K, RegisterTile &T);

  bool run();

private:
  isl::aff coordinate(const Axis *A, const Member &Of) const;
  isl::map position(const Member &Of) const;
  isl::aff onLine(const isl::aff &Function, const isl::aff &Depth,
                  const isl::aff &Row, const isl::aff &Lane) const;
  isl::aff corner(const Box &Block, int64_t Offset) const;
  bool sortConstraints(const isl::basic_set &Points);
  isl::set depthsFrom(int64_t Offset) const;
  isl::set overwrittenResults() const;
  isl::set blockedDepths(const isl::set &Started) const;

  const Part &P;
  const Member &M;
  const Kernel &K;
  RegisterTile &T;
  SmallVector<RowId, 3> Own;
  isl::space Line;
  isl::aff X;
  /// { [depth] -> [x] }: at least zero from the first rectangular depth on.
  SmallVector<isl::aff> Starts;
  /// { [depth] }: rectangular in a block that is full.
  isl::set Full;
  /// Whether the rows or lanes of a block differ in their depths.
  bool IsSlanted = false;
};

} // namespace

static SmallVector<RowId, 3> rowsOf(const Kernel &K) {
  SmallVector<RowId, 3> Result;
  for (const Axis *A : {K.Depth, K.Rows, K.Lanes})
    if (A)
      Result.push_back(A->Row);
  return Result;
}

Shaper::Shaper(const Part &P, const Member &M, const Kernel &K, RegisterTile &T)
    : P(P), M(M), K(K), T(T), Own(rowsOf(K)), Line(P.env().S.ctx(), 0, 1),
      X(dimensionOf(Line, 0)) {}

isl::aff Shaper::coordinate(const Axis *A, const Member &Of) const {
  return A ? P.coordinate(A->Row, Of.Id) : constantOn(Of.Instances.space(), 0);
}

/// { Stmt[i] -> [depth, row, lane] }
isl::map Shaper::position(const Member &Of) const {
  return coordinate(K.Depth, Of)
      .as_map()
      .flat_range_product(coordinate(K.Rows, Of).as_map())
      .flat_range_product(coordinate(K.Lanes, Of).as_map())
      .intersect_domain(P.narrowed(Of, Own));
}

/// Puts three functions of { [x] } in place of depth, row and lane.
isl::aff Shaper::onLine(const isl::aff &Function, const isl::aff &Depth,
                        const isl::aff &Row, const isl::aff &Lane) const {
  return compose(
      Function,
      isl::multi_aff(Depth).flat_range_product(Row).flat_range_product(Lane));
}

isl::aff Shaper::corner(const Box &Block, int64_t Offset) const {
  return parameterOn(Line, Block.First).add_constant(Offset);
}

/// Constraints on the depth bound the rectangular range, at the block's worst
/// corner. The others cut the block's face, and become masks.
bool Shaper::sortConstraints(const isl::basic_set &Points) {
  isl::space Space = Points.space();
  isl::set Face = isl::set::universe(Space);
  T.Rectangular = Full = isl::set::universe(Line);
  for (const isl::aff &Constraint : inequalities(Points)) {
    auto Slopes = coefficients(Constraint);
    if (!Slopes)
      return false;
    auto [ByDepth, ByRow, ByLane] =
        std::tie((*Slopes)[DepthAt], (*Slopes)[RowAt], (*Slopes)[LaneAt]);
    isl::aff Worst =
        onLine(Constraint, X, corner(T.RowBox, ByRow < 0 ? T.RowCount - 1 : 0),
               corner(T.LaneBox, ByLane < 0 ? T.laneCount() - 1 : 0));
    Full = Full.intersect(whereNonNegative(Worst));
    IsSlanted |= ByDepth && (ByRow || ByLane);
    if (ByDepth > 0)
      Starts.push_back(Worst);
    if (ByDepth)
      T.Rectangular = T.Rectangular.intersect(whereNonNegative(Worst));
    else if (std::abs(ByRow) > 1 || std::abs(ByLane) > 1)
      return false; // The face's rows or lanes could have holes.
    else
      Face = Face.intersect(whereNonNegative(Constraint));
  }

  isl::aff Row = dimensionOf(Space, RowAt), Lane = dimensionOf(Space, LaneAt);
  Face = Face.intersect(withinBox(Row, T.RowBox))
             .intersect(withinBox(Lane, T.LaneBox));
  T.KernelRows = Face.apply(Row.as_map());
  T.KernelLanes = Face.apply(Lane.as_map());
  T.KernelLanesOfRow =
      Face.intersect(withinBox(Row, {T.At.Row, T.At.Row})).apply(Lane.as_map());
  return all_of(ArrayRef({T.KernelRows, T.KernelLanes, T.KernelLanesOfRow}),
                [](const isl::set &Values) {
                  return disjuncts(Values).size() == 1 &&
                         holds(withoutDivisions(Values).is_subset(Values));
                });
}

/// { [depth] }: from \p Offset past the start of the rectangular range on.
isl::set Shaper::depthsFrom(int64_t Offset) const {
  isl::set Result = isl::set::universe(Line);
  isl::multi_aff Earlier = X.add_constant(-Offset);
  for (const isl::aff &Start : Starts)
    Result = Result.intersect(whereNonNegative(compose(Start, Earlier)));
  return Result;
}

/// The kernel's instances in which another of their stores meets a result that
/// a register would hold. Dependences do not look within an instance.
isl::set Shaper::overwrittenResults() const {
  const Statement &Stmt = *M.Stmt;
  isl::set Found = isl::set::empty(M.Instances.space());
  for (auto [Result, Moves] : zip(Stmt.Ops, K.Depth->Motions)) {
    if (Result.K != Op::Kind::Store || Moves.Path != Motion::Walk::Still)
      continue;
    for (const Op &O : Stmt.Ops)
      if (O.K == Op::Kind::Store && O.Array == Result.Array &&
          !offsetBetween(Result, O))
        Found = Found.unite(accessRelation(P.env().S, Stmt, Result)
                                .intersect(accessRelation(P.env().S, Stmt, O))
                                .domain());
  }
  return Found;
}

/// { [depth] }: of kernel instances that must wait for work of the same block
/// at a depth in \p Started, other than their own accumulation.
isl::set Shaper::blockedDepths(const isl::set &Started) const {
  auto InBlock = [&](const Member &Of) {
    isl::set Result = P.narrowed(Of, Own);
    for (const auto &[A, Block] :
         {std::pair(K.Rows, T.RowBox), {K.Lanes, T.LaneBox}}) {
      isl::pw_aff Value = coordinate(A, Of);
      isl::pw_aff First = parameterOn(Of.Instances.space(), Block.First);
      Result = Result.intersect(Value.ge_set(First))
                   .intersect(Value.sub(First).lt_set(
                       constantOn(Of.Instances.space(), Block.Size)));
    }
    return Result;
  };

  isl::set Blocked = overwrittenResults()
                         .intersect(InBlock(M))
                         .apply(coordinate(K.Depth, M).as_map())
                         .intersect(Started);
  for (const Dependence &D : P.dependences()) {
    if (D.Sink.Stmt != M.Id)
      continue;
    isl::map Pairs = D.Pairs;
    if (D.IsUpdate && K.Depth->Motions[D.Sink.Op].Path == Motion::Walk::Still) {
      Dependence Inner = D;
      for (RowId Id : drop_begin(Own))
        Inner.Pairs = P.level(Inner, Id);
      Pairs = Pairs.subtract(Inner.Pairs);
    }
    const Member &Source = *find_if(
        P.members(), [&](const Member &Of) { return Of.Id == D.Source.Stmt; });
    isl::set Late =
        Started.preimage(isl::multi_aff(coordinate(K.Depth, Source)));
    Blocked =
        Blocked.unite(Pairs.intersect_domain(InBlock(Source).intersect(Late))
                          .intersect_range(InBlock(M))
                          .range()
                          .apply(coordinate(K.Depth, M).as_map()));
  }
  return withoutDivisions(Blocked).coalesce();
}

bool Shaper::run() {
  isl::map Position = position(M);
  auto Points = disjuncts(Position.range().coalesce());
  if (Points.size() != 1 || !sortConstraints(Points.front()))
    return false;

  isl::pw_multi_aff Instance = Position.reverse().as_pw_multi_aff();
  for (int Counter : seq(static_cast<int>(M.Stmt->depth()))) {
    std::optional<isl::aff> Value = onlyPiece(bindDimensions(
        Instance.at(Counter), {T.At.Depth, T.At.Row, T.At.Lane}));
    if (!Value)
      return false;
    T.Counters.push_back(*Value);
  }

  // Work that leads into the first depths is done before the steady range.
  int64_t Long = std::min<int64_t>(32, (K.Depth->Extent.value_or(64) - 1) / 2);
  for (int64_t Skipped : {0, 1, 2}) {
    isl::set Started = depthsFrom(Skipped);
    T.Blocked = T.Ordered ? isl::set::empty(Line) : blockedDepths(Started);
    isl::set Reached = Full.intersect(depthsFrom(Skipped + Long))
                           .subtract(T.Blocked.apply(isl::map::lex_le(Line)));
    bool FitsDomain = !holds(Full.is_empty());
    if (FitsDomain ? !holds(Reached.is_empty()) : holds(T.Blocked.is_empty())) {
      T.Rectangular = T.Rectangular.intersect(Started);
      T.IsComplete = T.MasksEdges && P.members().size() == 1 && !IsSlanted &&
                     !Skipped && holds(T.Blocked.is_empty());
      return true;
    }
  }
  return false;
}

/// Whether no store comes between two rows' or lanes' reads of \p Packed.
static bool isSameAlong(const Part &P, const Member &M, OpId Packed,
                        const Axis &Along) {
  SmallVector<OpId> Needed = neededOps(*M.Stmt, Packed);
  Dependence Neighbours{.Source = {M.Id}, .Sink = {M.Id}};
  Neighbours.Pairs = isl::map::from_domain_and_range(M.Instances, M.Instances);
  for (const auto &[Id, Tile] : P.boxes())
    if (Tile.Size == 1)
      Neighbours.Pairs = P.level(Neighbours, Id);
  for (const Axis &Other : M.Axes)
    if (Other.Row != Along.Row)
      Neighbours.Pairs = P.level(Neighbours, Other.Row);

  return all_of(P.dependences(), [&](const Dependence &D) {
    return D.Sink.Stmt != M.Id || !is_contained(Needed, D.Sink.Op) ||
           holds(D.Pairs.apply_range(Neighbours.Pairs)
                     .intersect_params(P.env().S.Context)
                     .is_subset(D.Pairs));
  });
}

std::optional<RegisterTile> poly::shapeBlocks(Part P, const Kernel &K,
                                              const std::string &Suffix) {
  SmallVector<Loop, 0> Repeats;
  for (const Axis *A : K.Repeats) {
    std::string Name = "_repeat" + Suffix + "_" + std::to_string(A->Row);
    Repeats.push_back({.Tile = {Name, Name}});
    P = P.inside(A->Row, Repeats.back().Tile);
  }
  const Member &M = P.lead();
  auto Step = [&](const Axis *A) {
    return A ? A->Step : Direction(M.Stmt->depth());
  };
  auto Ends = [&](const char *Name, int64_t Size) {
    return Box{Name + Suffix + "first", Name + Suffix + "last", Size};
  };
  RegisterTile T{M,          Step(K.Depth), Step(K.Rows), Step(K.Lanes),
                 K.RowCount, K.Vectors,     K.Width};
  T.At = {"_depth" + Suffix, "_row" + Suffix, "_lane" + Suffix};
  T.RowBox = Ends("_rows", K.RowCount);
  T.LaneBox = Ends("_lanes", K.laneCount());
  T.KernelRest = Ends("_own", 0);
  T.OtherRest = Ends("_other", 0);
  T.Repeats = std::move(Repeats);
  T.Ordered = K.Recurs;
  if (K.crossesRows(*M.Stmt))
    T.LookAhead = K.rowsAtOnce(*M.Stmt);
  T.MasksEdges =
      K.Width > 1 && !K.Recurs && all_of(enumerate(M.Stmt->Ops), [&](auto O) {
        return !O.value().isAccess() ||
               !K.Lanes->Motions[O.index()].isContiguous() ||
               P.env().M.masks(sizeInBytes(O.value().Ty));
      });
  if (!Shaper(P, M, K, T).run())
    return std::nullopt;

  copy_if(K.LanePacks, std::back_inserter(T.LanePacks),
          [&](OpId Id) { return isSameAlong(P, M, Id, *K.Rows); });
  copy_if(K.RowPacks, std::back_inserter(T.RowPacks),
          [&](OpId Id) { return isSameAlong(P, M, Id, *K.Lanes); });
  return T;
}

std::optional<Part> poly::placeBlocks(const Part &P, const Kernel &K,
                                      RegisterTile &T) {
  isl::space Line(P.env().S.ctx(), 0, 1);
  auto Values = [&](const Part &In, const Axis *A) {
    return A ? In.values(A->Row)
             : isl::set::universe(Line).fix_si(isl::dim::set, 0, 0);
  };
  T.AllDepths = Values(P, K.Depth);
  T.AllLanes = Values(P, K.Lanes);
  Part Block = P;
  for (auto [A, L] : zip(K.Repeats, T.Repeats)) {
    L.Values = Values(Block, A);
    Block = Block.inside(A->Row, L.Tile);
  }
  T.AllRows = Values(Block, K.Rows);
  if (K.Rows)
    Block = Block.inside(K.Rows->Row, T.RowBox);
  T.LanesOfRows = Values(Block, K.Lanes);
  if (K.Lanes)
    Block = Block.inside(K.Lanes->Row, T.LaneBox);
  T.DepthsOfBlock = Values(Block, K.Depth);

  if (!T.LanePacks.empty() || !T.RowPacks.empty()) {
    T.DepthLimit = P.boxes().lookup(K.Depth->Row).Size;
    T.LaneLimit = P.boxes().lookup(K.Lanes->Row).Size;
  }

  if (T.IsComplete)
    return std::nullopt;
  return Block.rest(K.Depth->Row, T.Kernel.Id).restrict([&](const Member &M) {
    return withinBox(P.coordinate(K.Depth->Row, M.Id),
                     M.Id == T.Kernel.Id ? T.KernelRest : T.OtherRest);
  });
}
