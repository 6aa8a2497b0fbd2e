//===- Offload.cpp - From a Scop to its plan for a GPU --------------------===//

#include "poly/Transform/Gpu/Offload.h"
#include "poly/Support/Decline.h"
#include "poly/Support/IslUtils.h"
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
  Error noteHostStatements(const Part &All);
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
    isl::set None = noElements(S, Id);
    if (A.Dies)
      Used.Written = Used.PerhapsWritten = None;
    if (A.OnEntry == Array::Contents::Zeros && !holds(Used.LiveIn.is_empty()))
      P.Cleared.push_back(Id);
    if (A.isTemporary())
      Used.LiveIn = None;
    else if (!holds(Used.Possible.is_subset(Used.Certain)) && !Spent.failed())
      return decline("some elements are used only under a condition, so they "
                     "may not exist to be copied");
    if (A.Base >= P.Source.Inputs.size())
      P.Footprints[Id] = Used;
  }
  return Spent.check("finding what to copy");
}

/// Declines if most of the work must stay on the host.
Error Offloader::noteHostStatements(const Part &All) {
  SmallVector<std::pair<DebugLoc, std::string>> Reasons;
  double Balance = 0;
  for (const Member &M : All.members()) {
    double Work = All.instances(M) * plainPace(*M.Stmt).OnHost;
    Error Why = checkArithmetic(P.Device, *M.Stmt, Host);
    Balance += Why ? -Work : Work;
    if (Why)
      Reasons.emplace_back(M.Stmt->Location, toString(std::move(Why)));
  }
  if (Balance <= 0 && !Reasons.empty())
    return decline(Reasons.front().second, Reasons.front().first);
  for (const auto &[Where, Why] : Reasons)
    P.Notes.push_back(
        (Where ? "the statement in line " + std::to_string(Where.getLine())
               : "a statement") +
        " stays on the host: " + Why);
  P.UsesHost = !Reasons.empty();
  return Error::success();
}

bool Offloader::tileTime(const Part &Group, Step &Best) {
  if (Opts.Tiling == Tiling::None || Opts.Tiling == Tiling::Rect ||
      !Best.as<HostLoop>() || needsHost(Group))
    return false;
  auto Try = [&](Tiling Shape, Expected<Step> Cut(const Part &, Tiling)) {
    Budget Spent(P.Device.ctx(), Opts.Budget);
    Expected<Step> Tiled = Cut(Group, Shape);
    isl::set Longer;
    if (Tiled) {
      isl::set Time = valuesOf(Group.lead().Instances, 0);
      Longer = Time.subtract(Time.lexmin()).params();
      if (!P.SpansSteps.is_null())
        Longer = Longer.unite(P.SpansSteps);
    }
    Error Failure = Spent.check("tiling the time loop");
    if (!Failure && Tiled) {
      Best = std::move(*Tiled);
      const auto *Stream = Best.as<StreamKernel>();
      if (Stream && Stream->Steps == 1 && Shape == Opts.Tiling)
        Obstacle = "the planes of two steps do not fit in the registers";
      if (Stream && Stream->Steps == 1)
        Shape = Tiling::Rect;
      else
        P.SpansSteps = Longer;
      P.Shape = std::max(P.Shape, Shape);
      return true;
    }
    std::string Why = toString(Tiled.takeError());
    if (Failure)
      Why = toString(std::move(Failure));
    if (Shape == Opts.Tiling)
      Obstacle = Why;
    return false;
  };
  bool Streams = is_contained({Tiling::Split, Tiling::Hexagonal}, Opts.Tiling);
  return (Streams && Try(Opts.Tiling, streamedTiles)) ||
         ((Streams || Opts.Tiling == Tiling::Diamond) &&
          Try(Opts.Tiling, phasedTiles)) ||
         Try(Tiling::Overlapped, streamedTiles);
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
    for (ArrayId Id : Each.InRegisters) {
      P.Footprints.erase(Id);
      erase(P.Cleared, Id);
      P.Device.Arrays[Id].Kind = Array::Storage::Local;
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
  Rows SourceRows;
  Setting Env{S, Host, Opts, SourceRows, NominalExtent};
  std::vector<MappedGroup> Groups;
  {
    Budget Spent(S.ctx(), Opts.Budget);
    SourceRows = alignedRows(S);
    Part Whole(Env, All, Deps);
    if (Error E = noteHostStatements(Whole))
      return E;
    Groups = mapGroups(Whole, Spent);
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
  Expected<Scop> Device = portToDevice(S);
  if (!Device)
    return Device.takeError();
  gpu::Plan P{std::move(S), std::move(*Device)};
  if (Error E = Offloader(P, Host, Opts).run())
    return E;
  if (Opts.PrintSchedule)
    print(errs(), P);
  return P;
}
