//===- KernelCost.cpp - The cycles and registers of a kernel --------------===//

#include "poly/Transform/KernelCost.h"
#include "poly/Analysis/Forwarding.h"
#include "poly/Analysis/Reductions.h"

#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/IR/Function.h"
#include "llvm/IR/Intrinsics.h"

#include <cmath>

using namespace llvm;
using namespace poly;

static constexpr unsigned Unrolled = JammedNest::UnrolledSteps[0];

namespace {

struct Timing {
  /// The cycles for which it holds a unit, and until its result is ready.
  double Busy, Latency;
};

/// One op of a kernel, over one step of its innermost loop.
struct Copies {
  Copies(const Statement &Stmt, const Kernel &K, OpId Id)
      : O(Stmt.Ops[Id]), Step(motionOf(K.Depth ? K.Depth : K.Lanes, Id)),
        Across(motionOf(K.Lanes, Id)), Down(motionOf(K.Rows, Id)),
        Count((Down.Varies ? K.RowCount : 1) * (Across.Varies ? K.Vectors : 1)),
        Width(Across.Varies ? K.Width : 1),
        IsPacked(is_contained(K.LanePacks, Id) || is_contained(K.RowPacks, Id)),
        IsHoisted(O.K == Op::Kind::Store ? Step.Path == Motion::Walk::Still
                                         : !Step.Varies),
        IsTransposed(K.Depth && !K.Passes && !IsPacked &&
                     isTransposable(O, Across, Step, Width)) {
    if (K.slides(Stmt, Id))
      Count = K.Vectors * divideCeil(K.RowCount + Unrolled - 1, Unrolled);
    IsTransposed |= K.Depth && !K.Passes && O.K == Op::Kind::Store &&
                    !O.Guard && formsSquares(Across, Step, Width);
    if (!K.Recurs || K.Width == 1 || !O.isAccess())
      return;
    auto Found =
        findForwardings(Stmt, K.Depth->Motions, K.Lanes->Motions, K.Width);
    // Past the budget, isl no longer finds what it found before.
    IsForwarded = Found && any_of(*Found, [&](const Forwarding &Link) {
                    return Link.Load == Id;
                  });
    IsTransposed &= !IsForwarded;
  }

  const Op &O;
  const Motion &Step, &Across, &Down;
  unsigned Count, Width;
  bool IsPacked, IsHoisted, IsTransposed, IsForwarded = false;
};

} // namespace

static constexpr double StoreToLoadLatency = 4, CallLatency = 40;
static constexpr double OpsPerCycle = 4;
static constexpr unsigned PointerRegisters = 10;
static constexpr unsigned MaxBlockOps = 256;

/// Without a vector library each lane has a call, and a trip through memory.
static Timing timingOfLibrary(const Machine &M, const Op &O, unsigned Width) {
  if (const VecDesc *Variant = vectorVariant(M, *O.Callee, Width))
    return {30.0 * Width / Variant->getVectorizationFactor().getFixedValue(),
            CallLatency};
  return {Width > 1 ? 26.0 * Width + 16 : 25, CallLatency};
}

static Timing timingOfCall(const Machine &M, const Op &O, unsigned Width) {
  if (O.RarePart)
    return {0.5, 1};
  switch (O.Callee->getIntrinsicID()) {
  case Intrinsic::sqrt:
    return {4 + 0.75 * Width, 18};
  case Intrinsic::exp:
  case Intrinsic::exp2:
  case Intrinsic::log:
  case Intrinsic::log2:
  case Intrinsic::log10:
  case Intrinsic::pow:
  case Intrinsic::sin:
  case Intrinsic::cos:
  case Intrinsic::tan:
  case Intrinsic::tanh:
    return timingOfLibrary(M, O, Width);
  case Intrinsic::not_intrinsic:
    if (O.Callee->getName().starts_with("sqrt"))
      return {4 + 0.75 * Width, 18};
    return timingOfLibrary(M, O, Width);
  default:
    return O.Ty->isFloatingPointTy() ? Timing{0.5, 4} : Timing{0.3, 1};
  }
}

static Timing timingOf(const Machine &M, const Op &O, unsigned Width) {
  if (O.K == Op::Kind::Affine)
    return {0.3, 0};
  if (O.K != Op::Kind::Compute)
    return {0, 0};
  switch (O.Opcode) {
  case Instruction::FNeg:
  case Instruction::Freeze:
    return {0, 0};
  case Instruction::FDiv:
    return {3 + 0.6 * Width, 14};
  case Instruction::SDiv:
  case Instruction::UDiv:
  case Instruction::SRem:
  case Instruction::URem:
    return {2.0 + Width, 8};
  case Instruction::FRem:
    return {25.0 * Width, CallLatency};
  case Instruction::Mul:
    return {1, 3};
  case Instruction::Call:
    return timingOfCall(M, O, Width);
  case Instruction::UserOp1:
    return {0.5, 4};
  default:
    if (O.Ty->isFloatingPointTy())
      return {0.5, 4};
    return {Width > 1 ? 0.4 : 0.25, 1};
  }
}

/// Whether \p Id is a product that the back end fuses with its only user, as it
/// does with flang's.
static bool isContracted(const Statement &Stmt, OpId Id) {
  auto Uses = [&](const Op &O) { return is_contained(O.Operands, Id); };
  if (Stmt.Ops[Id].Opcode != Instruction::FMul ||
      !Stmt.Ops[Id].Flags.allowContract() || count_if(Stmt.Ops, Uses) != 1)
    return false;
  const Op &User = *find_if(Stmt.Ops, Uses);
  return User.Flags.allowContract() &&
         (User.Opcode == Instruction::FAdd || User.Opcode == Instruction::FSub);
}

/// Which ops the kernel evaluates itself, as opposed to loading from a pack.
static std::vector<Copies> evaluated(const Machine &M, const Statement &Stmt,
                                     const Kernel &K) {
  SmallVector<OpId, 2> Packs = K.LanePacks;
  Packs.append(K.RowPacks);
  std::vector<Copies> Result;
  for (OpId Id : neededOps(Stmt, {}, Packs))
    if (!M.FusesMultiplyAdd.value_or(false) || is_contained(Packs, Id) ||
        !isContracted(Stmt, Id))
      Result.emplace_back(Stmt, K, Id);
  return Result;
}

static double accessCycles(const Machine &M, const Copies &C) {
  double Scalar = C.O.K == Op::Kind::Store ? 1 : 0.5;
  if (C.Width == 1)
    return C.O.Guard ? Scalar + 1 : Scalar;
  if (C.O.Guard && !M.masks(sizeInBytes(C.O.Ty)))
    return 2.0 * C.Width;
  if (unsigned Pieces = C.Across.Spacing + C.Across.Repeats;
      Pieces && C.O.K == Op::Kind::Load && !C.O.Guard)
    return 1.25 * Pieces;
  switch (C.Across.Path) {
  case Motion::Walk::Still:
  case Motion::Walk::Forward:
    return 1.5 * Scalar;
  case Motion::Walk::Backward:
    return 2.5 * Scalar;
  case Motion::Walk::Strided:
    return 1.25 * C.Width;
  case Motion::Walk::Irregular:
    return 3.0 * C.Width;
  }
  llvm_unreachable("all walks are covered");
}

/// Whether each step takes a scalar or a gather to new cache lines.
static bool wastesLines(const Array &A, const Copies &C) {
  auto Near = [&](const Motion &Moves) {
    if (Moves.Path != Motion::Walk::Strided)
      return Moves.isContiguous();
    return A.Kind != Array::Storage::Local &&
           all_of(zip(Moves.Slopes, A.Strides), [](const auto &Dimension) {
             const auto &[Slope, Bytes] = Dimension;
             return !Slope || (!Bytes.Input && std::abs(Slope * Bytes.Factor) <
                                                   Machine::LineBytes);
           });
  };
  return C.Step.Path == Motion::Walk::Strided && !Near(C.Step) &&
         !Near(C.Across);
}

/// The longest path by which one step of the innermost loop holds up the next.
static double carriedLatency(const Machine &M, const Statement &Stmt,
                             const Kernel &K) {
  const Axis *Inner = K.Depth ? K.Depth : K.Lanes;
  double Longest = 0;
  for (auto [StoreId, Store] : enumerate(Stmt.Ops)) {
    bool Accumulates =
        Inner && motionOf(Inner, StoreId).Path == Motion::Walk::Still;
    if (Store.K != Op::Kind::Store || !(Accumulates || K.Recurs))
      continue;
    SmallVector<double> Ready;
    for (const Op &O : Stmt.Ops) {
      double Time = -HUGE_VAL;
      if (O.K == Op::Kind::Load && O.Array == Store.Array &&
          (K.Recurs || sameElement(O, Store)))
        Time = K.Recurs ? StoreToLoadLatency : 0;
      for (OpId Use : O.uses())
        Time = std::max(Time, Ready[Use] + timingOf(M, O, 1).Latency);
      Ready.push_back(Time);
    }
    Longest = std::max(Longest, Ready[StoreId]);
  }
  return Longest / std::max(1U, K.Partials);
}

/// The share of a block's points that lie in the domain.
static double occupancy(const Part &P, const Axis *A, int64_t BlockSize) {
  if (!A)
    return 1;
  double Steps = P.steps(*A);
  // The size of a tile is rounded to the block's, and so wastes nothing.
  if (!A->Extent && Steps >= double(BlockSize))
    return 1;
  return Steps / (std::ceil(Steps / double(BlockSize)) * double(BlockSize));
}

double poly::cyclesPerInstance(const Part &P, const Member &M,
                               const Kernel &K) {
  const Statement &Stmt = *M.Stmt;
  const Axis *Inner = K.Depth ? K.Depth : K.Lanes;
  double Steps = Inner ? std::min(P.steps(*Inner), 256.0) : 1;
  if (!K.Depth)
    Steps = std::ceil(Steps / K.Width);
  else if (!K.Passes && K.crossesRows(Stmt))
    Steps = std::min(Steps, double(K.rowsAtOnce(Stmt)));

  double Passes = std::max(1.0, K.Passes);

  SmallVector<ArrayId, 2> Unplaced = P.unplaced();
  double Arithmetic = 0, Memory = 0, Issued = 2, Misses = 0;
  for (const Copies &C : evaluated(P.env().M, Stmt, K)) {
    double Times = C.IsHoisted ? C.Count / (Steps * Passes) : C.Count;
    // A negation folds into its user.
    if (C.O.K >= Op::Kind::Compute && C.O.Opcode != Instruction::FNeg)
      Issued += Times;
    if (C.IsPacked) {
      // Packed lanes stream from the second cache.
      Memory += Times * (C.Width > 1 ? 1.5 : 0.5);
    } else if (C.IsForwarded) {
      Arithmetic += Times;
    } else if (C.IsTransposed) {
      Memory += Times;
      Arithmetic += Times * 0.75 * Log2_32(C.Width);
    } else if (!C.O.isAccess()) {
      Arithmetic += Times * timingOf(P.env().M, C.O, C.Width).Busy;
    } else if (!is_contained(Unplaced, C.O.Array)) {
      Memory += Times * accessCycles(P.env().M, C);
      if (!K.Passes && wastesLines(P.env().S.Arrays[C.O.Array], C))
        Misses += 2 * Times * C.Width;
    }
  }
  double Step = std::max({Arithmetic, Memory, Issued / OpsPerCycle,
                          carriedLatency(P.env().M, Stmt, K)});
  // Among equals, fewer loads and a longer loop are better.
  Step += Misses + 0.1 * Memory + (3 + (K.Depth ? 21 / Passes : 0)) / Steps;
  // The rows of an image are short, so that wide blocks are often edges.
  if (K.Passes && K.Rows)
    Step *= 1 + 0.02 * K.Vectors;
  return Step / (double(K.RowCount * K.laneCount()) *
                 occupancy(P, K.Rows, K.RowCount) *
                 occupancy(P, K.Lanes, K.laneCount()));
}

bool poly::fitsBlocks(const Scop &S, const Statement &Stmt) {
  return canVectorize(S, Stmt) && !Stmt.setsErrno() &&
         all_of(Stmt.Ops, [](const Op &O) {
           return timingOf(Machine(), O, 1).Latency < CallLatency;
         });
}

unsigned poly::linksOfChain(const Statement &Stmt) {
  SmallVector<Reduction, 1> Found = findReductions(Stmt);
  return Found.size() == 1 ? Found.front().Links.size() : 1;
}

bool poly::fitsRegisters(const Part &P, const Member &M, const Kernel &K) {
  const Machine &Target = P.env().M;
  unsigned Held = 0, Passing = 1, Pointers = 0, Length = 0, Square = 0;
  bool AllIntegers = true;
  std::vector<Copies> Ops = evaluated(P.env().M, *M.Stmt, K);
  bool Slides = any_of(seq<OpId>(M.Stmt->Ops.size()),
                       [&](OpId Id) { return K.slides(*M.Stmt, Id); });
  // The links of an unrolled window take turns in the same registers.
  unsigned Links = linksOfChain(*M.Stmt);
  auto IsLaterLink = [&](const Copies &C) {
    return Links > 1 && C.O.K == Op::Kind::Load &&
           any_of(ArrayRef(M.Stmt->Ops.data(), &C.O), [&](const Op &O) {
             return O.K == Op::Kind::Load && O.Array == C.O.Array;
           });
  };
  for (const Copies &C : Ops) {
    bool IsLoaded = C.IsPacked || C.O.K == Op::Kind::Load;
    bool IsResult = C.O.K == Op::Kind::Store;
    bool IsOldResult = any_of(Ops, [&](const Copies &Other) {
      return C.O.K == Op::Kind::Load && Other.O.K == Op::Kind::Store &&
             sameElement(C.O, Other.O);
    });
    unsigned Registers =
        divideCeil(C.Width * sizeInBytes(C.O.Ty), Target.VectorBytes);
    if (C.IsTransposed) {
      // A square that spills still beats a gather, so only one is counted.
      Square = std::max(Square, C.Count * C.Width * Registers / 2);
      Pointers += C.Count > 1 ? C.Count * C.Width : 0;
    } else if (C.IsHoisted ? IsResult || (IsLoaded && !IsOldResult)
                           : IsLoaded && K.Rows && C.Across.Varies &&
                                 !C.Down.Varies && !IsLaterLink(C)) {
      Held += C.Count * Registers * (Slides && !C.IsHoisted ? Unrolled : 1);
    }
    if (C.O.K == Op::Kind::Compute && C.Count == K.RowCount * K.Vectors &&
        C.O.Opcode != Instruction::FNeg)
      ++Passing;
    if (C.O.isAccess() && !C.IsPacked && !C.IsHoisted && !IsOldResult &&
        !IsLaterLink(C) && C.Down.Path == Motion::Walk::Strided)
      Pointers += K.Recurs && !IsResult ? 1 : K.RowCount;
    Length += C.IsHoisted ? 0 : C.Count;
    AllIntegers &= !C.O.Ty->isFloatingPointTy();
  }
  // One operation can fold into its accumulator; a chain needs temporaries.
  Passing = 1 + (Passing - 1) / Links;
  Length /= divideCeil(Links, 4);
  Passing = Passing <= 2 && Target.FusesMultiplyAdd.value_or(false)
                ? 1
                : std::min(Passing, 6U);
  if (K.Width == 1 && AllIntegers)
    return Held + Pointers <= PointerRegisters + 2 && Length <= MaxBlockOps;
  return Held + Square + Passing <= Target.VectorRegisters &&
         Pointers <= PointerRegisters && Length <= MaxBlockOps;
}
