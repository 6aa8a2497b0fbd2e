//===- EmitHostStep.cpp - Statements that the host runs in a job ----------===//

#include "poly/CodeGen/Emitters.h"
#include "poly/CodeGen/Gpu/Launch.h"
#include "poly/Support/IslUtils.h"
#include "poly/Transform/Gpu/Kernels.h"

using namespace llvm;
using namespace poly;
using namespace poly::gpu;

/// Calls the library with the first and last byte of some elements of an array.
static void passRanges(Host &H, StringRef Call,
                       const std::map<ArrayId, isl::set> &All) {
  Frame &F = H.F;
  for (const auto &[Id, Elements] : All) {
    const Array &A = H.P.Device.Arrays[Id];
    Value *First = F.constant(0), *End = F.constant(A.ElementBytes);
    Value *Any = liesIn(F, withoutDivisions(Elements).params());
    for (unsigned Dimension : seq(A.Rank)) {
      Interval Ends =
          F.range(loopir::lowerRange(F.U.S, valuesOf(Elements, Dimension)));
      Value *Stride = H.stride(Id, Dimension);
      First = F.B.CreateAdd(First, F.B.CreateMul(Ends.First, Stride));
      End = F.B.CreateAdd(End, F.B.CreateMul(Ends.Last, Stride));
      Any = F.B.CreateAnd(Any, F.holdsAny(Ends));
    }
    H.call(Call, F.B.getVoidTy(),
           {F.constant(Id), First, F.B.CreateSelect(Any, End, First)});
  }
}

void gpu::exchange(Host &H, const HostStep &Own, Frame::Emit Between) {
  passRanges(H, "polyGpuFetch", Own.Fetched);
  Between();
  passRanges(H, "polyGpuReturn", Own.Returned);
}

void gpu::emit(Host &H, const HostStep &Own) {
  exchange(H, Own, [&] {
    Value *IsAlive = H.call("polyGpuWait", H.F.B.getInt64Ty());
    H.F.ifThen(H.F.B.CreateIsNotNull(IsAlive), [&] {
      Launch L(H, {.IsOnHost = true});
      poly::emit(L.F, loopir::lower({H.P.Device, Own.Body}).Root);
      L.finishOnHost();
    });
  });
}
