//===- EmitPoints.cpp - Kernels whose threads take one point at a time ----===//

#include "poly/CodeGen/BodyEmitter.h"
#include "poly/CodeGen/Emitters.h"
#include "poly/CodeGen/Gpu/Launch.h"
#include "poly/CodeGen/PointLoops.h"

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
        L.share(Own, What, F.constant(0), F.constant(1), [&] {
          BodyEmitter(F, loopir::lowerBody(What.Stmt), countersOf(F, What))
              .run();
        });
        L.barrier();
      });
    }
  });
  L.finish(Blocks);
}
