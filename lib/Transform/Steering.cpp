//===- Steering.cpp - Where the planner heeds a schedule file -------------===//

#include "poly/Transform/Steering.h"
#include "poly/Transform/Contraction.h"
#include "poly/Transform/Distribution.h"
#include "poly/Transform/KernelCost.h"
#include "poly/Transform/Threads.h"

using namespace llvm;
using namespace poly;

using Step = LoopChoices::Step;

/// For a tile that has a place in the order, but no size.
static constexpr int64_t UsualTile = 32;

const LoopChoices *poly::askedOf(const Part &P, const Member &M) {
  const Steering *Asked = P.env().Opts.Asked;
  if (!Asked || M.IsServed)
    return nullptr;
  auto Found = Asked->Statements.find(M.Id);
  return Found == Asked->Statements.end() ? nullptr : &Found->second;
}

bool poly::hasAskedTile(const Part &P, RowId Id) {
  const LoopChoices *Asked =
      P.members().empty() ? nullptr : askedOf(P, P.lead());
  return Asked && Asked->TileSizes.contains(Id) &&
         P.tileSize(Id).value_or(INT64_MAX) <= Asked->TileSizes.at(Id);
}

static Tile resized(Tile T, const LoopChoices &Asked) {
  if (Asked.TileSizes.contains(T.Row)) {
    T.Size = wholeGranules(Asked.TileSizes.at(T.Row), T.Granule);
    T.IsOptional = false;
  }
  return T;
}

static Tile tileOn(RowId Id, ArrayRef<Tile> Wanted, const LoopChoices &Asked) {
  const Tile *Own =
      find_if(Wanted, [&](const Tile &T) { return T.Row == Id && T.Size > 1; });
  return resized(Own == Wanted.end() ? Tile{Id, UsualTile} : *Own, Asked);
}

/// The planner's own order, as far as the last tile that is asked for.
static SmallVector<Step, 6> orderOfTiles(const Kernel &K, ArrayRef<Tile> Wanted,
                                         const LoopChoices &Asked) {
  SmallVector<Step, 6> Order;
  size_t Needed = 0;
  for (const Tile &T : Wanted) {
    bool IsAsked = Asked.TileSizes.contains(T.Row);
    if (IsAsked || (!T.IsOptional && !K.repeats(T.Row)))
      Order.push_back({T.Row, IsAsked || T.Size > 1});
    if (IsAsked)
      Needed = Order.size();
  }
  Order.truncate(Needed);
  return Order;
}

static bool mayComeNext(const Part &P, RowId Id) {
  return P.allows(Id) && confinesLocals(P, Id);
}

/// A loop for statements that are to be fused, and would else be parted at
/// once.
static std::optional<Tile> sharedLoop(const Part &P, const Member &Lead,
                                      const Kernel &K, ArrayRef<Tile> Wanted) {
  auto IsShared = [](const auto &Around) {
    return Around.second.Size < UnlimitedTile;
  };
  if (P.members().size() != P.env().Opts.Asked->Fused ||
      any_of(P.boxes(), IsShared) || distribute(P, Tie::Streams).size() == 1)
    return std::nullopt;
  for (const Axis &A : Lead.Axes)
    if (mayComeNext(P, A.Row))
      return K.uses(A) ? tileOn(A.Row, Wanted, {}) : Tile{A.Row};
  return std::nullopt;
}

std::optional<Tile> poly::nextAskedLoop(const Part &P, const Member &Lead,
                                        const Kernel &K,
                                        ArrayRef<Tile> Wanted) {
  const LoopChoices *Asked = askedOf(P, Lead);
  if (!Asked)
    return sharedLoop(P, Lead, K, Wanted);
  SmallVector<Step, 6> Order =
      Asked->Order.empty() ? orderOfTiles(K, Wanted, *Asked) : Asked->Order;
  for (auto [Place, Next] : enumerate(Order)) {
    const Axis *A = Lead.axis(Next.Row);
    bool IsRepeat = K.repeats(Next.Row) && none_of(drop_begin(Order, Place),
                                                   std::mem_fn(&Step::IsTile));
    if (!A || IsRepeat || (!Next.IsTile && K.uses(*A)))
      continue;
    Tile T = Next.IsTile ? tileOn(Next.Row, Wanted, *Asked) : Tile{Next.Row};
    if (Next.IsTile && (hasAskedTile(P, T.Row) ||
                        P.tileSize(T.Row).value_or(INT64_MAX) <= T.Size))
      continue;
    if (mayComeNext(P, T.Row))
      return T;
    break;
  }
  return sharedLoop(P, Lead, K, Wanted);
}

bool poly::asksForVectors(const Part &P, const Member &M, const Axis &Inner) {
  const LoopChoices *Asked = askedOf(P, M);
  return Asked && Asked->Vectors && is_contained(*Asked->Vectors, Inner.Row);
}

static bool hasAskedVectors(const Kernel &K, const LoopChoices &Asked) {
  if (!Asked.Vectors)
    return true;
  return Asked.Vectors->empty()
             ? K.Width == 1
             : K.Width > 1 && K.Lanes->Row == Asked.Vectors->front();
}

/// A block's loops are the innermost: its rows, its lanes, and then its depth.
static bool keepsOrder(const Member &M, const Kernel &K,
                       const LoopChoices &Asked) {
  SmallVector<RowId> Points, Own;
  for (Step S : Asked.Order)
    if (!S.IsTile && M.axis(S.Row))
      Points.push_back(S.Row);
  if (Points.empty())
    return true;
  if (Points.pop_back_val() != K.Depth->Row)
    return false;
  erase_if(Points, [&](RowId Id) { return Asked.blocks(Id); });
  for (const Axis *A : {K.Rows, K.Lanes})
    if (A && !Asked.blocks(A->Row))
      Own.push_back(A->Row);
  return ArrayRef(Points).take_back(Own.size()) == ArrayRef(Own);
}

/// Gives false if \p K cannot have the copies that are asked for.
static bool reshape(const Part &P, const Member &M, const LoopChoices &Asked,
                    Kernel &K) {
  for (auto [Id, Count] : Asked.Copies) {
    if (K.Lanes && K.Lanes->Row == Id && (!K.Recurs || Count == 1))
      K.Vectors = Count;
    else if (K.Rows && K.Rows->Row == Id)
      K.RowCount = Count;
    else if (Count > 1)
      return false;
  }
  if (Asked.Packs == false) {
    K.LanePacks.clear();
    K.RowPacks.clear();
    K.Repeats.clear();
  }
  auto Shrink = [&](const Axis *A, unsigned &Count, unsigned Least) {
    while (A && !Asked.Copies.contains(A->Row) && Count > Least &&
           !fitsRegisters(P, M, K))
      --Count;
  };
  Shrink(K.Lanes, K.Vectors, 1);
  Shrink(K.Rows, K.RowCount, 2);
  if ((K.Rows && K.RowCount == 1) || (K.Lanes && K.laneCount() == 1))
    return false;
  K.Cycles = cyclesPerInstance(P, M, K);
  return true;
}

void poly::steerKernels(const Part &P, const Member &M,
                        const LoopChoices &Asked,
                        SmallVectorImpl<Kernel> &Blocked, Kernel &Plain) {
  const Axis *Inner = Plain.Lanes;
  auto Prefer = [&](RowId Id) { Inner = M.axis(Id) ? M.axis(Id) : Inner; };
  if (Asked.Vectors)
    for_each(*Asked.Vectors, Prefer);
  for (Step S : Asked.Order)
    Prefer(S.Row);
  Plain = plainKernel(
      P, M, Inner, !Asked.Vectors || (Inner && asksForVectors(P, M, *Inner)));

  bool PlainWillDo = hasAskedVectors(Plain, Asked) &&
                     all_of(make_second_range(Asked.Copies),
                            [](int64_t Count) { return Count == 1; });
  SmallVector<Kernel, 4> Kept;
  for (Kernel K : Blocked)
    if (hasAskedVectors(K, Asked) && keepsOrder(M, K, Asked) &&
        reshape(P, M, Asked, K) && (!PlainWillDo || K.Cycles < Plain.Cycles))
      Kept.push_back(std::move(K));
  Blocked.assign(Kept);
}

void poly::steerThreads(const Part &P, Tiles &Legal) {
  const LoopChoices *Asked = askedOf(P, P.lead());
  if (!Asked)
    return;
  for (Tile &T : Legal)
    T = resized(T, *Asked);
  if (!Asked->Threads)
    return;
  Tiles Shared;
  for (RowId Id : *Asked->Threads)
    copy_if(Legal, std::back_inserter(Shared),
            [&](const Tile &T) { return T.Row == Id; });
  Legal = Shared;
}
