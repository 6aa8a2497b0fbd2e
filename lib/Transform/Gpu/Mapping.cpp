//===- Mapping.cpp - Which loops become launches and threads --------------===//
//
// A group of statements that cannot be parted may
//
//   1. be one kernel, of any kind that applies;
//   2. keep its scalars in device memory, which may let it be parted;
//   3. split its index set, which may make a loop parallel; or
//   4. run its first sequential loop on the host.
//
// The last three leave a smaller problem. The fastest by the model wins.
//
//===----------------------------------------------------------------------===//

#include "poly/Transform/Gpu/Mapping.h"
#include "poly/Support/IslUtils.h"
#include "poly/Transform/Contraction.h"
#include "poly/Transform/Distribution.h"
#include "poly/Transform/Gpu/Kernels.h"
#include "poly/Transform/Splitting.h"

#include <cmath>

using namespace llvm;
using namespace poly;
using namespace poly::gpu;

/// What a later choice must gain over the simpler ones before it.
static constexpr double Margin = 1.25;
/// For each element of a temporary, to write it and read it back.
static constexpr double TemporarySeconds = 16 / 1e12;

Step gpu::inTurn(std::vector<Step> Steps) {
  if (Steps.size() == 1)
    return std::move(Steps.front());
  Step All{Sequence(), std::move(Steps)};
  for (const Step &Each : All.Children)
    All.Seconds += Each.Seconds;
  return All;
}

bool gpu::fillsDevice(const Part &P, const Step &Mapped) {
  double Ideal = 0;
  for (const Member &M : P.members())
    Ideal += plainPace(*M.Stmt).onDevice(HUGE_VAL, P.instances(M));
  return Mapped.Seconds <= 2 * Ideal;
}

/// Gives \p Local device memory, without the dimensions that the host's loops
/// hold still. Gives its elements, and adds their nominal number to \p Count.
static isl::set expand(Part &P, ArrayId Local, double &Count) {
  const Scop &S = P.env().S;
  isl::set Current = noElements(S, Local), Ever = Current;
  std::map<StatementId, SmallVector<Subscript, 3>> Places;
  for (const Member &M : P.members())
    for (const Op &O : M.Stmt->Ops)
      if (O.isAccess() && O.Array == Local) {
        isl::map Access = accessRelation(S, *M.Stmt, O);
        Current = Current.unite(P.narrowed(M).apply(Access));
        Ever = Ever.unite(M.Instances.apply(Access));
        Places[M.Id] = O.Subscripts;
      }

  double Elements = 1;
  for (unsigned Dimension : seq(S.Arrays[Local].Rank)) {
    if (!holds(valuesOf(Current, Dimension).is_singleton())) {
      Elements *= P.env().NominalExtent;
      continue;
    }
    Ever = Ever.eliminate(isl::dim::set, Dimension, 1)
               .fix_si(isl::dim::set, Dimension, 0);
    for (auto &Place : make_second_range(Places))
      Place[Dimension] = {
          constantOn(Place[Dimension].Affine.domain_space(), 0)};
  }
  P.place(Local, [&](StatementId Stmt) { return Places[Stmt]; });
  Count += Elements;
  return Ever.coalesce();
}

static std::optional<Step> withTemporaries(Part P, const Budget &Spent) {
  std::map<ArrayId, isl::set> Temporaries;
  double Elements = 0;
  for (ArrayId Local : P.unplaced())
    Temporaries[Local] = expand(P, Local, Elements);
  std::optional<Step> Mapped = mapToDevice(P, Spent);
  if (Mapped) {
    Mapped->Temporaries.merge(Temporaries);
    Mapped->Seconds += Elements * TemporarySeconds;
  }
  return Mapped;
}

static std::optional<Step> afterSplitting(const Part &P, const Budget &Spent) {
  for (const Axis &A : P.lead().Axes) {
    std::vector<Step> Steps;
    for (const Part &Cut : splitIndexSet(P, A.Row)) {
      std::optional<Step> Mapped = mapToDevice(Cut, Spent);
      if (!Mapped)
        return std::nullopt;
      Steps.push_back(std::move(*Mapped));
    }
    if (!Steps.empty())
      return inTurn(std::move(Steps));
  }
  return std::nullopt;
}

static std::optional<Step> inHostLoop(const Part &P, const Budget &Spent) {
  std::optional<RowId> Carrier = firstCarrier(P);
  if (!Carrier || !confinesLocals(P, *Carrier))
    return std::nullopt;
  std::string Name = "_h" + std::to_string(P.boxes().size());
  HostLoop Around{{P.values(*Carrier), {Name, Name}}};
  std::optional<Step> Inner =
      mapToDevice(P.inside(*Carrier, Around.Tile), Spent);
  if (!Inner)
    return std::nullopt;
  Step Mapped{std::move(Around)};
  const Axis *Along = P.lead().axis(*Carrier);
  Mapped.Seconds =
      Inner->Seconds * (Along ? P.steps(*Along) : P.env().NominalExtent);
  Mapped.Children.push_back(std::move(*Inner));
  return Mapped;
}

/// Whether the lead updates its results along some axis, and could be a product
/// once it stands alone.
static bool accumulates(const Member &Lead) {
  return Lead.Axes.size() >= 3 && any_of(Lead.Axes, [](const Axis &A) {
           return A.Motions.back().Path == Motion::Walk::Still;
         });
}

static std::optional<Step> mapCluster(const Part &P, const Budget &Spent) {
  if (std::optional<Step> Product = productKernel(P))
    return Product;
  std::optional<Step> Best = pointKernel(P);
  auto Consider = [&](std::optional<Step> Other) {
    if (Other && (!Best || Other->Seconds * Margin < Best->Seconds))
      Best = std::move(Other);
  };
  auto IsSettled = [&] { return Best && fillsDevice(P, *Best); };

  if (!P.unplaced().empty() && (!IsSettled() || accumulates(P.lead())))
    Consider(withTemporaries(P, Spent));
  if (!IsSettled())
    Consider(reductionKernel(P));
  if (!IsSettled())
    Consider(afterSplitting(P, Spent));
  if (!IsSettled())
    Consider(inHostLoop(P, Spent));
  return Best;
}

std::vector<MappedGroup> gpu::mapGroups(const Part &P, const Budget &Spent) {
  if (Spent.failed() || !P.isValid())
    return {};
  std::vector<MappedGroup> Groups;
  Cluster Previous;
  for (const Cluster &Next : distribute(P, Tie::Locals)) {
    Part Own = P.select(Next);
    std::optional<Step> Mapped = mapCluster(Own, Spent);
    if (!Mapped || Spent.failed())
      return {};
    // Neighbours share a launch where that costs no parallelism.
    auto IsPlain = [](const Step &Each) {
      return Each.as<PointKernel>() && Each.Temporaries.empty();
    };
    if (!Groups.empty() && IsPlain(Groups.back().How) && IsPlain(*Mapped)) {
      Previous.append(Next);
      Part Both = P.select(Previous);
      std::optional<Step> Fused = pointKernel(Both);
      if (Fused &&
          Fused->Seconds < Groups.back().How.Seconds + Mapped->Seconds) {
        Groups.back() = {std::move(Both), std::move(*Fused)};
        continue;
      }
    }
    Previous = Next;
    Groups.push_back({std::move(Own), std::move(*Mapped)});
  }
  return Groups;
}

std::optional<Step> gpu::mapToDevice(const Part &P, const Budget &Spent) {
  std::vector<Step> Steps;
  for (MappedGroup &Each : mapGroups(P, Spent))
    Steps.push_back(std::move(Each.How));
  if (Steps.empty() || Spent.failed())
    return std::nullopt;
  return inTurn(std::move(Steps));
}
