//===- Fusion.cpp - Grouping statements, and each group's rows ------------===//

#include "poly/Transform/Fusion.h"
#include "poly/Support/Decline.h"
#include "poly/Transform/CostModel.h"
#include "poly/Transform/Distribution.h"
#include "poly/Transform/ResultGroups.h"
#include "poly/Transform/TimeTiling.h"

#include <cmath>

using namespace llvm;
using namespace poly;

/// Each of isl's operations grows dearer with the scheduler's unknowns, so a
/// budget alone does not bound its time. These limit a group's loop counters.
static constexpr unsigned MaxScheduledCounters = 20, MaxScheduledDepth = 6;
/// How many unrelated groups may stand between partners.
static constexpr unsigned FusionWindow = 4;
/// What other loops must gain to be trusted over those planned first.
static constexpr double Margin = 1.05;
/// What time tiles gain at least, on the grids that the size test lets pass.
static constexpr double TimeTileGain = 2;

namespace {

struct Candidate {
  Outcome Planned;
  double Cycles = HUGE_VAL;
  Origin From;

  bool isTimeTiled() const { return Planned.Root.as<TimeTiles>(); }
};

class Chooser {
public:
  Chooser(Scop &S, const Dependences &Deps, const Machine &M,
          const Options &Opts);

  Expected<Choice> run(unsigned Count);

private:
  void consider(const Cluster &Group, Scheduler Algorithm, Strategy How,
                const Budget &Spent);
  void consider(const Origin &From, const Budget &Spent);
  void considerTimeTiles(const Part &Whole, const Cluster &Group,
                         std::string &Obstacle);
  void groupByResults(const Part &Whole);
  void reschedule(const Cluster &Group, Strategy How, const Budget &Spent);
  bool isSchedulable(const Cluster &Group) const;
  bool fuse(const Part &Whole, const Cluster &Together, const Budget &Spent);
  void fuseWithLater(const Part &Whole, unsigned First, const Budget &Spent);
  double cycles(ArrayRef<Cluster> Partition);

  Scop &S;
  const Dependences &Deps;
  const Machine &M;
  const Options &Opts;
  double NominalExtent;
  std::vector<Cluster> Groups;
  std::map<Cluster, Candidate> Best;
};

} // namespace

/// Deep nests have short loops, or they would never end.
double poly::nominalExtent(const Scop &S) {
  unsigned Depth = 0;
  for (const Statement &Stmt : S.Statements)
    Depth = std::max(Depth, Stmt.depth());
  return Depth <= 2 ? 4000 : Depth == 3 ? 1000 : 250;
}

Chooser::Chooser(Scop &S, const Dependences &Deps, const Machine &M,
                 const Options &Opts)
    : S(S), Deps(Deps), M(M), Opts(Opts), NominalExtent(nominalExtent(S)) {}

void Chooser::consider(const Cluster &Group, Scheduler Algorithm, Strategy How,
                       const Budget &Spent) {
  consider({Group, Algorithm, schedule(S, Group, Deps, Algorithm), How}, Spent);
}

void Chooser::consider(const Origin &From, const Budget &Spent) {
  Setting Env{S, M, Opts, From.Candidates, NominalExtent};
  std::optional<Outcome> Planned =
      planNest(Part(Env, From.Group, Deps), From.How, Spent);
  if (!Planned)
    return;
  double Cycles = totalCycles(Planned->Root, M);
  Candidate &Known = Best[From.Group];
  if (Cycles * Margin < Known.Cycles || From.Algorithm == Opts.Scheduler)
    Known = {std::move(*Planned), Cycles, From};
}

void Chooser::considerTimeTiles(const Part &Whole, const Cluster &Group,
                                std::string &Obstacle) {
  Budget Spent(S.ctx(), Opts.Budget);
  std::optional<Nest> Tiled =
      tileThroughTime(S, Group, Deps, M, Opts, Spent, Obstacle);
  if (!Tiled)
    return;
  double Cycles = cyclesAsWritten(Whole.select(Group)) / TimeTileGain;
  if (!Spent.failed())
    Best[Group] = {{std::move(*Tiled)}, Cycles, {Group}};
}

void Chooser::groupByResults(const Part &Whole) {
  Budget Spent(S.ctx(), Opts.Budget / 2 + 1);
  for (const Cluster &Seed : std::vector(Groups)) {
    if (!is_contained(Groups, Seed) || Best[Seed].Cycles != HUGE_VAL)
      continue;
    std::optional<ResultGroup> Found =
        planByResults(Whole, Groups, Seed, Spent);
    if (!Found)
      continue;
    Groups.push_back(Found->Members);
    Groups = distribute(Whole, Tie::Locals, Groups);
    double Cycles = totalCycles(Found->Planned.Root, M);
    Rows Loops = schedule(S, Found->Members, Deps, Scheduler::Original);
    Best[Found->Members] = {std::move(Found->Planned),
                            Cycles,
                            {Found->Members, Scheduler::Original, Loops}};
  }
}

void Chooser::reschedule(const Cluster &Group, Strategy How,
                         const Budget &Spent) {
  if (Opts.Scheduler == Scheduler::Original || !isSchedulable(Group))
    return;
  if (Opts.Scheduler != Scheduler::Auto)
    return consider(Group, Opts.Scheduler, How, Spent);
  consider(Group, Scheduler::Pluto, How, Spent);
  auto LacksVectors = [&] {
    return !How.FusesStreams &&
           !Best[Group].Planned.Root.contains([](const Nest &N) {
             const auto *T = N.as<RegisterTile>();
             return (T && T->Lanes > 1) || N.as<VectorLoop>();
           });
  };
  for (int64_t Factor : {1, 2})
    if (Group.size() == 1 && S.Statements[Group[0]].depth() > 1 &&
        LacksVectors())
      consider(
          {Group, Scheduler::Original,
           skewInnermost(schedule(S, Group, Deps, Scheduler::Original), Factor),
           How},
          Spent);
  // Feautrier's rows find inner parallelism where there is no band to tile.
  if (LacksVectors())
    consider(Group, Scheduler::Feautrier, How, Spent);
}

double Chooser::cycles(ArrayRef<Cluster> Partition) {
  double Total = 0;
  for (const Cluster &Group : Partition)
    Total += Best[Group].Cycles;
  return Total;
}

bool Chooser::isSchedulable(const Cluster &Group) const {
  auto Depths = map_range(
      Group, [&](StatementId Id) { return S.Statements[Id].depth(); });
  return sum_of(Depths, 0U) <= MaxScheduledCounters &&
         all_of(Depths,
                [](unsigned Depth) { return Depth <= MaxScheduledDepth; });
}

/// Joins some groups and those between them, if that is faster.
bool Chooser::fuse(const Part &Whole, const Cluster &Together,
                   const Budget &Spent) {
  std::vector<Cluster> Joined = Groups;
  Joined.push_back(Together);
  Joined = distribute(Whole, Tie::Locals, Joined);

  const Cluster &Fused = *find_if(Joined, [&](const Cluster &Group) {
    return is_contained(Group, Together.front());
  });
  if (!isSchedulable(Fused) || Spent.failed())
    return false;
  Strategy How{.FusesStreams = true};
  consider(Fused, Scheduler::Original, How, Spent);
  reschedule(Fused, How, Spent);

  std::vector<Cluster> Apart;
  copy_if(Groups, std::back_inserter(Apart), [&](const Cluster &Group) {
    return is_contained(Fused, Group.front());
  });
  if (cycles(Fused) * Margin >= cycles(Apart))
    return false;
  Groups = std::move(Joined);
  return true;
}

/// Tries the whole chain of groups that hand streams on, which takes one plan
/// in place of one for each link, and then each link alone.
void Chooser::fuseWithLater(const Part &Whole, unsigned First,
                            const Budget &Spent) {
  auto SharesWith = [&](const Cluster &Early, const Cluster &Late) {
    Part Sink = Whole.select(Late), Source = Whole.select(Early);
    return any_of(
               Source.members(),
               [&](const Member &M) { return shareStream(M, Sink.lead()); }) &&
           Source.lead().Axes.size() == Sink.lead().Axes.size();
  };
  if (Best[Groups[First]].isTimeTiled())
    return;
  Cluster Chain = Groups[First];
  SmallVector<Cluster> Attempts;
  unsigned Links = 0, Missed = 0;
  for (const Cluster &Later : drop_begin(Groups, First + 1)) {
    Cluster Longer = Chain;
    Longer.append(Later);
    if (Best[Later].isTimeTiled() || !isSchedulable(Longer) ||
        !SharesWith(Chain, Later)) {
      if (++Missed == FusionWindow)
        break;
      continue;
    }
    Chain = Longer;
    ++Links;
    if (Attempts.size() < 2 && SharesWith(Groups[First], Later))
      Attempts.emplace_back(Groups[First]).append(Later);
  }
  if (Links > 1)
    Attempts.insert(Attempts.begin(), Chain);
  for (const Cluster &Together : Attempts)
    if (fuse(Whole, Together, Spent))
      return;
}

Expected<Choice> Chooser::run(unsigned Count) {
  Cluster All = to_vector<4>(seq<StatementId>(Count));
  Rows SourceRows = schedule(S, All, Deps, Scheduler::Original);
  Setting Env{S, M, Opts, SourceRows, NominalExtent};
  Choice Result;
  std::optional<Part> Whole;
  {
    Budget Spent(S.ctx(), Opts.Budget);
    Whole.emplace(Env, All, Deps);
    if (Whole->isValid() && !Spent.failed()) {
      Result.CyclesAsWritten = cyclesAsWritten(*Whole);
      Groups = distribute(*Whole, Tie::Locals);
    }
    if (Error E = Spent.check("ordering the loops"))
      return E;
  }
  for (const Cluster &Group : Groups)
    considerTimeTiles(*Whole, Group, Result.Obstacle);
  if (Opts.Scheduler <= Scheduler::Original)
    groupByResults(*Whole);
  {
    Budget Spent(S.ctx(), Opts.Budget);
    for (const Cluster &Group : Groups)
      if (Best[Group].Cycles == HUGE_VAL)
        consider(Group, Scheduler::Original, {}, Spent);
    if (Error E = Spent.check("ordering the loops"))
      return E;
  }

  // From here on there is a plan, so a spent budget only ends the search.
  Budget Spent(S.ctx(), Opts.Budget);
  for (const Cluster &Group : Groups)
    if (Best[Group].Planned.WasHindered || Best[Group].Cycles == HUGE_VAL ||
        Opts.Scheduler != Scheduler::Auto)
      reschedule(Group, {}, Spent);
  for (const Cluster &Group : Groups)
    if (Best[Group].Planned.WasHindered && Group.size() > 1 &&
        Opts.Scheduler <= Scheduler::Original)
      consider(Group, Scheduler::Original, {.FusesStreams = true}, Spent);
  for (unsigned First = 0; First < Groups.size() && !Spent.failed(); ++First)
    fuseWithLater(*Whole, First, Spent);

  Result.Cycles = cycles(Groups);
  if (Groups.empty() || Result.Cycles == HUGE_VAL)
    return decline(
        "no order of the loops keeps their scalars in a small buffer");
  for (const Cluster &Group : Groups) {
    Nest &Planned = Best[Group].Planned.Root;
    append_range(Result.Root.Pieces, Planned.Pieces);
    Result.Root.Children.push_back(std::move(Planned));
    Result.Origins.push_back(std::move(Best[Group].From));
  }
  return Result;
}

Expected<Choice> poly::chooseLoops(Scop &S, const Dependences &Deps,
                                   const Machine &M, const Options &Opts,
                                   std::optional<unsigned> Count) {
  return Chooser(S, Deps, M, Opts).run(Count.value_or(S.Statements.size()));
}
