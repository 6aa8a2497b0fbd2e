//===- LowerPlan.cpp - From a plan to the loop IR -------------------------===//

#include "poly/CodeGen/LoopIR.h"
#include "poly/CodeGen/PointLoops.h"
#include "poly/Support/IslUtils.h"
#include "poly/Support/Machine.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace llvm;
using namespace poly;
using namespace poly::loopir;

namespace {

class Lowerer {
public:
  explicit Lowerer(const Scop &S) : S(S), Peak(&Result.SharedBytes) {}

  Program run(const Nest &Root) {
    Result.Root = lower(Root);
    return std::move(Result);
  }

private:
  Code lower(const Nest &N, bool MaySeparate = true);
  Code lowerLeaves(const Nest &N);
  Range lower(const isl::set &Values) const { return lowerRange(S, Values); }
  Tiles lower(const Loop &L) const;
  Fork lower(const Team &T) const;
  Strips lower(const SourceLoop &L) const;
  Partial lower(const PartialResults &Copy);
  Peel lower(const Core &C) const;
  Declare lower(const Buffer &B);
  Blocks lower(const RegisterTile &T);
  Jam lower(const JammedNest &T);
  SmallVector<Tiles, 0> lower(ArrayRef<Loop> Loops) const;
  std::map<unsigned, Range>
  lower(const std::map<unsigned, isl::set> &ByCounter) const;
  void layOutPacks(const RegisterTile &T, Blocks &Lowered);
  uint64_t reserve(uint64_t Bytes);

  const Scop &S;
  Program Result;
  /// Scratch memory is a stack: what is in use here, and the most so far.
  uint64_t InUse = 0;
  uint64_t *Peak;
};

} // namespace

/// Rounds up to an odd number of cache lines, so that rows which are this far
/// apart fall into different sets of a cache.
static int64_t padded(int64_t Bytes) {
  return int64_t(divideCeil(Bytes, Machine::LineBytes) | 1) *
         Machine::LineBytes;
}

uint64_t Lowerer::reserve(uint64_t Bytes) {
  uint64_t Offset = InUse;
  InUse += alignTo(Bytes, Machine::LineBytes);
  *Peak = std::max(*Peak, InUse);
  return Offset;
}

Range::Span loopir::lowerSpan(ArrayRef<isl::aff> Constraints,
                              unsigned Position) {
  Range::Span Span;
  for (const isl::aff &Constraint : Constraints) {
    // Slope * x + Rest >= 0
    isl::val Slope = isl::manage(
        isl_aff_get_coefficient_val(Constraint.get(), isl_dim_in, Position));
    isl::aff Rest =
        isl::manage(isl_aff_project_domain_on_params(isl_aff_set_coefficient_si(
            Constraint.copy(), isl_dim_in, Position, 0)));
    if (holds(Slope.is_pos()))
      Span.Lower.push_back(toExpression(Rest.neg().scale_down(Slope).ceil()));
    else if (holds(Slope.is_neg()))
      Span.Upper.push_back(toExpression(Rest.scale_down(Slope.neg()).floor()));
    else
      Span.Conditions.push_back(toExpression(Rest));
  }
  return Span;
}

Range loopir::lowerRange(const Scop &S, const isl::set &Values) {
  Range Lowered;
  for (const isl::basic_set &Convex :
       disjuncts(withoutDivisions(Values.gist_params(S.Context))))
    Lowered.Spans.push_back(lowerSpan(inequalities(Convex)));
  return Lowered;
}

Tiles Lowerer::lower(const Loop &L) const {
  return {lower(L.Values),
          L.Tile,
          L.Granule,
          L.Room.is_null() ? std::nullopt : std::optional(lower(L.Room)),
          L.Narrowest.is_null() ? std::nullopt
                                : std::optional(toExpression(L.Narrowest)),
          L.Phase};
}

SmallVector<Tiles, 0> Lowerer::lower(ArrayRef<Loop> Loops) const {
  return map_to_vector<0>(Loops, [&](const Loop &L) { return lower(L); });
}

std::map<unsigned, Range>
Lowerer::lower(const std::map<unsigned, isl::set> &ByCounter) const {
  std::map<unsigned, Range> Lowered;
  for (const auto &[Counter, Values] : ByCounter)
    Lowered[Counter] = lower(Values);
  return Lowered;
}

Fork Lowerer::lower(const Team &T) const {
  Fork Lowered{lower(T.Dealt), std::nullopt, T.Balance, {}, T.Grain};
  if (T.Pipelined)
    Lowered.Pipelined = lower(*T.Pipelined);
  Lowered.Collapsed = lower(T.Collapsed);
  for (const isl::set &Values : T.Work)
    Lowered.Work.push_back(lower(Values));
  return Lowered;
}

Strips Lowerer::lower(const SourceLoop &L) const {
  Strips Lowered{&L, lower(L.Values)};
  if (L.Segment)
    Lowered.Bounds =
        lowerBody(std::make_shared<Statement>(S.Segments[*L.Segment].Bounds));
  return Lowered;
}

Partial Lowerer::lower(const PartialResults &Copy) {
  Partial Lowered{&Copy};
  for (const isl::pw_aff &Origin : Copy.Origins)
    Lowered.Origins.push_back(toExpression(Origin));
  Lowered.Offset = reserve(product_of(Copy.Extents) * sizeInBytes(Copy.Ty));
  return Lowered;
}

Peel Lowerer::lower(const Core &C) const {
  Peel Lowered{&C};
  for (const Core::Side &Side : C.Sides)
    Lowered.Filled.push_back(lower(Side.Filled));
  for (const Core::Border &Border : C.Borders) {
    std::vector<Range> &Own = Lowered.Borders.emplace_back();
    for (const isl::set &Values : Border.Places)
      Own.push_back(lower(Values));
  }
  return Lowered;
}

Declare Lowerer::lower(const Buffer &B) {
  Declare Lowered{B.Array};
  if (B.Extents.empty())
    return Lowered;
  auto Bytes = static_cast<int64_t>(S.Arrays[B.Array].ElementBytes);
  for (int64_t Extent : reverse(B.Extents)) {
    Lowered.Strides.insert(Lowered.Strides.begin(), Bytes);
    Bytes = padded(Bytes * Extent);
  }
  Lowered.Offset = reserve(Bytes);
  return Lowered;
}

void Lowerer::layOutPacks(const RegisterTile &T, Blocks &Lowered) {
  const Statement &Stmt = *T.Kernel.Stmt;
  int64_t Panels = divideCeilSigned(T.LaneLimit, T.laneCount());
  Lowered.Records = 1 + Panels;
  Lowered.RecordsOffset = reserve(Lowered.Records * Blocks::RecordBytes);
  for (OpId Id : T.LanePacks) {
    int64_t Line = T.laneCount() * int64_t(sizeInBytes(Stmt.Ops[Id].Ty));
    int64_t Panel = padded(Line * T.DepthLimit);
    Lowered.LanePacks.push_back({Id, reserve(Panel * Panels), Line, Panel});
  }
  // Rows are laid out as their source is, so that packing is a vector copy.
  std::vector<Motion> Down = motionAlong(S, Stmt, T.RowStep);
  for (OpId Id : T.RowPacks) {
    auto Element = static_cast<int64_t>(sizeInBytes(Stmt.Ops[Id].Ty));
    int64_t Whole = padded(Element * T.DepthLimit);
    uint64_t Offset = reserve(Whole * T.RowCount);
    bool ReadsAlongRows = any_of(neededOps(Stmt, Id), [&](OpId Needed) {
      return Down[Needed].isContiguous();
    });
    Lowered.RowPacks.push_back(
        ReadsAlongRows ? Pack{Id, Offset, Element * T.RowCount, Element}
                       : Pack{Id, Offset, Element, Whole});
  }
}

Blocks Lowerer::lower(const RegisterTile &T) {
  Blocks Lowered{&T,
                 lowerBody(T.Kernel.Stmt),
                 {},
                 lower(T.AllDepths),
                 lower(T.AllRows),
                 lower(T.AllLanes),
                 lower(T.LanesOfRows),
                 lower(T.DepthsOfBlock),
                 lower(T.KernelRows),
                 lower(T.KernelLanes),
                 lower(T.KernelLanesOfRow),
                 lower(T.Rectangular),
                 lower(T.Blocked)};
  for (const isl::aff &Counter : T.Counters)
    Lowered.Counters.push_back(toExpression(Counter));
  if (T.DepthLimit)
    layOutPacks(T, Lowered);
  Lowered.Repeats = lower(T.Repeats);
  for (const Piece &P : T.Attached.Prologue)
    Lowered.Prologue.push_back(lowerBody(P.Stmt));
  for (const Piece &P : T.Attached.Epilogue)
    Lowered.Epilogue.push_back(lowerBody(P.Stmt));
  Lowered.Updates = lower(T.Attached.Updates);
  return Lowered;
}

Jam Lowerer::lower(const JammedNest &T) {
  Jam Lowered{&T,
              lower(T.Outer),
              lower(T.Repeats),
              lower(T.AllRows),
              lower(T.AllLanes),
              lower(T.RowBreaks),
              lower(T.LaneBreaks)};
  for (const JammedNest::Leaf &Leaf : T.Leaves) {
    Jam::Leaf &Own = Lowered.Leaves.emplace_back(lowerBody(Leaf.Stmt));
    for (const isl::aff &Counter : Leaf.Corner)
      Own.Corner.push_back(toExpression(Counter));
    if (!Leaf.Lanes.is_null())
      Own.Lanes = lower(Leaf.Lanes);
    Own.InnerCounters = lower(Leaf.InnerCounters);
  }
  Lowered.PackOffset = reserve(T.PackLimit);
  return Lowered;
}

/// The loops run in turn, so their buffers can be declared around them.
Code Lowerer::lowerLeaves(const Nest &N) {
  Code Lowered = lowerPointLoops(S, N);
  N.contains([&](const Nest &Inner) {
    if (const auto *B = Inner.as<Buffer>())
      Lowered = Code{lower(*B), {std::move(Lowered)}};
    return false;
  });
  return Lowered;
}

Code Lowerer::lower(const Nest &N, bool MaySeparate) {
  SaveAndRestore Released(InUse);
  SaveAndRestore Owner(Peak);
  // isl gains nothing from seeing a sequence's nests together.
  if (MaySeparate && !N.as<Sequence>() && !N.as<Buffer>() &&
      hasOnlyPointLoops(N))
    return lowerLeaves(N);

  Code Lowered;
  if (const auto *L = N.as<Loop>()) {
    Lowered.Node = lower(*L);
  } else if (const auto *Source = N.as<SourceLoop>()) {
    Lowered.Node = lower(*Source);
  } else if (const auto *B = N.as<Buffer>()) {
    Lowered.Node = lower(*B);
  } else if (const auto *T = N.as<RegisterTile>()) {
    Lowered.Node = lower(*T);
  } else if (const auto *Jammed = N.as<JammedNest>()) {
    Lowered.Node = lower(*Jammed);
  } else if (const auto *C = N.as<Core>()) {
    Lowered.Node = lower(*C);
  } else if (const auto *Stencil = N.as<TimeTiles>()) {
    for (const Shadow &Each : Stencil->Shadows)
      for (const isl::set &Values : Each.Subscripts)
        Result.Shadows[Each.Array].push_back(lower(Values));
  } else if (const auto *Threads = N.as<Team>()) {
    Lowered.Node = lower(*Threads);
    InUse = 0;
    Peak = &Result.PrivateBytes;
    for (const PartialResults &Copy : Threads->Partials)
      std::get<Fork>(Lowered.Node).Partials.push_back(lower(Copy));
  }
  // The rest of a block is short, and separating its statements' many ranges
  // would copy each of them several times.
  for (const Nest &Child : N.Children)
    Lowered.Children.push_back(
        lower(Child, !N.as<RegisterTile>() || Child.Pieces.size() < 2));
  return Lowered;
}

Program loopir::lower(const Plan &P) {
  Program Result = Lowerer(P.Source).run(P.Root);
  Result.Slots = P.Slots;
  return Result;
}
