//===- Kernel.cpp - Shapes for a statement's innermost loops --------------===//

#include "poly/Transform/Kernel.h"
#include "poly/Analysis/Forwarding.h"
#include "poly/Transform/KernelCost.h"
#include "poly/Transform/Steering.h"

using namespace llvm;
using namespace poly;

const Motion &poly::motionOf(const Axis *A, OpId Id) {
  static const Motion Still;
  return A ? A->Motions[Id] : Still;
}

uint64_t poly::elementBytes(const Statement &Stmt) {
  uint64_t Widest = 1;
  for (const Op &O : Stmt.Ops)
    if (O.isAccess() || O.Ty->isFloatingPointTy())
      Widest = std::max(Widest, sizeInBytes(O.Ty));
  return Widest;
}

bool Kernel::crossesRows(const Statement &Stmt) const {
  return any_of(seq<OpId>(Stmt.Ops.size()), [&](OpId Id) {
    return motionOf(Lanes, Id).isContiguous() &&
           motionOf(Depth, Id).Path == Motion::Walk::Strided &&
           (!Rows || motionOf(Rows, Id).Varies);
  });
}

bool Kernel::transposes(const Statement &Stmt) const {
  return any_of(neededOps(Stmt, {}, LanePacks), [&](OpId Id) {
    return !is_contained(LanePacks, Id) && !Stmt.Ops[Id].Guard &&
           formsSquares(motionOf(Lanes, Id), motionOf(Depth, Id), Width);
  });
}

bool Kernel::slides(const Statement &Stmt, OpId Load) const {
  const Op &O = Stmt.Ops[Load];
  return Passes && Rows && Depth->Window && O.K == Op::Kind::Load &&
         O.uses().empty() && Lanes->Motions[Load].isContiguous() &&
         Rows->Motions[Load].Path == Motion::Walk::Strided &&
         Depth->Motions[Load].Path == Motion::Walk::Strided &&
         Rows->Motions[Load].Slopes == Depth->Motions[Load].Slopes &&
         linksOfChain(Stmt) == 1;
}

int64_t Kernel::rowsAtOnce(const Statement &Stmt) const {
  return transposes(Stmt) ? std::max<int64_t>(RowsAtOnce, Width) : RowsAtOnce;
}

bool poly::canVectorize(const Scop &, const Statement &Stmt) {
  return all_of(Stmt.Ops, [](const Op &O) {
    return isVectorElement(O.Ty) || (!O.isAccess() && O.Ty->isIntegerTy(1));
  });
}

unsigned poly::vectorWidth(const Part &P, const Statement &Stmt,
                           const Axis &Lanes) {
  if (Lanes.Scale != 1 || !canVectorize(P.env().S, Stmt))
    return 1;
  uint64_t Width = P.env().M.VectorBytes / elementBytes(Stmt);
  return std::min(Width, bit_ceil(static_cast<uint64_t>(P.steps(Lanes))));
}

/// A vector does all its loads before its stores, which keeps anti dependences.
static bool allowsVectors(const Dependences &Carried) {
  return all_of(Carried, [](const Dependence &D) {
    return D.K == Dependence::Kind::Anti && !D.IsUpdate;
  });
}

/// Whether all that \p Inner carries are reductions into one place each.
static bool allowsPartials(const Dependences &Carried, const Axis &Inner) {
  return all_of(Carried, [&](const Dependence &D) {
    return D.IsReorderable &&
           Inner.Motions[D.Sink.Op].Path == Motion::Walk::Still;
  });
}

static bool recurs(const Dependences &Carried, const Axis &Inner) {
  return any_of(Carried, [&](const Dependence &D) {
    return D.K == Dependence::Kind::Flow &&
           (!D.IsUpdate ||
            Inner.Motions[D.Sink.Op].Path != Motion::Walk::Still);
  });
}

static Kernel plainKernel(const Part &P, const Member &M, const Axis &Inner,
                          const Dependences &Carried, bool MayVectorize) {
  Kernel Scalar{.Lanes = &Inner, .Recurs = recurs(Carried, Inner)};
  Scalar.Cycles = cyclesPerInstance(P, M, Scalar);

  Kernel Vector{.Lanes = &Inner, .Width = vectorWidth(P, *M.Stmt, Inner)};
  if (!MayVectorize || Vector.Width == 1)
    return Scalar;
  if (!allowsVectors(Carried)) {
    if (!allowsPartials(Carried, Inner))
      return Scalar;
    Vector.Partials = elementBytes(*M.Stmt) >= 4 ? 4 : 1;
  }
  Vector.Cycles = cyclesPerInstance(P, M, Vector);
  bool IsForced = P.env().Opts.Force || asksForVectors(P, M, Inner);
  return Vector.Cycles < Scalar.Cycles || IsForced ? Vector : Scalar;
}

Kernel poly::plainKernel(const Part &P, const Member &M, const Axis *Inner,
                         bool MayVectorize) {
  if (Inner)
    return ::plainKernel(P, M, *Inner, P.carriedInnermost(M, Inner->Row),
                         MayVectorize);
  Kernel Single;
  Single.Cycles = cyclesPerInstance(P, M, Single);
  return Single;
}

SmallVector<OpId, 2> poly::findPacks(const Statement &Stmt,
                                     function_ref<bool(OpId)> IsWanted) {
  SmallVector<OpId, 2> Packs;
  SmallVector<bool> Used(Stmt.Ops.size()), HasErrno;
  for (const Op &O : Stmt.Ops)
    HasErrno.push_back(O.SetsErrno || any_of(O.uses(), [&](OpId Use) {
                         return HasErrno[Use];
                       }));

  for (OpId Id : reverse(seq<OpId>(Stmt.Ops.size()))) {
    const Op &O = Stmt.Ops[Id];
    if (!Used[Id] && O.K != Op::Kind::Store && !O.SetsErrno)
      continue;
    // A negation folds into its user, and an index is cheaper than a load.
    if (isVectorElement(O.Ty) && !HasErrno[Id] && O.K != Op::Kind::Store &&
        O.K != Op::Kind::Affine && O.Opcode != Instruction::FNeg &&
        IsWanted(Id))
      Packs.push_back(Id);
    else
      for (OpId Use : O.uses())
        Used[Use] = true;
  }
  return Packs;
}

/// Packs what changes with the depth and with only one of rows and lanes.
static void addPacks(const Statement &Stmt, Kernel &K) {
  auto IsWanted = [&](OpId Id) {
    const Motion &Along = motionOf(K.Depth, Id);
    bool ByLane = motionOf(K.Lanes, Id).Varies;
    return motionOf(K.Rows, Id).Varies != ByLane && Along.Varies &&
           (ByLane || Stmt.Ops[Id].Guard || !Along.isContiguous());
  };
  for (OpId Id : findPacks(Stmt, IsWanted))
    (motionOf(K.Lanes, Id).Varies ? K.LanePacks : K.RowPacks).push_back(Id);
}

bool poly::needsWrittenArray(const Part &P, const Statement &Stmt, OpId Value) {
  return any_of(neededOps(Stmt, Value), [&](OpId Id) {
    const Op &Read = Stmt.Ops[Id];
    return Read.isAccess() && any_of(P.members(), [&](const Member &M) {
             return any_of(M.Stmt->Ops, [&](const Op &O) {
               return O.K == Op::Kind::Store && O.Array == Read.Array;
             });
           });
  });
}

SmallVector<const Axis *, 2> poly::findRepeats(const Part &P, const Member &M,
                                               const Kernel &K) {
  SmallVector<const Axis *, 2> Repeats;
  for (const Axis &A : M.Axes)
    if (!K.uses(A) && !K.LanePacks.empty() &&
        none_of(K.LanePacks,
                [&](OpId Id) {
                  return A.Motions[Id].Varies ||
                         needsWrittenArray(P, *M.Stmt, Id);
                }) &&
        P.isParallel(A.Row))
      Repeats.push_back(&A);
  return Repeats;
}

bool poly::accumulates(const Statement &Stmt, const Axis &Depth) {
  return any_of(enumerate(Stmt.Ops), [&](const auto &O) {
    return O.value().K == Op::Kind::Store &&
           Depth.Motions[O.index()].Path == Motion::Walk::Still;
  });
}

std::optional<Kernel> poly::sizeBlocks(const Part &P, const Member &M,
                                       Kernel K) {
  std::optional<Kernel> Best;
  for (unsigned RowCount : {1, 2, 3, 4, 6, 8, 12})
    for (unsigned Vectors : {1, 2, 3, 4, 6, 8}) {
      K.RowCount = RowCount;
      K.Vectors = Vectors;
      if ((RowCount > 1) != bool(K.Rows) ||
          ((!K.Lanes || K.Recurs) && Vectors > 1) ||
          (K.Lanes && K.laneCount() == 1) || !fitsRegisters(P, M, K))
        continue;
      K.Cycles = cyclesPerInstance(P, M, K);
      // A larger block must earn its code and its edges.
      if (!Best ||
          K.Cycles < Best->Cycles *
                         (RowCount * Vectors > Best->RowCount * Best->Vectors
                              ? 0.99
                              : 1))
        Best = K;
    }
  return Best;
}

static void addBlocked(const Part &P, const Member &M, Kernel K,
                       SmallVectorImpl<Kernel> &Ranked) {
  if (K.Lanes)
    K.Width = vectorWidth(P, *M.Stmt, *K.Lanes);
  // Narrow elements are better transposed in short vectors than not at all.
  for (Kernel Narrow = K;
       !K.Rows && !K.transposes(*M.Stmt) && Narrow.Width > 2;) {
    Narrow.Width /= 2;
    if (Narrow.transposes(*M.Stmt))
      K = Narrow;
  }
  if (K.Recurs && K.Lanes &&
      !findForwardings(*M.Stmt, K.Depth->Motions, K.Lanes->Motions, K.Width))
    return;
  if (!K.Recurs && !accumulates(*M.Stmt, *K.Depth) && !K.transposes(*M.Stmt))
    return;
  // Packs pay only where many blocks share them.
  if (K.Rows && K.Width > 1 && !P.served() &&
      P.env().Opts.Tiling != Tiling::None)
    addPacks(*M.Stmt, K);
  if (P.members().size() == 1)
    K.Repeats = findRepeats(P, M, K);
  if (std::optional<Kernel> Best = sizeBlocks(P, M, K))
    Ranked.push_back(*Best);
}

SmallVector<Kernel, 4> poly::rankKernels(const Part &P, const Member &M,
                                         std::optional<RowId> Excluded) {
  SmallVector<const Axis *, 4> Solid, Independent{nullptr}, Recurring;
  std::optional<Kernel> Plain;
  for (const Axis &A : M.Axes) {
    if (A.Row == Excluded)
      continue;
    Dependences Carried = P.carriedInnermost(M, A.Row);
    Kernel K = ::plainKernel(P, M, A, Carried, true);
    if (!Plain || K.Cycles <= Plain->Cycles)
      Plain = K;
    if (A.Scale != 1)
      continue;
    Solid.push_back(&A);
    if (Carried.empty())
      Independent.push_back(&A);
    else if (recurs(Carried, A))
      Recurring.push_back(&A);
  }
  if (!Plain)
    Plain = plainKernel(P, M, nullptr);

  SmallVector<Kernel, 4> Ranked;
  // Among equals the inner loops come first, as a batch is often short.
  for (const Axis *Depth : Solid) {
    bool Accumulates = accumulates(*M.Stmt, *Depth);
    if (Accumulates || is_contained(Independent, Depth))
      for (const Axis *Lanes : reverse(Independent))
        for (const Axis *Rows : reverse(Independent))
          if (Lanes != Rows && Lanes != Depth && Rows != Depth &&
              (Accumulates || !Rows))
            addBlocked(P, M, {Depth, Rows, Lanes}, Ranked);
    if (!is_contained(Recurring, Depth) || P.members().size() > 1)
      continue;
    for (const Axis *Other : reverse(Solid)) {
      if (Other == Depth)
        continue;
      addBlocked(P, M, {.Depth = Depth, .Rows = Other, .Recurs = true}, Ranked);
      if (is_contained(Independent, Other))
        addBlocked(P, M, {.Depth = Depth, .Lanes = Other, .Recurs = true},
                   Ranked);
    }
  }
  if (const LoopChoices *Asked = askedOf(P, M))
    steerKernels(P, M, *Asked, Ranked, *Plain);
  else
    erase_if(Ranked,
             [&](const Kernel &K) { return K.Cycles >= Plain->Cycles; });
  stable_sort(Ranked, [](const Kernel &A, const Kernel &B) {
    return A.Cycles < B.Cycles;
  });
  Ranked.push_back(*Plain);
  return Ranked;
}
