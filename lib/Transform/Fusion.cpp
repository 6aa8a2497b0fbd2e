//===- Fusion.cpp - Grouping statements, and each group's rows ------------===//

#include "poly/Transform/Fusion.h"
#include "poly/Support/Decline.h"
#include "poly/Transform/CostModel.h"
#include "poly/Transform/Distribution.h"
#include "poly/Transform/Planner.h"
#include "poly/Transform/TimeTiling.h"

#include <cmath>

using namespace llvm;
using namespace poly;

/// isl's scheduler grows too fast with more statements than this.
static constexpr unsigned MaxScheduledStatements = 12;
/// How many later groups are tried as partners of a group.
static constexpr unsigned FusionWindow = 4;
/// What other loops must gain to be trusted over those planned first.
static constexpr double Margin = 1.05;
/// What time tiles gain at least, on the grids that the size test lets pass.
static constexpr double TimeTileGain = 2;

namespace {

struct Candidate {
  Outcome Planned;
  double Cycles = HUGE_VAL;

  bool isTimeTiled() const { return Planned.Root.as<TimeTiles>(); }
};

class Chooser {
public:
  Chooser(Scop &S, const Dependences &Deps, const Machine &M,
          const Options &Opts);

  Expected<Choice> run();

private:
  void consider(const Cluster &Group, Scheduler Algorithm, Strategy How,
                const Budget &Spent);
  void consider(const Cluster &Group, const Rows &Candidates, Strategy How,
                const Budget &Spent, bool IsRequested = false);
  void considerTimeTiles(const Part &Whole, const Cluster &Group,
                         std::string &Obstacle);
  void reschedule(const Cluster &Group, Strategy How, const Budget &Spent);
  bool fuse(const Part &Whole, unsigned First, unsigned Second,
            const Budget &Spent);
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
static double nominalExtent(const Scop &S) {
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
  consider(Group, schedule(S, Group, Deps, Algorithm), How, Spent,
           Algorithm == Opts.Scheduler);
}

void Chooser::consider(const Cluster &Group, const Rows &Candidates,
                       Strategy How, const Budget &Spent, bool IsRequested) {
  Setting Env{S, M, Opts, Candidates, NominalExtent};
  std::optional<Outcome> Planned = planNest(Part(Env, Group, Deps), How, Spent);
  if (!Planned)
    return;
  double Cycles = totalCycles(Planned->Root, M);
  Candidate &Known = Best[Group];
  if (Cycles * Margin < Known.Cycles || IsRequested)
    Known = {std::move(*Planned), Cycles};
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
    Best[Group] = {{std::move(*Tiled)}, Cycles};
}

void Chooser::reschedule(const Cluster &Group, Strategy How,
                         const Budget &Spent) {
  if (Opts.Scheduler == Scheduler::Original ||
      Group.size() > MaxScheduledStatements)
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
          Group,
          skewInnermost(schedule(S, Group, Deps, Scheduler::Original), Factor),
          How, Spent);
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

/// Joins two groups and those between them, if that is faster.
bool Chooser::fuse(const Part &Whole, unsigned First, unsigned Second,
                   const Budget &Spent) {
  if (Best[Groups[First]].isTimeTiled() || Best[Groups[Second]].isTimeTiled() ||
      !shareStream(Whole.select(Groups[First]).lead(),
                   Whole.select(Groups[Second]).lead()))
    return false;
  std::vector<Cluster> Joined = Groups;
  Joined[First].append(Groups[Second]);
  Joined = distribute(Whole, Tie::Locals, Joined);

  const Cluster &Fused = *find_if(Joined, [&](const Cluster &Group) {
    return is_contained(Group, Groups[First].front());
  });
  if (Fused.size() > MaxScheduledStatements)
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

Expected<Choice> Chooser::run() {
  Cluster All = to_vector<4>(seq<StatementId>(S.Statements.size()));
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
  {
    Budget Spent(S.ctx(), Opts.Budget);
    for (const Cluster &Group : Groups)
      if (!Best[Group].isTimeTiled())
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
  for (unsigned First = 0; First < Groups.size(); ++First)
    for (unsigned Second = First + 1;
         Second < std::min<size_t>(Groups.size(), First + 1 + FusionWindow) &&
         !Spent.failed();
         ++Second)
      if (fuse(*Whole, First, Second, Spent))
        Second = First;

  Result.Cycles = cycles(Groups);
  if (Groups.empty() || Result.Cycles == HUGE_VAL)
    return decline(
        "no order of the loops keeps their scalars in a small buffer");
  for (const Cluster &Group : Groups) {
    Nest &Planned = Best[Group].Planned.Root;
    append_range(Result.Root.Pieces, Planned.Pieces);
    Result.Root.Children.push_back(std::move(Planned));
  }
  return Result;
}

Expected<Choice> poly::chooseLoops(Scop &S, const Dependences &Deps,
                                   const Machine &M, const Options &Opts) {
  return Chooser(S, Deps, M, Opts).run();
}
