//===- Observe.cpp - The choices that a planned nest shows ----------------===//

#include "poly/Transform/Schedule/Observe.h"
#include "poly/Support/IslUtils.h"
#include "poly/Transform/Threads.h"

#include <numeric>

using namespace llvm;
using namespace poly;

namespace {

/// The nests from the root down to a kernel, and the cycles spent there.
struct Path {
  SmallVector<const Nest *> Nests;
  double Cycles = -1;
};

class Observer {
public:
  Observer(const NamedRows &Named, StatementId Stmt)
      : Named(Named), Stmt(Stmt) {}

  LoopChoices run(const Path &Down);

private:
  std::optional<RowId> rowOf(const Row &Coordinate) const;
  std::optional<RowId> rowAlong(const Direction &Step) const;
  void add(const Loop &L);
  void add(const Team &T);
  void add(const VectorLoop &V);
  void add(const RegisterTile &T);

  const NamedRows &Named;
  StatementId Stmt;
  LoopChoices Seen;
};

} // namespace

static Path heaviestPath(const Nest &N, StatementId Stmt) {
  Path Best;
  const auto *T = N.as<RegisterTile>();
  if (T ? T->Kernel.Id == Stmt
        : N.Children.empty() && !N.Pieces.empty() && N.Pieces[0].Id == Stmt) {
    Best.Cycles = N.Cost.Cycles;
  } else {
    for (const Nest &Child : N.Children)
      if (Path Own = heaviestPath(Child, Stmt); Own.Cycles > Best.Cycles)
        Best = std::move(Own);
    if (Best.Nests.empty())
      return Best;
    Best.Cycles *= N.Cost.Trips;
  }
  Best.Nests.insert(Best.Nests.begin(), &N);
  return Best;
}

std::optional<RowId> Observer::rowOf(const Row &Coordinate) const {
  for (RowId Id : make_first_range(Named.of(Stmt)))
    if (Coordinate.contains(Stmt) &&
        isl_aff_plain_is_equal(Coordinate.at(Stmt).get(),
                               Named.From.Candidates[Id].at(Stmt).get()) ==
            isl_bool_true)
      return Id;
  return std::nullopt;
}

std::optional<RowId> Observer::rowAlong(const Direction &Step) const {
  for (RowId Id : make_first_range(Named.of(Stmt)))
    if (auto Slopes = coefficients(Named.From.Candidates[Id].at(Stmt));
        Slopes && Slopes->size() == Step.size() &&
        std::inner_product(Step.begin(), Step.end(), Slopes->begin(),
                           int64_t(0)))
      return Id;
  return std::nullopt;
}

void Observer::add(const Loop &L) {
  std::optional<RowId> Id = rowOf(L.Coordinate);
  if (!Id || L.Tile.Size > NestSchedule::MaxTile)
    return;
  LoopChoices::Step Own{*Id, L.Tile.Size > 1};
  if (!is_contained(Seen.Order, Own))
    Seen.Order.push_back(Own);
  if (Own.IsTile)
    Seen.TileSizes[*Id] = L.Tile.Size;
}

void Observer::add(const Team &T) {
  for (const std::optional<Loop> &L : {std::optional(T.Dealt), T.Pipelined})
    if (std::optional<RowId> Id = L ? rowOf(L->Coordinate) : std::nullopt) {
      Seen.Threads->push_back(*Id);
      add(*L);
    }
}

void Observer::add(const VectorLoop &V) {
  if (std::optional<RowId> Id = rowOf(V.Coordinate)) {
    Seen.Order.push_back({*Id});
    Seen.Vectors->push_back(*Id);
  }
}

void Observer::add(const RegisterTile &T) {
  for (const Loop &L : T.Repeats)
    add(L);
  std::optional<RowId> Rows = rowAlong(T.RowStep), Lanes = rowAlong(T.LaneStep);
  for (std::optional<RowId> Id : {Rows, Lanes, rowAlong(T.DepthStep)})
    if (Id)
      Seen.Order.push_back({*Id});
  if (Rows)
    Seen.Copies[*Rows] = T.RowCount;
  if (Lanes)
    Seen.Copies[*Lanes] = T.Vectors;
  if (Lanes && T.Lanes > 1)
    Seen.Vectors->push_back(*Lanes);
  if (Rows && Lanes)
    Seen.Packs = !T.LanePacks.empty() || !T.RowPacks.empty();
}

LoopChoices Observer::run(const Path &Down) {
  Seen.Vectors.emplace();
  Seen.Threads.emplace();
  for (const Nest *N : Down.Nests)
    if (const auto *L = N->as<Loop>())
      add(*L);
    else if (const auto *Threads = N->as<Team>())
      add(*Threads);
    else if (const auto *V = N->as<VectorLoop>())
      add(*V);
    else if (const auto *T = N->as<RegisterTile>(); T && T->Kernel.Id == Stmt)
      add(*T);
  return Seen;
}

LoopChoices poly::observe(const Nest &Root, const NamedRows &Named,
                          StatementId Stmt) {
  return Observer(Named, Stmt).run(heaviestPath(Root, Stmt));
}

Cluster poly::deepest(const Scop &S, const Cluster &Group) {
  unsigned Depth = 0;
  for (StatementId Id : Group)
    Depth = std::max(Depth, S.Statements[Id].depth());
  Cluster Result;
  copy_if(Group, std::back_inserter(Result),
          [&](StatementId Id) { return S.Statements[Id].depth() == Depth; });
  return Result;
}

static void describeTimeTiles(const TimeTiles &T, const Names &Loops,
                              NestSchedule &Result) {
  Result.Shape = T.Shape;
  if (T.Sizes.empty() || T.Sizes.size() > Loops.size())
    return;
  auto Add = [&](const std::string &Name, int64_t Size) {
    if (Size > 1 && Size <= NestSchedule::MaxTile)
      Result.Tile[Name] = Size;
  };
  Add(Loops.front(), T.Sizes.front());
  for (auto [Name, Width] : zip(reverse(Loops), reverse(drop_begin(T.Sizes))))
    Add(Name, Width);
}

/// The skew of rows that are otherwise the source's loops.
static void describeSkew(const NamedRows &Named, StatementId Stmt,
                         const Names &Loops, NestSchedule &Result) {
  for (const auto &[Id, Name] : Named.of(Stmt))
    if (auto Slopes = coefficients(Named.From.Candidates[Id].at(Stmt)))
      for (auto [Other, Slope] : zip(Loops, *Slopes))
        if (Slope && Other != Name)
          Result.Skew[Name][Other] = Slope;
}

NestSchedule poly::scheduleOf(const Nest &Root, const Scop &S,
                              const LoopNames &Loops, const NamedRows &Named,
                              const Options &Opts) {
  const Cluster &Group = Named.From.Group;
  NestSchedule Result;
  for (StatementId Id : Group)
    Result.Fuse.push_back(S.Statements[Id].name());
  Cluster Deepest = deepest(S, Group);
  if (const auto *T = Root.as<TimeTiles>()) {
    describeTimeTiles(*T, Loops.at(S.Statements[Deepest[0]].name()), Result);
    return Result;
  }

  StatementId Lead = *max_element(Deepest, [&](StatementId A, StatementId B) {
    return heaviestPath(Root, A).Cycles < heaviestPath(Root, B).Cycles;
  });
  // The keys cannot say how a window is jammed.
  if (Named.of(Lead).empty() ||
      Root.contains([](const Nest &N) { return N.as<JammedNest>(); }))
    return Result;
  std::string LeadName = S.Statements[Lead].name();
  if (Deepest.size() > 1)
    Result.Lead = LeadName;
  if (Named.From.Algorithm == Scheduler::Original)
    describeSkew(Named, Lead, Loops.at(LeadName), Result);
  else
    Result.Scheduler = Named.From.Algorithm;

  LoopChoices Seen = observe(Root, Named, Lead);
  auto Name = [&](RowId Id) { return Named.name(Lead, Id); };
  if (Seen.Order.size() > 1)
    for (LoopChoices::Step Next : Seen.Order)
      Result.Interchange.push_back(Name(Next.Row));
  for (auto [Id, Size] : Seen.TileSizes)
    Result.Tile[Name(Id)] = Size;
  for (auto [Id, Count] : Seen.Copies)
    if (Count <= NestSchedule::MaxCopies)
      Result.Jam[Name(Id)] = Count;
  append_range(Result.Vectorize.emplace(), map_range(*Seen.Vectors, Name));
  if (Opts.Target == Target::OpenMP)
    append_range(Result.Parallelize.emplace(), map_range(*Seen.Threads, Name));
  Result.Pack = Seen.Packs;
  return Result;
}
