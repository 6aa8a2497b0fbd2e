//===- Resolve.cpp - From names to statements and rows --------------------===//

#include "poly/Transform/Schedule/Resolve.h"
#include "poly/Transform/Schedule/Observe.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;
using namespace poly;

using Step = LoopChoices::Step;

Expected<Cluster> poly::statementsNamed(const Names &Given, const Scop &S,
                                        unsigned Line) {
  Names Known;
  append_range(Known, map_range(S.Statements, std::mem_fn(&Statement::name)));
  Cluster Result;
  for (const std::string &Name : Given) {
    if (!is_contained(Known, Name))
      return badSchedule(Line, "there is no statement '" + Name +
                                   "'; the region has " + join(Known, ", "));
    Result.push_back(find(Known, Name) - Known.begin());
  }
  sort(Result);
  return Result;
}

void poly::nameOtherLoops(LoopNames &Loops, const Scop &S) {
  for (const Statement &Stmt : S.Statements) {
    Names &Own = Loops[Stmt.name()];
    while (Own.size() < Stmt.depth()) {
      std::string Name = "loop" + std::to_string(Own.size() + 1);
      while (is_contained(Own, Name))
        Name += '_';
      Own.push_back(Name);
    }
    Own.resize(Stmt.depth());
  }
}

Expected<LoopNames> poly::loopNamesIn(const RegionSchedule &Asked,
                                      const Scop &S) {
  LoopNames Loops;
  for (const NamedLoops &Given : Asked.Loops) {
    if (Given.Statement.empty()) {
      for (const Statement &Stmt : S.Statements)
        Loops[Stmt.name()] = Given.Loops;
      continue;
    }
    Expected<Cluster> Named = statementsNamed({Given.Statement}, S, Given.Line);
    if (!Named)
      return Named.takeError();
    unsigned Depth = S.Statements[Named->front()].depth();
    if (Given.Loops.size() != Depth)
      return badSchedule(Given.Line, Given.Statement + " has " + Twine(Depth) +
                                         " loops, and not " +
                                         Twine(Given.Loops.size()));
    Loops[Given.Statement] = Given.Loops;
  }
  return Loops;
}

/// Each key but shift, with the loops that it names.
static std::map<std::string, Names> loopsByKey(const NestSchedule &Asked) {
  std::map<std::string, Names> Result{
      {"reverse", Asked.Reverse},
      {"interchange", Asked.Interchange},
      {"vectorize", Asked.Vectorize.value_or(Names())},
      {"parallelize", Asked.Parallelize.value_or(Names())}};
  append_range(Result["tile"], make_first_range(Asked.Tile));
  append_range(Result["unroll-and-jam"], make_first_range(Asked.Jam));
  for (const auto &[Name, Terms] : Asked.Skew) {
    Result["skew"].push_back(Name);
    append_range(Result["skew"], make_first_range(Terms));
  }
  return Result;
}

bool poly::namesLoops(const NestSchedule &Asked) {
  return !Asked.Shift.empty() || any_of(loopsByKey(Asked), [](const auto &Key) {
    return !Key.second.empty();
  });
}

static Error checkLoop(const std::string &Name, const Cluster &Owners,
                       const Scop &S, const LoopNames &Loops, unsigned Line) {
  Names Known;
  for (StatementId Id : Owners) {
    const Names &Own = Loops.at(S.Statements[Id].name());
    if (is_contained(Own, Name))
      return Error::success();
    Known.push_back(S.Statements[Id].name() + " has [" + join(Own, ", ") + "]");
  }
  return badSchedule(Line, "there is no loop '" + Name + "'; " +
                               join(Known, ", ") +
                               ", as the key 'loops' names them");
}

static Expected<Cluster> memberNamed(const std::string &Name, const Scop &S,
                                     const Cluster &Group, unsigned Line) {
  Expected<Cluster> Found = statementsNamed({Name}, S, Line);
  if (Found && !is_contained(Group, Found->front()))
    return badSchedule(Line, Name + " is not in this nest");
  return Found;
}

static Error checkShifts(const NestSchedule &Asked, const Scop &S,
                         const LoopNames &Loops, const Cluster &Group) {
  unsigned Line = Asked.lineOf("shift");
  for (const auto &[Statement, Shifts] : Asked.Shift) {
    Expected<Cluster> Shifted = memberNamed(Statement, S, Group, Line);
    if (!Shifted)
      return Shifted.takeError();
    for (const std::string &Name : make_first_range(Shifts))
      if (Error Fault = checkLoop(Name, *Shifted, S, Loops, Line))
        return Fault;
  }
  return Error::success();
}

Expected<Cluster> poly::subjectsOf(const NestSchedule &Asked, const Scop &S,
                                   const LoopNames &Loops,
                                   const Cluster &Group) {
  Cluster Subjects = deepest(S, Group);
  if (!Asked.Lead.empty())
    if (Error Fault = memberNamed(Asked.Lead, S, Group, Asked.lineOf("lead"))
                          .moveInto(Subjects))
      return Fault;
  if (Error Fault = checkShifts(Asked, S, Loops, Group))
    return Fault;
  for (const auto &[Key, Named] : loopsByKey(Asked))
    for (const std::string &Name : Named) {
      bool MovesRows = Key == "reverse" || Key == "skew";
      if (Error Fault = checkLoop(Name, MovesRows ? Group : Subjects, S, Loops,
                                  Asked.lineOf(Key)))
        return Fault;
      if (Key != "skew" &&
          llvm::count(Named, Name) > (Key == "interchange" ? 2 : 1))
        return badSchedule(Asked.lineOf(Key),
                           "'" + Key + "' names '" + Name + "' too often");
    }
  return Subjects;
}

static SmallVector<RowId, 2>
rowsNamed(const Names &Given, const NamedRows &Named, StatementId Stmt) {
  SmallVector<RowId, 2> Result;
  for (const std::string &Name : Given)
    if (std::optional<RowId> Id = Named.row(Stmt, Name))
      Result.push_back(*Id);
  return Result;
}

SmallVector<Step, 6> poly::orderOf(const NestSchedule &Asked,
                                   const NamedRows &Named, StatementId Stmt) {
  SmallVector<RowId, 2> Listed = rowsNamed(Asked.Interchange, Named, Stmt);
  ArrayRef<RowId> Left = Listed;
  SmallVector<RowId> Mentions;
  for (RowId Id : make_first_range(Named.of(Stmt)))
    Mentions.push_back(is_contained(Listed, Id) ? Left.consume_front() : Id);
  Mentions.append(Left.begin(), Left.end());

  SmallVector<Step, 6> Order, Deferred;
  for (auto [Place, Id] : enumerate(Mentions)) {
    bool IsDeferred = llvm::count(Mentions, Id) == 1 &&
                      Asked.Tile.contains(Named.name(Stmt, Id));
    Order.push_back(
        {Id, IsDeferred || is_contained(drop_begin(Mentions, Place + 1), Id)});
    if (IsDeferred)
      Deferred.push_back({Id});
  }
  // The loop that is named last stays innermost.
  bool EndsInPoints = !Order.empty() && !Order.back().IsTile;
  Order.insert(Order.end() - EndsInPoints, Deferred.begin(), Deferred.end());
  return Order;
}

LoopChoices poly::choicesOf(const NestSchedule &Asked, const NamedRows &Named,
                            StatementId Stmt) {
  LoopChoices Result{.Packs = Asked.Pack};
  if (!Asked.Interchange.empty() || !Asked.Isl.empty())
    Result.Order = orderOf(Asked, Named, Stmt);
  auto ByRow = [&](const Amounts &Given, std::map<RowId, int64_t> &Into) {
    for (const auto &[Name, Amount] : Given)
      if (std::optional<RowId> Id = Named.row(Stmt, Name))
        Into[*Id] = Amount;
  };
  ByRow(Asked.Tile, Result.TileSizes);
  ByRow(Asked.Jam, Result.Copies);
  auto Rows = [&](const std::optional<Names> &Given, auto &Into) {
    if (Given && rowsNamed(*Given, Named, Stmt).size() == Given->size())
      Into = rowsNamed(*Given, Named, Stmt);
  };
  Rows(Asked.Vectorize, Result.Vectors);
  Rows(Asked.Parallelize, Result.Threads);
  return Result;
}
