//===- EmitDot.cpp - Sums of narrow products ------------------------------===//

#include "poly/CodeGen/EmitDot.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Analysis/VectorUtils.h"
#include "llvm/IR/IntrinsicsAArch64.h"
#include "llvm/IR/IntrinsicsX86.h"

using namespace llvm;
using namespace poly;

static constexpr unsigned WordBits = 32, FewestLanes = 4;

static Value *inPlainArithmetic(IRBuilderBase &B, const DotProduct &Dot,
                                ArrayRef<Value *> Args) {
  Type *Ty = Args[0]->getType();
  Value *Sum = Args.size() > 2 ? Args[2] : Constant::getNullValue(Ty);
  for (unsigned Shift = 0; Shift < WordBits; Shift += Dot.Bits) {
    auto Part = [&](unsigned Side) {
      return B.CreateIntCast(B.CreateTrunc(B.CreateLShr(Args[Side], Shift),
                                           Ty->getWithNewBitWidth(Dot.Bits)),
                             Ty, Dot.IsSigned[Side]);
    };
    Value *Left = Part(0);
    Sum = B.CreateAdd(Sum, B.CreateMul(Left, Part(1)));
  }
  return Sum;
}

/// For vectors of 4, 8 or 16 words that the processor takes whole.
static Value *inOneInstruction(Frame &F, const DotProduct &Dot,
                               ArrayRef<Value *> Args) {
  auto *Ty = cast<FixedVectorType>(Args[0]->getType());
  Type *Parts = FixedVectorType::get(
      F.B.getIntNTy(Dot.Bits), Ty->getNumElements() * WordBits / Dot.Bits);
  Value *Left = F.B.CreateBitCast(Args[0], Parts);
  Value *Right = F.B.CreateBitCast(Args[1], Parts);
  Value *Sum = Args.size() > 2 ? Args[2] : Constant::getNullValue(Ty);
  if (F.U.M.Dots == DotProducts::LikeBytes)
    return F.B.CreateIntrinsic(Ty,
                               Dot.IsSigned[0] ? Intrinsic::aarch64_neon_sdot
                                               : Intrinsic::aarch64_neon_udot,
                               {Sum, Left, Right});

  // The back end picks the AVX-VNNI encoding where that is all there is.
  static constexpr Intrinsic::ID
      Pairs[] = {Intrinsic::x86_sse2_pmadd_wd, Intrinsic::x86_avx2_pmadd_wd,
                 Intrinsic::x86_avx512_pmaddw_d_512},
      Halves[] = {Intrinsic::x86_avx512_vpdpwssd_128,
                  Intrinsic::x86_avx512_vpdpwssd_256,
                  Intrinsic::x86_avx512_vpdpwssd_512},
      Bytes[] = {Intrinsic::x86_avx512_vpdpbusd_128,
                 Intrinsic::x86_avx512_vpdpbusd_256,
                 Intrinsic::x86_avx512_vpdpbusd_512};
  unsigned Size = Log2_32(Ty->getNumElements() / FewestLanes);
  if (F.U.M.Dots == DotProducts::Halves)
    return F.B.CreateAdd(Sum,
                         F.B.CreateIntrinsic(Ty, Pairs[Size], {Left, Right}));
  return F.B.CreateIntrinsic(Ty, (Dot.Bits == 8 ? Bytes : Halves)[Size],
                             {Sum, Left, Right});
}

Value *poly::emitDot(Frame &F, const DotProduct &Dot, ArrayRef<Value *> Args) {
  auto *Ty = dyn_cast<FixedVectorType>(Args[0]->getType());
  unsigned Lanes = Ty ? Ty->getNumElements() : 1;
  if (Lanes < FewestLanes || !has_single_bit(Lanes))
    return inPlainArithmetic(F.B, Dot, Args);
  unsigned Width = 8 * F.U.M.DotBytes / WordBits;
  if (Lanes <= Width)
    return inOneInstruction(F, Dot, Args);
  SmallVector<Value *> Results;
  for (unsigned First = 0; First < Lanes; First += Width)
    Results.push_back(
        inOneInstruction(F, Dot, map_to_vector(Args, [&](Value *Arg) {
                           return F.B.CreateShuffleVector(
                               Arg, createSequentialMask(First, Width, 0));
                         })));
  return concatenateVectors(F.B, Results);
}
