//===- NamedRows.cpp - Rows by the names of the source's loops ------------===//

#include "poly/Transform/Schedule/NamedRows.h"
#include "poly/Support/IslUtils.h"

#include "llvm/ADT/StringMap.h"

using namespace llvm;
using namespace poly;

/// A row over one counter takes its name. A skewed one takes that of its
/// innermost counter that is left.
static std::map<RowId, std::string>
nameAxes(const Scop &S, StatementId Id, const Rows &Candidates, Names Free) {
  const Statement &Stmt = S.Statements[Id];
  Piece Whole{Id, std::make_shared<Statement>(Stmt), Stmt.Domain};
  SmallVector<Axis, 3> Axes = findAxes(S, Whole, Candidates, {},
                                       to_vector(seq<RowId>(Candidates.size())))
                                  .value_or(SmallVector<Axis, 3>());
  std::map<RowId, std::string> Named;
  for (bool TakesSkewed : {false, true})
    for (const Axis &A : Axes) {
      Direction Slopes =
          coefficients(Candidates[A.Row].at(Id)).value_or(Direction());
      if ((count_if(Slopes, identity()) > 1) != TakesSkewed)
        continue;
      for (unsigned Counter : reverse(seq<unsigned>(Slopes.size())))
        if (Slopes[Counter] && !Free[Counter].empty() && !Named.contains(A.Row))
          Named[A.Row] = std::exchange(Free[Counter], "");
    }
  return Named;
}

NamedRows::NamedRows(const Scop &S, const LoopNames &Loops, Origin From)
    : From(std::move(From)) {
  for (StatementId Id : this->From.Group)
    Named[Id] = nameAxes(S, Id, this->From.Candidates,
                         Loops.at(S.Statements[Id].name()));
}

std::optional<RowId> NamedRows::row(StatementId Stmt, StringRef Name) const {
  for (const auto &[Id, Own] : of(Stmt))
    if (Own == Name)
      return Id;
  return std::nullopt;
}

std::string NamedRows::name(StatementId Stmt, RowId Id) const {
  return of(Stmt).contains(Id) ? of(Stmt).at(Id) : "";
}

/// The deepest statements give the order.
static Rows rowsByName(const Scop &S, const LoopNames &Loops, Cluster Group) {
  stable_sort(Group, [&](StatementId A, StatementId B) {
    return S.Statements[A].depth() > S.Statements[B].depth();
  });
  Rows Result;
  StringMap<RowId> Places;
  for (StatementId Id : Group) {
    const Statement &Stmt = S.Statements[Id];
    for (auto [Counter, Name] : enumerate(Loops.at(Stmt.name()))) {
      auto [Place, IsNew] = Places.try_emplace(Name, Result.size());
      (IsNew ? Result.emplace_back() : Result[Place->second])[Id] =
          dimensionOf(Stmt.Domain.space(), Counter);
    }
  }
  return Result;
}

void NamedRows::transform(StatementId Stmt, const std::string &StatementName,
                          const NestSchedule &Asked) {
  auto Coordinate = [&](StringRef Name) -> isl::aff * {
    std::optional<RowId> Id = row(Stmt, Name);
    return Id ? &From.Candidates[*Id].at(Stmt) : nullptr;
  };
  if (Asked.Shift.contains(StatementName))
    for (const auto &[Name, Amount] : Asked.Shift.at(StatementName))
      if (isl::aff *Shifted = Coordinate(Name))
        *Shifted = Shifted->add_constant(Amount);

  Rows Unskewed = From.Candidates;
  for (const auto &[Name, Terms] : Asked.Skew)
    for (const auto &[Other, Factor] : Terms)
      if (isl::aff *Skewed = Coordinate(Name); Skewed && Coordinate(Other))
        *Skewed =
            Skewed->add(Unskewed[*row(Stmt, Other)].at(Stmt).scale(Factor));

  for (const std::string &Name : Asked.Reverse)
    if (isl::aff *Reversed = Coordinate(Name))
      *Reversed = Reversed->neg();
}

Expected<NamedRows> NamedRows::asked(const Scop &S, const Dependences &Deps,
                                     const LoopNames &Loops,
                                     const Cluster &Group,
                                     const NestSchedule &Asked) {
  Origin From{Group, Asked.Scheduler.value_or(Scheduler::Original)};
  if (Asked.Scheduler)
    From.Candidates = schedule(S, Group, Deps, *Asked.Scheduler);
  else if (Asked.Isl.empty())
    From.Candidates = rowsByName(S, Loops, Group);
  else if (Error Fault = rowsOfIsl(S, Deps, Loops, Group, Asked)
                             .moveInto(From.Candidates))
    return Fault;
  NamedRows Result(S, Loops, std::move(From));
  for (StatementId Id : Group)
    Result.transform(Id, S.Statements[Id].name(), Asked);
  return Result;
}
