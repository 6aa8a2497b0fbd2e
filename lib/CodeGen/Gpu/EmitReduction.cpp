//===- EmitReduction.cpp - Blocks that share a reduction ------------------===//
//
// If there are too few results to fill the device, several blocks share each.
// They leave their partial results in scratch memory for a second launch, so
// that the order of the operations is the same in every run.
//
//===----------------------------------------------------------------------===//

#include "poly/CodeGen/BodyEmitter.h"
#include "poly/CodeGen/Gpu/Launch.h"
#include "poly/CodeGen/PointLoops.h"

#include "llvm/Transforms/Utils/LoopUtils.h"

using namespace llvm;
using namespace poly;
using namespace poly::gpu;

/// No more blocks than this share results, and none for less than so much work.
static constexpr int64_t MaxShares = 1024, MinShare = 2048;

namespace {

/// What both launches have in common.
struct Folder {
  Folder(Host &H, const ReductionKernel &K, Value *SharesOnHost);

  /// Runs \p Body if result \p Number exists.
  void forResult(Value *Number, function_ref<void(BodyEmitter &)> Body);
  Value *identity(const Reduction &R) const {
    return getRecurrenceIdentity(R.Kind, What.Stmt->Ops[R.Load].Ty, R.Flags);
  }
  Value *inScratch(Value *Block, const Reduction &R);
  Value *fold(const Reduction &R, unsigned Count,
              function_ref<Value *(unsigned)> Partial);
  Value *foldBlock(const Reduction &R, Value *Partial);

  const ReductionKernel &K;
  Launch L;
  Frame &F;
  loopir::Body What;
  Grid Results, Depth;
  Value *Shares, *Scratch, *IsFirst;
};

} // namespace

Folder::Folder(Host &H, const ReductionKernel &K, Value *SharesOnHost)
    : K(K), L(H, {.Unrolls = true}), F(L.F),
      What(loopir::lowerBody(K.What.Stmt)),
      Results(L.pass(Grid(H.F, K.Results))), Depth(L.pass(Grid(H.F, K.Depth))),
      Shares(L.pass(SharesOnHost)),
      Scratch(L.pass(H.call("polyGpuScratch", F.B.getPtrTy()))),
      IsFirst(F.B.CreateIsNull(L.thread())) {}

void Folder::forResult(Value *Number, function_ref<void(BodyEmitter &)> Body) {
  Frame::Scope Names(F);
  Results.bind(F, Names, Number);
  F.ifThen(liesIn(F, K.HasResult), [&] {
    Depth.bind(F, Names, F.constant(0));
    BodyEmitter Result(F, What, countersOf(F, K.What));
    Body(Result);
  });
}

Value *Folder::inScratch(Value *Block, const Reduction &R) {
  Value *First = F.B.CreateNSWMul(Block, F.constant(int64_t(K.Folds.size())));
  return F.B.CreateInBoundsGEP(F.B.getInt64Ty(), Scratch,
                               F.plus(First, &R - K.Folds.begin()));
}

Value *Folder::fold(const Reduction &R, unsigned Count,
                    function_ref<Value *(unsigned)> Partial) {
  Value *All = F.B.CreateVectorSplat(Count, identity(R));
  for (unsigned Place : seq(Count))
    All = F.B.CreateInsertElement(All, Partial(Place), Place);
  IRBuilderBase::FastMathFlagGuard Restore(F.B);
  F.B.setFastMathFlags(R.Flags);
  return createSimpleReduction(F.B, All, R.Kind);
}

/// Folds the threads' values of \p Partial. Thread zero gets the result.
Value *Folder::foldBlock(const Reduction &R, Value *Partial) {
  constexpr unsigned Fan = 16;
  Type *Ty = Partial->getType();
  Value *Thread = L.thread();
  for (unsigned Left = L.Shape.Threads; Left > 1; Left /= Fan) {
    unsigned Offset = L.reserveShared(L.Shape.Threads * sizeInBytes(Ty));
    F.B.CreateStore(Partial, L.shared(Offset, Ty, Thread));
    L.barrier();
    Value *Own = F.B.CreateURem(Thread, F.B.getInt32(Left / Fan));
    Partial = fold(R, Fan, [&](unsigned Place) {
      return F.B.CreateLoad(
          Ty, L.shared(Offset, Ty, F.plus(Own, Place * Left / Fan)));
    });
  }
  return Partial;
}

static void foldShares(Folder &Own) {
  Frame &F = Own.F;
  Value *Number = Own.L.block();
  Value *Share = takeDigit(F, Number, Own.Shares);
  Own.forResult(Number, [&](BodyEmitter &Result) {
    // One thread starts from the old value.
    Value *Starts = F.B.CreateAnd(Own.IsFirst, F.B.CreateIsNull(Share));
    SmallDenseMap<OpId, Value *> Partials;
    for (const Reduction &R : Own.K.Folds) {
      Value *Initial = F.B.CreateSelect(Starts, Result.load(R.Load, Starts),
                                        Own.identity(R));
      Value *Slot = F.variable(Initial->getType(), Initial);
      Partials[R.Load] = Slot;
      Partials[R.Store] = Slot;
    }
    auto Current = [&](OpId Id) -> Value * {
      Value *Slot = Partials.lookup(Id);
      return Slot ? F.read(Slot) : nullptr;
    };
    Own.L.share(Own.Depth, Own.K.What, Share, Own.Shares, [&] {
      BodyEmitter(F, Own.What, countersOf(F, Own.K.What), {}, Current)
          .run([&](OpId Id, Value *Stored, Value *) {
            return F.B.CreateStore(Stored, Partials[Id]) != nullptr;
          });
    });
    Value *IsAlone = F.B.CreateICmpEQ(Own.Shares, F.constant(1));
    for (const Reduction &R : Own.K.Folds) {
      Value *Folded = Own.foldBlock(R, Current(R.Load));
      Result.store(R.Store, Folded, F.B.CreateAnd(Own.IsFirst, IsAlone));
      F.ifThen(F.B.CreateAnd(Own.IsFirst, F.B.CreateNot(IsAlone)), [&] {
        F.B.CreateStore(Folded, Own.inScratch(Own.L.block(), R));
      });
    }
  });
}

static void foldPartials(Folder &Own) {
  Frame &F = Own.F;
  unsigned Threads = Own.L.Shape.Threads;
  Value *Thread = F.B.CreateZExt(Own.L.thread(), F.B.getInt64Ty());
  Value *First = F.B.CreateNSWMul(Own.L.block(), Own.Shares);
  Own.forResult(Own.L.block(), [&](BodyEmitter &Result) {
    for (const Reduction &R : Own.K.Folds) {
      Value *Partial = Own.fold(R, MaxShares / Threads, [&](unsigned Round) {
        Value *Share = F.plus(Thread, int64_t(Round) * Threads);
        Value *Near = F.min(Share, F.plus(Own.Shares, -1));
        Value *Loaded =
            F.B.CreateLoad(Own.identity(R)->getType(),
                           Own.inScratch(F.B.CreateNSWAdd(First, Near), R));
        return F.B.CreateSelect(F.B.CreateICmpEQ(Near, Share), Loaded,
                                Own.identity(R));
      });
      Result.store(R.Store, Own.foldBlock(R, Partial), Own.IsFirst);
    }
  });
}

void gpu::emit(Host &H, const ReductionKernel &K) {
  Frame &F = H.F;
  Value *Results = Grid(F, K.Results).Count, *One = F.constant(1);
  auto Room = int64_t(ScratchBytes / sizeof(int64_t) / K.Folds.size());
  Value *Shares =
      F.max(F.min(F.B.CreateUDiv(F.constant(std::min(Room, MaxShares)),
                                 F.max(Results, One)),
                  F.B.CreateUDiv(Grid(F, K.Depth).Count, F.constant(MinShare))),
            One);
  {
    Folder Own(H, K, Shares);
    foldShares(Own);
    Own.L.finish(multiplyCounts(F, Results, Shares));
  }
  F.ifThen(F.B.CreateICmpSGT(Shares, One), [&] {
    Folder Own(H, K, Shares);
    foldPartials(Own);
    Own.L.finish(Results);
  });
}
