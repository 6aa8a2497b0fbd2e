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
// Neighbouring groups then share a launch where their dependences allow it.
//
//===----------------------------------------------------------------------===//

#include "poly/Transform/Gpu/Mapping.h"
#include "poly/Support/IslUtils.h"
#include "poly/Transform/Contraction.h"
#include "poly/Transform/Distribution.h"
#include "poly/Transform/Gpu/Kernels.h"
#include "poly/Transform/Gpu/Portability.h"
#include "poly/Transform/Splitting.h"

#include <cmath>

using namespace llvm;
using namespace poly;
using namespace poly::gpu;

/// What a later choice must gain over the simpler ones before it.
static constexpr double Margin = 1.25;
/// For each element of a temporary, to write it and read it back.
static constexpr double TemporarySeconds = 16 / 1e12;

/// What \p Counter must be shifted by to be a subscript of the store in \p
/// Stmt.
static std::optional<int64_t> shiftOf(const Scop &S, const Statement &Stmt,
                                      const isl::aff &Counter) {
  const Op &Store = Stmt.Ops.back();
  if (Store.isAccess() && S.Arrays[Store.Array].Kind != Array::Storage::Local)
    for (const Subscript &Sub : Store.Subscripts)
      if (std::optional<int64_t> Shift = constantValue(Sub.Affine.sub(Counter)))
        return Shift;
  return std::nullopt;
}

Rows gpu::alignedRows(const Scop &S) {
  Rows Aligned;
  std::vector<unsigned> Depths(S.Statements.size());
  for (const Row &Loop :
       schedule(S, to_vector(seq<StatementId>(S.Statements.size())), {},
                Scheduler::Original)) {
    std::optional<int64_t> Shift;
    for (const auto &[Id, Counter] : Loop)
      Shift = Shift ? Shift : shiftOf(S, S.Statements[Id], Counter);
    for (const auto &[Id, Counter] : Loop) {
      unsigned Depth = Depths[Id]++;
      Aligned.resize(std::max<size_t>(Aligned.size(), Depth + 1));
      Aligned[Depth][Id] = Counter.add_constant(Shift.value_or(0));
    }
  }
  return Aligned;
}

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
  bool IsPortable = !needsHost(P);
  if (IsPortable)
    if (std::optional<Step> Product = productKernel(P))
      return Product;
  std::optional<Step> Best = IsPortable ? pointKernel(P) : hostStep(P);
  if (!IsPortable && P.members().size() == 1)
    return Best;
  auto Consider = [&](std::optional<Step> Other) {
    if (Other && (!Best || Other->Seconds * Margin < Best->Seconds))
      Best = std::move(Other);
  };
  auto IsSettled = [&] { return Best && fillsDevice(P, *Best); };

  if (!P.unplaced().empty() && (!IsSettled() || accumulates(P.lead())))
    Consider(withTemporaries(P, Spent));
  if (IsPortable && !IsSettled())
    Consider(reductionKernel(P));
  if (IsPortable && !IsSettled())
    Consider(afterSplitting(P, Spent));
  if (!IsSettled())
    Consider(inHostLoop(P, Spent));
  return Best;
}

/// Whether the values of a row in \p All reach only a fixed distance beyond
/// those in \p Own.
static bool nearlyCovers(const isl::set &Own, const isl::set &All) {
  isl::pw_aff Excess = All.dim_max(0)
                           .sub(All.dim_min(0))
                           .sub(Own.dim_max(0).sub(Own.dim_min(0)));
  isl::set Values = isl::manage(isl_set_from_pw_aff(Excess.release()));
  return toInteger(Values.project_out_all_params().dim_max_val(0)).has_value();
}

/// One launch for two neighbours, if that costs neither of them anything.
static std::optional<Step> fuse(const MappedGroup &First,
                                const MappedGroup &Second, const Part &Both) {
  auto Count = [&]<typename Kind>() {
    return count_if(std::array{&First.How, &Second.How}, [](const Step *Each) {
      return Each->as<Kind>() && Each->Temporaries.empty();
    });
  };
  auto Points = Count.operator()<PointKernel>();
  if (Points == 1 && Count.operator()<ProductKernel>() == 1 &&
      Both.dependences().size() > First.Statements.dependences().size() +
                                      Second.Statements.dependences().size())
    return productKernel(Both);
  if (Points != 2)
    return std::nullopt;

  SmallVector<RowId> Threads = threadRows(Both);
  for (const Part *Own : {&First.Statements, &Second.Statements})
    if (threadRows(*Own) != Threads ||
        (Threads.size() > 1 && !all_of(Threads, [&](RowId Id) {
           return nearlyCovers(Own->values(Id), Both.values(Id));
         })))
      return std::nullopt;
  return pointKernel(Both);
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
    MappedGroup Group{std::move(Own), std::move(*Mapped)};
    if (!Groups.empty()) {
      Previous.append(Next);
      Part Both = P.select(Previous);
      if (std::optional<Step> Fused = fuse(Groups.back(), Group, Both)) {
        Groups.back() = {std::move(Both), std::move(*Fused)};
        continue;
      }
    }
    Previous = Next;
    Groups.push_back(std::move(Group));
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
