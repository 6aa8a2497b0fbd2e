//===- Offload.cpp - From a Scop to its plan for a GPU --------------------===//

#include "poly/Transform/Gpu/Offload.h"
#include "poly/Support/Decline.h"
#include "poly/Transform/Distribution.h"
#include "poly/Transform/Gpu/Kernels.h"
#include "poly/Transform/Gpu/Mapping.h"
#include "poly/Transform/Gpu/Portability.h"
#include "poly/Transform/SizeTest.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;
using namespace poly;
using namespace poly::gpu;

/// Only large inputs are worth the trip.
static constexpr double NominalExtent = 2048;
/// With fewer, the host is done before the device has begun.
static constexpr uint64_t MinimumPoints = 1 << 20;
/// isl's scheduler grows too fast with more statements than this.
static constexpr unsigned MaxScheduledStatements = 6;

namespace {

class Offloader {
public:
  Offloader(gpu::Plan &P, const Machine &Host, const Options &Opts)
      : P(P), Host(Host), Opts(Opts) {}

  Error run();

private:
  Error findTransfers();
  bool tileTime(const Part &Group, Step &Best);
  void findWavefronts(const Part &Group, Step &Best);
  void placeTemporaries();
  void describe();

  gpu::Plan &P;
  const Machine &Host;
  const Options &Opts;
  Dependences Deps;
  /// Why the shape that was asked for does not apply.
  std::string Obstacle = "they do not suit these loops";
};

} // namespace

Error Offloader::findTransfers() {
  const Scop &S = P.Device;
  Budget Spent(S.ctx(), Opts.Budget);
  isl::union_set All = isl::union_set::empty(S.ctx());
  for (const Statement &Stmt : S.Statements)
    All = All.unite(Stmt.Domain);
  for (auto [Id, A] : enumerate(S.Arrays)) {
    if (A.Kind == Array::Storage::Local)
      continue;
    ArrayFootprint Used = footprintOf(S, Deps, Id, All);
    if (!holds(Used.Possible.is_subset(Used.Certain)) && !Spent.failed())
      return decline("some elements are used only under a condition, so they "
                     "may not exist to be copied");
    if (A.Base >= P.Source.Inputs.size())
      P.Footprints[Id] = Used;
  }
  return Spent.check("finding what to copy");
}

bool Offloader::tileTime(const Part &Group, Step &Best) {
  if (Opts.Tiling == Tiling::None || Opts.Tiling == Tiling::Rect ||
      !Best.as<HostLoop>())
    return false;
  auto Try = [&](Tiling Shape, function_ref<Expected<Step>()> Cut) {
    Budget Spent(P.Device.ctx(), Opts.Budget);
    Expected<Step> Tiled = Cut();
    Error Failure = Spent.check("tiling the time loop");
    if (!Failure && Tiled) {
      Best = std::move(*Tiled);
      const auto *Stream = Best.as<StreamKernel>();
      if (Stream && Stream->Steps == 1 && Shape == Opts.Tiling)
        Obstacle = "the planes of two steps do not fit in the registers";
      P.Shape = std::max(P.Shape,
                         Stream && Stream->Steps == 1 ? Tiling::Rect : Shape);
      return true;
    }
    std::string Why = toString(Tiled.takeError());
    if (Failure)
      Why = toString(std::move(Failure));
    if (Shape == Opts.Tiling)
      Obstacle = Why;
    return false;
  };
  if (is_contained({Tiling::Split, Tiling::Hexagonal, Tiling::Diamond},
                   Opts.Tiling) &&
      Try(Opts.Tiling, [&] { return phasedTiles(Group, Opts.Tiling); }))
    return true;
  return Try(Tiling::Overlapped, [&] { return overlappedTiles(Group); });
}

/// Feautrier's rows put all dependences into the outer loops, if that can be.
void Offloader::findWavefronts(const Part &Group, Step &Best) {
  if (fillsDevice(Group, Best) || Opts.Scheduler == Scheduler::Original ||
      Group.members().size() > MaxScheduledStatements)
    return;
  Budget Spent(P.Device.ctx(), Opts.Budget);
  Cluster Ids;
  for (const Member &M : Group.members())
    Ids.push_back(M.Id);
  Rows Skewed = schedule(P.Device, Ids, Deps, Scheduler::Feautrier);
  Setting Env{P.Device, Host, Opts, Skewed, NominalExtent};
  std::optional<Step> Other = mapToDevice(Part(Env, Ids, Deps), Spent);
  if (Other && 2 * Other->Seconds < Best.Seconds)
    Best = std::move(*Other);
}

void Offloader::placeTemporaries() {
  for (auto [Id, A] : enumerate(P.Source.Arrays))
    if (A.Kind == Array::Storage::Local && !A.Rank)
      P.Root.Temporaries[Id] =
          isl::set::universe(noElements(P.Source, Id).space());
  P.Root.walk([&](const Step &Each) {
    for (const auto &[Id, Elements] : Each.Temporaries) {
      isl::set None = noElements(P.Source, Id);
      P.Footprints[Id] = {Elements, None, None, None, None};
      storeOnDevice(P.Device, Id);
    }
  });
}

void Offloader::describe() {
  SmallSetVector<StringRef, 4> Features;
  P.Root.walk([&](const Step &Each) {
    if (Each.as<PointKernel>())
      Features.insert("a thread for each point");
    if (Each.as<ReductionKernel>())
      Features.insert("parallel reductions");
    if (Each.as<PhaseKernel>() || Each.as<StreamKernel>())
      Features.insert("time tiles");
    if (const auto *Product = Each.as<ProductKernel>()) {
      Features.insert(Product->OnMatrixUnits ? "tensor cores"
                                             : "register tiles");
      P.Shape = std::max(P.Shape, Tiling::Rect);
    }
  });
  P.Summary = "GPU kernels with " + join(Features, ", ");
  if (Opts.Tiling > Tiling::Rect && Opts.Tiling != P.Shape)
    P.Notes.push_back(
        ("no " + name(Opts.Tiling) + " tiles on the GPU: " + Obstacle).str());
}

Error Offloader::run() {
  const Scop &S = P.Device;
  {
    Budget Spent(S.ctx(), Opts.Budget);
    Deps = findDependences(S);
    if (Error E = Spent.check("finding the dependences"))
      return E;
  }
  if (Error E = findTransfers())
    return E;

  Cluster All = to_vector<4>(seq<StatementId>(S.Statements.size()));
  Rows SourceRows = schedule(S, All, Deps, Scheduler::Original);
  Setting Env{S, Host, Opts, SourceRows, NominalExtent};
  std::vector<MappedGroup> Groups;
  {
    Budget Spent(S.ctx(), Opts.Budget);
    Groups = mapGroups(Part(Env, All, Deps), Spent);
    if (Error E = Spent.check("mapping the loops to threads"))
      return E;
    if (Groups.empty())
      return decline("no mapping of the loops to threads was found");
  }

  // From here on there is a plan, so a spent budget only ends a search.
  std::vector<Step> Steps;
  double HostSeconds = 0;
  for (auto &[Statements, Best] : Groups) {
    for (const Member &M : Statements.members())
      HostSeconds += Statements.instances(M) * plainPace(*M.Stmt).OnHost;
    if (!tileTime(Statements, Best))
      findWavefronts(Statements, Best);
    Steps.push_back(std::move(Best));
  }
  P.Root = inTurn(std::move(Steps));
  placeTemporaries();
  describe();
  if (Opts.Force)
    return Error::success();
  if (P.Root.Seconds > HostSeconds)
    return decline("too few of the iterations can run in parallel");
  Budget Spent(S.ctx(), Opts.Budget);
  P.Size = sizeTestFor(S, {});
  P.Size.Minimum = MinimumPoints;
  return Spent.check("counting the iterations");
}

Expected<gpu::Plan> gpu::offload(Scop S, const Machine &Host,
                                 const Options &Opts) {
  Expected<Scop> Device = portToDevice(S, Host);
  if (!Device)
    return Device.takeError();
  gpu::Plan P{std::move(S), std::move(*Device)};
  if (Error E = Offloader(P, Host, Opts).run())
    return E;
  if (Opts.PrintSchedule)
    print(errs(), P);
  return P;
}
