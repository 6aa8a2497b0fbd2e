//===- Profit.cpp - How many ranks a region is worth ----------------------===//
//
// A round takes as long as its busiest rank, plus the messages of rank 0, which
// sends all inputs and takes all results.
//
//===----------------------------------------------------------------------===//

#include "Profit.h"
#include "Directory.h"
#include "Job.h"
#include "World.h"

#include <algorithm>
#include <cstdlib>

using namespace poly::mpi;

/// To wake the workers.
static constexpr double JobSeconds = 2e-3;
/// The estimates are rough, so a smaller gain may well be a loss.
static constexpr double MinimumGain = 1.25;
/// What it costs to list a box and keep track of it, and the share of the
/// region's time that the estimate itself may take.
static constexpr double BoxSeconds = 150e-9, MostEffort = 0.02;

namespace {

struct Link {
  double Latency, BytesPerSecond;

  double seconds(const Traffic &Messages, const Region &Where) const {
    constexpr double RowCost = 64;
    double Total = 0;
    for (const ByRank *Side : {&Messages.Out, &Messages.In})
      for (const auto &[Peer, Values] : *Side)
        Total += Latency + bytesOf(Values, Where, RowCost) / BytesPerSecond;
    return Total;
  }
};

} // namespace

static Link linkBetweenRanks() {
  constexpr Link SharedMemory{5e-6, 3e9}, Network{50e-6, 1e9};
  Link Usual = world().Neighbours == world().Size ? SharedMemory : Network;
  if (const char *Text = getenv("POLY_MPI_BANDWIDTH")) {
    char *End = nullptr;
    Usual.BytesPerSecond = 1e9 * strtod(Text, &End);
    if (*End || !(Usual.BytesPerSecond > 0))
      abortJob("cannot use POLY_MPI_BANDWIDTH; give a number of GB/s above 0");
  }
  return Usual;
}

/// An upper estimate, or zero if the phases are too small even to add up.
static double secondsAlone(const Region &Where, void *Inputs) {
  constexpr double FreePhases = 256;
  double Seconds = 0, Phases = -FreePhases;
  Walker W{[&](const PhaseCode &Phase, const Tile &Whole) {
    Seconds += Phase.Seconds(Inputs, &Whole);
    if (++Phases * BoxSeconds > MostEffort * Seconds)
      Seconds = 0;
    return Seconds > 0 || Phases <= 0;
  }};
  Where.Walk(Inputs, &W);
  return Seconds / threadsInJob();
}

/// The time alone over the time on so many ranks. Each box that is listed comes
/// out of \p Boxes, and the gain is zero if those run out.
static double gainOn(int Ranks, const Region &Where, void *Inputs,
                     double &Boxes) {
  Link Wire = linkBetweenRanks();
  Dealer Tiles(Where, Inputs, Ranks);
  Tiles.Footprints.Limit = Boxes;
  Directory Holders(Where, 0, {});
  double Alone = 0, Together = JobSeconds, Threads = threadsInJob();
  Tiles.forEachRound([&](const Round &R) {
    std::map<int, double> Busy;
    double Longest = 0;
    for (const Task &Each : R.Tasks) {
      double Seconds = R.Phase.Seconds(Inputs, &Each.Whole) / Threads;
      Alone += Seconds;
      Longest = std::max(Longest, Busy[Each.Rank] += Seconds);
    }
    Together += Longest +
                Wire.seconds(Holders.supply(Tiles.footprints(R, Reads)), Where);
    Holders.record(Tiles.footprints(R, Writes));
    return !Tiles.Footprints.isExhausted();
  });
  Together += Wire.seconds(Holders.collect(), Where) +
              Tiles.Footprints.Listed * BoxSeconds;
  Boxes -= Tiles.Footprints.Listed;
  return Tiles.Footprints.isExhausted() ? 0 : Alone / Together;
}

static bool occupiesWorkers(const Region &Where, void *Inputs) {
  bool Found = false;
  Dealer(Where, Inputs, world().Size).forEachRound([&](const Round &R) {
    Found = std::ranges::any_of(R.Tasks, [&](const Task &Each) {
      return Each.Rank && R.Phase.Seconds(Inputs, &Each.Whole) > 0;
    });
    return !Found;
  });
  return Found;
}

int poly::mpi::ranksWorthUsing(const Region &Where, void *Inputs) {
  if (Where.IsForced)
    return occupiesWorkers(Where, Inputs) ? world().Size : 1;
  double Seconds = secondsAlone(Where, Inputs);
  if (Seconds < 2 * JobSeconds)
    return 1;
  // Fewer ranks need fewer copies of what all of them read, and are cheaper to
  // try. So double them for as long as that helps.
  constexpr double Tolerance = 0.9;
  double Boxes = MostEffort * Seconds / BoxSeconds, BestGain = 0;
  int Best = 1;
  for (int Ranks = 1; Ranks < world().Size;) {
    Ranks = std::min(2 * Ranks, world().Size);
    double Gain = gainOn(Ranks, Where, Inputs, Boxes);
    if (Gain <= Tolerance * BestGain)
      break;
    if (Gain > BestGain) {
      BestGain = Gain;
      Best = Ranks;
    }
  }
  return BestGain < MinimumGain ? 1 : Best;
}
