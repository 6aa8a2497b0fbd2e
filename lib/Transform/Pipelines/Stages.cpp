//===- Stages.cpp - A region as a sequence of stages ----------------------===//

#include "poly/Transform/Pipelines/Stages.h"
#include "poly/Transform/Kernel.h"

using namespace llvm;
using namespace poly;

/// Temporaries of many dimensions have short ones, or they would not fit.
static double nominalExtent(const Scop &S) {
  unsigned Rank = 0;
  for (const Array &A : S.Arrays)
    if (A.isTemporary())
      Rank = std::max(Rank, A.Rank);
  return Rank <= 1 ? 1 << 22 : Rank <= 3 ? 1024 : 128;
}

static double cyclesOf(const Part &P, const Member &M) {
  constexpr double OpsPerCycle = 2, CallCycles = 20;
  double Lanes = double(P.env().M.VectorBytes) / double(elementBytes(*M.Stmt));
  double Each = 0;
  for (const Op &O : M.Stmt->Ops)
    if (O.Callee && !O.Callee->isIntrinsic())
      Each += CallCycles;
    else if (O.isAccess() || O.K == Op::Kind::Compute)
      Each += 1 / (OpsPerCycle * std::max(1.0, Lanes));
  return Each * P.instances(M);
}

StageGraph::StageGraph(const Scop &S, const Dependences &Deps, const Machine &M,
                       const Options &Opts)
    : S(S), Deps(Deps), M(M), Opts(Opts), NominalExtent(nominalExtent(S)),
      StageOf(S.Statements.size()) {
  Cluster All = to_vector<4>(seq<StatementId>(S.Statements.size()));
  Rows SourceRows = schedule(S, All, Deps, Scheduler::Original);
  Setting Env{S, M, Opts, SourceRows, NominalExtent};
  Part Whole(Env, All, Deps);
  if (!Whole.isValid())
    return;
  std::vector<Cluster> Clusters = distribute(Whole, Tie::Locals);
  for (auto [Id, Members] : enumerate(Clusters)) {
    Part P = Whole.select(Members);
    Stage &New = Stages.emplace_back(Members);
    New.IsSweep =
        Members.size() == 1 && P.dependences().empty() && P.unplaced().empty();
    New.Dependents.resize(Clusters.size());
    for (const Member &Each : P.members()) {
      New.Cycles += cyclesOf(P, Each);
      StageOf[Each.Id] = Id;
    }
  }
  for (const Dependence &D : Deps)
    if (StageOf[D.Source.Stmt] != StageOf[D.Sink.Stmt])
      Stages[StageOf[D.Source.Stmt]].Dependents.set(StageOf[D.Sink.Stmt]);

  for (auto [Id, A] : enumerate(S.Arrays)) {
    BitVector None(Stages.size());
    ArrayUse &Use = Arrays.emplace_back(accessesTo(S, Id), None, None);
    for (AccessId Each : Use.All) {
      Use.Users.set(StageOf[Each.Stmt]);
      if (isStore(opOf(S, Each)))
        Use.Writers.set(StageOf[Each.Stmt]);
    }
    if (!Use.All.empty() && !hasComputedSubscript(S, Use.All))
      Use.Subscripts = subscriptValues(S, Use.All);
    for (const isl::set &Values : Use.Subscripts)
      Use.Extents.push_back(fixedExtent(Values));
  }
}
