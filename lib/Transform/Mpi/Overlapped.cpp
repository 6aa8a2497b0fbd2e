//===- Overlapped.cpp - Bands of a stencil's steps, with deep halos -------===//
//
// Time runs upwards. A rank owns the same places in every band, and computes
// the cone below them. So it needs one message from each neighbour for a band.
//
//               First             Last
//                 +---+---------+---+
//                /   / interior  \   \      The rims wait for the messages.
//               /rim/             \rim\     They are tiles whose parameters
//              +---+---------------+---+    leave out the interior's cone.
//
//===----------------------------------------------------------------------===//

#include "poly/Support/IslLoops.h"
#include "poly/Transform/Mpi/Phases.h"
#include "poly/Transform/Stencil.h"

using namespace llvm;
using namespace poly;
using namespace poly::mpi;

/// Higher bands would save little more, and compute more twice.
static constexpr int64_t MostSteps = 32;

/// Whether all stores to an element have one place, and so one owner.
static bool hasOneOwner(const Part &P, const GridAxis &A) {
  const Scop &S = P.env().S;
  return all_of(P.dependences(), [&](const Dependence &D) {
    ArrayId Through = S.Statements[D.Sink.Stmt].Ops[D.Sink.Op].Array;
    return D.K != Dependence::Kind::Output ||
           S.Arrays[Through].Kind == Array::Storage::Local ||
           holds(D.Pairs.is_subset(
               A.Places.at(D.Source.Stmt)
                   .as_map()
                   .apply_range(A.Places.at(D.Sink.Stmt).as_map().reverse())));
  });
}

/// Clamped and periodic subscripts multiply the pieces of every set.
static bool hasBorderCases(const Part &P) {
  for (const Member &M : P.members())
    for (const Op &O : M.Stmt->Ops)
      for (const Subscript &Sub : O.Subscripts)
        if (count(Sub.Affine.n_piece()) > 1 && depthUsed(Sub.Affine) > 1)
          return true;
  return false;
}

static void cutAxis(const GridAxis &A, unsigned Number, StatementId Id,
                    Phase::Instances &Tile) {
  const isl::pw_aff &Place = A.Places.at(Id);
  isl::space Space = Place.domain_space();
  auto Parameter = [&](StringRef Name) {
    return isl::pw_aff(parameterOn(Space, Name));
  };
  // How far a front has yet to go until the band ends.
  auto Remaining = [&](const Front &F) {
    return Parameter(alongBox().Last)
        .sub(dimensionOf(Space, 0))
        .scale(F.Slope)
        .add_constant(F.lastShift() - F.Shifts.at(Id));
  };
  // The places at the band's end that may depend on the instance.
  isl::pw_aff Lowest = Place.sub(Remaining(A.Ahead));
  isl::pw_aff Highest = Place.add(Remaining(*A.Behind));
  auto Between = [&](const isl::pw_aff &Low, const isl::pw_aff &High,
                     const Box &Ends) {
    return Low.ge_set(Parameter(Ends.First))
        .intersect(High.le_set(Parameter(Ends.Last)));
  };
  isl::set Cone = Between(Highest, Lowest, dealtBox(Number));
  Tile.Owned = Tile.Owned.intersect(Between(Place, Place, dealtBox(Number)));
  Tile.Computed = Tile.Computed.intersect(Cone);
  Tile.WithinRims = Tile.WithinRims.intersect(Cone);
  // Rims on a second axis would double the time to compile the kernel.
  if (Number == 0)
    Tile.WithinRims =
        Tile.WithinRims.intersect(Between(Lowest, Highest, rimBox()));
}

std::optional<Phase> mpi::overlappedPhase(const Part &P, unsigned MostAxes) {
  const Scop &S = P.env().S;
  SmallVector<StatementId> Group;
  for (const Member &M : P.members())
    Group.push_back(M.Id);
  std::optional<Stencil> Grid =
      expectedToOptional(findStencil(S, Group, P.dependences()));
  if (!Grid)
    return std::nullopt;

  if (hasBorderCases(P))
    MostAxes = 1;
  Phase Result{.Kind = Pattern::Overlapped, .Slope = 1, .MostSteps = MostSteps};
  if (is_contained({Tiling::None, Tiling::Rect}, P.env().Opts.Tiling))
    Result.MostSteps = 1;
  Result.Along = isl::set::empty(isl::space(S.ctx(), 0, 1));
  for (const Member &M : P.members()) {
    isl::set Band = M.Instances.intersect(
        withinBox(dimensionOf(M.Instances.space(), 0), alongBox()));
    Result.Statements[M.Id] = {Band, Band, Band};
    Result.Along = Result.Along.unite(valuesOf(M.Instances, 0));
  }
  for (const GridAxis &A : Grid->Axes) {
    if (!A.Behind || Result.Dealt.size() == MostAxes || !hasOneOwner(P, A))
      continue;
    isl::set Places = isl::set::empty(Result.Along.space());
    for (auto &[Id, Tile] : Result.Statements) {
      cutAxis(A, Result.Dealt.size(), Id, Tile);
      Places =
          Places.unite(S.Statements[Id].Domain.apply(A.Places.at(Id).as_map()));
    }
    Result.Dealt.push_back(withoutDivisions(Places).coalesce());
    Result.Slope = std::max({Result.Slope, A.Ahead.Slope, A.Behind->Slope});
  }
  return Result.Dealt.empty() ? std::nullopt : std::optional(Result);
}
