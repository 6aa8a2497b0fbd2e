//===- Segment.cpp - Some statements, planned on their own ----------------===//

#include "poly/Transform/Pipelines/Segment.h"
#include "poly/Support/IslLoops.h"
#include "poly/Transform/Fusion.h"
#include "poly/Transform/SizeTest.h"

using namespace llvm;
using namespace poly;

/// The other statements stay, since they have a say in how errno is kept.
static Scop withFirst(const Scop &S, const Cluster &Members) {
  Cluster Order = Members;
  copy_if(seq<StatementId>(S.Statements.size()), std::back_inserter(Order),
          [&](StatementId Id) { return !is_contained(Members, Id); });
  Scop Result = S;
  for (auto [Stmt, Id] : zip(Result.Statements, Order))
    Stmt = S.Statements[Id];
  return Result;
}

static Dependences among(const Dependences &All, const Cluster &Members) {
  Dependences Kept;
  for (Dependence D : All) {
    for (AccessId *End : {&D.Source, &D.Sink})
      End->Stmt = find(Members, End->Stmt) - Members.begin();
    if (std::max(D.Source.Stmt, D.Sink.Stmt) < Members.size())
      Kept.push_back(std::move(D));
  }
  return Kept;
}

Expected<isl::set> poly::planSegment(Scop &S, const Scop &Whole,
                                     const Dependences &Deps, Cluster Members,
                                     const Machine &M, const Options &Opts,
                                     Nest &Parent) {
  if (Members.empty())
    return isl::set();
  sort(Members);
  Scop Own = withFirst(S, Members);
  Expected<Choice> Chosen =
      chooseLoops(Own, among(Deps, Members), M, Opts, Members.size());
  if (!Chosen)
    return Chosen.takeError();
  S.Arrays = std::move(Own.Arrays);

  Budget Spent(S.ctx(), Opts.Budget);
  isl::set Suitable;
  if (!Opts.Force)
    Suitable = sizeTestFor(withFirst(Whole, Members), Chosen->Root,
                           Chosen->CyclesAsWritten / Chosen->Cycles)
                   .Suitable;
  // The guard knows nothing of tiles.
  if (!Suitable.is_null())
    for (const std::string &Name : parametersUsed(Suitable))
      if (Name.starts_with('_'))
        Suitable = withoutDivisions(forgetParameter(Suitable, Name));
  append_range(Parent.Children, Chosen->Root.Children);
  if (Error E = Spent.check("counting the iterations"))
    return E;
  return Suitable;
}
