//===- Streams.cpp - A pipeline's traffic with memory ---------------------===//
//
// A strip's rows are too short for the processor's prefetchers. And a plain
// store first reads its line, which is a third of a blur's traffic.
//
//===----------------------------------------------------------------------===//

#include "poly/Transform/Pipelines/Streams.h"
#include "poly/Support/IslUtils.h"

using namespace llvm;
using namespace poly;

/// A result of so many times the second cache would not stay in the third.
static constexpr uint64_t UncachedResult = 32;
static constexpr uint64_t NarrowestBypass = 16;

/// Whether stage \p Id is the first to meet the rows of \p Array.
static bool leads(const StageGraph &G, const Cut &C, StageId Id,
                  ArrayId Array) {
  auto Span = C.Spans.find(Array);
  return Span != C.Spans.end() &&
         any_of(G.Arrays[Array].All, [&](AccessId Use) {
           if (G.StageOf[Use.Stmt] != Id)
             return false;
           auto W = C.Places.Statements.at(Use.Stmt).Windows[Use.Op];
           return W &&
                  C.Reaches.at(Id).High + W->High == Span->second.Whole.High;
         });
}

/// What the next step of the sliding window adds to the counters.
static std::optional<Direction> nextStep(const Cut &C, StatementId Id) {
  const Alignment::OfStatement &Own = C.Places.Statements.at(Id);
  std::optional<Direction> Step = coefficients(Own.Coordinate);
  if (!Step || count_if(*Step, identity()) != 1)
    return std::nullopt;
  for (int64_t &Change : *Step)
    if (Change)
      Change = divideCeilSigned(C.Unit, Own.Scale * Change);
  return Step;
}

static void markLoop(const StageGraph &G, const Pipeline &P, StageId Id,
                     const Statement &Stmt, VectorLoop &V) {
  std::vector<Motion> Motions = motionAlong(G.S, Stmt, V.Step);
  // Of each array, the access that is furthest on.
  std::map<ArrayId, OpId> Furthest;
  for (auto [Own, O] : enumerate(Stmt.Ops)) {
    if (!O.isAccess() || is_contained(P.Buffered, O.Array) ||
        G.Arrays[O.Array].Subscripts.empty() || !Motions[Own].Varies)
      continue;
    const Array &A = G.S.Arrays[O.Array];
    if (isStore(O) && G.Arrays[O.Array].Users.count() == 1 && !O.Guard &&
        !reads(Stmt, O.Array) && Motions[Own].Path == Motion::Walk::Forward &&
        O.Alignment.value() >= A.ElementBytes && G.M.masks(A.ElementBytes) &&
        V.Lanes * A.ElementBytes >= NarrowestBypass)
      V.Streams = {.Bypass = Own,
                   .Extents = G.Arrays[O.Array].Subscripts,
                   .Minimum = UncachedResult * G.M.L2Bytes / A.ElementBytes};
    OpId &Known = Furthest.try_emplace(O.Array, Own).first->second;
    auto Offsets = offsetBetween(Stmt.Ops[Known], O);
    if (!Offsets || *Offsets > SmallVector<int64_t, 3>(A.Rank))
      Known = Own;
  }
  if (!P.Sliding)
    return;
  const Cut &C = P.Cuts[*P.Sliding];
  std::optional<Direction> Step = nextStep(C, G.Stages[Id].Members.front());
  for (auto [Array, Access] : Furthest)
    if (Step && G.S.Arrays[Array].Kind == Array::Storage::Strided &&
        leads(G, C, Id, Array))
      V.Streams.Prefetches.emplace_back(Access, *Step);
}

void poly::markStreams(const StageGraph &G, const Pipeline &P, StageId Id,
                       Nest &Sweep) {
  if (auto *V = std::get_if<VectorLoop>(&Sweep.Node))
    markLoop(G, P, Id, *Sweep.Pieces.front().Stmt, *V);
  for (Nest &Child : Sweep.Children)
    markStreams(G, P, Id, Child);
}
