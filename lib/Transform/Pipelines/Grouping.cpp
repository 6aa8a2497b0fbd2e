//===- Grouping.cpp - Which stages share their tiles ----------------------===//
//
// A pipeline grows backwards from its last stage. Each producer is tried once,
// and joins if that is faster than running it alone.
//
//===----------------------------------------------------------------------===//

#include "poly/Transform/Pipelines/Pipeline.h"

#include <cmath>

using namespace llvm;
using namespace poly;

/// Shorter axes, like a pixel's channels, are not worth cutting.
static constexpr double ShortAxis = 16;
/// The fewest units that keep a team busy.
static constexpr double AmpleUnits = 64;
/// The memory of a temporary is worth so much of the time.
static constexpr double Tolerance = 1.2;

namespace {

class Grouper {
public:
  explicit Grouper(const StageGraph &G) : G(G), Taken(G.Stages.size()) {}

  std::vector<Pipeline> run(bool StreamsSweeps);

private:
  SmallVector<Alignment, 0> axesOf(StageId Last) const;
  BitVector joiningWith(StageId Producer, StageId Last,
                        const BitVector &Members) const;
  std::optional<Pipeline> extended(BitVector Members,
                                   SmallVector<Alignment, 0> Axes,
                                   const BitVector &New) const;
  std::optional<Pipeline> growFrom(StageId Last) const;

  const StageGraph &G;
  BitVector Taken;
};

} // namespace

/// The subscripts of the widest array that \p Last writes.
SmallVector<Alignment, 0> Grouper::axesOf(StageId Last) const {
  std::optional<ArrayId> Widest;
  for (auto [Id, Use] : enumerate(G.Arrays))
    if (Use.Writers[Last] && G.S.Arrays[Id].Kind != Array::Storage::Local &&
        (!Widest || Use.Extents.size() > G.Arrays[*Widest].Extents.size()))
      Widest = Id;
  SmallVector<Alignment, 0> Axes;
  if (!Widest)
    return Axes;
  ArrayRef Extents = G.Arrays[*Widest].Extents;
  while (!Extents.empty() && G.nominal(Extents.back()) <= ShortAxis)
    Extents = Extents.drop_back();
  for (auto [Subscript, Extent] : enumerate(Extents))
    if (Extent != 1)
      Axes.emplace_back(*Widest, Subscript);
  return Axes;
}

/// \p Producer, the stages that it would otherwise overtake, and the others
/// that use their temporaries.
BitVector Grouper::joiningWith(StageId Producer, StageId Last,
                               const BitVector &Members) const {
  BitVector Free(G.Stages.size()), New = Free, Done = Free;
  Free.set(0, Last + 1).reset(Taken);
  for (New.set(Producer); New != Done;) {
    BitVector Next = New;
    Next.reset(Done);
    Done = New;
    for (StageId Id : Next.set_bits())
      New |= G.Stages[Id].Dependents;
    for (auto [Id, Use] : enumerate(G.Arrays))
      if (G.S.Arrays[Id].isTemporary() && Use.Writers.anyCommon(Next) &&
          !Use.Users.test(Free))
        New |= Use.Users;
    (New &= Free).reset(Members);
  }
  return New;
}

std::optional<Pipeline> Grouper::extended(BitVector Members,
                                          SmallVector<Alignment, 0> Axes,
                                          const BitVector &New) const {
  Pipeline P{Members |= New};
  for (auto [Id, Use] : enumerate(G.Arrays))
    if (G.S.Arrays[Id].isTemporary() && !Use.Subscripts.empty() &&
        !Use.Users.test(P.Stages))
      P.Buffered.push_back(Id);
  double Units = 1;
  for (Alignment &Places : Axes)
    if (Places.add(G, New))
      if (std::optional<Cut> C = cutAlong(G, P, std::move(Places))) {
        Units *= C->Extent;
        P.Cuts.push_back(std::move(*C));
      }
  // Two cuts of one subscript would confuse its buffer.
  for (ArrayId Array : P.Buffered) {
    SmallSet<unsigned, 4> Subscripts;
    for (const Cut &C : P.Cuts)
      if (!Subscripts.insert(C.Places.Arrays.at(Array).Subscript).second)
        return std::nullopt;
  }
  if (P.Cuts.empty() ||
      (G.Opts.Target == Target::OpenMP && Units < AmpleUnits && !G.Opts.Force))
    return std::nullopt;
  sizeTiles(G, P);
  return P;
}

std::optional<Pipeline> Grouper::growFrom(StageId Last) const {
  BitVector None(G.Stages.size()), Only = None;
  std::optional<Pipeline> Best =
      extended(None, axesOf(Last), joiningWith(Last, Last, None));
  if (!Best)
    Best = extended(None, axesOf(Last), Only.set(Last));
  for (StageId Producer : reverse(seq(Last))) {
    if (!Best || Taken[Producer] || Best->Stages[Producer] ||
        !G.Stages[Producer].Dependents.anyCommon(Best->Stages))
      continue;
    BitVector New = joiningWith(Producer, Last, Best->Stages);
    SmallVector<Alignment, 0> Axes;
    for (const Cut &C : Best->Cuts)
      Axes.push_back(C.Places);
    std::optional<Pipeline> Longer = extended(Best->Stages, Axes, New);
    if (!Longer)
      continue;
    double Apart = Best->Cycles;
    for (StageId Id : New.set_bits())
      Apart += cyclesAlone(G, Id);
    if (Longer->Buffered.size() > Best->Buffered.size())
      Apart *= G.Opts.Force ? HUGE_VAL : Tolerance;
    if (Longer->Cycles <= Apart)
      Best = std::move(Longer);
  }
  return Best;
}

std::vector<Pipeline> Grouper::run(bool StreamsSweeps) {
  std::vector<Pipeline> Found;
  for (StageId Last : reverse(seq<StageId>(G.Stages.size()))) {
    std::optional<Pipeline> P = Taken[Last] ? std::nullopt : growFrom(Last);
    if (!P || (P->Buffered.empty() && !(StreamsSweeps && P->Sliding)))
      continue;
    Taken |= P->Stages;
    Found.push_back(std::move(*P));
  }
  return Found;
}

std::vector<Pipeline> poly::findPipelines(const StageGraph &G,
                                          bool StreamsSweeps) {
  return Grouper(G).run(StreamsSweeps);
}
