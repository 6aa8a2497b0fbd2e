//===- Products.cpp - Register tiles and shared memory --------------------===//
//
// A product is any statement that updates its results along some loops, the
// depth, from values that each change with only one of two groups of parallel
// loops. That covers contractions, convolutions, distances and min-plus alike.
// Statements with one instance for each result, such as its initial value, a
// bias or an activation, are its companions in the same kernel.
//
//===----------------------------------------------------------------------===//

#include "poly/Support/IslUtils.h"
#include "poly/Transform/Contraction.h"
#include "poly/Transform/Distribution.h"
#include "poly/Transform/Gpu/Kernels.h"
#include "poly/Transform/Gpu/Portability.h"

#include "llvm/ADT/SmallBitVector.h"
#include "llvm/IR/Function.h"
#include "llvm/IR/Intrinsics.h"

using namespace llvm;
using namespace poly;
using namespace poly::gpu;

/// A block has room for so many bytes of staged values at each place.
static constexpr uint64_t MaxStagedBytes = 32;
/// With fewer results on a side, most of a block would idle.
static constexpr double MinSide = 16, MinDepth = 4;
/// A thread has a copy of each statement for each of its results.
static constexpr size_t MaxOps = 96;

namespace {

using Axes = SmallVector<const Axis *, 3>;

class Shaper {
public:
  explicit Shaper(const Part &All)
      : All(All), P(All.select(unsigned(&All.lead() - All.members().begin()))),
        M(P.lead()), Ops(M.Stmt->Ops) {}

  std::optional<Step> run();

private:
  bool findUpdate();
  SmallBitVector sources(const Axis &A) const;
  bool sortAxes();
  bool stage(OpId Id);
  bool staysInBounds(const Counters &Own) const;
  isl::set atAnyDepth(isl::set Instances) const;
  bool addCompanion(const Member &Other, bool IsBefore, const Counters &Own);
  bool addCompanions(Counters &Own);
  bool runsDeep(const Axes &Side) const;
  std::optional<ProductKernel::Matrix> matchMatrixUnits() const;

  /// The product with its companions, and alone.
  const Part &All;
  Part P;
  const Member &M;
  ArrayRef<Op> Ops;
  ProductKernel K;
  Axes Parallel, Depth, Rows, Lanes;
  SmallBitVector FollowsResult, Visited;
  /// { Stmt[i] }, at any depth: where the companions have an instance.
  isl::set Results;
};

} // namespace

static bool variesAlong(const Axes &Group, OpId Id) {
  return any_of(Group, [&](const Axis *A) { return A->Motions[Id].Varies; });
}

/// Finds the only store, and the load of the element that it updates.
bool Shaper::findUpdate() {
  K.Store = Ops.size() - 1;
  unsigned Loads = 0;
  for (auto [Id, O] : enumerate(Ops.drop_back())) {
    bool IsResult = O.isAccess() && sameElement(O, Ops.back());
    if (O.K == Op::Kind::Store || (O.isAccess() && O.Guard))
      return false;
    if (IsResult)
      K.Load = Id;
    Loads += IsResult;
    FollowsResult.push_back(IsResult || any_of(O.uses(), [&](OpId Use) {
                              return FollowsResult[Use];
                            }));
  }
  return Loads == 1 &&
         all_of(P.dependences(), std::mem_fn(&Dependence::IsUpdate));
}

/// The loads and counters, other than the result, that change along \p A.
SmallBitVector Shaper::sources(const Axis &A) const {
  SmallBitVector Changing(Ops.size());
  for (auto [Id, O] : enumerate(Ops))
    Changing[Id] = A.Motions[Id].Varies && Id != K.Load &&
                   (O.K == Op::Kind::Load || O.K == Op::Kind::Affine);
  return Changing;
}

bool Shaper::sortAxes() {
  for (const Axis &A : M.Axes) {
    bool IsStill = A.Motions[K.Store].Path == Motion::Walk::Still;
    if (!Counters::along(A) || (!IsStill && !P.isParallel(A.Row)))
      return false;
    (IsStill ? Depth : Parallel).push_back(&A);
  }
  if (Parallel.empty())
    return false;
  // The lanes run along the results, so that their stores coalesce.
  std::stable_partition(Parallel.begin(), Parallel.end(), [&](const Axis *A) {
    return !A->Motions[K.Store].isContiguous();
  });
  SmallBitVector OfLanes = sources(*Parallel.back());
  for (const Axis *A : Parallel)
    if (sources(*A) == OfLanes)
      Lanes.push_back(A);
    else if (sources(*A).any() && !sources(*A).anyCommon(OfLanes))
      Rows.push_back(A);

  auto Size = [&](const Axes &Group) {
    double Product = 1;
    for (const Axis *A : Group)
      Product *= P.steps(*A);
    return Product;
  };
  return OfLanes.any() && Size(Rows) >= MinSide && Size(Lanes) >= MinSide &&
         Size(Depth) >= MinDepth;
}

/// Stages the largest parts of op \p Id that belong to one side.
bool Shaper::stage(OpId Id) {
  const Op &O = Ops[Id];
  if (Id == K.Load || Visited[Id] || O.K == Op::Kind::Constant ||
      O.K == Op::Kind::Input)
    return true;
  Visited.set(Id);
  bool OfLanes = variesAlong(Lanes, Id);
  if (Id == K.Store || FollowsResult[Id] || (OfLanes && variesAlong(Rows, Id)))
    return (Id == K.Store || O.K == Op::Kind::Compute) &&
           all_of(O.uses(), [&](OpId Use) { return stage(Use); });
  (OfLanes ? K.Lanes : K.Rows).Staged.push_back(Id);
  return isVectorElement(O.Ty) || O.Ty->is16bitFPTy();
}

isl::set Shaper::atAnyDepth(isl::set Instances) const {
  for (const Axis *A : Depth)
    Instances = Instances.eliminate(isl::dim::set, *Counters::along(*A), 1);
  return Instances;
}

/// Whether threads may load for all results of the hull, and for each result
/// that exists run the whole depth.
bool Shaper::staysInBounds(const Counters &Own) const {
  const Scop &S = P.env().S;
  isl::set Instances = P.narrowed(M);
  isl::set Hull = Own.Hull.intersect_params(S.Context);
  if (!holds(atAnyDepth(Instances).intersect(Hull).is_subset(Instances)))
    return false;
  if (holds(Hull.is_subset(Instances)))
    return true;
  return all_of(enumerate(Ops), [&](const auto &Each) {
    if (Each.value().K != Op::Kind::Load || Each.index() == K.Load)
      return true;
    // The subscripts must mean something outside of the domain.
    isl::map Access = isl::map::from_domain(Hull);
    for (const Subscript &Sub : Each.value().Subscripts) {
      std::optional<isl::aff> Function = onlyPiece(Sub.Affine);
      if (!Function)
        return false;
      Access = Access.flat_range_product(Function->as_map());
    }
    return holds(
        Hull.apply(Access).is_subset(boxAround(Instances.apply(Access))));
  });
}

bool Shaper::addCompanion(const Member &Other, bool IsBefore,
                          const Counters &Own) {
  const Scop &S = P.env().S;
  isl::set Instances = All.narrowed(Other).intersect_params(S.Context);
  isl::map Pairs = isl::map::from_domain_and_range(
      isl::set::universe(M.Instances.space()), Instances);
  SmallVector<RowId> Shared(make_first_range(P.boxes()));
  for (const Axis *A : Parallel)
    Shared.push_back(A->Row);
  for (RowId Id : Shared)
    Pairs = Pairs.intersect(P.coordinate(Id, M.Id).as_map().apply_range(
        P.coordinate(Id, Other.Id).as_map().reverse()));
  if (Results.is_null())
    Results = Pairs.domain();
  if (!holds(Pairs.is_single_valued()) ||
      !holds(Results.is_equal(Pairs.domain())) ||
      !holds(Instances.is_subset(Pairs.range())))
    return false;

  ProductKernel::Companion Joined{Other.Stmt};
  isl::pw_multi_aff Function = Pairs.as_pw_multi_aff();
  for (int Counter : seq<int>(Other.Stmt->depth()))
    Joined.Counters.push_back(
        bindDimensions(Function.at(Counter).gist(Results), Own.What.Counters));
  isl::map Updated = accessRelation(S, *M.Stmt, Ops.back());
  for (auto [Id, O] : enumerate(Other.Stmt->Ops)) {
    if (!O.isAccess() || O.Array != Ops.back().Array)
      continue;
    isl::map Touched = Pairs.apply_range(accessRelation(S, *Other.Stmt, O));
    if (O.Ty != Ops.back().Ty ||
        !holds(Touched.intersect_domain(M.Instances).is_subset(Updated)))
      return false;
    Joined.OnResult.push_back(Id);
  }
  (IsBefore ? K.Before : K.After).push_back(std::move(Joined));
  return true;
}

/// Takes the other statements into the kernel. They run even without any depth,
/// so it is their instances that \p Own must then cover.
bool Shaper::addCompanions(Counters &Own) {
  ArrayId Result = Ops.back().Array;
  auto IsOnResult = [&](const Dependence &D) {
    return (D.Source.Stmt != M.Id && D.Sink.Stmt != M.Id) ||
           P.env().S.Statements[D.Sink.Stmt].Ops[D.Sink.Op].Array == Result;
  };
  if (!all_of(All.dependences(), IsOnResult) ||
      !all_of(Parallel, [&](const Axis *A) {
        return All.isParallel(A->Row) && confinesLocals(All, A->Row);
      }))
    return false;

  bool IsBefore = true;
  size_t Size = 0;
  for (const Cluster &Next : distribute(All, Tie::Cycles)) {
    const Member &Other = All.members()[Next.front()];
    IsBefore &= Other.Id != M.Id;
    Size += Other.Stmt->Ops.size();
    if (Next.size() > 1 || Size > MaxOps ||
        (Other.Id != M.Id && !addCompanion(Other, IsBefore, Own)))
      return false;
  }
  if (!holds(atAnyDepth(P.narrowed(M).intersect_params(P.env().S.Context))
                 .is_equal(Results.intersect_params(Own.Hull.params()))))
    return false;

  isl::set Flat = Results;
  for (const Axis *A : Depth)
    Flat = Flat.fix_si(isl::dim::set, *Counters::along(*A), 0);
  Counters Wider(P.env().S, {M.Id, M.Stmt, Flat}, "_r");
  for (const Axis *A : Depth) {
    const Dimension &Deep = Own.All[*Counters::along(*A)];
    Wider.All[*Counters::along(*A)] = Deep;
    Wider.What.Exists = forgetParameter(Wider.What.Exists, Deep.Name);
  }
  Own = std::move(Wider);
  return true;
}

bool Shaper::runsDeep(const Axes &Side) const {
  return any_of(seq<OpId>(K.Store), [&](OpId Id) {
    return Depth.back()->Motions[Id].isContiguous() && variesAlong(Side, Id);
  });
}

/// Matches `result + wide(left) * wide(right)`.
std::optional<ProductKernel::Matrix> Shaper::matchMatrixUnits() const {
  const Op &Sum = Ops[Ops.back().Operands.front()];
  if (Ops.back().Guard || Sum.K != Op::Kind::Compute ||
      K.Rows.Staged.size() != 1 || K.Lanes.Staged.size() != 1)
    return std::nullopt;
  OpId Left = K.Rows.Staged.front(), Right = K.Lanes.Staged.front();
  auto Combines = [](ArrayRef<OpId> Operands, OpId A, OpId B) {
    return Operands == ArrayRef({A, B}) || Operands == ArrayRef({B, A});
  };

  if (Sum.Callee) {
    if (Sum.Callee->getIntrinsicID() != Intrinsic::fmuladd ||
        Sum.Operands.back() != K.Load ||
        !Combines(ArrayRef(Sum.Operands).drop_back(), Left, Right))
      return std::nullopt;
  } else {
    if (Sum.Opcode != Instruction::Add && Sum.Opcode != Instruction::FAdd)
      return std::nullopt;
    OpId Term = Sum.Operands[Sum.Operands.front() == K.Load];
    if (!Combines(Sum.Operands, K.Load, Term) ||
        !is_contained({Instruction::Mul, Instruction::FMul},
                      Ops[Term].Opcode) ||
        !Combines(Ops[Term].Operands, Left, Right))
      return std::nullopt;
  }

  if (!Instruction::isCast(Ops[Left].Opcode) ||
      !Instruction::isCast(Ops[Right].Opcode))
    return std::nullopt;
  ProductKernel::Matrix Match{MatrixKind::Half, Ops[Left].Operands.front(),
                              Ops[Right].Operands.front()};
  Type *Narrow = Ops[Match.OfRows].Ty;
  if (Narrow != Ops[Match.OfLanes].Ty)
    return std::nullopt;
  if (Sum.Ty->isIntegerTy(32) && Narrow->isIntegerTy(8)) {
    Match.Kind = MatrixKind(2 * (Ops[Left].Opcode == Instruction::SExt) +
                            (Ops[Right].Opcode == Instruction::SExt));
    return Match;
  }
  // The matrix units add in an order and with a rounding of their own.
  if (!Sum.Ty->isFloatTy() || !Narrow->is16bitFPTy() || !Sum.Flags.isFast())
    return std::nullopt;
  Match.Kind = Narrow->isHalfTy() ? MatrixKind::Half : MatrixKind::BFloat;
  return Match;
}

std::optional<Step> Shaper::run() {
  Visited.resize(Ops.size());
  if (!isSpeculatable(*M.Stmt) || !findUpdate() || !sortAxes() ||
      !stage(K.Store) || K.Rows.Staged.empty() || K.Lanes.Staged.empty())
    return std::nullopt;
  uint64_t Bytes = 0;
  for (OpId Id : concat<OpId>(K.Rows.Staged, K.Lanes.Staged))
    Bytes += sizeInBytes(Ops[Id].Ty);
  Counters Own(P.env().S, P.pieces().front(), "_r");
  if (Bytes > MaxStagedBytes || !staysInBounds(Own) ||
      (All.members().size() > 1 && !addCompanions(Own)))
    return std::nullopt;

  K.What = Own.What;
  SmallBitVector InBatch(Own.All.size(), true);
  for (auto [Group, Places] : {std::pair(&Depth, &K.Depth),
                               {&Rows, &K.Rows.Places},
                               {&Lanes, &K.Lanes.Places}})
    for (const Axis *A : *Group) {
      Places->push_back(Own.All[*Counters::along(*A)]);
      InBatch.reset(*Counters::along(*A));
    }
  for (unsigned Counter : InBatch.set_bits())
    K.Batch.push_back(Own.All[Counter]);
  K.Rows.RunsDeep = runsDeep(Rows);
  K.Lanes.RunsDeep = runsDeep(Lanes);
  K.OnMatrixUnits = matchMatrixUnits();
  // More staged values than two would not leave room for 64 results.
  K.Square = K.Rows.Staged.size() + K.Lanes.Staged.size() > 2 ? 4 : 8;

  // Both processors then run from registers.
  Pace Speed = plainPace(*M.Stmt);
  Speed.OnHost /= 5;
  Speed.Saturation *= 16;
  ArrayId Result = Ops.back().Array;
  bool IsOwned = ownsArray(All, Result);
  K.IsInMemory = !IsOwned && All.unplaced().empty();
  Step Mapped{std::move(K)};
  if (IsOwned)
    Mapped.InRegisters.push_back(Result);
  weigh(Mapped, P, Parallel, Speed);
  return Mapped;
}

std::optional<Step> gpu::productKernel(const Part &P) {
  const Op &Store = P.lead().Stmt->Ops.back();
  if (P.env().Opts.Tiling == Tiling::None || Store.K != Op::Kind::Store ||
      any_of(P.unplaced(), [&](ArrayId Local) { return Local != Store.Array; }))
    return std::nullopt;
  return Shaper(P).run();
}
