//===- AccessPattern.cpp - How a body changes along a loop ----------------===//

#include "poly/Analysis/AccessPattern.h"
#include "poly/Support/IslUtils.h"

using namespace llvm;
using namespace poly;

uint64_t poly::sizeInBytes(const Type *Ty) {
  uint64_t Bits = Ty->getPrimitiveSizeInBits().getKnownMinValue();
  return Bits ? divideCeil(Bits, 8) : sizeof(uint64_t);
}

static std::optional<int64_t> slope(const isl::pw_aff &Function,
                                    const Direction &Step) {
  if (none_of(enumerate(Step), [&](const auto &Counter) {
        return Counter.value() && involvesDimension(Function, Counter.index());
      }))
    return 0;
  std::optional<isl::aff> Piece = onlyPiece(Function);
  auto Coefficients = Piece ? coefficients(*Piece) : std::nullopt;
  if (!Coefficients)
    return std::nullopt;
  int64_t Sum = 0;
  for (auto [Coefficient, Change] : zip(*Coefficients, Step))
    Sum += Coefficient * Change;
  return Sum;
}

static Motion::Walk classify(const Array &A, const Op &Access,
                             ArrayRef<int64_t> Slopes) {
  if (all_of(Slopes, [](int64_t Slope) { return Slope == 0; }))
    return Motion::Walk::Still;
  int64_t Bytes = 0;
  for (auto [Dimension, Slope] : enumerate(Slopes)) {
    if (!Slope)
      continue;
    if (A.Kind == Array::Storage::Local) {
      if (Dimension + 1 != Slopes.size())
        return Motion::Walk::Strided;
      Bytes += Slope * static_cast<int64_t>(A.ElementBytes);
    } else if (A.Strides[Dimension].Input) {
      return Motion::Walk::Strided;
    } else {
      Bytes += Slope * A.Strides[Dimension].Factor;
    }
  }
  if (static_cast<uint64_t>(std::abs(Bytes)) != sizeInBytes(Access.Ty))
    return Motion::Walk::Strided;
  return Bytes > 0 ? Motion::Walk::Forward : Motion::Walk::Backward;
}

static constexpr uint8_t MaxResampling = 4;

/// How many adjacent elements a step moves on, if they are few.
static uint8_t spacingOf(const Array &A, const Op &Access,
                         ArrayRef<int64_t> Slopes) {
  int64_t Bytes = 0, Each = int64_t(sizeInBytes(Access.Ty));
  for (auto [Slope, Step] : zip(Slopes, A.Strides)) {
    if (Slope && Step.Input)
      return 0;
    Bytes += Slope * Step.Factor;
  }
  return Bytes > 0 && Bytes % Each == 0 && Bytes / Each <= MaxResampling
             ? Bytes / Each
             : 0;
}

/// How many steps it takes to get to the next element, as in a[i / 2].
static uint8_t repeatsOf(const Array &A, const Op &Access,
                         const Direction &Step) {
  if (A.Kind == Array::Storage::Local || A.Strides.back().Input ||
      A.Strides.back().Factor != int64_t(sizeInBytes(Access.Ty)) ||
      any_of(Access.Subscripts, [&](const Subscript &Sub) {
        return Sub.Computed || (&Sub != &Access.Subscripts.back() &&
                                slope(Sub.Affine, Step) != 0);
      }))
    return 0;
  std::optional<isl::aff> Last = onlyPiece(Access.Subscripts.back().Affine);
  for (uint8_t Repeats = 2; Last && Repeats <= MaxResampling; Repeats *= 2) {
    isl::multi_aff Later = Last->domain_space().identity_multi_aff_on_domain();
    for (auto [Counter, Change] : enumerate(Step))
      Later = Later.set_at(
          int(Counter), Later.at(int(Counter)).add_constant(Change * Repeats));
    if (holds(
            isl::pw_aff(compose(*Last, Later)).is_equal(Last->add_constant(1))))
      return Repeats;
  }
  return 0;
}

/// Whether \p Value uses an element that the statement itself updates. Then it
/// can change although no load moves.
static bool evolves(const Statement &Stmt, OpId Value) {
  return any_of(neededOps(Stmt, Value), [&](OpId Id) {
    return Stmt.Ops[Id].K == Op::Kind::Load &&
           any_of(Stmt.Ops, [&](const Op &O) {
             return O.K == Op::Kind::Store && sameElement(Stmt.Ops[Id], O);
           });
  });
}

std::vector<Motion> poly::motionAlong(const Scop &S, const Statement &Stmt,
                                      const Direction &Step) {
  std::vector<Motion> Result;
  for (const Op &O : Stmt.Ops) {
    Motion M;
    M.Varies = any_of(O.uses(), [&](OpId Use) { return Result[Use].Varies; });
    if (O.K == Op::Kind::Affine)
      M.Varies = slope(O.Affine, Step) != 0;
    if (O.isAccess()) {
      bool Regular = true;
      for (const Subscript &Sub : O.Subscripts) {
        std::optional<int64_t> Slope = 0;
        if (!Sub.Computed)
          Slope = slope(Sub.Affine, Step);
        else if (Result[*Sub.Computed].Varies || evolves(Stmt, *Sub.Computed))
          Slope = std::nullopt;
        Regular &= Slope.has_value();
        M.Slopes.push_back(Slope.value_or(0));
      }
      M.Path = Regular ? classify(S.Arrays[O.Array], O, M.Slopes)
                       : Motion::Walk::Irregular;
      M.Varies |= M.Path != Motion::Walk::Still;
      if (M.Path == Motion::Walk::Strided)
        M.Spacing = spacingOf(S.Arrays[O.Array], O, M.Slopes);
      if (M.Path == Motion::Walk::Irregular)
        M.Repeats = repeatsOf(S.Arrays[O.Array], O, Step);
    }
    Result.push_back(std::move(M));
  }
  return Result;
}

Direction poly::unitStep(const Statement &Stmt, unsigned Counter) {
  Direction Step(Stmt.depth());
  if (Counter < Step.size())
    Step[Counter] = 1;
  return Step;
}

std::vector<Motion> poly::motionAlong(const Scop &S, const Statement &Stmt,
                                      unsigned Counter) {
  return motionAlong(S, Stmt, unitStep(Stmt, Counter));
}

std::optional<SmallVector<int64_t, 3>> poly::offsetBetween(const Op &Origin,
                                                           const Op &Access) {
  if (Origin.Array != Access.Array || Origin.Ty != Access.Ty)
    return std::nullopt;
  SmallVector<int64_t, 3> Offsets;
  for (auto [From, To] : zip(Origin.Subscripts, Access.Subscripts)) {
    if (From.Computed != To.Computed)
      return std::nullopt;
    std::optional<int64_t> Offset = 0;
    if (!From.Computed &&
        isl_pw_aff_plain_is_equal(From.Affine.get(), To.Affine.get()) !=
            isl_bool_true)
      Offset = constantValue(To.Affine.sub(From.Affine));
    if (!Offset)
      return std::nullopt;
    Offsets.push_back(*Offset);
  }
  return Offsets;
}

bool poly::sameElement(const Op &First, const Op &Second) {
  auto Offsets = offsetBetween(First, Second);
  return Offsets && all_of(*Offsets, [](int64_t Offset) { return !Offset; });
}

bool poly::formsSquares(const Motion &Lanes, const Motion &Depth,
                        unsigned Width) {
  constexpr unsigned WidestSquare = 16;
  return Width > 1 && Width <= WidestSquare &&
         Lanes.Path == Motion::Walk::Strided &&
         Depth.Path == Motion::Walk::Forward;
}

bool poly::isTransposable(const Op &Load, const Motion &Lanes,
                          const Motion &Depth, unsigned Width) {
  return Load.K == Op::Kind::Load && Load.uses().empty() &&
         formsSquares(Lanes, Depth, Width);
}

SmallVector<OpId> poly::neededOps(const Statement &Stmt, ArrayRef<OpId> Roots,
                                  ArrayRef<OpId> Given) {
  SmallVector<bool> IsUsed(Stmt.Ops.size());
  SmallVector<OpId> Needed;
  for (OpId Id : reverse(seq<OpId>(Stmt.Ops.size()))) {
    const Op &O = Stmt.Ops[Id];
    bool IsRoot = Roots.empty() ? O.K == Op::Kind::Store || O.SetsErrno
                                : is_contained(Roots, Id);
    if (!IsRoot && !IsUsed[Id])
      continue;
    Needed.push_back(Id);
    if (!is_contained(Given, Id))
      for (OpId Use : O.uses())
        IsUsed[Use] = true;
  }
  return Needed;
}
