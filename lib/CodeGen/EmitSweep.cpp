//===- EmitSweep.cpp - A row that keeps its neighbours in registers -------===//
//
// A line that several loads share is loaded once, at the furthest place that
// any of them needs. A line that was just stored is not loaded at all:
//
//   for (j = 1; j < n; j += 8) {
//     Next = u[i][j + 1 .. j + 8];
//     Left = shuffle(Last, Next, 6);      // u[i][j - 1 .. j + 6]
//     ...
//     Last = Next;
//   }
//
// That reads no element which the statement's own loads do not.
//
//===----------------------------------------------------------------------===//

#include "poly/CodeGen/BodyEmitter.h"
#include "poly/CodeGen/Emitters.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Analysis/VectorUtils.h"

using namespace llvm;
using namespace poly;
using namespace poly::loopir;

namespace {

class SweepEmitter {
public:
  SweepEmitter(Frame &F, const VectorFor &V)
      : F(F), V(V), Stmt(*V.Each.What.Stmt), Kept(*V.Shape.Kept),
        Along(F.U.S, Stmt, V.Shape.Step), Full{&Along, V.Shape.Lanes},
        Steps{F.index(V.Header.First), F.index(V.Header.Last)} {}

  void run();

private:
  BodyEmitter bodyAt(Value *At, const Lanes &Shape,
                     BodyEmitter::Supplier Supply = nullptr);
  Value *newest(BodyEmitter &Body, OpId From);
  Value *recalled(BodyEmitter &Body, OpId Load);
  void startRow();
  void runVector(Value *At);

  Frame &F;
  const VectorFor &V;
  const Statement &Stmt;
  const Reuse &Kept;
  LaneAxis Along;
  Lanes Full;
  Interval Steps;
  /// Variables for the periodic ops, and for what an op gave a vector before.
  std::map<OpId, Value *> Periodic, Last;
};

} // namespace

BodyEmitter SweepEmitter::bodyAt(Value *At, const Lanes &Shape,
                                 BodyEmitter::Supplier Supply) {
  Frame::Scope Names(F);
  Names.bind(V.Header.Iterator, At);
  return {F, V.Each.What,
          map_to_vector(V.Each.Counters,
                        [&](const Expr &Counter) { return F.index(Counter); }),
          Shape, std::move(Supply)};
}

Value *SweepEmitter::newest(BodyEmitter &Body, OpId From) {
  const Op &O = Stmt.Ops[From];
  return Body.widen(
      Body.value(O.K == Op::Kind::Store ? O.Operands.front() : From));
}

Value *SweepEmitter::recalled(BodyEmitter &Body, OpId Load) {
  auto Found = find_if(Kept.Recalls,
                       [&](const Reuse::Recall &R) { return R.Load == Load; });
  if (Found == Kept.Recalls.end())
    return nullptr;
  Value *Next = newest(Body, Found->From);
  if (!Found->Back)
    return Next;
  return F.B.CreateShuffleVector(
      F.read(Last.at(Found->From)), Next,
      createSequentialMask(Full.Width - Found->Back, Full.Width, 0));
}

/// The first vector of the load that looks furthest back begins with all that
/// a vector before the first would have left.
void SweepEmitter::startRow() {
  BodyEmitter Start = bodyAt(Steps.First, Full);
  for (OpId Id : Kept.Periodic)
    Periodic[Id] = F.variable(Start.value(Id)->getType(), Start.value(Id));

  std::vector<Reuse::Recall> Recalls = Kept.Recalls;
  stable_sort(Recalls,
              [](const auto &A, const auto &B) { return A.Back > B.Back; });
  for (const Reuse::Recall &R : Recalls) {
    if (!R.Back || Last.contains(R.From))
      continue;
    SmallVector<int> Rotated;
    for (unsigned Lane : seq(Full.Width))
      Rotated.push_back(static_cast<int>((Lane + R.Back) % Full.Width));
    Value *Before = F.B.CreateShuffleVector(Start.value(R.Load), Rotated);
    Last[R.From] = F.variable(Before->getType(), Before);
  }
}

void SweepEmitter::runVector(Value *At) {
  BodyEmitter Body = bodyAt(At, Full, [&](OpId Id) {
    return Periodic.contains(Id) ? F.read(Periodic[Id]) : recalled(Body, Id);
  });
  SmallVector<std::tuple<OpId, Value *, Value *>> Needed, Overwritten;
  Body.run([&](OpId Id, Value *Stored, Value *Guard) {
    (is_contained(Kept.Overwritten, Id) ? Overwritten : Needed)
        .emplace_back(Id, Stored, Guard);
    return true;
  });
  SmallVector<Value *> Newest = map_to_vector(
      make_first_range(Last), [&](OpId From) { return newest(Body, From); });
  for (auto [Slot, Next] : zip(make_second_range(Last), Newest))
    F.B.CreateStore(Next, Slot);

  auto Store = [&](const auto &Stores) {
    for (auto [Id, Stored, Guard] : Stores)
      Body.store(Id, Stored, Guard);
  };
  if (!Overwritten.empty())
    F.ifThen(
        F.B.CreateICmpSGT(F.plus(At, Full.Width), Steps.Last),
        [&] { Store(Overwritten); }, nullptr, /*IsRare=*/true);
  Store(Needed);
}

void SweepEmitter::run() {
  if (Kept.IsWhole) {
    startRow();
    F.forEach(Steps, F.constant(Full.Width), [&](Value *At) { runVector(At); });
    return;
  }
  F.ifThen(F.B.CreateICmpSGE(F.length(Steps), F.constant(Full.Width)),
           [&] { startRow(); });
  forVectors(F, Steps, Along, Full.Width, canMask(F.U.M, Stmt, Along),
             [&](Value *At, const Lanes &Shape) {
               if (Shape.Width > 1 && !Shape.Active)
                 return runVector(At);
               bodyAt(At, Shape).run();
             });
}

void poly::emitSweep(Frame &F, const VectorFor &V) { SweepEmitter(F, V).run(); }
