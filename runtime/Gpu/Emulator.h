//===- Emulator.h - A GPU on the host, for tests ----------------*- C++ -*-===//

#ifndef POLY_RUNTIME_GPU_EMULATOR_H
#define POLY_RUNTIME_GPU_EMULATOR_H

#include "Driver.h"

namespace poly::gpu::emulator {

/// As a float of any width, memory full of this is a NaN.
constexpr int Poison = 0xff;
constexpr unsigned MaxThreads = 1024;

struct Counts {
  uint64_t Allocations, GlobalLoads, GlobalStores, Barriers, Multiplies;
  /// The most threads of one launch that stored to global memory.
  uint64_t BusyThreads;
};

/// Guarded by the driver's lock, like all of the emulator.
inline Counts Counted;

/// Whether POLY_GPU_FAULT asks for this mishap.
bool injects(const char *Fault);

/// Whether the bytes lie in one buffer of the device.
bool isDeviceMemory(uint64_t Address, size_t Bytes);

/// For what is a bug in Poly, which a quiet return to the host would hide.
[[noreturn]] void crash(const char *What);

using KernelFunction = void (*)(const void *Slots);

void runGrid(KernelFunction Function, unsigned Blocks, unsigned Threads,
             unsigned SharedBytes, const void *Slots);

/// Updates the sums of \p Lane from the fragments of its whole warp.
void multiply(MatrixKind Kind, const Fragments *Warp, unsigned Lane,
              Fragments &Own);

} // namespace poly::gpu::emulator

#endif
