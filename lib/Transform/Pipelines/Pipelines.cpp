//===- Pipelines.cpp - Regions whose nests pass arrays on -----------------===//

#include "poly/Transform/Pipelines/Pipelines.h"
#include "poly/Transform/Pipelines/Inlining.h"
#include "poly/Transform/Pipelines/Lifetimes.h"
#include "poly/Transform/Pipelines/Privatization.h"
#include "poly/Transform/Pipelines/Segment.h"
#include "poly/Transform/Pipelines/Tiles.h"
#include "poly/Transform/Pipelines/Transposition.h"
#include "poly/Transform/SizeTest.h"

using namespace llvm;
using namespace poly;

/// The arrays in use that lack memory, apart from \p Except.
static std::vector<Slot::Tenant>
wholeArrays(const Scop &S, function_ref<bool(ArrayId)> Except) {
  std::vector<Slot::Tenant> Found;
  for (auto [Id, A] : enumerate(S.Arrays))
    if (A.LacksMemory && !Except(Id))
      if (Accesses Uses = accessesTo(S, Id); !Uses.empty())
        Found.push_back({ArrayId(Id), subscriptValues(S, Uses)});
  return Found;
}

static void layOutWhole(Scop &S) {
  for (const Slot::Tenant &T : wholeArrays(S, [](ArrayId) { return false; }))
    relocate(S, T.Array, T.Subscripts);
}

/// Applies \p Step, unless its budget ends first.
static void attempt(Scop &S, const Options &Opts, void (*Step)(Scop &)) {
  Budget Spent(S.ctx(), Opts.Budget);
  Scop Changed = S;
  Step(Changed);
  if (!Spent.failed())
    S = std::move(Changed);
}

bool poly::simplifyTemporaries(Scop &S, const Options &Opts) {
  if (none_of(S.Arrays, std::mem_fn(&Array::Dies)))
    return false;
  attempt(S, Opts, separateLifetimes);
  bool HasInlined = inlineStages(S, Opts.Budget);
  attempt(S, Opts, transposeTemporaries);
  return HasInlined;
}

/// Privatizes \p Wanted, and with them the arrays that have no zeros yet.
static void prepare(Scop &S, Dependences &Deps, SmallVector<Private> &Wanted) {
  for (auto [Id, A] : enumerate(S.Arrays))
    if (A.LacksMemory && A.OnEntry == Array::Contents::Zeros &&
        !accessesTo(S, Id).empty() &&
        none_of(Wanted, [&](const Private &P) { return P.Of == Id; }))
      Wanted.push_back({ArrayId(Id)});
  privatize(S, Deps, Wanted);
  layOutWhole(S);
  if (!Wanted.empty())
    Deps = findDependences(S);
}

Error poly::keepTemporariesWhole(Scop &S, Dependences &Deps,
                                 const Options &Opts) {
  if (none_of(S.Arrays, std::mem_fn(&Array::Dies)))
    return Error::success();
  Budget Spent(S.ctx(), Opts.Budget);
  SmallVector<Private> None;
  prepare(S, Deps, None);
  if (overwriteInputs(S, [](ArrayId, ArrayId) { return true; }))
    Deps = findDependences(S);
  return Spent.check("laying out the temporaries");
}

namespace {

/// A Scop with some arrays privatized, and the pipelines that it then has.
class Variant {
public:
  Variant(Scop Source, Dependences Known, const Machine &M, const Options &Opts,
          bool HasInlined)
      : S(std::move(Source)), Deps(std::move(Known)), M(M), Opts(Opts),
        HasInlined(HasInlined) {}

  /// Fails, and drops from \p Wanted the arrays that would stay whole, unless
  /// all are worth it.
  bool privatize(SmallVector<Private> &Wanted);
  void workInPlace();
  Expected<FusedStages> plan(Scop &Result) const;
  bool hasPipelines() const { return !Pipelines.empty(); }

private:
  void group();
  const Pipeline *bufferOf(ArrayId Array) const;
  bool isWorthIt(const Private &P) const;

  Scop S;
  Dependences Deps;
  const Machine &M;
  const Options &Opts;
  bool HasInlined;
  std::optional<StageGraph> Graph;
  std::vector<Pipeline> Pipelines;
};

} // namespace

void Variant::group() {
  Graph.emplace(S, Deps, M, Opts);
  Pipelines = findPipelines(*Graph, HasInlined);
}

const Pipeline *Variant::bufferOf(ArrayId Array) const {
  auto Found = find_if(Pipelines, [&](const Pipeline &P) {
    return is_contained(P.Buffered, Array);
  });
  return Found == Pipelines.end() ? nullptr : &*Found;
}

/// Sweeps over a scratch row gain nothing but threads: the row was in a cache.
bool Variant::isWorthIt(const Private &P) const {
  if (S.Arrays[P.Of].LacksMemory && !P.Loops)
    return true;
  const Pipeline *In = P.Copy ? bufferOf(*P.Copy) : nullptr;
  return In && (!P.Loops || !In->Sliding || Opts.Force ||
                Opts.Target == Target::OpenMP);
}

bool Variant::privatize(SmallVector<Private> &Wanted) {
  prepare(S, Deps, Wanted);
  group();
  size_t Tried = Wanted.size();
  erase_if(Wanted, [&](const Private &P) { return !isWorthIt(P); });
  return Wanted.size() == Tried;
}

/// The rows of a sliding window are too few to be worth sharing.
void Variant::workInPlace() {
  if (!overwriteInputs(S, [&](ArrayId In, ArrayId Out) {
        const Pipeline *P = bufferOf(In);
        return P == bufferOf(Out) && (!P || !P->Sliding);
      }))
    return;
  Deps = findDependences(S);
  group();
}

Expected<FusedStages> Variant::plan(Scop &Result) const {
  Result = S;
  FusedStages Fused{{Sequence()}};
  // The heaviest part decides which sizes suit.
  double Heaviest = 0;
  isl::set Suitable;
  auto Weigh = [&](const BitVector &Stages, const isl::set &Its) {
    double Cycles = 0;
    for (StageId Id : Stages.set_bits())
      Cycles += Graph->Stages[Id].Cycles;
    if (Cycles > Heaviest)
      std::tie(Heaviest, Suitable) = std::tie(Cycles, Its);
  };

  BitVector Loose(Graph->Stages.size());
  auto PlanLoose = [&]() -> Error {
    Cluster Members;
    for (StageId Id : Loose.set_bits())
      Members.append(Graph->Stages[Id].Members);
    Expected<isl::set> Its =
        planSegment(Result, Result, Deps, Members, M, Opts, Fused.Root);
    if (!Its)
      return Its.takeError();
    Weigh(Loose, *Its);
    Loose.reset();
    return Error::success();
  };
  for (StageId Id : seq<StageId>(Graph->Stages.size())) {
    auto P = find_if(Pipelines,
                     [&](const Pipeline &Each) { return Each.Stages[Id]; });
    Loose[Id] = P == Pipelines.end();
    if (Loose[Id] || P->Stages.find_next(Id) >= 0)
      continue;
    if (Error E = PlanLoose())
      return E;
    Expected<TiledPipeline> Tiled = planTiles(Result, *Graph, *P);
    if (!Tiled)
      return Tiled.takeError();
    Weigh(P->Stages, Tiled->Suitable);
    Fused.Root.Children.push_back(std::move(Tiled->Root));
    append_range(Fused.Buffers, Tiled->Buffers);
  }
  if (Error E = PlanLoose())
    return E;

  Budget Spent(S.ctx(), Opts.Budget);
  Fused.Size = sizeTestFor(S, {Sequence()}, /*Gain=*/1);
  Fused.Size.Suitable = Suitable;
  if (Error E = Spent.check("counting the iterations"))
    return E;
  return Fused;
}

std::optional<FusedStages> poly::fuseStages(Scop &S, const Dependences &Deps,
                                            const Machine &M,
                                            const Options &Opts,
                                            bool HasInlined) {
  constexpr unsigned MaxAttempts = 3;
  if (Opts.Tiling == Tiling::None || Opts.Scheduler != Scheduler::Auto)
    return std::nullopt;
  std::optional<Variant> Best;
  {
    Budget Spent(S.ctx(), Opts.Budget);
    SmallVector<Private> Wanted = findPrivates(S, Deps);
    bool HasTemporaries =
        HasInlined || any_of(S.Arrays, std::mem_fn(&Array::isTemporary));
    for (unsigned Attempt = 1;; ++Attempt) {
      if (Attempt == MaxAttempts)
        Wanted.clear();
      if (Spent.failed() || (Wanted.empty() && !HasTemporaries))
        return std::nullopt;
      if (Best.emplace(S, Deps, M, Opts, HasInlined).privatize(Wanted))
        break;
    }
    if (Best->hasPipelines())
      Best->workInPlace();
    if (Spent.failed() || !Best->hasPipelines())
      return std::nullopt;
  }
  Scop Changed;
  std::optional<FusedStages> Fused = expectedToOptional(Best->plan(Changed));
  if (Fused)
    S = std::move(Changed);
  return Fused;
}

Error poly::addSlots(Plan &P, const Options &Opts) {
  Budget Spent(P.Source.ctx(), Opts.Budget);
  std::vector<Slot::Tenant> Whole = wholeArrays(P.Source, [&](ArrayId Array) {
    return any_of(P.Slots, [&](const Slot &Each) {
      return any_of(Each.Tenants,
                    [&](const Slot::Tenant &T) { return T.Array == Array; });
    });
  });
  append_range(P.Slots, shareSlots(Whole, P.Root.Children));
  return Spent.check("laying out the temporaries");
}
