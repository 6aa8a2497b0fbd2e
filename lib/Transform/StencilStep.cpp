//===- StencilStep.cpp - One step of one time tile ------------------------===//
//
// Within a step a tile is an ordinary nest that fits the cache, so the planner
// distributes it and chooses its kernels.
//
//===----------------------------------------------------------------------===//

#include "poly/Transform/StencilStep.h"
#include "poly/Transform/Borders.h"
#include "poly/Transform/Distribution.h"
#include "poly/Transform/Planner.h"

using namespace llvm;
using namespace poly;

static constexpr int64_t MaxSweptAccesses = 12;

static bool addPlanned(const Part &P, const Budget &Spent, Nest &Parent) {
  std::optional<Outcome> Planned = planNest(P, {}, Spent);
  if (Planned)
    Parent.Children.push_back(std::move(Planned->Root));
  return Planned.has_value();
}

/// Each row that joins the others needs registers for its lines' addresses.
static unsigned rowsTogether(const Statement &Stmt) {
  if (getenv("PR"))
    return atoi(getenv("PR"));
  return count_if(Stmt.Ops, std::mem_fn(&Op::isAccess)) <= MaxSweptAccesses ? 2
                                                                            : 1;
}

static void markSwept(Nest &N) {
  if (auto *V = std::get_if<VectorLoop>(&N.Node))
    V->SweptRows = rowsTogether(*N.Pieces.front().Stmt);
  for (Nest &Child : N.Children)
    markSwept(Child);
}

/// Plans a statement whose instances are independent, border by border.
static bool addSweep(const Part &Sweep, const isl::set &InTile,
                     const Budget &Spent, Nest &Parent) {
  const Setting &Env = Sweep.env();
  StatementId Id = Sweep.lead().Id;
  Statement Whole = Env.S.Statements[Id];
  Whole.Domain = Whole.Domain.intersect(InTile);

  Scop Variant = Env.S;
  Setting VariantEnv{Variant, Env.M, Env.Opts, Env.Candidates,
                     Env.NominalExtent};
  const auto &[Time, Step] = Sweep.boxes().front();
  for (Statement &Each : splitAtBorders(Whole, Env.S.Context)) {
    Variant.Statements[Id] = std::move(Each);
    if (!addPlanned(Part(VariantEnv, Id, {}).inside(Time, Step), Spent, Parent))
      return false;
    markSwept(Parent.Children.back());
  }
  return true;
}

std::optional<Nest> poly::planStep(const Part &Step,
                                   function_ref<isl::set(StatementId)> InTile,
                                   const Budget &Spent) {
  Nest Result{Sequence()};
  for (const Cluster &Chosen : distribute(Step, Tie::Locals)) {
    Part P = Step.select(Chosen);
    bool IsSweep =
        Chosen.size() == 1 && P.dependences().empty() && P.unplaced().empty();
    if (IsSweep ? !addSweep(P, InTile(P.lead().Id), Spent, Result)
                : !addPlanned(
                      P.restrict([&](const Member &M) { return InTile(M.Id); }),
                      Spent, Result))
      return std::nullopt;
  }
  return Result;
}
