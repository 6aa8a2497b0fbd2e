//===- EmitPoints.cpp - Kernels whose threads take one point at a time ----===//

#include "poly/CodeGen/BodyEmitter.h"
#include "poly/CodeGen/Emitters.h"
#include "poly/CodeGen/Gpu/Launch.h"
#include "poly/CodeGen/PointLoops.h"

#include "llvm/Transforms/Utils/LoopUtils.h"

using namespace llvm;
using namespace poly;
using namespace poly::gpu;

void gpu::emit(Host &H, const PointKernel &K) {
  Grid OnHost(H.F, K.Threads);
  Launch L(H, {.Threads = K.Threads.empty() ? WarpSize : 256, .Unrolls = true});
  Frame &F = L.F;
  Grid Points = L.pass(OnHost);
  Value *Threads = F.constant(L.Shape.Threads);
  Value *Number =
      F.B.CreateNUWAdd(F.B.CreateNUWMul(L.block(), Threads),
                       F.B.CreateZExt(L.thread(), F.B.getInt64Ty()));
  F.ifThen(F.B.CreateICmpULT(Number, Points.Count), [&] {
    Frame::Scope Names(F);
    Points.bind(F, Names, Number);
    poly::emit(F, loopir::lower({H.P.Device, K.Body}).Root);
  });
  L.finish(H.F.divideUp(OnHost.Count, Threads));
}

/// Deals those of \p Points at which \p What exists to the block's threads.
static void share(Launch &L, const Grid &Points, const Selected &What,
                  Frame::Emit Run) {
  Frame &F = L.F;
  Interval Numbers{F.B.CreateZExt(L.thread(), F.B.getInt64Ty()),
                   F.plus(Points.Count, -1)};
  F.forEach(Numbers, F.constant(L.Shape.Threads), [&](Value *Number) {
    Frame::Scope Names(F);
    Points.bind(F, Names, Number);
    F.ifThen(liesIn(F, What.Exists), Run);
  });
}

void gpu::emit(Host &H, const PhaseKernel &K) {
  Launch L(H, {.Threads = 512});
  Frame &F = L.F;
  Frame::Scope Names(F);
  Value *Blocks = F.constant(1), *Block = L.block();
  for (const TileLoop &Shared : reverse(K.Blocks)) {
    Interval Values = H.F.range(loopir::lowerRange(H.F.U.S, Shared.Values));
    Cut Tiles{L.pass(Values), F.constant(Shared.Tile.Size)};
    Value *Count = H.F.divideUp(countOf(H.F, Values), Tiles.Size);
    Names.bind(Shared.Tile,
               Tiles.tileNumber(F, takeDigit(F, Block, L.pass(Count))));
    Blocks = multiplyCounts(H.F, Blocks, Count);
  }
  forTiles(F, K.Loops, [&] {
    for (const auto &[What, Points] : K.Sweeps) {
      Grid Own(F, Points);
      F.ifThen(F.B.CreateIsNotNull(Own.Count), [&] {
        share(L, Own, What, [&] {
          BodyEmitter(F, loopir::lowerBody(What.Stmt), countersOf(F, What))
              .run();
        });
        L.barrier();
      });
    }
  });
  L.finish(Blocks);
}

/// Folds the threads' values of \p Partial. Thread zero gets the result.
static Value *foldBlock(Launch &L, const Reduction &R, Value *Partial) {
  constexpr unsigned Fan = 16;
  Frame &F = L.F;
  Type *Ty = Partial->getType();
  Value *Thread = L.thread();
  for (unsigned Left = L.Shape.Threads; Left > 1; Left /= Fan) {
    unsigned Offset = L.reserveShared(L.Shape.Threads * sizeInBytes(Ty));
    F.B.CreateStore(Partial, L.shared(Offset, Ty, Thread));
    L.barrier();
    Value *Own = F.B.CreateURem(Thread, F.B.getInt32(Left / Fan));
    Value *Gathered = PoisonValue::get(FixedVectorType::get(Ty, Fan));
    for (unsigned Place : seq(Fan))
      Gathered = F.B.CreateInsertElement(
          Gathered,
          F.B.CreateLoad(Ty,
                         L.shared(Offset, Ty, F.plus(Own, Place * Left / Fan))),
          Place);
    Partial = createSimpleReduction(F.B, Gathered, R.Kind);
  }
  return Partial;
}

void gpu::emit(Host &H, const ReductionKernel &K) {
  Grid Results(H.F, K.Results), OnHost(H.F, K.Depth);
  Launch L(H, {.Unrolls = true});
  Frame &F = L.F;
  Frame::Scope Names(F);
  L.pass(Results).bind(F, Names, L.block());
  Grid Depth = L.pass(OnHost);
  loopir::Body What = loopir::lowerBody(K.What.Stmt);
  ArrayRef<Op> Ops = K.What.Stmt->Ops;

  F.ifThen(liesIn(F, K.HasResult), [&] {
    // Thread zero starts from the old value, and stores the new one.
    Value *IsFirst = F.B.CreateIsNull(L.thread());
    Depth.bind(F, Names, F.constant(0));
    BodyEmitter Result(F, What, countersOf(F, K.What));
    SmallDenseMap<OpId, Value *> Partials;
    for (const Reduction &R : K.Folds) {
      Type *Ty = Ops[R.Load].Ty;
      Value *Slot = F.variable(
          Ty, F.B.CreateSelect(IsFirst, Result.load(R.Load, IsFirst),
                               getRecurrenceIdentity(R.Kind, Ty, R.Flags)));
      Partials[R.Load] = Slot;
      Partials[R.Store] = Slot;
    }
    auto Current = [&](OpId Id) -> Value * {
      Value *Slot = Partials.lookup(Id);
      return Slot ? F.B.CreateLoad(Ops[Id].Ty, Slot) : nullptr;
    };
    share(L, Depth, K.What, [&] {
      BodyEmitter(F, What, countersOf(F, K.What), {}, Current)
          .run([&](OpId Id, Value *Stored, Value *) {
            return F.B.CreateStore(Stored, Partials[Id]) != nullptr;
          });
    });
    for (const Reduction &R : K.Folds) {
      IRBuilderBase::FastMathFlagGuard Restore(F.B);
      F.B.setFastMathFlags(R.Flags);
      Result.store(R.Store, foldBlock(L, R, Current(R.Load)), IsFirst);
    }
  });
  L.finish(Results.Count);
}
