//===- Points.cpp - A thread for each point of the parallel loops ---------===//
//
// for (p = 0; p < 3; p++)                  thread (p, y, x) of 3 * h * w:
//   for (y = 0; y < h; y++)          =>      for (k = 0; k < terms; k++)
//     for (x = 0; x < w; x++)                  S(p, y, x, k);
//       for (k = 0; k < terms; k++)
//         S(p, y, x, k);
//
//===----------------------------------------------------------------------===//

#include "poly/Support/IslUtils.h"
#include "poly/Transform/Contraction.h"
#include "poly/Transform/Distribution.h"
#include "poly/Transform/Gpu/Kernels.h"

using namespace llvm;
using namespace poly;
using namespace poly::gpu;

static Box nextValue(const Part &P) {
  std::string Name = "_p" + std::to_string(P.boxes().size());
  return {Name, Name};
}

/// Plain loops for one thread, with its scalars in registers.
static std::optional<Nest> inOneThread(Part P) {
  if (!P.isValid())
    return std::nullopt;
  Nest N{Sequence(), P.pieces()};
  auto Add = [&](const Part &Inner) {
    std::optional<Nest> Child = inOneThread(Inner);
    if (Child)
      N.Children.push_back(std::move(*Child));
    return Child.has_value();
  };
  auto Finish = [&](bool Succeeded) {
    return Succeeded ? std::optional(std::move(N)) : std::nullopt;
  };

  if (auto Clusters = distribute(P, Tie::Locals); Clusters.size() > 1)
    return Finish(all_of(
        Clusters, [&](const Cluster &Each) { return Add(P.select(Each)); }));
  if (auto Buffers = contractLocals(P, std::nullopt); !Buffers.empty()) {
    if (!Add(P))
      return std::nullopt;
    for (Buffer &B : Buffers)
      N = Nest{std::move(B), P.pieces(), {std::move(N)}};
    return N;
  }
  if (P.members().size() == 1 && P.lead().Axes.empty()) {
    N.Node = Instance();
    return Finish(P.unplaced().empty());
  }
  for (RowId Id : seq<RowId>(P.env().Candidates.size()))
    if (!P.tileSize(Id) && P.allows(Id) && confinesLocals(P, Id)) {
      N.Node = poly::Loop{P.env().Candidates[Id], P.values(Id), nextValue(P)};
      return Finish(Add(P.inside(Id, nextValue(P))));
    }
  return std::nullopt;
}

/// How well neighbouring threads along \p A would share lines of memory.
static int coalescing(const Statement &Stmt, const Axis &A) {
  int Score = 0;
  for (auto [O, Moves] : zip(Stmt.Ops, A.Motions))
    if (Moves.Path != Motion::Walk::Still)
      Score +=
          (Moves.isContiguous() ? 1 : -2) * (O.K == Op::Kind::Store ? 2 : 1);
  return Score;
}

SmallVector<RowId> gpu::threadRows(const Part &P) {
  const Member &Lead = P.lead();
  SmallVector<RowId> Parallel;
  for (const Axis &A : Lead.Axes)
    if (P.isParallel(A.Row) && confinesLocals(P, A.Row))
      Parallel.push_back(A.Row);
  if (!P.env().Opts.Collapse)
    Parallel.truncate(std::min<size_t>(Parallel.size(), 2));
  if (!Parallel.empty()) {
    auto Best = max_element(reverse(Parallel), [&](RowId A, RowId B) {
      return coalescing(*Lead.Stmt, *Lead.axis(A)) <
             coalescing(*Lead.Stmt, *Lead.axis(B));
    });
    std::rotate(Best.base() - 1, Best.base(), Parallel.end());
  }
  return Parallel;
}

/// { Array[x] } for each array: what \p P touches within its enclosing loops.
static std::map<ArrayId, isl::set> elementsOf(const Part &P) {
  std::map<ArrayId, isl::set> All;
  SmallVector<ArrayId, 2> Unplaced = P.unplaced();
  for (const Piece &Each : P.pieces())
    for (const Op &O : Each.Stmt->Ops)
      if (O.isAccess() && !is_contained(Unplaced, O.Array)) {
        isl::set Own =
            Each.Instances.apply(accessRelation(P.env().S, *Each.Stmt, O));
        isl::set &Known = All.try_emplace(O.Array, Own).first->second;
        Known = Known.unite(Own).coalesce();
      }
  return All;
}

std::optional<Step> gpu::pointKernel(const Part &P) {
  PointKernel Kernel;
  SmallVector<const Axis *> Parallel;
  Part Inner = P;
  for (RowId Id : threadRows(P)) {
    Box Own = nextValue(Inner);
    Kernel.Threads.push_back({Own.First, P.values(Id)});
    Parallel.push_back(P.lead().axis(Id));
    Inner = Inner.inside(Id, Own);
  }

  SmallVector<ArrayId, 2> InRegisters;
  if (P.members().size() > 1)
    for (const auto &[Array, Elements] : elementsOf(Inner))
      if (ownsArray(Inner, Array) && holds(Elements.is_singleton()))
        InRegisters.push_back(Array);
  for (ArrayId Array : InRegisters)
    Inner.place(Array, [](StatementId) { return SmallVector<Subscript, 3>(); });
  std::optional<Nest> Body = inOneThread(Inner);
  if (!Body)
    return std::nullopt;
  Kernel.Body = std::move(*Body);
  for (ArrayId Array : InRegisters)
    Kernel.Body = Nest{Buffer{Array}, Inner.pieces(), {std::move(Kernel.Body)}};

  Step Mapped{.Node = std::move(Kernel), .InRegisters = InRegisters};
  weigh(Mapped, P, Parallel, plainPace(*P.lead().Stmt));
  return Mapped;
}

static bool writes(const Statement &Stmt, ArrayId Array) {
  return any_of(Stmt.Ops, [&](const Op &O) {
    return O.K == Op::Kind::Store && O.Array == Array;
  });
}

std::optional<Step> gpu::hostStep(const Part &P) {
  std::optional<Nest> Body = inOneThread(P);
  if (!Body)
    return std::nullopt;
  HostStep Own{std::move(*Body)};
  const Scop &S = P.env().S;
  for (const auto &[Array, Elements] : elementsOf(P)) {
    // What nothing writes is still in the pinned buffer that brought it.
    bool Changes = S.Arrays[Array].isTemporary() ||
                   any_of(S.Statements, [&](const Statement &Any) {
                     return writes(Any, Array);
                   });
    Own.Fetched[Array] = Changes ? Elements : noElements(S, Array);
    if (any_of(P.members(),
               [&](const Member &M) { return writes(*M.Stmt, Array); }))
      Own.Returned[Array] = Elements;
  }
  // A call of libm takes about this long, here or in the plan for the host.
  constexpr double CallSeconds = 5e-9;
  double Seconds = plainPace(*P.lead().Stmt).OnHost + CallSeconds;
  Step Mapped{std::move(Own)};
  weigh(Mapped, P, {}, {Seconds, Seconds, 1});
  return Mapped;
}
