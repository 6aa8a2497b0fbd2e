//===- EmitVectorLoop.cpp - An innermost loop in vectors ------------------===//

#include "poly/Analysis/Reductions.h"
#include "poly/CodeGen/BodyEmitter.h"
#include "poly/CodeGen/Emitters.h"
#include "poly/CodeGen/Partials.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Analysis/VectorUtils.h"
#include "llvm/Transforms/Utils/LoopUtils.h"

using namespace llvm;
using namespace poly;
using namespace poly::loopir;

namespace {

class VectorLoopEmitter {
public:
  VectorLoopEmitter(Frame &F, const VectorFor &V)
      : F(F), V(V), Stmt(*V.Each.What.Stmt), Along(F.U.S, Stmt, V.Shape.Step) {}

  void run(Interval Steps);

private:
  BodyEmitter bodyAt(Value *At, const Lanes &Shape,
                     BodyEmitter::Supplier Supply = nullptr);
  void reduce(Interval Steps, ArrayRef<Reduction> Reductions,
              unsigned Partials);

  Frame &F;
  const VectorFor &V;
  const Statement &Stmt;
  LaneAxis Along;
  SmallDenseMap<OpId, Value *> Hoisted;
};

} // namespace

BodyEmitter VectorLoopEmitter::bodyAt(Value *At, const Lanes &Shape,
                                      BodyEmitter::Supplier Supply) {
  Frame::Scope Names(F);
  Names.bind(V.Header.Iterator, At);
  return {F, V.Each.What,
          map_to_vector(V.Each.Counters,
                        [&](const Expr &Counter) { return F.index(Counter); }),
          Shape, [this, Supply = std::move(Supply)](OpId Id) {
            Value *Given = Supply ? Supply(Id) : nullptr;
            return Given ? Given : Hoisted.lookup(Id);
          }};
}

/// Runs \p Steps, which fill \p Partials vectors a whole number of times.
void VectorLoopEmitter::reduce(Interval Steps, ArrayRef<Reduction> Reductions,
                               unsigned Partials) {
  unsigned Width = V.Shape.Lanes;
  auto TypeOf = [&](const Reduction &R) {
    return FixedVectorType::get(Stmt.Ops[R.Load].Ty, Width);
  };
  BodyEmitter Start = bodyAt(Steps.First, {});
  // The partial results of each reduction, under its load and under its store.
  SmallDenseMap<OpId, SmallVector<Value *, 4>> Slots;
  for (const Reduction &R : Reductions) {
    Value *Neutral = F.B.CreateVectorSplat(
        Width, getRecurrenceIdentity(R.Kind, Stmt.Ops[R.Load].Ty, R.Flags));
    SmallVector<Value *, 4> Own;
    while (Own.size() < Partials)
      Own.push_back(F.variable(TypeOf(R), Neutral));
    Slots[R.Load] = Own;
    Slots[R.Store] = Own;
  }

  F.forEach(Steps, F.constant(int64_t(Width) * Partials), [&](Value *At) {
    for (unsigned Part : seq(Partials)) {
      auto Supply = [&](OpId Id) -> Value * {
        if (!Slots.contains(Id))
          return nullptr;
        return F.B.CreateLoad(FixedVectorType::get(Stmt.Ops[Id].Ty, Width),
                              Slots[Id][Part]);
      };
      bodyAt(F.plus(At, int64_t(Part) * Width), {&Along, Width}, Supply)
          .run([&](OpId Id, Value *Stored, Value *Guard) {
            if (!Slots.contains(Id))
              return false;
            Value *Slot = Slots[Id][Part];
            if (!Stored->getType()->isVectorTy())
              Stored = F.B.CreateVectorSplat(Width, Stored);
            F.B.CreateStore(
                Guard ? F.B.CreateSelect(Guard, Stored, F.read(Slot)) : Stored,
                Slot);
            return true;
          });
    }
  });

  for (const Reduction &R : Reductions) {
    IRBuilderBase::FastMathFlagGuard Restore(F.B);
    F.B.setFastMathFlags(R.Flags);
    SmallVector<Value *> All;
    for (Value *Slot : Slots[R.Load])
      All.push_back(F.B.CreateLoad(TypeOf(R), Slot));
    const Op &Result = Stmt.Ops[R.Store];
    foldInto(F, {Result.Array, Result.Ty, Result.Alignment, R.Kind, R.Flags},
             Start.address(R.Store),
             createSimpleReduction(F.B, concatenateVectors(F.B, All), R.Kind));
  }
}

void VectorLoopEmitter::run(Interval Steps) {
  SmallVector<Reduction, 1> Reductions;
  if (V.Shape.Partials)
    copy_if(findReductions(Stmt), std::back_inserter(Reductions),
            [&](const Reduction &R) {
              return Along.Motions[R.Store].Path == Motion::Walk::Still;
            });

  // The loop carries no flow, so what it reads in one place stays the same.
  BodyEmitter Start = bodyAt(Steps.First, {});
  for (auto [Id, O] : enumerate(Stmt.Ops))
    if (isPlainLoad(O) && !Along.Motions[Id].Varies &&
        none_of(Reductions, [&](const Reduction &R) { return R.owns(Id); }))
      Hoisted[Id] = Start.value(Id);

  if (Reductions.empty())
    return forVectors(
        F, Steps, Along, V.Shape.Lanes, canMask(F.U.M, Stmt, Along),
        [&](Value *At, const Lanes &Shape) { bodyAt(At, Shape).run(); });

  for (unsigned Partials = V.Shape.Partials; Partials; Partials /= 4) {
    Value *Left = F.B.CreateURem(F.length(Steps),
                                 F.constant(int64_t(Partials) * V.Shape.Lanes));
    Interval Whole{Steps.First, F.B.CreateNSWSub(Steps.Last, Left)};
    F.ifThen(F.holdsAny(Whole), [&] { reduce(Whole, Reductions, Partials); });
    Steps.First = F.plus(Whole.Last, 1);
  }
  F.forEach(Steps, F.constant(1), [&](Value *At) { bodyAt(At, {}).run(); });
}

void poly::emit(Frame &F, const VectorFor &V) {
  Interval Steps{F.index(V.Header.First), F.index(V.Header.Last)};
  F.ifThen(F.holdsAny(Steps), [&] { VectorLoopEmitter(F, V).run(Steps); });
}
