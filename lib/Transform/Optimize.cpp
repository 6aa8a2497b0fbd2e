//===- Optimize.cpp - From a Scop to the plan of its new loops ------------===//

#include "poly/Transform/Optimize.h"
#include "poly/Analysis/DeadIterations.h"
#include "poly/Support/Decline.h"
#include "poly/Transform/Colours.h"
#include "poly/Transform/CostModel.h"
#include "poly/Transform/Describe.h"
#include "poly/Transform/DotProducts.h"
#include "poly/Transform/Fusion.h"
#include "poly/Transform/Interiors.h"
#include "poly/Transform/Pipelines/Pipelines.h"
#include "poly/Transform/Schedule/Follow.h"
#include "poly/Transform/SizeTest.h"
#include "poly/Transform/Sparse.h"

using namespace llvm;
using namespace poly;

/// The cost model is rough, so a smaller gain may well be a loss.
static constexpr double MinimumGain = 1.3, NoLoss = 0.95;

static Expected<Dependences> analyze(Scop &S, const Machine &M,
                                     const Options &Opts) {
  Budget Spent(S.ctx(), Opts.Budget);
  separateColours(S);
  separateInteriors(S);
  formDotProducts(S, M);
  Dependences Deps = findDependences(S);
  if (!Spent.failed())
    removeDeadIterations(S, Deps);
  if (Error E = Spent.check("finding the dependences"))
    return E;
  if (S.Statements.empty())
    return decline("nothing that the loops compute is used");
  return Deps;
}

/// A Local array without dimensions lives as long as the region.
static Nest holdScalars(const Scop &S, Nest Root) {
  for (auto [Id, A] : enumerate(S.Arrays))
    if (A.Kind == Array::Storage::Local && A.Rank == 0) {
      Nest Holder{Buffer{ArrayId(Id)}, Root.Pieces};
      Holder.Children.push_back(std::move(Root));
      Root = std::move(Holder);
    }
  return Root;
}

static Expected<Plan> finish(Plan P, const Options &Opts, bool IsFused,
                             StringRef Obstacle) {
  if (Error E = addSlots(P, Opts))
    return E;
  P.Root = holdScalars(P.Source, std::move(P.Root));
  describe(P, Opts, Obstacle);
  if (IsFused)
    P.Summary = "fused stages, " + P.Summary;
  if (Opts.PrintSchedule)
    print(errs(), P);
  return P;
}

/// Whether one thread would run the source's reductions again, and no faster.
static bool gainsOnlyFromPartials(const Nest &Root, double Gain) {
  return Gain < NominalThreads * MinimumGain &&
         Root.contains([](const Nest &N) {
           return N.as<Team>() && !N.as<Team>()->Partials.empty();
         });
}

Expected<Plan> poly::optimize(Scop S, const Machine &M, const Options &Opts,
                              bool HasSource, Consultation *User) {
  if (!S.Segments.empty())
    return planSparse(std::move(S), M, Opts);
  // A schedule speaks of the source's statements, and a part of a region does
  // not know which arrays die.
  bool IsSteered = User && User->Asked, MayFuse = HasSource && !IsSteered;
  bool HasInlined = MayFuse && simplifyTemporaries(S, Opts);
  Expected<Dependences> Deps = analyze(S, M, Opts);
  if (!Deps)
    return Deps.takeError();
  if (Opts.PrintDependences)
    print(errs(), S, *Deps);

  bool MustGain = HasSource && !Opts.Force;
  if (MayFuse)
    if (auto Fused = fuseStages(S, *Deps, M, Opts, HasInlined))
      return finish({std::move(S), std::move(Fused->Root),
                     MustGain ? Fused->Size : SizeTest(), Fused->Buffers},
                    Opts, /*IsFused=*/true, "");

  if (HasSource)
    if (Error E = keepTemporariesWhole(S, *Deps, Opts))
      return E;
  Expected<Choice> Chosen = chooseLoops(S, *Deps, M, Opts);
  if (!Chosen)
    return Chosen.takeError();
  if (User)
    if (Error E = consult(*User, S, *Deps, M, Opts, *Chosen))
      return E;
  Plan P{std::move(S), std::move(Chosen->Root)};
  // The source also passes over the arrays that are gone.
  double Gain = Chosen->CyclesAsWritten / Chosen->Cycles;
  if (MustGain && !IsSteered && Gain < (HasInlined ? NoLoss : MinimumGain))
    return decline("no other order of these loops is expected to be faster");

  if (MustGain) {
    Budget Spent(P.Source.ctx(), Opts.Budget);
    P.Size = sizeTestFor(P.Source, P.Root, Gain);
    P.Size.NeedsThreads = gainsOnlyFromPartials(P.Root, Gain);
    if (Error E = Spent.check("counting the iterations"))
      return E;
  }
  return finish(std::move(P), Opts, HasInlined, Chosen->Obstacle);
}
