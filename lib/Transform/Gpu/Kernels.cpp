//===- Kernels.cpp - What all kinds of kernel need ------------------------===//

#include "poly/Transform/Gpu/Kernels.h"
#include "poly/Support/Decline.h"
#include "poly/Support/IslUtils.h"
#include "poly/Transform/Distribution.h"

using namespace llvm;
using namespace poly;
using namespace poly::gpu;

Pace gpu::plainPace(const Statement &Stmt) {
  // One core with vectors, and one thread that waits for each result.
  constexpr double HostSeconds = 0.05e-9, ThreadSeconds = 8e-9;
  constexpr double Saturation = 32768;
  auto Ops = double(count_if(Stmt.Ops, [](const Op &O) {
    return O.isAccess() || O.K == Op::Kind::Compute;
  }));
  return {Ops * HostSeconds, Ops * ThreadSeconds, Saturation};
}

void gpu::weigh(Step &Kernel, const Part &P, ArrayRef<const Axis *> Parallel,
                Pace Speed) {
  const Member &Lead = P.lead();
  Load Work{.Speed = Speed};
  double Threads = 1;
  Part Alone = P.select(unsigned(&Lead - P.members().begin()));
  for (const Axis &A : Lead.Axes) {
    Work.Instances.push_back(Alone.values(A.Row));
    if (is_contained(Parallel, &A)) {
      Work.Threads.push_back(Work.Instances.back());
      Threads *= P.steps(A);
    }
  }
  // The other statements count as more work for each instance of the lead.
  double Weight = 0;
  for (const Member &M : P.members())
    Weight += P.instances(M) * plainPace(*M.Stmt).OnHost;
  Weight /= P.instances(Lead) * plainPace(*Lead.Stmt).OnHost;
  Work.Speed.OnHost *= Weight;
  Work.Speed.InOneThread *= Weight;
  Kernel.Seconds = Work.Speed.onDevice(Threads, P.instances(Lead));
  Kernel.Work = std::move(Work);
}

isl::set gpu::boxAround(const isl::set &Set) {
  isl::set Box = isl::set::universe(Set.space());
  for (unsigned Position : seq(count(Set.tuple_dim()))) {
    // All that lies between two values.
    isl::set Values = valuesOf(Set, Position);
    isl::set Between =
        Values.apply(isl::map::lex_le(Values.space()))
            .intersect(Values.apply(isl::map::lex_ge(Values.space())))
            .coalesce();
    Box = Box.intersect(
        Between.preimage(isl::multi_aff(dimensionOf(Set.space(), Position))));
  }
  return Box.coalesce();
}

Counters::Counters(const Scop &S, const Piece &P, StringRef Prefix)
    : What{P.Stmt}, Hull(boxAround(P.Instances)) {
  isl::set Chosen = isl::set::universe(P.Instances.space());
  for (unsigned Counter : seq(P.Stmt->depth())) {
    std::string Name = (Prefix + Twine(Counter)).str();
    What.Counters.push_back(Name);
    All.push_back({Name, valuesOf(P.Instances, Counter)});
    Chosen = Chosen.intersect(
        withinBox(dimensionOf(P.Instances.space(), Counter), {Name, Name}));
  }
  What.Exists = P.Instances.intersect(Chosen).params().gist(
      Hull.intersect(Chosen).params().intersect(S.Context));
}

std::optional<unsigned> Counters::along(const Axis &A) {
  const auto *Raised = find(A.Step, 1);
  if (Raised == A.Step.end() ||
      static_cast<size_t>(llvm::count(A.Step, 0)) + 1 != A.Step.size())
    return std::nullopt;
  return Raised - A.Step.begin();
}

void gpu::weighTimeLoop(Step &Tiled, const Part &P) {
  SmallVector<const Axis *> Grid(make_pointer_range(drop_begin(P.lead().Axes)));
  weigh(Tiled, P, Grid, plainPace(*P.lead().Stmt));
}

Expected<SmallVector<const Member *>> gpu::sweepsOf(const Part &P) {
  std::optional<RowId> Time = firstCarrier(P);
  const Axis *Along = Time ? P.lead().axis(*Time) : nullptr;
  if (!Along || Counters::along(*Along) != 0)
    return decline("the outermost loop is not a time loop");
  if (!P.unplaced().empty())
    return decline("a scalar passes between the statements of a step");
  SmallVector<const Member *> Sweeps;
  Part OneStep = P.inside(*Time, {"_step", "_step"});
  for (const Cluster &Each : distribute(OneStep, Tie::Cycles)) {
    if (!OneStep.select(Each).dependences().empty())
      return decline("the sweep works in place");
    Sweeps.push_back(&P.members()[Each.front()]);
  }
  return Sweeps;
}

Expected<Stencil> gpu::stencilOf(const Part &P) {
  SmallVector<StatementId> Group;
  for (const Member &M : P.members())
    Group.push_back(M.Id);
  Expected<Stencil> Grid = findStencil(P.env().S, Group, P.dependences());
  if (Grid && !Grid->Axes.front().Behind)
    return decline("the sweep works in place");
  return Grid;
}

bool gpu::ownsArray(const Part &P, ArrayId Array) {
  const Scop &S = P.env().S;
  if (!S.Arrays[Array].Dies)
    return false;
  isl::union_set Users = isl::union_set::empty(S.ctx());
  for (auto [Id, Stmt] : enumerate(S.Statements)) {
    if (none_of(Stmt.Ops,
                [&](const Op &O) { return O.isAccess() && O.Array == Array; }))
      continue;
    if (none_of(P.members(), [&](const Member &M) {
          return M.Id == Id && holds(Stmt.Domain.is_subset(M.Instances));
        }))
      return false;
    Users = Users.unite(Stmt.Domain);
  }
  return holds(footprintOf(S, P.dependences(), Array, Users).LiveIn.is_empty());
}
