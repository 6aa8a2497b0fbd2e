//===- Reaches.cpp - How much of each stage a tile needs ------------------===//

#include "poly/Transform/Pipelines/Pipeline.h"

#include <numeric>

using namespace llvm;
using namespace poly;

namespace {

class ReachFinder {
public:
  ReachFinder(const StageGraph &G, const Pipeline &P, Cut &C)
      : G(G), P(P), C(C) {}

  bool run();

private:
  std::optional<Window> windowOf(AccessId Id) const {
    return C.Places.Statements.at(Id.Stmt).Windows[Id.Op];
  }
  bool isBuffered(ArrayId Array) const {
    return is_contained(P.Buffered, Array);
  }
  bool isInside(AccessId Id) const { return P.Stages[G.StageOf[Id.Stmt]]; }
  bool findReach(StageId Id);
  void findSpan(ArrayId Array);

  const StageGraph &G;
  const Pipeline &P;
  Cut &C;
  /// The dependences between stages through arrays that stay in memory.
  SmallVector<const Dependence *> Shared;
};

} // namespace

/// The reaches of all later stages must be known.
bool ReachFinder::findReach(StageId Id) {
  std::optional<Window> Needed;
  auto Need = [&](const Window &More) {
    Needed = Needed ? Needed->hull(More) : More;
  };
  // A sliding window must also have passed what later stages overwrite.
  int64_t Ahead = INT64_MIN, Step = 0;
  bool IsOwner = false;
  for (StatementId Stmt : G.Stages[Id].Members) {
    Step = std::gcd(Step, C.Places.Statements.at(Stmt).Scale);
    for (auto [Own, O] : enumerate(G.S.Statements[Stmt].Ops)) {
      if (!O.isAccess() || !isBuffered(O.Array)) {
        IsOwner |=
            isStore(O) && (G.S.Arrays[O.Array].Rank == 0 ||
                           G.S.Arrays[O.Array].Kind != Array::Storage::Local);
        continue;
      }
      Window Here = windowOf({Stmt, OpId(Own)}).value_or(Window());
      for (AccessId Later : G.Arrays[O.Array].All) {
        bool Overwrites = isStore(opOf(G.S, Later));
        if (G.StageOf[Later.Stmt] <= Id || (!Overwrites && !isStore(O)))
          continue;
        Window There = windowOf(Later).value_or(Window());
        const Window &Theirs = C.Reaches.at(G.StageOf[Later.Stmt]);
        Window Same{Theirs.Low + There.Low - Here.High,
                    Theirs.High + There.High - Here.Low};
        Ahead = std::max(Ahead, Same.High);
        if (!Overwrites)
          Need(Same);
      }
    }
  }
  for (const Dependence *D : Shared)
    if (G.StageOf[D->Source.Stmt] == Id)
      Need(C.Reaches.at(G.StageOf[D->Sink.Stmt]));

  Cut::Reach &R = C.Reaches[Id] = {{}, Step};
  R.High =
      Step * divideFloorSigned(
                 std::max(Ahead, Needed ? Needed->High : C.Unit - 1), Step);
  R.Low = R.High + Step - C.Unit;
  if (Needed)
    R.Low = std::min(R.Low, Step * divideCeilSigned(Needed->Low, Step));
  // What goes to memory is written by one tile only.
  return !IsOwner || !C.overlap(R);
}

void ReachFinder::findSpan(ArrayId Array) {
  std::optional<Cut::Span> All;
  for (AccessId Id : G.Arrays[Array].All) {
    if (!isInside(Id))
      continue;
    std::optional<Window> W = windowOf(Id);
    if (!W)
      return;
    const Cut::Reach &R = C.Reaches.at(G.StageOf[Id.Stmt]);
    Window Whole{R.Low + W->Low, R.High + W->High};
    Window Newest{Whole.Low + C.overlap(R), Whole.High};
    All = All ? Cut::Span{All->Whole.hull(Whole), All->Newest.hull(Newest)}
              : Cut::Span{Whole, Newest};
  }
  if (All)
    C.Spans[Array] = *All;
}

bool ReachFinder::run() {
  for (ArrayId Array : P.Buffered)
    if (!all_of(G.Arrays[Array].All, [&](AccessId Id) { return windowOf(Id); }))
      return false;
  for (const Dependence &D : G.Deps)
    if (isInside(D.Source) && isInside(D.Sink) &&
        G.StageOf[D.Source.Stmt] != G.StageOf[D.Sink.Stmt] &&
        !isBuffered(opOf(G.S, D.Sink).Array))
      Shared.push_back(&D);
  for (const auto &Own : make_second_range(C.Places.Statements))
    C.Unit = std::lcm(C.Unit, Own.Scale);
  for (const auto &[Array, Its] : C.Places.Arrays)
    C.Unit = std::lcm(C.Unit, Its.Scale);

  for (int Id = P.Stages.find_last(); Id >= 0; Id = P.Stages.find_prev(Id))
    if (!findReach(Id))
      return false;
  for (const Dependence *D : Shared) {
    const Cut::Reach &Early = C.Reaches.at(G.StageOf[D->Source.Stmt]);
    const Cut::Reach &Late = C.Reaches.at(G.StageOf[D->Sink.Stmt]);
    if (C.overlap(Early) || C.overlap(Late) || !C.Places.isLevel(*D))
      return false;
  }
  for (ArrayId Array : make_first_range(C.Places.Arrays))
    findSpan(Array);
  return true;
}

std::optional<Cut> poly::cutAlong(const StageGraph &G, const Pipeline &P,
                                  Alignment Places) {
  Cut C{std::move(Places)};
  if (!ReachFinder(G, P, C).run())
    return std::nullopt;
  const Alignment::OfArray &Its = C.Places.Arrays.at(C.Places.First);
  std::optional<int64_t> Extent =
      G.Arrays[C.Places.First].Extents[Its.Subscript];
  C.Extent = G.nominal(Extent) * double(Its.Scale) / double(C.Unit);
  C.IsBounded = Extent.has_value();
  return C;
}

int64_t Cut::elements(ArrayId Array, bool Slides) const {
  const Window &W = Slides ? Spans.at(Array).Newest : Spans.at(Array).Whole;
  int64_t Scale = Places.Arrays.at(Array).Scale;
  return divideFloorSigned(W.High + (Slides ? 0 : (Size - 1) * Unit), Scale) -
         divideCeilSigned(W.Low, Scale) + 1;
}
