//===- EmulatedMatrix.cpp - PTX's mma instruction -------------------------===//
//
// A word holds four bytes or two halves that follow each other in depth. Lane
// 4 * g + q holds words q and q + 4 of rows g and g + 8 on the left and of
// column g on the right, and the sums of those rows in columns 2q and 2q + 1.
//
//===----------------------------------------------------------------------===//

#include "Emulator.h"

#include <bit>

using namespace poly::gpu;

static float fromHalf(uint32_t Bits) {
  uint32_t Sign = (Bits & 0x8000) << 16, Rest = (Bits & 0x7fff) << 13;
  if ((Bits & 0x7c00) == 0x7c00)
    return std::bit_cast<float>(Sign | 0x7f800000 | Rest);
  return std::bit_cast<float>(Sign | Rest) * 0x1p112F;
}

static uint32_t addHalves(uint32_t Sum, uint32_t Left, uint32_t Right,
                          bool IsBFloat) {
  auto Widen = [&](uint32_t Bits) {
    return IsBFloat ? std::bit_cast<float>(Bits << 16) : fromHalf(Bits);
  };
  return std::bit_cast<uint32_t>(std::bit_cast<float>(Sum) +
                                 Widen(Left) * Widen(Right) +
                                 Widen(Left >> 16) * Widen(Right >> 16));
}

static uint32_t addBytes(uint32_t Sum, uint32_t Left, uint32_t Right,
                         MatrixKind Kind) {
  auto Widen = [](uint32_t Bits, bool IsSigned) {
    return ((Bits & 0xff) ^ (IsSigned ? 0x80 : 0)) - (IsSigned ? 0x80 : 0);
  };
  bool Both = Kind == MatrixKind::S8S8;
  for (unsigned Shift = 0; Shift < 32; Shift += 8)
    Sum += Widen(Left >> Shift, Both || Kind == MatrixKind::S8U8) *
           Widen(Right >> Shift, Both || Kind == MatrixKind::U8S8);
  return Sum;
}

void emulator::multiply(MatrixKind Kind, const Fragments *Warp, unsigned Lane,
                        Fragments &Own) {
  for (unsigned Place = 0; Place < 4; ++Place) {
    unsigned Column = 2 * (Lane % 4) + Place % 2;
    uint32_t &Sum = Own.Sums[Place];
    for (unsigned Word = 0; Word < 8; ++Word) {
      uint32_t Left =
          Warp[Lane / 4 * 4 + Word % 4].Left[Place / 2 + Word / 4 * 2];
      uint32_t Right = Warp[Column * 4 + Word % 4].Right[Word / 4];
      Sum = Kind < MatrixKind::Half
                ? addBytes(Sum, Left, Right, Kind)
                : addHalves(Sum, Left, Right, Kind == MatrixKind::BFloat);
    }
  }
}
