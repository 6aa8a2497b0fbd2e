//===- Alignment.cpp - Stages side by side along one axis -----------------===//
//
// A statement takes its place from an array that has one, and hands places on
// to its other arrays. With out[x] at x:
//
//   out[x]  = half[x / 2] + ...       half[x] is at 2x, in the window [-1, 0]
//   half[x] = t[2x] + t[2x + 1]       t[x] is at x, in the window [0, 1]
//
//===----------------------------------------------------------------------===//

#include "poly/Transform/Pipelines/Alignment.h"
#include "poly/Support/IslLoops.h"

using namespace llvm;
using namespace poly;

/// In elements. A wider window is no neighbourhood.
static constexpr int64_t WidestWindow = 64;
static constexpr int64_t LargestScale = Alignment::BaseScale << 8;

static bool shareCounter(const Statement &Stmt, const isl::pw_aff &A,
                         const isl::pw_aff &B) {
  return any_of(seq(Stmt.depth()), [&](unsigned Counter) {
    return involvesDimension(A, Counter) && involvesDimension(B, Counter);
  });
}

static std::optional<Window> windowOf(const Scop &S, const Statement &Stmt,
                                      const Alignment::OfStatement &Own,
                                      const Op &Access,
                                      const Alignment::OfArray &Its) {
  const Subscript &Sub = Access.Subscripts[Its.Subscript];
  if (Sub.Computed)
    return std::nullopt;
  isl::pw_aff Distance =
      Sub.Affine.scale(Its.Scale).sub(Own.Coordinate.scale(Own.Scale));
  std::optional<int64_t> Low = constantValue(Distance), High = Low;
  if (!Low) {
    isl::set Known = Stmt.Domain.intersect_params(S.Context);
    Low = lowestValue(Distance, Known);
    High = Low ? lowestValue(Distance.neg(), Known) : Low;
    if (High)
      High = -*High;
  }
  if (!Low || !High ||
      std::max(-*Low, *High) > WidestWindow * std::max(Own.Scale, Its.Scale))
    return std::nullopt;
  return Window{*Low, *High};
}

/// The subscript and scale that keep \p Access nearest to its instance.
static std::optional<Alignment::OfArray>
placeArray(const Scop &S, const Statement &Stmt,
           const Alignment::OfStatement &Own, const Op &Access) {
  static constexpr std::pair<int64_t, int64_t> Ratios[] = {
      {1, 1}, {1, 2}, {2, 1}, {1, 3}, {3, 1}, {1, 4}, {4, 1}, {1, 8}, {8, 1}};
  constexpr int64_t Narrow = 4;
  std::optional<Alignment::OfArray> Best;
  int64_t Narrowest = INT64_MAX;
  for (auto [Times, Parts] : Ratios)
    for (auto [Place, Sub] : enumerate(Access.Subscripts)) {
      Alignment::OfArray Its{unsigned(Place), Own.Scale / Parts * Times};
      if (Sub.Computed || Own.Scale % Parts || Its.Scale > LargestScale ||
          !shareCounter(Stmt, Sub.Affine, Own.Coordinate))
        continue;
      std::optional<Window> W = windowOf(S, Stmt, Own, Access, Its);
      if (W && W->width() <= Narrow * Its.Scale)
        return Its;
      if (W && W->width() < Narrowest) {
        Narrowest = W->width();
        Best = Its;
      }
    }
  return Best;
}

/// The place that \p Access gives its statement, if its array has one.
static std::optional<Alignment::OfStatement>
placeBy(const Alignment &A, const Statement &Stmt, const Op &Access) {
  auto Its = A.Arrays.find(Access.Array);
  if (!Access.isAccess() || Its == A.Arrays.end())
    return std::nullopt;
  const Subscript &Sub = Access.Subscripts[Its->second.Subscript];
  if (Sub.Computed)
    return std::nullopt;
  // Of a clamped subscript, take the piece that moves.
  isl::aff Moving;
  Sub.Affine.foreach_piece([&](const isl::set &, const isl::aff &Piece) {
    if (Moving.is_null() || !shareCounter(Stmt, Moving, Moving))
      Moving = Piece;
    return isl::stat::ok();
  });
  return Alignment::OfStatement{Moving, Its->second.Scale};
}

bool Alignment::isLevel(const Dependence &D) const {
  auto PlacesOf = [&](AccessId End) {
    const OfStatement &Own = Statements.at(End.Stmt);
    return Own.Coordinate.scale(Own.Scale).as_map();
  };
  return holds(D.Pairs.is_subset(
      PlacesOf(D.Source).apply_range(PlacesOf(D.Sink).reverse())));
}

bool Alignment::add(const StageGraph &G, const BitVector &New) {
  Cluster Pending;
  for (StageId Id : New.set_bits())
    Pending.append(G.Stages[Id].Members);

  auto PlaceNext = [&](Op::Kind By) {
    for (StatementId Id : reverse(Pending))
      for (const Op &O : G.S.Statements[Id].Ops)
        if (O.K == By)
          if (auto Own = placeBy(*this, G.S.Statements[Id], O)) {
            Statements[Id] = *Own;
            return std::optional(Id);
          }
    return std::optional<StatementId>();
  };
  while (!Pending.empty()) {
    std::optional<StatementId> Id = PlaceNext(Op::Kind::Store);
    if (!Id)
      Id = PlaceNext(Op::Kind::Load);
    if (!Id)
      return false;
    erase(Pending, *Id);
    const Statement &Stmt = G.S.Statements[*Id];
    Statements[*Id].Windows.resize(Stmt.Ops.size());
    for (const Op &O : Stmt.Ops)
      if (O.isAccess() && !Arrays.contains(O.Array))
        if (auto Its = placeArray(G.S, Stmt, Statements[*Id], O))
          Arrays[O.Array] = *Its;
  }

  for (auto &[Id, Own] : Statements)
    for (auto [O, W] : zip(G.S.Statements[Id].Ops, Own.Windows))
      if (O.isAccess() && !W && Arrays.contains(O.Array))
        W = windowOf(G.S, G.S.Statements[Id], Own, O, Arrays[O.Array]);
  return all_of(G.Deps, [&](const Dependence &D) {
    StageId In = G.StageOf[D.Source.Stmt];
    return !New[In] || In != G.StageOf[D.Sink.Stmt] || isLevel(D);
  });
}
