//===- Follow.cpp - Planning a region as a schedule file asks -------------===//
//
// A nest that Poly has already planned as asked is kept, so Poly's own schedule
// gives the same code. Any other is planned again with the requests, and the
// result is compared with them. Where one is not met, the dependences say
// whether it is illegal or only beyond the planner.
//
//===----------------------------------------------------------------------===//

#include "poly/Transform/Schedule/Follow.h"
#include "poly/Support/Decline.h"
#include "poly/Transform/ResultGroups.h"
#include "poly/Transform/Schedule/Objections.h"
#include "poly/Transform/Schedule/Observe.h"
#include "poly/Transform/Schedule/Resolve.h"
#include "poly/Transform/TimeTiling.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace poly;

using Step = LoopChoices::Step;

namespace {

struct PlannedNest {
  Nest Root;
  Origin From;
  NestSchedule Seen;
};

struct Request {
  Cluster Group;
  /// The statements that the keys are about. Without any, nothing is asked.
  Cluster Subjects;
  const NestSchedule &Asked;
};

class Follower {
public:
  Follower(Consultation &User, Scop &S, const Dependences &Deps,
           const Machine &M, const Options &Opts)
      : User(User), S(S), Deps(Deps), M(M), Opts(Opts) {}

  Error run(Choice &Best);

private:
  PlannedNest described(Nest Root, const NamedRows &Named) const;
  Expected<std::vector<Request>> requests() const;
  Expected<std::vector<Request>> spreadOverOwnNests() const;
  Error checkDistribution(ArrayRef<Request> Requests) const;
  Expected<PlannedNest> plan(const Request &R);
  Options optionsFor(const Request &R, const Steering &Steer);
  std::optional<PlannedNest> planTimeTiles(const Request &R, Tiling Shape);
  Expected<PlannedNest> planLoops(const Request &R, const NamedRows &Named);
  Error explainFailure(const Request &R, const NamedRows &Named,
                       const Part &Whole) const;
  Error compare(const Request &R, const NamedRows &Named, const Part &Whole,
                StatementId Stmt, const LoopChoices &Seen);
  Error unmet(const Request &R, const std::string &Key, const Twine &Why,
              const Broken &D);
  void warn(const Request &R, const std::string &Key, const Twine &Why);

  Consultation &User;
  Scop &S;
  const Dependences &Deps;
  const Machine &M;
  const Options &Opts;
  std::vector<PlannedNest> Own;
};

} // namespace

PlannedNest Follower::described(Nest Root, const NamedRows &Named) const {
  NestSchedule Seen = scheduleOf(Root, S, User.Loops, Named, Opts);
  return {std::move(Root), Named.From, std::move(Seen)};
}

void Follower::warn(const Request &R, const std::string &Key,
                    const Twine &Why) {
  std::string Text = formatv("{0}: '{1}' is not met: {2}", R.Asked.lineOf(Key),
                             Key, Why.str());
  if (!is_contained(User.Warnings, Text))
    User.Warnings.push_back(std::move(Text));
}

Error Follower::unmet(const Request &R, const std::string &Key,
                      const Twine &Why, const Broken &D) {
  if (D)
    return objection(S, User.Loops, *D, R.Asked, Key);
  warn(R, Key, Why);
  return Error::success();
}

Expected<std::vector<Request>> Follower::spreadOverOwnNests() const {
  const NestSchedule &Asked = User.Asked->Nests.front();
  Cluster All = to_vector<4>(seq<StatementId>(S.Statements.size()));
  Expected<Cluster> Subjects = subjectsOf(Asked, S, User.Loops, All);
  if (!Subjects)
    return Subjects.takeError();
  std::vector<Request> Result;
  if (!Asked.Isl.empty()) {
    Result.push_back({All, *Subjects, Asked});
    return Result;
  }
  for (const PlannedNest &N : Own) {
    Result.push_back({N.From.Group, *Subjects, Asked});
    erase_if(Result.back().Subjects,
             [&](StatementId Id) { return !is_contained(N.From.Group, Id); });
  }
  return Result;
}

Expected<std::vector<Request>> Follower::requests() const {
  if (User.Asked->Nests.front().Fuse.empty())
    return spreadOverOwnNests();
  std::vector<Request> Result;
  for (const NestSchedule &Asked : User.Asked->Nests) {
    Result.push_back({{}, {}, Asked});
    Request &R = Result.back();
    if (Error Fault = statementsNamed(Asked.Fuse, S, Asked.lineOf("fuse"))
                          .moveInto(R.Group))
      return Fault;
    if (Error Fault =
            subjectsOf(Asked, S, User.Loops, R.Group).moveInto(R.Subjects))
      return Fault;
  }
  if (Error Fault = checkDistribution(Result))
    return Fault;
  return Result;
}

Error Follower::checkDistribution(ArrayRef<Request> Requests) const {
  std::map<StatementId, const Request *> Home;
  for (const Request &R : Requests)
    for (StatementId Id : R.Group)
      if (!Home.emplace(Id, &R).second)
        return badSchedule(R.Asked.lineOf("fuse"),
                           S.Statements[Id].name() + " is named twice");
  for (auto [Id, Stmt] : enumerate(S.Statements))
    if (!Home.contains(Id))
      return badSchedule(User.Asked->Line,
                         Stmt.name() + " is in no nest; name it in a 'fuse', "
                                       "or in 'distribute'");

  for (const Dependence &D : Deps) {
    const Request *Source = Home[D.Source.Stmt], *Sink = Home[D.Sink.Stmt];
    if (Source > Sink)
      return objection(S, User.Loops, D, Sink->Asked, "distribute");
    const Array &A = S.Arrays[S.Statements[D.Sink.Stmt].Ops[D.Sink.Op].Array];
    if (Source != Sink && A.Kind == Array::Storage::Local && A.Rank)
      return badSchedule(Sink->Asked.Line,
                         formatv("'distribute' cannot part {0} and {1}, which "
                                 "share the scalar '{2}'",
                                 S.Statements[D.Source.Stmt].name(),
                                 S.Statements[D.Sink.Stmt].name(), A.Name));
  }
  return Error::success();
}

/// Whether \p Seen says all that \p Asked does, of the same loops.
static bool covers(const NestSchedule &Seen, NestSchedule Asked) {
  if (namesLoops(Asked) &&
      (Asked.Lead != Seen.Lead || Asked.Scheduler != Seen.Scheduler ||
       Asked.Skew != Seen.Skew))
    return false;
  Asked.Fuse.clear();
  Names Known = entriesOf(Seen);
  return all_of(entriesOf(Asked), [&](const std::string &Entry) {
    return is_contained(Known, Entry);
  });
}

/// The keys of \p Asked that time tiles have no use for.
static Names keysOfLoops(const NestSchedule &Asked) {
  Names Keys;
  for (const char *Key : {"scheduler", "isl", "shift", "skew", "reverse",
                          "interchange", "unroll-and-jam", "vectorize", "pack"})
    if (Asked.Lines.contains(Key))
      Keys.emplace_back(Key);
  if (Asked.Parallelize && !Asked.Parallelize->empty())
    Keys.emplace_back("parallelize");
  return Keys;
}

Expected<PlannedNest> Follower::plan(const Request &R) {
  auto Same = find_if(
      Own, [&](const PlannedNest &N) { return N.From.Group == R.Group; });
  bool IsOwn = Same != Own.end();
  if (IsOwn && (R.Subjects.empty() || covers(Same->Seen, R.Asked)))
    return *Same;

  std::optional<Tiling> Shape = R.Asked.Shape;
  if (!Shape && IsOwn && keysOfLoops(R.Asked).empty())
    Shape = Same->Seen.Shape;
  if (Shape && findShape(*Shape))
    if (std::optional<PlannedNest> Tiled = planTimeTiles(R, *Shape))
      return std::move(*Tiled);

  if (IsOwn && !Same->Seen.Shape && !namesLoops(R.Asked) &&
      !R.Asked.Scheduler && R.Asked.Isl.empty())
    return planLoops(R, NamedRows(S, User.Loops, Same->From));
  Budget Spent(S.ctx(), Opts.Budget);
  Expected<NamedRows> Named =
      NamedRows::asked(S, Deps, User.Loops, R.Group, R.Asked);
  if (!Named)
    return Named.takeError();
  if (Error E = Spent.check("ordering the loops"))
    return E;
  Named->From.How =
      IsOwn ? Same->From.How : Strategy{.FusesStreams = R.Group.size() > 1};
  return planLoops(R, *Named);
}

Options Follower::optionsFor(const Request &R, const Steering &Steer) {
  Options Steered = Opts;
  Steered.Asked = &Steer;
  Steered.Tiling = R.Asked.Shape.value_or(Opts.Tiling);
  if (R.Asked.Parallelize && R.Asked.Parallelize->empty() &&
      Opts.Target == Target::OpenMP)
    Steered.Target = Target::Cpu;
  return Steered;
}

std::optional<PlannedNest> Follower::planTimeTiles(const Request &R,
                                                   Tiling Shape) {
  Steering Steer;
  for (const std::string &Name :
       User.Loops.at(S.Statements[R.Subjects.front()].name()))
    Steer.TimeSizes.push_back(
        R.Asked.Tile.contains(Name) ? R.Asked.Tile.at(Name) : 0);
  Options Steered = optionsFor(R, Steer);
  Steered.Tiling = Shape;

  Budget Spent(S.ctx(), Opts.Budget);
  std::string Obstacle = "it takes more work than --poly-budget allows";
  std::optional<Nest> Root =
      tileThroughTime(S, R.Group, Deps, M, Steered, Spent, Obstacle);
  if (Spent.failed())
    Root.reset();
  if (!Root || Root->as<TimeTiles>()->Shape != Shape)
    warn(R, "shape", Obstacle);
  if (!Root)
    return std::nullopt;
  for (const std::string &Key : keysOfLoops(R.Asked))
    warn(R, Key, "the shape of time tiles settles it");
  return described(std::move(*Root), NamedRows(S, User.Loops, {R.Group}));
}

/// The key that most likely made the order of loops what it is.
static std::string orderingKey(const NestSchedule &Asked) {
  for (const char *Key :
       {"reverse", "interchange", "skew", "shift", "isl", "tile"})
    if (Asked.Lines.contains(Key))
      return Key;
  return "fuse";
}

/// Blames the tiles only if the order would do without them.
static Error checkOrder(const Request &R, const NamedRows &Named,
                        const Part &Whole, const LoopNames &Loops,
                        StatementId Stmt) {
  NestSchedule Untiled = R.Asked;
  Untiled.Tile.clear();
  const Scop &S = Whole.env().S;
  if (Broken D = brokenByOrder(Whole, Stmt, orderOf(Untiled, Named, Stmt)))
    return objection(S, Loops, *D, R.Asked, orderingKey(R.Asked));
  if (Broken D = brokenByOrder(Whole, Stmt, orderOf(R.Asked, Named, Stmt)))
    return objection(S, Loops, *D, R.Asked, "tile");
  return Error::success();
}

Error Follower::explainFailure(const Request &R, const NamedRows &Named,
                               const Part &Whole) const {
  if (!Whole.isValid())
    return badSchedule(
        R.Asked.lineOf(R.Asked.Scheduler ? "scheduler" : orderingKey(R.Asked)),
        "these loops do not give each iteration a time of its "
        "own");
  for (StatementId Id : R.Group)
    if (Error Fault = checkOrder(R, Named, Whole, User.Loops, Id))
      return Fault;
  return badSchedule(
      R.Asked.Line,
      "these loops cannot keep the statements' dependences, and "
      "their scalars in a small buffer; try 'scheduler: original'");
}

/// Whether \p Part occurs in \p Whole in its order, with or without gaps.
static bool isSubsequence(ArrayRef<Step> Part, ArrayRef<Step> Whole) {
  for (Step Next : Whole)
    if (!Part.empty() && Part.front() == Next)
      Part.consume_front();
  return Part.empty();
}

static bool hasOrder(const LoopChoices &Asked, const LoopChoices &Seen) {
  if (Asked.Order.empty())
    return true;
  // Where a split has left a row one value, it has no loop.
  SmallVector<Step> Loops(drop_end(Asked.Order));
  erase_if(Loops, [&](Step S) { return !S.IsTile && Asked.blocks(S.Row); });
  Loops.push_back(Asked.Order.back());
  erase_if(Loops,
           [&](Step S) { return !S.IsTile && !is_contained(Seen.Order, S); });
  return isSubsequence(Loops, Seen.Order);
}

/// Unless an order says otherwise, the tiles come before all their points.
static bool hasTiles(const LoopChoices &Asked, const LoopChoices &Seen) {
  ArrayRef<Step> Outer = Seen.Order;
  if (Asked.Order.empty())
    Outer = Outer.take_until(
        [&](Step S) { return !S.IsTile && Asked.TileSizes.contains(S.Row); });
  return all_of(make_first_range(Asked.TileSizes),
                [&](RowId Id) { return is_contained(Outer, Step{Id, true}); });
}

Error Follower::compare(const Request &R, const NamedRows &Named,
                        const Part &Whole, StatementId Stmt,
                        const LoopChoices &Seen) {
  LoopChoices Asked = choicesOf(R.Asked, Named, Stmt);
  SmallVector<Step, 6> Order = orderOf(R.Asked, Named, Stmt);
  if (bool HasOrder = hasOrder(Asked, Seen);
      !HasOrder || !hasTiles(Asked, Seen)) {
    if (Error Fault = checkOrder(R, Named, Whole, User.Loops, Stmt))
      return Fault;
    warn(R,
         HasOrder              ? "tile"
         : R.Asked.Isl.empty() ? "interchange"
                               : "isl",
         "a scalar or another statement keeps the loops in another order");
  }
  if (Asked.Vectors && Asked.Vectors != Seen.Vectors &&
      !Asked.Vectors->empty()) {
    RowId Id = Asked.Vectors->front();
    Broken D = brokenByVectors(Whole, Stmt, Id);
    if (Error Fault =
            unmet(R, "vectorize",
                  "an outer loop must enclose a sum, and every operation must "
                  "have a vector form",
                  D ? D : brokenByJam(Whole, Stmt, Order, Id)))
      return Fault;
  }
  for (auto [Id, Count] : Asked.Copies)
    if (Count != (Seen.Copies.contains(Id) ? Seen.Copies.at(Id) : 1))
      if (Error Fault = unmet(R, "unroll-and-jam",
                              "up to two loops around a sum or a recurrence "
                              "can be jammed",
                              brokenByJam(Whole, Stmt, Order, Id)))
        return Fault;
  if (Asked.Threads && Asked.Threads != Seen.Threads)
    if (Error Fault = unmet(
            R, "parallelize",
            Opts.Target == Target::OpenMP
                ? "the loop is short, or a scalar passes along it"
                : "threads need --poly-target=openmp",
            Asked.Threads->size() == 1
                ? brokenByThreads(Whole, Stmt, Order, Asked.Threads->front())
                : std::nullopt))
      return Fault;
  if (Asked.Packs == true && Seen.Packs != true)
    warn(R, "pack", "no operand is shared by the blocks of two loops");
  return Error::success();
}

static bool sharesLoops(const Nest &N) {
  return N.as<Buffer>() ? sharesLoops(N.Children.front()) : !N.as<Sequence>();
}

static bool keepsSourceLoops(const NestSchedule &Asked) {
  return !Asked.Scheduler && Asked.Isl.empty() && Asked.Shift.empty() &&
         Asked.Skew.empty() && Asked.Reverse.empty();
}

/// Plans a sum with the statements that begin and finish its results, if those
/// are the whole of \p Group.
static std::optional<Outcome> planInRegisters(const Part &Own,
                                              const Cluster &Group,
                                              const Dependences &Deps,
                                              const Budget &Spent) {
  std::vector<Cluster> Groups = distribute(Own, Tie::Locals);
  if (Groups.size() < 2)
    return std::nullopt;
  for (Cluster &Each : Groups)
    for (unsigned &Place : Each)
      Place = Group[Place];
  const Cluster &Seed = *find_if(Groups, [&](const Cluster &Each) {
    return is_contained(Each, Own.lead().Id);
  });
  // That takes the whole region, so the other statements need rows too.
  const Setting &Env = Own.env();
  Cluster All = to_vector<4>(seq<StatementId>(Env.S.Statements.size())),
          Others = All;
  erase_if(Others, [&](StatementId Id) { return is_contained(Group, Id); });
  Rows Candidates = Env.Candidates;
  append_range(Candidates, schedule(Env.S, Others, Deps, Scheduler::Original));
  Setting Wider{Env.S, Env.M, Env.Opts, Candidates, Env.NominalExtent};
  std::optional<ResultGroup> Found =
      planByResults(Part(Wider, All, Deps), Groups, Seed, Spent);
  if (!Found || Found->Members != Group)
    return std::nullopt;
  return std::move(Found->Planned);
}

Expected<PlannedNest> Follower::planLoops(const Request &R,
                                          const NamedRows &Named) {
  Steering Steer;
  if (R.Asked.Fuse.size() > 1)
    Steer.Fused = R.Group.size();
  if (namesLoops(R.Asked) || !R.Asked.Isl.empty() || R.Asked.Vectorize ||
      R.Asked.Pack)
    for (StatementId Id : R.Subjects)
      Steer.Statements[Id] = choicesOf(R.Asked, Named, Id);
  Options Steered = optionsFor(R, Steer);
  Setting Env{S, M, Steered, Named.From.Candidates, nominalExtent(S)};

  Budget Spent(S.ctx(), Opts.Budget);
  Part Whole(Env, R.Group, Deps);
  std::optional<Outcome> Planned;
  if (Whole.isValid() && keepsSourceLoops(R.Asked))
    Planned = planInRegisters(Whole, R.Group, Deps, Spent);
  if (!Planned)
    Planned = planNest(Whole, Named.From.How, Spent);
  if (Error E = Spent.check("ordering the loops"))
    return E;
  if (!Planned)
    return explainFailure(R, Named, Whole);
  if (Steer.Fused && !sharesLoops(Planned->Root))
    if (Error Fault =
            unmet(R, "fuse", "the statements have no loop of the same name",
                  brokenByFusion(Whole)))
      return Fault;
  for (StatementId Id : R.Subjects)
    if (Error Fault =
            compare(R, Named, Whole, Id, observe(Planned->Root, Named, Id)))
      return Fault;

  PlannedNest Result = described(std::move(Planned->Root), Named);
  if (namesLoops(R.Asked) || !R.Asked.Isl.empty()) {
    Result.Seen.Isl = R.Asked.Isl;
    Result.Seen.Shift = R.Asked.Shift;
    Result.Seen.Skew = R.Asked.Skew;
    Result.Seen.Reverse = R.Asked.Reverse;
  }
  return Result;
}

Error Follower::run(Choice &Best) {
  if (User.Asked)
    if (Error Fault = loopNamesIn(*User.Asked, S).moveInto(User.Loops))
      return Fault;
  nameOtherLoops(User.Loops, S);
  {
    Budget Spent(S.ctx(), Opts.Budget);
    for (auto [Root, From] : zip_equal(Best.Root.Children, Best.Origins))
      Own.push_back(described(Root, NamedRows(S, User.Loops, From)));
  }

  std::vector<PlannedNest> Nests;
  if (User.Asked) {
    Expected<std::vector<Request>> Requests = requests();
    if (!Requests)
      return Requests.takeError();
    for (const Request &R : *Requests)
      if (Error Fault = plan(R).moveInto(Nests.emplace_back()))
        return Fault;
  }
  Best.Root = {};
  Best.Origins.clear();
  for (PlannedNest &N : User.Asked ? Nests : Own) {
    append_range(Best.Root.Pieces, N.Root.Pieces);
    Best.Root.Children.push_back(std::move(N.Root));
    Best.Origins.push_back(std::move(N.From));
    User.Chosen.push_back(std::move(N.Seen));
  }
  User.Deps = Deps;
  return Error::success();
}

Error poly::consult(Consultation &User, Scop &S, const Dependences &Deps,
                    const Machine &M, const Options &Opts, Choice &Best) {
  return Follower(User, S, Deps, M, Opts).run(Best);
}
