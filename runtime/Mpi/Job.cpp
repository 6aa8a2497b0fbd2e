//===- Job.cpp - One rank's part in one run of a region -------------------===//
//
// for each round
//   start the messages that its tiles need
//   run the interior of a stencil's tile
//   wait for the messages
//   run the rest
// send the results to rank 0
//
//===----------------------------------------------------------------------===//

#include "Job.h"
#include "Directory.h"
#include "Exchange.h"
#include "Share.h"
#include "World.h"

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <thread>

using namespace poly::mpi;

// A program without any threaded region may lack libomp.
extern "C" {
// NOLINTBEGIN(readability-identifier-naming)
[[gnu::weak, gnu::visibility("default")]] int omp_get_max_threads();
[[gnu::weak, gnu::visibility("default")]] void omp_set_num_threads(int);
// NOLINTEND(readability-identifier-naming)
}

namespace {

class Job {
public:
  Job(const Region &Where, void *Inputs, Dealer &Tiles, const Layout *Arrays,
      const Elements &Touched)
      : Where(Where), Inputs(Inputs), Arrays(Arrays), Tiles(Tiles),
        Holders(Where, Self, Touched), Messages(Where, Arrays) {}

  Report run();

private:
  void runRound(const Round &R);
  Delivery deliveryOf(const Round &R, int Receiver, const Elements &Values);
  void runInterior(const PhaseCode &Phase, const Tile &Interior);
  void runRims(const PhaseCode &Phase, const Task &Own);
  void runTile(const PhaseCode &Phase, const Tile &T);

  const Region &Where;
  void *Inputs;
  const Layout *Arrays;
  int Self = world().Rank;
  Dealer &Tiles;
  Directory Holders;
  Exchange Messages;
  Report Result;
};

} // namespace

void Counts::operator+=(const Counts &More) {
  Messages += More.Messages;
  Inputs += More.Inputs;
  Exchanged += More.Exchanged;
  Results += More.Results;
}

void Job::runTile(const PhaseCode &Phase, const Tile &T) {
  errno = 0;
  if (!Phase.Run(Inputs, &T, Arrays))
    abortJob("has no scratch memory");
  Result.Error = errno ? errno : Result.Error;
}

/// Most transports move data only within calls of MPI, so the interior runs in
/// slices until the messages are through.
void Job::runInterior(const PhaseCode &Phase, const Tile &Interior) {
  constexpr int64_t Slices = 4;
  Range All = Interior.Dealt[0];
  int64_t Width = (All.size() + Slices - 1) / Slices;
  Tile Slice = Interior;
  for (int64_t Done = All.First - 1; Done < All.Last;) {
    Done = Messages.poll() ? All.Last : std::min(All.Last, Done + Width);
    Slice.Dealt[0].Last = Done;
    runTile(Phase, Slice);
    Slice.Rim.First = Done + 1;
  }
}

void Job::runRims(const PhaseCode &Phase, const Task &Own) {
  Range Outer = Own.Whole.Dealt[0], Inner = Own.Interior->Dealt[0];
  Tile Before = Own.Whole, After = Own.Whole;
  Before.Dealt[0].Last = Inner.Last;
  Before.Rim.Last = Inner.First - 1;
  After.Rim.First = Inner.Last + 1;
  if (Outer.First < Inner.First)
    runTile(Phase, Before);
  if (Inner.Last < Outer.Last)
    runTile(Phase, After);
}

Delivery Job::deliveryOf(const Round &R, int Receiver, const Elements &Values) {
  if (!R.PassesHalos)
    return Delivery::Streamed;
  const auto &Interior =
      std::ranges::find(R.Tasks, Receiver, &Task::Rank)->Interior;
  bool CanWait =
      Interior &&
      (Values & Tiles.Footprints.list(R.Phase, Touches, *Interior)).empty();
  return CanWait ? Delivery::Overlapped : Delivery::AtOnce;
}

void Job::runRound(const Round &R) {
  auto [Out, In] = Holders.supply(Tiles.footprints(R, Reads));
  for (const auto &[Peer, Values] : In)
    Messages.add(Way::In, Peer, Values, deliveryOf(R, Self, Values));
  for (const auto &[Peer, Values] : Out) {
    Messages.add(Way::Out, Peer, Values, deliveryOf(R, Peer, Values));
    Result.Sent.Inputs += uint64_t(bytesOf(Values & Holders.inputs(), Where));
    Result.Sent.Exchanged +=
        uint64_t(bytesOf(Values - Holders.inputs(), Where));
  }
  Messages.start();
  for (const Task &Own : R.Tasks) {
    if (Own.Rank != Self)
      continue;
    if (!Own.Interior || Messages.poll()) {
      runTile(R.Phase, Own.Whole);
      continue;
    }
    runInterior(R.Phase, *Own.Interior);
    Messages.finish();
    runRims(R.Phase, Own);
  }
  Messages.finish();
  Holders.record(Tiles.footprints(R, Writes));
}

Report Job::run() {
  Tiles.forEachRound([&](const Round &R) {
    runRound(R);
    return true;
  });
  auto [Out, In] = Holders.collect();
  for (const auto &[Peer, Values] : In)
    Messages.add(Way::In, Peer, Values, Delivery::Streamed);
  for (const auto &[Peer, Values] : Out) {
    Messages.add(Way::Out, Peer, Values, Delivery::Streamed);
    Result.Sent.Results += uint64_t(bytesOf(Values, Where));
  }
  Messages.finish();
  Result.Sent.Messages = Messages.Sends;
  return Result;
}

static Elements touchedBy(int Rank, Dealer &Tiles) {
  Union Touched;
  Tiles.forEachRound([&](const Round &R) {
    for (const Task &Each : R.Tasks)
      if (Each.Rank == Rank)
        Touched.add(Tiles.Footprints.list(R.Phase, Touches, Each.Whole));
    return true;
  });
  return Touched.take();
}

int poly::mpi::threadsInJob() {
  int Most = omp_get_max_threads ? omp_get_max_threads() : 1;
  if (getenv("OMP_NUM_THREADS"))
    return Most;
  static const unsigned Processors = std::thread::hardware_concurrency();
  return std::clamp(int(Processors) / world().Neighbours, 1, Most);
}

Report poly::mpi::runJob(const Region &Where, void *Inputs, int Ranks,
                         const Layout *Arrays) {
  Dealer Tiles(Where, Inputs, Ranks);
  Elements Touched = Arrays ? Elements() : touchedBy(world().Rank, Tiles);
  Share Own(Where, Touched);
  int CallersThreads = omp_get_max_threads ? omp_get_max_threads() : 0;
  if (CallersThreads)
    omp_set_num_threads(threadsInJob());
  Report Result =
      Job(Where, Inputs, Tiles, Arrays ? Arrays : Own.layouts(), Touched).run();
  if (CallersThreads)
    omp_set_num_threads(CallersThreads);
  return Result;
}
