//===- SourceLoops.cpp - The loops as the source has them -----------------===//

#include "poly/Transform/SourceLoops.h"
#include "poly/Support/IslUtils.h"
#include "poly/Transform/Plan.h"

using namespace llvm;
using namespace poly;

static isl::map equated(const isl::map &Pairs, unsigned Source, unsigned Sink) {
  return Pairs.equate(isl::dim::in, Source, isl::dim::out, Sink);
}

SourceLoops::SourceLoops(const Scop &S) : S(S), Deps(findDependences(S)) {
  // Two rows never have a place in the lists in common.
  for (Dependence &D : Deps)
    for (unsigned From : S.Statements[D.Source.Stmt].Segments)
      for (unsigned To : S.Statements[D.Sink.Stmt].Segments) {
        const Segment &Source = S.Segments[From], &Sink = S.Segments[To];
        if (Source.Table != Sink.Table || !Source.Row)
          continue;
        isl::map Shared = equated(D.Pairs, Source.Counter, Sink.Counter);
        D.Pairs = D.Pairs.subtract(Shared)
                      .unite(equated(Shared, *Source.Row, *Source.Row))
                      .coalesce();
      }
}

SmallVector<SourceNest> SourceLoops::nestsOf(ArrayRef<StatementId> Statements,
                                             unsigned Depth) const {
  SmallVector<SourceNest> Nests;
  for (StatementId Id : Statements) {
    if (Nests.empty() ||
        first(Nests.back()).Position[Depth] != S.Statements[Id].Position[Depth])
      Nests.push_back({Depth});
    Nests.back().Statements.push_back(Id);
  }
  return Nests;
}

unsigned SourceLoops::depthOf(const SourceNest &N) const {
  unsigned Depth = 0;
  for (StatementId Id : N.Statements)
    Depth = std::max(Depth, S.Statements[Id].depth());
  return Depth;
}

std::optional<unsigned> SourceLoops::segmentOf(const Statement &Stmt,
                                               unsigned Counter) const {
  for (unsigned Number : Stmt.Segments)
    if (S.Segments[Number].Counter == Counter)
      return Number;
  return std::nullopt;
}

bool SourceLoops::hasSegments(const SourceNest &N, unsigned Counter) const {
  return any_of(N.Statements, [&](StatementId Id) {
    return any_of(S.Statements[Id].Segments, [&](unsigned Number) {
      return S.Segments[Number].Counter >= Counter;
    });
  });
}

bool SourceLoops::selectsSegments(const SourceNest &N, unsigned Counter) const {
  return any_of(N.Statements, [&](StatementId Id) {
    return any_of(S.Statements[Id].Segments, [&](unsigned Number) {
      const Segment &Part = S.Segments[Number];
      std::vector<Motion> Moves = motionAlong(S, Part.Bounds, Counter);
      return Moves[Part.First].Varies || Moves[Part.Last].Varies;
    });
  });
}

bool SourceLoops::isParallel(const SourceNest &N, unsigned Counter) const {
  auto Counts = [&](StatementId Id) {
    return is_contained(N.Statements, Id) && S.Statements[Id].depth() > Counter;
  };
  return all_of(Deps, [&](const Dependence &D) {
    if (!Counts(D.Source.Stmt) || !Counts(D.Sink.Stmt))
      return true;
    isl::map Pairs = D.Pairs;
    for (unsigned Outer : seq(N.Depth))
      Pairs = equated(Pairs, Outer, Outer);
    return holds(Pairs.is_subset(equated(Pairs, Counter, Counter)));
  });
}

isl::set SourceLoops::instances(const Statement &Stmt, unsigned Known) {
  isl::set Result = Stmt.Domain;
  for (unsigned Counter : seq(Known)) {
    std::string Name = sourceCounter(Counter);
    Result = Result.intersect(
        withinBox(dimensionOf(Stmt.Domain.space(), Counter), {Name, Name}));
  }
  return Result;
}

isl::set SourceLoops::values(const SourceNest &N, unsigned Counter,
                             unsigned Known) const {
  isl::set Result;
  for (StatementId Id : N.Statements) {
    const Statement &Stmt = S.Statements[Id];
    if (Stmt.depth() <= Counter)
      continue;
    isl::set Own =
        instances(Stmt, Known)
            .apply(dimensionOf(Stmt.Domain.space(), Counter).as_map());
    Result = Result.is_null() ? Own : Result.unite(Own);
  }
  return Result.coalesce();
}
