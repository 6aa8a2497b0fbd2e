//===- Points.cpp - A thread for each point of the parallel loops ---------===//
//
// for (p = 0; p < 3; p++)                  thread (p, y, x) of 3 * h * w:
//   for (y = 0; y < h; y++)          =>      for (k = 0; k < terms; k++)
//     for (x = 0; x < w; x++)                  S(p, y, x, k);
//       for (k = 0; k < terms; k++)
//         S(p, y, x, k);
//
//===----------------------------------------------------------------------===//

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

std::optional<Step> gpu::pointKernel(const Part &P) {
  const Member &Lead = P.lead();
  SmallVector<const Axis *> Parallel;
  for (const Axis &A : Lead.Axes)
    if (P.isParallel(A.Row) && confinesLocals(P, A.Row))
      Parallel.push_back(&A);
  if (!P.env().Opts.Collapse)
    Parallel.truncate(std::min<size_t>(Parallel.size(), 2));
  if (!Parallel.empty()) {
    auto Best =
        max_element(reverse(Parallel), [&](const Axis *A, const Axis *B) {
          return coalescing(*Lead.Stmt, *A) < coalescing(*Lead.Stmt, *B);
        });
    std::rotate(Best.base() - 1, Best.base(), Parallel.end());
  }

  PointKernel Kernel;
  Part Inner = P;
  for (const Axis *A : Parallel) {
    Box Own = nextValue(Inner);
    Kernel.Threads.push_back({Own.First, P.values(A->Row)});
    Inner = Inner.inside(A->Row, Own);
  }
  std::optional<Nest> Body = inOneThread(Inner);
  if (!Body)
    return std::nullopt;
  Kernel.Body = std::move(*Body);
  Step Mapped{std::move(Kernel)};
  weigh(Mapped, P, Parallel, plainPace(*Lead.Stmt));
  return Mapped;
}
