//===- Planner.cpp - From rows to tiles, threads and kernels --------------===//
//
// The planner works from the outside in. At each point it distributes the
// statements as far as it may, asks which kernel the heaviest one wants, adds
// the next loop that serves that kernel, and goes on inside it. So the loops in
// a tile are ordered and distributed afresh, whatever order isl gave the rows.
//
//===----------------------------------------------------------------------===//

#include "poly/Transform/Planner.h"
#include "poly/Transform/Contraction.h"
#include "poly/Transform/CostModel.h"
#include "poly/Transform/Distribution.h"
#include "poly/Transform/Jamming.h"
#include "poly/Transform/RegisterTiling.h"
#include "poly/Transform/Splitting.h"
#include "poly/Transform/Steering.h"
#include "poly/Transform/Threads.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Support/SaveAndRestore.h"

#include <numeric>

using namespace llvm;
using namespace poly;

/// Each kernel in a cycle of statements nests the code of the others deeper.
static constexpr unsigned MaxKernels = 3;

namespace {

/// What the heaviest statement of a part would like.
struct Wish {
  explicit Wish(const Part &P);
  Wish(const Wish &) = delete;

  /// The cycle of dependences that holds it.
  Part Cycle;
  /// Whether the cycle allows all its axes. If not, some loop must come first.
  bool IsPermutable;
  SmallVector<Kernel, 4> Kernels;
  Tiles Wanted;
};

class Planner {
public:
  Planner(Strategy How, const Budget &Spent) : How(How), Spent(Spent) {}

  Nest plan(Part P);

  bool Failed = false, WasHindered = false;

private:
  using Inside = function_ref<Nest(Part)>;

  Nest fail();
  Nest sequence(const Part &P, ArrayRef<Part> Parts);
  Nest sequence(const Part &P, ArrayRef<Cluster> Clusters);
  Loop makeLoop(const Part &P, const Tile &T);
  Nest loops(const Part &P, ArrayRef<Tile> Outer, Inside Body);
  Nest loops(const Part &P, ArrayRef<Tile> Outer);

  std::optional<Nest> obey(const Part &P);
  std::optional<Nest> placeLocals(Part &P, const Wish &W);
  std::optional<Nest> split(const Part &P, const Wish &W);
  std::optional<Nest> team(const Part &P, const Wish &W);
  std::optional<Nest> team(const Part &P, ArrayRef<Tile> Wanted,
                           const Kernel &K, Inside Body);
  bool wantsTeam(const Part &P) const {
    return P.env().Opts.Target == Target::OpenMP && !InTeam && !InBlock;
  }
  std::optional<Nest> jam(const Part &P);
  Nest confineLocals(const Part &P, const Wish &W);
  std::optional<Nest> shareStreams(const Part &P, const Wish &W);
  std::optional<Nest> kernel(const Part &P, const Wish &W);
  Nest registerTile(const Part &P, const Kernel &K, RegisterTile T);
  Nest plainLoops(const Part &P, const Kernel &K);
  Nest carry(const Part &P, const Wish &W);
  Tiles bandTiles(const Part &P, const Wish &W) const;

  Strategy How;
  const Budget &Spent;
  unsigned NextName = 0;
  bool InTeam = false, InBlock = false;
};

} // namespace

template <typename Kind> static Nest nestOf(const Part &P, Kind Node) {
  Nest N{std::move(Node), P.pieces()};
  N.Cost.CacheLines = cacheLines(P);
  return N;
}

/// Whether \p T would cut the row finer than it is.
static bool refines(const Part &P, const Tile &T) {
  return P.tileSize(T.Row).value_or(INT64_MAX) > T.Size &&
         (T.Size == 1 || !hasAskedTile(P, T.Row));
}

static Part cycleOfLead(const Part &P) {
  unsigned Lead = &P.lead() - P.members().begin();
  for (const Cluster &Cycle : distribute(P, Tie::Cycles))
    if (is_contained(Cycle, Lead))
      return P.select(Cycle);
  llvm_unreachable("every member is in a cluster");
}

Wish::Wish(const Part &P) : Cycle(cycleOfLead(P)) {
  const Member &Lead = Cycle.lead();
  IsPermutable =
      all_of(Lead.Axes, [&](const Axis &A) { return Cycle.allows(A.Row); });
  Kernels = rankKernels(Cycle, Lead,
                        IsPermutable ? std::nullopt : firstCarrier(Cycle));
  Wanted = tilesAround(Cycle, Lead, Kernels.front());
}

Nest Planner::fail() {
  Failed = true;
  return {};
}

Nest Planner::sequence(const Part &P, ArrayRef<Part> Parts) {
  Nest N = nestOf(P, Sequence());
  for (const Part &Each : Parts)
    N.Children.push_back(plan(Each));
  return N;
}

Nest Planner::sequence(const Part &P, ArrayRef<Cluster> Clusters) {
  return sequence(P, map_to_vector<0>(Clusters, [&](const Cluster &Chosen) {
                    return P.select(Chosen);
                  }));
}

Loop Planner::makeLoop(const Part &P, const Tile &T) {
  std::string Name = "_t" + std::to_string(NextName++);
  Box Ends{Name, T.Size == 1 ? Name : Name + "last", T.Size};
  Loop L{P.env().Candidates[T.Row], P.values(T.Row), Ends, T.Granule};
  if (P.tileSize(T.Row))
    L.Within = P.boxes().lookup(T.Row);
  return L;
}

static double tripsOf(const Part &Outer, const Part &Inner) {
  StatementId Id = Outer.lead().Id;
  const Member &Same =
      *find_if(Inner.members(), [&](const Member &M) { return M.Id == Id; });
  return Outer.instances(Outer.lead()) / Inner.instances(Same);
}

Nest Planner::loops(const Part &P, ArrayRef<Tile> Outer, Inside Body) {
  if (Outer.empty())
    return Body(P);
  const Tile &T = Outer.front();
  if (!refines(P, T))
    return loops(P, Outer.drop_front(), Body);
  if (!P.allows(T.Row))
    return fail();
  Loop L = makeLoop(P, T);
  Part Inner = P.inside(T.Row, L.Tile);
  if (!Inner.isValid())
    return fail();
  Nest N = nestOf(P, std::move(L));
  N.Cost.Trips = tripsOf(P, Inner);
  N.Children.push_back(loops(Inner, Outer.drop_front(), Body));
  return N;
}

Nest Planner::loops(const Part &P, ArrayRef<Tile> Outer) {
  return loops(P, Outer, [&](Part Inner) { return plan(std::move(Inner)); });
}

Nest Planner::plan(Part P) {
  if (Failed || Spent.failed() || !P.isValid())
    return fail();
  if (P.members().empty())
    return nestOf(P, Sequence());
  if (std::optional<Nest> N = obey(P))
    return std::move(*N);

  if (std::optional<Nest> N = jam(P))
    return std::move(*N);
  if (How.MustJam)
    return fail();

  bool Overflows =
      cacheLines(P) * Machine::LineBytes > double(P.env().M.L1Bytes);
  std::vector<Cluster> Clusters =
      distribute(P, How.FusesStreams && Overflows && !InBlock ? Tie::Streams
                                                              : Tie::Locals);
  if (Clusters.size() > 1)
    return sequence(P, Clusters);

  Wish W(P);
  if (std::optional<Nest> N = placeLocals(P, W))
    return std::move(*N);
  if (std::optional<Nest> N = split(P, W))
    return std::move(*N);
  if (std::optional<Nest> N = team(P, W))
    return std::move(*N);
  if (!P.unplaced().empty())
    return confineLocals(P, W);
  if (W.Cycle.members().size() < P.members().size()) {
    std::optional<Nest> N = shareStreams(P, W);
    return N ? std::move(*N) : sequence(P, distribute(P, Tie::Cycles));
  }
  if (std::optional<Nest> N = kernel(P, W))
    return std::move(*N);
  return carry(P, W);
}

/// Adds the next loop that a schedule file asks for. Threads go outside it.
std::optional<Nest> Planner::obey(const Part &P) {
  if (!P.env().Opts.Asked || InBlock)
    return std::nullopt;
  Wish W(P);
  std::optional<Tile> Next =
      nextAskedLoop(P, W.Cycle.lead(), W.Kernels.front(), W.Wanted);
  if (!Next)
    return std::nullopt;
  if (std::optional<Nest> N = team(P, W))
    return N;
  return loops(P, *Next);
}

std::optional<Nest> Planner::placeLocals(Part &P, const Wish &W) {
  const Kernel &K = W.Kernels.front();
  const Axis *Along = K.Lanes ? K.Lanes : K.Rows;
  SmallVector<Buffer, 2> Buffers =
      contractLocals(P, Along ? std::optional(Along->Row) : std::nullopt);
  if (Buffers.empty())
    return std::nullopt;
  Nest N = plan(P);
  for (Buffer &B : Buffers) {
    Nest Holder = nestOf(P, std::move(B));
    Holder.Children.push_back(std::move(N));
    N = std::move(Holder);
  }
  return N;
}

/// Splits for threads along the outermost row, and for vectors along a row
/// that a store is contiguous in.
std::optional<Nest> Planner::split(const Part &P, const Wish &W) {
  if (InBlock || W.Kernels.front().Width > 1)
    return std::nullopt;
  const Member &Lead = P.lead();
  bool WantsThreads = wantsTeam(P);
  for (const Axis &A : Lead.Axes) {
    if (WantsThreads && P.isParallel(A.Row))
      break;
    if (!WantsThreads && !A.Motions.back().isContiguous())
      continue;
    if (SmallVector<Part, 0> Parts = splitIndexSet(P, A.Row); !Parts.empty())
      return sequence(P, Parts);
  }
  return std::nullopt;
}

std::optional<Nest> Planner::team(const Part &P, const Wish &W) {
  if (!wantsTeam(P))
    return std::nullopt;
  Tiles Wanted = W.Wanted;
  if (W.Cycle.members().size() > 1 && !W.Kernels.front().Depth)
    if (Tiles Band = bandTiles(P, W); !Band.empty())
      Wanted = Band;
  return team(P, Wanted, W.Kernels.front(),
              [&](Part Inner) { return plan(std::move(Inner)); });
}

std::optional<Nest> Planner::team(const Part &P, ArrayRef<Tile> Wanted,
                                  const Kernel &K, Inside Body) {
  std::optional<Sharing> Shared = shareAmongThreads(P, Wanted);
  // A thread's partial results are no place for a prologue or an epilogue.
  if (!Shared || (How.Attached && !Shared->Partials.empty()))
    return std::nullopt;

  Team T{makeLoop(P, Shared->Dealt)};
  Part Inner = P.inside(Shared->Dealt.Row, T.Dealt.Tile);
  if (Shared->Pipelined) {
    T.Pipelined = makeLoop(P, *Shared->Pipelined);
    Inner = Inner.inside(Shared->Pipelined->Row, T.Pipelined->Tile);
  }
  for (const Tile &Further : Shared->Collapsed) {
    T.Collapsed.push_back(makeLoop(P, Further));
    Inner = Inner.inside(Further.Row, T.Collapsed.back().Tile);
  }
  T.Partials = Shared->Partials;
  weighTeam(P, Shared->Dealt.Row, K, T);
  Nest N = nestOf(P, std::move(T));
  N.Cost.Trips = tripsOf(P, Inner);
  SaveAndRestore Entered(InTeam, true);
  N.Children.push_back(Body(std::move(Inner)));
  return N;
}

std::optional<Nest> Planner::jam(const Part &P) {
  if (InBlock || How.Attached || askedOf(P, P.lead()) || !foldsWindow(P))
    return std::nullopt;
  std::optional<Jamming> J = shapeJam(P, std::to_string(NextName++));
  if (!J)
    return std::nullopt;
  auto Strips = [&](const Part &Share) {
    return loops(Share, J->Strip ? ArrayRef(*J->Strip) : ArrayRef<Tile>(),
                 [&](const Part &Strip) { return placeJam(Strip, *J); });
  };
  std::optional<Nest> Shared =
      wantsTeam(P) ? team(P, J->Parallel, J->K, Strips) : std::nullopt;
  return Shared ? std::move(*Shared) : Strips(P);
}

/// Adds a loop that brings the Local arrays nearer to a bounded buffer.
Nest Planner::confineLocals(const Part &P, const Wish &W) {
  Tiles Choices = W.Wanted;
  for (RowId Id : seq<RowId>(P.env().Candidates.size()))
    Choices.push_back({Id});
  for (const Tile &T : Choices)
    if (refines(P, T) && P.allows(T.Row) && confinesLocals(P, T.Row)) {
      WasHindered |= T.Size == 1;
      return loops(P, T);
    }
  return fail();
}

/// Tiles statements that pass over one array until that stays in a cache.
std::optional<Nest> Planner::shareStreams(const Part &P, const Wish &W) {
  const Machine &M = P.env().M;
  const Member &Lead = W.Cycle.lead();
  int64_t Length = int64_t(M.L2Bytes / 64 / elementBytes(*Lead.Stmt));
  Tiles Across, Along;
  for (const Tile &T : W.Wanted) {
    if (!P.allows(T.Row))
      continue;
    auto Walks = [&](Motion::Walk Path) {
      return any_of(Lead.axis(T.Row)->Motions,
                    [&](const Motion &Moves) { return Moves.Path == Path; });
    };
    int64_t Granule = std::lcm<int64_t>(T.Granule, RowsAtOnce);
    if (Walks(Motion::Walk::Strided))
      Across.push_back({T.Row, Granule, Granule});
    else
      Along.push_back(
          {T.Row, std::max<int64_t>(1, Length / Granule) * Granule, Granule});
  }
  Tiles Both = Across;
  Both.append(Along);
  if (P.env().Opts.Tiling == Tiling::None || !shrinkToFit(P, Both))
    return std::nullopt;
  for (const Tile &T : Both)
    if (refines(P, T))
      return loops(P, T);
  return std::nullopt;
}

/// Plans a cycle whose lead has all its axes in one permutable band.
std::optional<Nest> Planner::kernel(const Part &P, const Wish &W) {
  if (!W.IsPermutable)
    return std::nullopt;
  const Member &Lead = W.Cycle.lead();
  for (const Kernel &K : ArrayRef(W.Kernels).drop_back().take_front(3)) {
    if (InBlock && (!P.served() || Lead.IsServed))
      break;
    Tiles Wanted = tilesAround(W.Cycle, Lead, K);
    erase_if(Wanted, [&](const Tile &T) { return K.repeats(T.Row); });
    if (Wanted.front().Size == 1)
      return loops(P, Wanted.front());
    std::optional<RegisterTile> T =
        shapeBlocks(W.Cycle, K, std::to_string(NextName++));
    if (!T)
      continue;
    erase_if(Wanted,
             [&](const Tile &Cut) { return Cut.IsOptional || InBlock; });
    return loops(P, Wanted,
                 [&](const Part &Inner) { return registerTile(Inner, K, *T); });
  }
  if (P.members().size() > 1)
    return std::nullopt;
  return plainLoops(W.Cycle, W.Kernels.back());
}

Nest Planner::registerTile(const Part &P, const Kernel &K, RegisterTile T) {
  std::optional<Part> Rest = placeBlocks(P, K, T);
  if (How.Attached) {
    if (Rest || !accumulates(*T.Kernel.Stmt, *K.Depth))
      return fail();
    T.Attached = *How.Attached;
  }
  WasHindered |= K.Width == 1;
  Nest N = nestOf(P, std::move(T));
  for (const Member &M : P.members())
    N.Cost.Cycles += P.instances(M) * K.Cycles;
  if (Rest) {
    SaveAndRestore Entered(InBlock, true);
    SaveAndRestore Unchanged(WasHindered);
    // Another statement that is as deep gets a kernel too, block by block.
    bool WantsKernel = !Rest->members().empty() && !Rest->lead().IsServed &&
                       Rest->served() < MaxKernels &&
                       Rest->lead().Axes.size() >= P.lead().Axes.size();
    N.Children.push_back(Rest->members().size() > 1 && !WantsKernel
                             ? loops(*Rest, Tile{K.Depth->Row})
                             : plan(*Rest));
  }
  return N;
}

Nest Planner::plainLoops(const Part &P, const Kernel &K) {
  if (How.Attached)
    return fail();
  Tiles Wanted = tilesAround(P, P.lead(), K), Outer;
  for (const Tile &T : Wanted)
    if (T.Size == 1 || (!T.IsOptional && !InBlock))
      Outer.push_back(T);
  for (const Tile &T : Wanted)
    if (K.Width == 1 || T.Row != K.Lanes->Row)
      Outer.push_back({T.Row});
  WasHindered |= K.Lanes && K.Width == 1;

  return loops(P, Outer, [&](const Part &Inner) {
    Nest N = nestOf(Inner, Instance());
    if (K.Width > 1)
      N.Node = VectorLoop{P.env().Candidates[K.Lanes->Row], K.Lanes->Step,
                          K.Width, K.Partials};
    N.Cost.Cycles = Inner.instances(Inner.lead()) * K.Cycles;
    return N;
  });
}

/// Tiles that keep the data of a band in the second cache across the steps of
/// the rows that carry its dependences, with long rows for the vectors.
Tiles Planner::bandTiles(const Part &P, const Wish &W) const {
  const Kernel &K = W.Kernels.front();
  Tiles Band;
  for (const Tile &T : W.Wanted)
    if (P.allows(T.Row))
      Band.push_back(K.Lanes && T.Row == K.Lanes->Row
                         ? Tile{T.Row,
                                std::max<int64_t>(K.laneCount(), 32 * K.Width),
                                std::max<int64_t>(K.laneCount(), 4 * K.Width)}
                         : Tile{T.Row, 32, 2 * T.Granule});
  for (Tile &T : Band)
    T.Size = std::max<int64_t>(1, T.Size / T.Granule) * T.Granule;
  // Rows that come back to the same results go inside, where those are cached.
  auto Rewrites = [&](const Tile &T) {
    return count_if(P.members(), [&](const Member &M) {
      const Axis *A = M.axis(T.Row);
      return A && A->Motions.back().Path == Motion::Walk::Still;
    });
  };
  stable_sort(Band, [&](const Tile &A, const Tile &B) {
    return Rewrites(A) < Rewrites(B);
  });
  if (InBlock || Band.size() < 2 || P.env().Opts.Tiling == Tiling::None ||
      !shrinkToFit(P, Band))
    Band.clear();
  return Band;
}

/// Breaks a cycle by a loop that carries some of its dependences.
Nest Planner::carry(const Part &P, const Wish &W) {
  const Kernel &K = W.Kernels.front();
  std::optional<RowId> Carrier = firstCarrier(P);
  if (!Carrier)
    return fail();
  // A contraction only has more loops than its register tile takes.
  bool IsContraction =
      P.members().size() == 1 && !K.LanePacks.empty() &&
      all_of(P.dependences(), std::mem_fn(&Dependence::IsUpdate)) &&
      P.isParallel(K.Rows->Row) && P.isParallel(K.Lanes->Row);
  WasHindered |= !IsContraction;
  Tiles Outer = IsContraction ? Tiles() : bandTiles(P, W);
  if (Outer.empty() && !InBlock)
    for (const Tile &T : W.Wanted)
      if (T.Size == 1 && P.isParallel(T.Row) && !K.repeats(T.Row))
        Outer.push_back(T);
  Outer.push_back({*Carrier});
  return loops(P, Outer);
}

std::optional<Outcome> poly::planNest(const Part &P, Strategy How,
                                      const Budget &Spent) {
  Planner Worker(How, Spent);
  Nest Root = Worker.plan(P);
  if (Worker.Failed || Spent.failed())
    return std::nullopt;
  return Outcome{std::move(Root), Worker.WasHindered};
}
