//===- ResultGroups.cpp - All the work on one set of results --------------===//
//
// A sum is cleared in one nest, updated in another, and given its bias and its
// activation in two more. If every dependence between them stays on one result,
// they can all run while that result is in a register.
//
//===----------------------------------------------------------------------===//

#include "poly/Transform/ResultGroups.h"
#include "poly/Support/IslLoops.h"
#include "poly/Transform/Jamming.h"
#include "poly/Transform/KernelCost.h"
#include "poly/Transform/Ownership.h"

using namespace llvm;
using namespace poly;

/// Each op is copied for every vector of a block.
static constexpr unsigned MaxAttachedOps = 32;

using Owners = std::map<StatementId, Ownership>;

/// The points of \p Stmt, if it is in all the loops of \p Known's points.
static std::optional<Ownership>
byLoops(const Statement &Stmt, const Statement &Other, const Ownership &Known) {
  SmallVector<isl::aff> Coordinates;
  for (unsigned Dimension : seq(Known.size())) {
    if (Known.counter(Dimension) >= sharedLoops(Stmt, Other))
      return std::nullopt;
    Coordinates.push_back(
        dimensionOf(Stmt.Domain.space(), Known.counter(Dimension))
            .add_constant(Known.coordinate(Dimension).constant_val()));
  }
  return Ownership::of(Stmt, Coordinates);
}

/// The points of \p Stmt such that \p Own is the element that \p Theirs is.
static std::optional<Ownership> byElements(const Statement &Stmt, const Op &Own,
                                           const Op &Theirs,
                                           const Ownership &Known) {
  SmallVector<isl::aff> Coordinates;
  for (unsigned Dimension : seq(Known.size()))
    for (auto [Mine, Wanted] : zip(Own.Subscripts, Theirs.Subscripts)) {
      if (Mine.Computed || Wanted.Computed)
        return std::nullopt;
      auto Shift = constantValue(
          isl::pw_aff(Known.coordinate(Dimension)).sub(Wanted.Affine));
      if (std::optional<isl::aff> Only = onlyPiece(Mine.Affine);
          Shift && Only) {
        Coordinates.push_back(Only->add_constant(*Shift));
        break;
      }
    }
  return Coordinates.size() == Known.size() ? Ownership::of(Stmt, Coordinates)
                                            : std::nullopt;
}

static std::optional<Ownership> pointsOf(const Part &Whole, StatementId Id,
                                         const Owners &Known) {
  const Scop &S = Whole.env().S;
  const Statement &Stmt = S.Statements[Id];
  for (const auto &[Other, Owner] : Known)
    if (auto Found = byLoops(Stmt, S.Statements[Other], Owner))
      return Found;
  for (const Dependence &D : Whole.dependences())
    for (auto [Own, Theirs] : {std::pair(D.Source, D.Sink), {D.Sink, D.Source}})
      if (Own.Stmt == Id && Known.contains(Theirs.Stmt))
        if (auto Found = byElements(Stmt, Stmt.Ops[Own.Op],
                                    S.Statements[Theirs.Stmt].Ops[Theirs.Op],
                                    Known.at(Theirs.Stmt)))
          return Found;
  return std::nullopt;
}

/// Adds \p Group to \p Known if no dependence then leaves its point.
static bool join(const Part &Whole, const Cluster &Group, Owners &Known) {
  const Scop &S = Whole.env().S;
  Owners Joined = Known;
  for (StatementId Id : Group) {
    const Statement &Stmt = S.Statements[Id];
    std::optional<Ownership> Owner = pointsOf(Whole, Id, Joined);
    if (!Owner || !fitsBlocks(S, Stmt) ||
        !all_of(make_second_range(Joined), [&](const Ownership &Other) {
          return Other.agreesWith(*Owner);
        }))
      return false;
    Joined.insert({Id, *Owner});
  }
  for (const Dependence &D : Whole.dependences()) {
    StatementId From = D.Source.Stmt, To = D.Sink.Stmt;
    if (Joined.contains(From) && Joined.contains(To) &&
        (is_contained(Group, From) || is_contained(Group, To)) &&
        !holds(D.Pairs.is_subset(Joined.at(From).point().as_map().apply_range(
            Joined.at(To).point().as_map().reverse()))))
      return false;
  }
  Known = std::move(Joined);
  return true;
}

static Cluster membersOf(const Owners &Known) {
  return Cluster(make_first_range(Known));
}

/// Adds the groups that a dependence leads to, with no other group on the way.
static void grow(const Part &Whole, ArrayRef<Cluster> Groups, Owners &Known,
                 function_ref<bool(const Cluster &)> IsWanted) {
  SmallVector<const Cluster *> Left(make_pointer_range(Groups));
  for (size_t Before = 0; Before != Known.size();) {
    Before = Known.size();
    erase_if(Left, [&](const Cluster *Group) {
      if (Known.contains(Group->front()) || !IsWanted(*Group))
        return true;
      auto Links = [&](AccessId Own, AccessId Theirs) {
        return is_contained(*Group, Own.Stmt) && Known.contains(Theirs.Stmt);
      };
      if (none_of(Whole.dependences(), [&](const Dependence &D) {
            return Links(D.Source, D.Sink) || Links(D.Sink, D.Source);
          }))
        return false;
      std::vector<Cluster> Joined = Groups;
      Cluster &Together = Joined.emplace_back(membersOf(Known));
      Together.append(*Group);
      sort(Together);
      if (!is_contained(distribute(Whole, Tie::Locals, Joined), Together))
        return false;
      join(Whole, *Group, Known);
      return true;
    });
  }
}

/// The points first, and then the source's inner loops.
static Rows rowsOf(const Part &Whole, const Owners &Known) {
  Rows Result(Known.begin()->second.size());
  for (const auto &[Id, Owner] : Known)
    for (unsigned Dimension : seq(Owner.size()))
      Result[Dimension][Id] = Owner.coordinate(Dimension);
  for (const auto &[Id, Owner] : Known) {
    const Statement &Stmt = Whole.env().S.Statements[Id];
    for (unsigned Counter : seq(Stmt.depth()))
      if (Owner.isInner(Counter))
        Result.push_back({{Id, dimensionOf(Stmt.Domain.space(), Counter)}});
  }
  return Result;
}

/// \p Stmt with the counters of \p Lead, which \p Counters maps to its own.
static std::shared_ptr<Statement> rewritten(const Statement &Stmt,
                                            const Statement &Lead,
                                            const isl::multi_aff &Counters) {
  auto Result = std::make_shared<Statement>(Stmt);
  Result->Position = Lead.Position;
  Result->Domain = Lead.Domain.set_tuple_id(Stmt.Domain.tuple_id());
  for (Op &O : Result->Ops) {
    if (O.K == Op::Kind::Affine)
      O.Affine = O.Affine.pullback(Counters);
    for (Subscript &Sub : O.Subscripts)
      if (!Sub.Computed)
        Sub.Affine = Sub.Affine.pullback(Counters);
  }
  return Result;
}

/// The others as work on the lead's registers, if each has just its points, and
/// all of those have the same updates.
static std::optional<Attachments> attach(const Scop &S, const Owners &Known,
                                         StatementId LeadId) {
  const Statement &Lead = S.Statements[LeadId];
  const Ownership &Owner = Known.at(LeadId);
  isl::set Domain = Lead.Domain.intersect_params(S.Context);
  isl::set Points = Domain.apply(Owner.point().as_map());
  isl::set Product = Points.preimage(Owner.point());
  Attachments Result;
  for (unsigned Counter : seq(Lead.depth()))
    if (Owner.isInner(Counter)) {
      isl::aff Value = dimensionOf(Domain.space(), Counter);
      isl::set &Values = Result.Updates[Counter] =
          withoutDivisions(Domain.apply(Value.as_map()));
      Product = Product.intersect(Values.preimage(isl::multi_aff(Value)));
      if (disjuncts(Values).size() != 1)
        return std::nullopt;
    }
  const Op &Store = Lead.Ops.back();
  if (!holds(Product.is_subset(Domain)) || Store.Guard ||
      count_if(Lead.Ops, [](const Op &O) { return O.K == Op::Kind::Store; }) >
          1)
    return std::nullopt;

  size_t Ops = 0;
  for (const auto &[Id, Own] : Known) {
    const Statement &Stmt = S.Statements[Id];
    if (Id == LeadId)
      continue;
    auto Body = rewritten(Stmt, Lead, Own.instance().pullback(Owner.point()));
    Ops += Stmt.Ops.size();
    if (Own.hasInnerLoops() || Ops > MaxAttachedOps ||
        !holds(Stmt.Domain.intersect_params(S.Context)
                   .apply(Own.point().as_map())
                   .is_equal(Points)) ||
        any_of(Body->Ops, [&](const Op &O) {
          return O.isAccess() && O.Array == Store.Array &&
                 !sameElement(O, Store);
        }))
      return std::nullopt;
    (Id < LeadId ? Result.Prologue : Result.Epilogue)
        .push_back({Id, Body, Body->Domain});
  }
  return Result;
}

std::optional<ResultGroup> poly::planByResults(const Part &Whole,
                                               ArrayRef<Cluster> Groups,
                                               const Cluster &Seed,
                                               const Budget &Spent) {
  const Scop &S = Whole.env().S;
  Part Alone = Whole.select(Seed);
  StatementId LeadId = Alone.lead().Id;
  const Statement &Lead = S.Statements[LeadId];
  SmallVector<isl::aff> Coordinates;
  for (auto [Counter, IsUsed] : enumerate(resultCounters(Lead)))
    if (IsUsed)
      Coordinates.push_back(dimensionOf(Lead.Domain.space(), Counter));
  std::optional<Ownership> Owner = Ownership::of(Lead, Coordinates);
  if (Coordinates.empty() || !Owner || !Owner->hasInnerLoops())
    return std::nullopt;

  Owners Known{{LeadId, *Owner}};
  if (!join(Whole, Seed, Known))
    return std::nullopt;
  Owners ElementWise = Known;
  grow(Whole, Groups, Known, [](const Cluster &) { return true; });
  if (Known.size() > Seed.size() &&
      foldsWindow(Whole.select(membersOf(Known)))) {
    Rows Candidates = rowsOf(Whole, Known);
    Setting Env{S, Whole.env().M, Whole.env().Opts, Candidates,
                Whole.env().NominalExtent};
    if (auto Planned =
            planNest(Part(Env, membersOf(Known), Whole.dependences()),
                     {.MustJam = true}, Spent))
      return ResultGroup{membersOf(Known), std::move(*Planned)};
  }

  if (Seed.size() > 1 || Known.size() == 1)
    return std::nullopt;
  if (count_if(make_second_range(Known),
               std::mem_fn(&Ownership::hasInnerLoops)) > 1) {
    grow(Whole, Groups, ElementWise, [&](const Cluster &Group) {
      return Group.size() == 1 &&
             S.Statements[Group.front()].depth() == Owner->size();
    });
    Known = std::move(ElementWise);
  }
  std::optional<Attachments> Attached = attach(S, Known, LeadId);
  if (Known.size() == 1 || !Attached ||
      !Whole.select(membersOf(Known)).unplaced().empty())
    return std::nullopt;
  std::optional<Outcome> Planned =
      planNest(Alone, {.Attached = &*Attached}, Spent);
  if (!Planned)
    return std::nullopt;
  return ResultGroup{membersOf(Known), std::move(*Planned)};
}
