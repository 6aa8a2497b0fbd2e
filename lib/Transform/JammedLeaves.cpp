//===- JammedLeaves.cpp - What a jammed block runs ------------------------===//

#include "poly/Transform/JammedLeaves.h"
#include "poly/Support/IslLoops.h"
#include "poly/Transform/KernelCost.h"
#include "poly/Transform/Ownership.h"

#include "llvm/ADT/SmallVectorExtras.h"

using namespace llvm;
using namespace poly;

static constexpr unsigned MaxLeaves = 40, MaxOps = 400;

namespace {

/// A convex piece of a member.
struct Convex {
  const Member *Of;
  Ownership Owner;
  /// Its instances, and the same without what all points have in common.
  isl::set Instances, Own;
  unsigned Leaf = 0;
};

class LeafFinder {
public:
  LeafFinder(const Part &P, Jamming &J)
      : P(P), S(P.env().S), J(J), T(std::get<JammedNest>(J.Shape.Node)),
        LaneAt(J.Order.size() - 1),
        RepeatsAt(J.Order.size() - 1 - bool(J.K.Rows) - T.Repeats.size()) {}

  bool run();

private:
  using Filter = function_ref<isl::set(const Convex &)>;

  bool findPieces();
  bool findPoints();
  bool addLeaf(Convex &C);
  void addPacks(const Convex &C, JammedNest::Leaf &Leaf) const;
  bool addBreaks(const Convex &C, JammedNest::Leaf &Leaf);
  bool findResults();
  bool keepScalar(ArrayId Local);
  bool keepElement(const Convex &Lead, OpId Store);
  isl::set atCorner(const Convex &C, isl::set Instances, unsigned Fixed) const;
  Nest inSourceOrder(ArrayRef<Convex> Sorted, unsigned Depth,
                     Filter Instances) const;

  const Part &P;
  const Scop &S;
  Jamming &J;
  JammedNest &T;
  /// Dimensions of the points.
  unsigned LaneAt, RepeatsAt;
  std::vector<Convex> Pieces;
};

} // namespace

SmallVector<OpId, 2> poly::packsOf(const Part &P, const Statement &Stmt,
                                   ArrayRef<Motion> Down,
                                   ArrayRef<Motion> Across) {
  return findPacks(Stmt, [&](OpId Id) {
    return Across[Id].Varies && !Down[Id].Varies &&
           !needsWrittenArray(P, Stmt, Id);
  });
}

bool LeafFinder::findPieces() {
  size_t Ops = 0;
  for (const Member &M : P.members()) {
    SmallVector<isl::aff> Coordinates;
    for (RowId Id : J.Order)
      if (P.env().Candidates[Id].contains(M.Id))
        Coordinates.push_back(P.coordinate(Id, M.Id));
    std::optional<Ownership> Owner = Ownership::of(*M.Stmt, Coordinates);
    if (!Owner || Owner->size() != J.Order.size() || !fitsBlocks(S, *M.Stmt) ||
        any_of(Pieces, [&](const Convex &Known) {
          return !Known.Owner.agreesWith(*Owner);
        }))
      return false;
    isl::set Instances = M.Instances.intersect_params(S.Context);
    for (const isl::basic_set &Each :
         disjuncts(isl::manage(isl_set_make_disjoint(Instances.release())))) {
      Pieces.push_back({&M, *Owner, Each});
      Ops += M.Stmt->Ops.size();
    }
  }
  stable_sort(Pieces, [](const Convex &A, const Convex &B) {
    return A.Of->Stmt->Position < B.Of->Stmt->Position;
  });
  return !Pieces.empty() && Pieces.size() <= MaxLeaves && Ops <= MaxOps;
}

static isl::set pointsOf(const Convex &C) {
  return C.Instances.apply(C.Owner.point().as_map());
}

bool LeafFinder::findPoints() {
  isl::set All = pointsOf(Pieces.front());
  for (const Convex &C : drop_begin(Pieces))
    All = All.unite(pointsOf(C));
  isl::basic_set Hull = withoutDivisions(All).unshifted_simple_hull();
  J.Points = Hull;
  // All rows of blocks have the same lanes, so that they can share packs.
  return isl_set_is_bounded(J.Points.get()) == isl_bool_true &&
         all_of(inequalities(Hull), [&](const isl::aff &Bound) {
           auto Slopes = coefficients(Bound);
           return Slopes &&
                  (!(*Slopes)[LaneAt] || count_if(*Slopes, identity()) == 1);
         });
}

/// A constraint that ties a row or a lane to anything but the edge of the
/// points cuts them into runs that are alike. A window has few of those.
bool LeafFinder::addBreaks(const Convex &C, JammedNest::Leaf &Leaf) {
  auto Convexes = disjuncts(C.Own);
  if (Convexes.size() != 1)
    return false;
  isl::space Space = C.Own.space();
  auto Constraints = inequalities(Convexes.front());
  auto Involves = [&](const isl::aff &Constraint, unsigned Dimension) {
    return involvesDimension(Constraint, C.Owner.counter(Dimension));
  };
  isl::set Fixed = isl::set::universe(Space), Lanes = Fixed, Inner = Fixed;
  for (unsigned Dimension : seq(LaneAt - bool(J.K.Rows)))
    Fixed =
        Fixed.intersect(withinBox(C.Owner.coordinate(Dimension),
                                  {J.Names[Dimension], J.Names[Dimension]}));
  for (const isl::aff &Constraint : Constraints)
    if (none_of(seq(LaneAt + 1),
                [&](unsigned D) { return Involves(Constraint, D); }))
      Inner = Inner.intersect(whereNonNegative(Constraint));

  bool IsNarrower = false;
  for (const isl::aff &Constraint : Constraints) {
    auto Slopes = coefficients(Constraint);
    bool ByLane = Involves(Constraint, LaneAt);
    if (!Slopes || (ByLane && any_of(seq(LaneAt), [&](unsigned Dimension) {
                      return Involves(Constraint, Dimension);
                    })))
      return false;
    if (!ByLane && !(J.K.Rows && Involves(Constraint, LaneAt - 1)))
      continue;
    bool ByInner = false;
    for (const Axis &A : C.Of->Axes)
      if (auto Counter = onlyCounter(A.Step);
          Counter && C.Owner.isInner(*Counter) && (*Slopes)[*Counter]) {
        if (P.steps(A) > WidestWindow)
          return false;
        ByInner = true;
      }

    unsigned Dimension = ByLane ? LaneAt : LaneAt - 1;
    isl::aff Next =
        Constraint.add_constant((*Slopes)[C.Owner.counter(Dimension)]);
    bool Rises = (*Slopes)[C.Owner.counter(Dimension)] > 0;
    isl::set Changes =
        whereNonNegative(Rises ? Next : Constraint)
            .subtract(whereNonNegative(Rises ? Constraint : Next))
            .intersect(Fixed);
    isl::set &Breaks = ByLane ? T.LaneBreaks : T.RowBreaks;
    Breaks = Breaks.unite(
        withoutDivisions((ByInner ? Changes.intersect(Inner) : Changes)
                             .apply(C.Owner.coordinate(Dimension).as_map())));
    if (ByLane)
      Lanes = Lanes.intersect(whereNonNegative(Constraint));
    IsNarrower |= ByLane;
  }

  if (IsNarrower) {
    isl::aff Lane = dimensionOf(Space, C.Owner.counter(LaneAt));
    for (unsigned Counter : seq(C.Of->Stmt->depth()))
      if (Counter != C.Owner.counter(LaneAt))
        Lanes = Lanes.intersect(
            withinBox(dimensionOf(Space, Counter),
                      {T.Counters[Counter], T.Counters[Counter]}));
    Leaf.Lanes = Lanes.apply(
        isl::pw_aff(Lane)
            .sub(parameterOn(Space, T.Counters[C.Owner.counter(LaneAt)]))
            .as_map());
  }
  return true;
}

void LeafFinder::addPacks(const Convex &C, JammedNest::Leaf &Leaf) const {
  const Statement &Stmt = *Leaf.Stmt;
  if (!T.PackLimit || !C.Owner.hasInnerLoops())
    return;
  Leaf.Packs = packsOf(P, Stmt, motionAlong(S, Stmt, Leaf.RowStep),
                       motionAlong(S, Stmt, Leaf.LaneStep));
  for (unsigned Dimension : seq(RepeatsAt, LaneAt)) {
    std::vector<Motion> Moves = motionAlong(S, Stmt, C.Owner.step(Dimension));
    erase_if(Leaf.Packs, [&](OpId Id) { return Moves[Id].Varies; });
  }
}

bool LeafFinder::addLeaf(Convex &C) {
  C.Own = C.Instances.gist(J.Points.preimage(C.Owner.point()));
  C.Leaf = T.Leaves.size();
  // The emitter tells leaves apart by their statements.
  JammedNest::Leaf Leaf{std::make_shared<Statement>(*C.Of->Stmt),
                        J.K.Rows ? C.Owner.step(LaneAt - 1)
                                 : Direction(C.Of->Stmt->depth()),
                        C.Owner.step(LaneAt)};
  for (unsigned Counter : seq(Leaf.Stmt->depth())) {
    std::optional<isl::aff> Value = onlyPiece(bindDimensions(
        C.Owner.instance().at(static_cast<int>(Counter)), J.Names));
    if (!Value)
      return false;
    Leaf.Corner.push_back(*Value);
    const isl::set &Domain = S.Statements[C.Of->Id].Domain;
    if (C.Owner.isInner(Counter))
      Leaf.InnerCounters[Counter] = withoutDivisions(
          Domain.apply(dimensionOf(Domain.space(), Counter).as_map()));
    if (Counter == T.Counters.size())
      T.Counters.push_back("_k" + std::to_string(Counter));
  }
  // All of the lead's stores go to registers, so its steps may be interleaved.
  for (OpId Id : seq<OpId>(Leaf.Stmt->Ops.size()))
    if (C.Of == &P.lead() && J.K.slides(*Leaf.Stmt, Id)) {
      Leaf.Window = onlyCounter(J.K.Depth->Step);
      Leaf.Sliding.push_back(Id);
    }
  addPacks(C, Leaf);
  if (!addBreaks(C, Leaf))
    return false;
  T.Leaves.push_back(std::move(Leaf));
  return true;
}

/// In the source's order, a scalar of the source needs one register for each
/// point. Gives false if \p Local is anything else.
bool LeafFinder::keepScalar(ArrayId Local) {
  const Statement *First = nullptr;
  std::optional<JammedNest::Result> Found;
  Type *Ty = nullptr;
  for (const Convex &C : Pieces)
    for (auto [Id, O] : enumerate(C.Of->Stmt->Ops)) {
      if (!O.isAccess() || O.Array != Local)
        continue;
      if (!First) {
        First = C.Of->Stmt.get();
        Found = {C.Leaf, OpId(Id)};
        Ty = O.Ty;
      }
      if (O.Ty != Ty || sharedLoops(*First, *C.Of->Stmt) < O.Subscripts.size())
        return false;
      for (auto [Counter, Sub] : enumerate(O.Subscripts))
        if (Sub.Computed || !holds(C.Instances.is_subset(Sub.Affine.eq_set(
                                dimensionOf(C.Own.space(), Counter)))))
          return false;
      T.Leaves[C.Leaf].Results[Id] = T.Results.size();
    }
  if (Found)
    T.Results.push_back(*Found);
  return true;
}

/// Keeps the element that the lead updates, if every point certainly writes it.
bool LeafFinder::keepElement(const Convex &Lead, OpId Store) {
  const Op &Result = Lead.Of->Stmt->Ops[Store];
  isl::set Written = isl::set::empty(J.Points.space()), Cleared = Written;
  for (const Convex &C : Pieces) {
    isl::multi_aff ToLead = Lead.Owner.instance().pullback(C.Owner.point());
    bool Reads = false, Writes = false;
    for (auto [Id, O] : enumerate(C.Of->Stmt->Ops)) {
      if (!O.isAccess() || O.Array != Result.Array || O.Ty != Result.Ty ||
          !std::ranges::equal(
              O.Subscripts, Result.Subscripts,
              [&](const Subscript &Own, const Subscript &Wanted) {
                return !Own.Computed && !Wanted.Computed &&
                       holds(C.Instances.is_subset(
                           Own.Affine.eq_set(Wanted.Affine.pullback(ToLead))));
              }))
        continue;
      T.Leaves[C.Leaf].Results[Id] = T.Results.size();
      Reads |= O.K == Op::Kind::Load;
      Writes |= O.K == Op::Kind::Store && !O.Guard;
    }
    bool IsFirst = none_of(P.dependences(), [&](const Dependence &D) {
      return D.Sink.Stmt == C.Of->Id &&
             C.Of->Stmt->Ops[D.Sink.Op].Array == Result.Array;
    });
    if (Writes)
      Written = Written.unite(pointsOf(C));
    if (Writes && !Reads && IsFirst)
      Cleared = Cleared.unite(pointsOf(C));
  }
  bool IsCleared = holds(J.Points.is_subset(Cleared));
  T.Results.push_back({Lead.Leaf, Store, !IsCleared, true});
  return IsCleared || holds(J.Points.is_subset(Written));
}

bool LeafFinder::findResults() {
  if (!all_of(P.unplaced(), [&](ArrayId Local) { return keepScalar(Local); }))
    return false;
  const Convex &Lead =
      *find_if(Pieces, [](const Convex &C) { return !C.Leaf; });
  for (auto [Counter, IsUsed] : enumerate(resultCounters(*Lead.Of->Stmt)))
    if (IsUsed && Lead.Owner.isInner(Counter))
      return false;
  SmallVector<ArrayId, 2> Kept;
  for (auto [Id, O] : enumerate(Lead.Of->Stmt->Ops)) {
    if (O.K != Op::Kind::Store || T.Leaves.front().Results.contains(Id))
      continue;
    if (!keepElement(Lead, Id))
      return false;
    Kept.push_back(O.Array);
  }

  // Any other access to those arrays might meet a register's element.
  for (const JammedNest::Leaf &Leaf : T.Leaves)
    for (auto [Id, O] : enumerate(Leaf.Stmt->Ops))
      if (O.isAccess() && is_contained(Kept, O.Array) &&
          !Leaf.Results.contains(Id))
        return false;
  return all_of(Lead.Of->Stmt->Ops, [&](const Op &A) {
    return all_of(Lead.Of->Stmt->Ops, [&](const Op &B) {
      return A.K != Op::Kind::Store || B.K != Op::Kind::Store ||
             A.Array != B.Array || offsetBetween(A, B);
    });
  });
}

/// The inner counters for which some lane of the block has one of \p Instances,
/// at the block's corner. The dimensions from \p Fixed on may have any value.
isl::set LeafFinder::atCorner(const Convex &C, isl::set Instances,
                              unsigned Fixed) const {
  Instances =
      Instances.intersect(withinBox(C.Owner.coordinate(LaneAt), T.LaneBox));
  for (unsigned Dimension : seq(LaneAt + 1)) {
    unsigned Counter = C.Owner.counter(Dimension);
    if (Dimension >= Fixed)
      Instances = isl::manage(
          isl_set_eliminate(Instances.release(), isl_dim_set, Counter, 1));
    Instances = Dimension >= Fixed && Dimension != LaneAt
                    ? Instances.fix_si(isl::dim::set, Counter, 0)
                    : Instances.intersect(
                          withinBox(C.Owner.coordinate(Dimension),
                                    {J.Names[Dimension], J.Names[Dimension]}));
  }
  isl::aff Any = dimensionOf(loopSpace(S.ctx(), 1), 0);
  return Instances.gist_params(withinBox(Any, T.LaneBox).params());
}

/// \p Instances gives null for a piece that is left out.
Nest LeafFinder::inSourceOrder(ArrayRef<Convex> Sorted, unsigned Depth,
                               Filter Instances) const {
  Nest N{Sequence()};
  while (!Sorted.empty()) {
    const Convex &First = Sorted.front();
    const Statement &Stmt = *First.Of->Stmt;
    if (Stmt.depth() == Depth) {
      if (isl::set Own = Instances(Sorted.consume_front()); !Own.is_null())
        N.Children.push_back(
            {Instance(), {{First.Of->Id, T.Leaves[First.Leaf].Stmt, Own}}});
      continue;
    }
    ArrayRef<Convex> Inside = Sorted.take_while([&](const Convex &C) {
      return sharedLoops(Stmt, *C.Of->Stmt) > Depth;
    });
    Sorted = Sorted.drop_front(Inside.size());
    Nest Body = inSourceOrder(Inside, Depth + 1, Instances);
    if (!First.Owner.isInner(Depth) || Body.Children.empty()) {
      append_range(N.Children, Body.Children);
      continue;
    }
    Loop L{.Tile = {"_inner", "_inner"}};
    for (const Convex &C : Inside)
      L.Coordinate[C.Of->Id] = dimensionOf(C.Own.space(), Depth);
    N.Children.push_back({std::move(L), {}, {std::move(Body)}});
  }
  return N;
}

bool LeafFinder::run() {
  isl::aff X = dimensionOf(loopSpace(S.ctx(), 1), 0);
  T.RowBreaks = T.LaneBreaks = isl::set::empty(X.domain_space());
  if (!findPieces() || !findPoints())
    return false;
  SmallVector<Convex *> LeadFirst(make_pointer_range(Pieces));
  std::stable_partition(LeadFirst.begin(), LeadFirst.end(),
                        [&](Convex *C) { return C->Of == &P.lead(); });
  if (LeadFirst.front()->Of != &P.lead() ||
      !all_of(LeadFirst, [&](Convex *C) { return addLeaf(*C); }) ||
      !findResults())
    return false;

  auto From = [&](const isl::set &Breaks, StringRef Name) {
    return Breaks.coalesce().intersect(
        isl::pw_aff(X).ge_set(parameterOn(X.domain_space(), Name)));
  };
  T.RowBreaks = From(T.RowBreaks, T.FirstRow);
  T.LaneBreaks = From(T.LaneBreaks, T.LaneBox.First);
  J.Shape.Children.push_back(inSourceOrder(
      Pieces, 0, [&](const Convex &C) { return atCorner(C, C.Own, LaneAt); }));
  if (T.PackLimit)
    J.Shape.Children.push_back(inSourceOrder(Pieces, 0, [&](const Convex &C) {
      return T.Leaves[C.Leaf].Packs.empty()
                 ? isl::set()
                 : atCorner(C, C.Instances, RepeatsAt);
    }));
  return true;
}

bool poly::findLeaves(const Part &P, Jamming &J) {
  return LeafFinder(P, J).run();
}
