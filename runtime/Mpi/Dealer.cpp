//===- Dealer.cpp - Which rank runs which tile, and when ------------------===//

#include "Dealer.h"

#include <algorithm>

using namespace poly::mpi;

/// Tiles for each rank, along a cyclic axis and along those of a wavefront.
static constexpr int64_t CyclicTiles = 4, WavefrontTiles = 8;
/// A tile is so many times as wide as its halo, which it computes again.
static constexpr int64_t WidthOverHalo = 16;

/// Part \p Number of \p Count even parts, which may be empty.
static Range partOf(Range All, int64_t Number, int64_t Count) {
  return {All.First + All.size() * Number / Count,
          All.First + All.size() * (Number + 1) / Count - 1};
}

/// Dealing back and forth evens out a triangle.
static int ownerOf(int64_t Number, int Ranks) {
  int Place = int(Number % Ranks);
  return Number / Ranks % 2 ? Ranks - 1 - Place : Place;
}

static std::vector<Task> parallelTasks(const PhaseCode &Phase,
                                       const Tile &Whole,
                                       std::span<const int> Shape) {
  std::vector<Task> Tasks{{0, Whole}};
  for (int64_t Axis = 0; Axis < Phase.Axes; ++Axis) {
    int Ranks = Shape[Axis];
    int64_t Count = Phase.IsCyclic && Ranks > 1 ? CyclicTiles * Ranks : Ranks;
    std::vector<Task> Finer;
    for (const Task &Coarse : Tasks)
      for (int64_t Number = 0; Number < Count; ++Number) {
        Task Next{Coarse.Rank * Ranks + ownerOf(Number, Ranks), Coarse.Whole};
        Next.Whole.Dealt[Axis] = partOf(Whole.Dealt[Axis], Number, Count);
        if (Next.Whole.Dealt[Axis].size() > 0)
          Finer.push_back(Next);
      }
    Tasks = std::move(Finer);
  }
  return Tasks;
}

static bool dealWavefront(const PhaseCode &Phase, const Tile &Whole, int Ranks,
                          const Dealer::Visitor &Visit) {
  int64_t Stages = std::min(WavefrontTiles * Ranks, Whole.Along.size());
  int64_t Count = std::min(Phase.IsCyclic ? WavefrontTiles * Ranks : Ranks,
                           Whole.Dealt[0].size());
  for (int64_t Diagonal = 0; Diagonal < Stages + Count - 1; ++Diagonal) {
    Round R{Phase};
    for (int64_t Number = std::max<int64_t>(0, Diagonal - Stages + 1);
         Number < std::min(Count, Diagonal + 1); ++Number) {
      Task Next{ownerOf(Number, Ranks), Whole};
      Next.Whole.Along = partOf(Whole.Along, Diagonal - Number, Stages);
      Next.Whole.Dealt[0] = partOf(Whole.Dealt[0], Number, Count);
      R.Tasks.push_back(Next);
    }
    if (!Visit(R))
      return false;
  }
  return true;
}

static std::optional<Tile> interiorOf(const PhaseCode &Phase, Tile Own,
                                      const Tile &Whole) {
  // The statements of a step lie at most two slopes apart.
  int64_t Margin = Phase.Slope * (Own.Along.size() + 2);
  Range &Places = Own.Dealt[0];
  Places.First += Places.First > Whole.Dealt[0].First ? Margin : 0;
  Places.Last -= Places.Last < Whole.Dealt[0].Last ? Margin : 0;
  return Places.size() > 0 ? std::optional(Own) : std::nullopt;
}

static bool dealBands(const PhaseCode &Phase, const Tile &Whole,
                      std::span<const int> Shape,
                      const Dealer::Visitor &Visit) {
  int64_t Steps = Phase.MostSteps;
  for (int64_t Axis = 0; Axis < Phase.Axes; ++Axis)
    if (Shape[Axis] > 1)
      Steps = std::min(
          Steps, std::max<int64_t>(2, Whole.Dealt[Axis].size() / Shape[Axis] /
                                          Phase.Slope / WidthOverHalo));
  Round R{Phase, parallelTasks(Phase, Whole, Shape)};
  for (int64_t Step = Whole.Along.First; Step <= Whole.Along.Last;
       Step += Steps) {
    for (Task &Each : R.Tasks) {
      Each.Whole.Along = {Step, std::min(Step + Steps - 1, Whole.Along.Last)};
      Each.Interior = interiorOf(Phase, Each.Whole, Whole);
    }
    R.PassesHalos = Step > Whole.Along.First;
    if (!Visit(R))
      return false;
  }
  return true;
}

/// The time of the rank in the middle of the grid, with its inputs. The rates
/// are constants, so that all ranks agree.
double Dealer::costOf(const PhaseCode &Phase, Tile Whole, Grid Shape) {
  constexpr double BytesPerSecond = 1e9, RowCost = 64;
  constexpr int64_t SampleSteps = 8;
  if (Phase.Kind == Pattern::Overlapped)
    Whole.Along.Last =
        std::min(Whole.Along.Last, Whole.Along.First + SampleSteps - 1);
  std::vector<Task> Tasks = parallelTasks(Phase, Whole, Shape);
  int Middle = Shape[0] / 2 * Shape[1] + Shape[1] / 2;
  if (std::ranges::count(Tasks, Middle, &Task::Rank) == 0)
    Middle = Tasks.back().Rank;
  Union Inputs;
  double Seconds = 0;
  for (const Task &Each : Tasks)
    if (Each.Rank == Middle) {
      Inputs.add(Footprints.list(Phase, Reads, Each.Whole));
      Seconds += Phase.Seconds(this->Inputs, &Each.Whole);
    }
  return Seconds + bytesOf(Inputs.take(), Where, RowCost) / BytesPerSecond;
}

/// A phase keeps its first grid, so that its data stays where it is.
Dealer::Grid Dealer::gridFor(const PhaseCode &Phase, const Tile &Whole) {
  auto [Known, IsNew] = Grids.try_emplace(&Phase, Grid{Ranks, 1});
  if (!IsNew || Phase.Axes < 2)
    return Known->second;
  // Near ties go to the first axis, which other phases may share.
  constexpr double Margin = 1.002;
  double Best = costOf(Phase, Whole, Known->second);
  for (int Second = 2; Second <= Ranks; ++Second) {
    if (Ranks % Second)
      continue;
    Grid Shape{Ranks / Second, Second};
    if (double Cost = costOf(Phase, Whole, Shape); Cost * Margin < Best) {
      Best = Cost;
      Known->second = Shape;
    }
  }
  return Known->second;
}

bool Dealer::deal(const PhaseCode &Phase, const Tile &Whole,
                  const Visitor &Visit) {
  if (volume({&Whole.Along, 1}) == 0 || volume(Whole.Dealt) == 0)
    return true;
  if (Phase.Kind == Pattern::Wavefront)
    return dealWavefront(Phase, Whole, Ranks, Visit);
  Grid Shape = gridFor(Phase, Whole);
  if (Phase.Kind == Pattern::Overlapped)
    return dealBands(Phase, Whole, Shape, Visit);
  return Visit({Phase, parallelTasks(Phase, Whole, Shape)});
}

void Dealer::forEachRound(const Visitor &Visit) {
  Walker W{[&](const PhaseCode &Phase, Tile Whole) {
    Whole.Rim = NoRim;
    return deal(Phase, Whole, Visit);
  }};
  Where.Walk(Inputs, &W);
}

ByRank Dealer::footprints(const Round &R, Usage Which) {
  ByRank Result;
  for (const Task &Each : R.Tasks)
    if (Elements Own = Footprints.list(R.Phase, Which, Each.Whole);
        !Own.empty())
      Result[Each.Rank] = Result[Each.Rank] | Own;
  return Result;
}

int64_t poly::mpi::polyMpiPhase(Walker *W, const PhaseCode *Phase,
                                const Tile *Whole) {
  return W->Visit(*Phase, *Whole);
}
