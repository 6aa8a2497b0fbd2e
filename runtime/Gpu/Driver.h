//===- Driver.h - The part of CUDA's driver API that Poly uses --*- C++ -*-===//

#ifndef POLY_RUNTIME_GPU_DRIVER_H
#define POLY_RUNTIME_GPU_DRIVER_H

#include "poly/Support/GpuAbi.h"

#include <cstddef>
#include <pthread.h>

namespace poly::gpu {

/// CUresult. Zero is success.
using Result = int;
constexpr Result InvalidValue = 1, OutOfMemory = 2, NoDevice = 100,
                 LaunchFailed = 719;

constexpr int ComputeCapabilityMajor = 75;
constexpr int MaxDynamicSharedBytes = 8;

/// Each member has the signature of the CUDA function that Cuda.cpp names.
struct Driver {
  Result (*Init)(unsigned Flags);
  Result (*GetDevice)(int *Device, int Ordinal);
  Result (*GetAttribute)(int *Value, int Attribute, int Device);
  Result (*RetainContext)(void **Context, int Device);
  Result (*PushContext)(void *Context);
  Result (*PopContext)(void **Context);
  Result (*LoadModule)(void **Module, const void *Code);
  Result (*GetFunction)(void **Function, void *Module, const char *Name);
  Result (*SetAttribute)(void *Function, int Attribute, int Value);
  Result (*Allocate)(uint64_t *Address, size_t Bytes);
  Result (*Free)(uint64_t Address);
  Result (*AllocatePinned)(void **Address, size_t Bytes);
  Result (*FreePinned)(void *Address);
  Result (*Upload)(uint64_t To, const void *From, size_t Bytes, void *Stream);
  Result (*Download)(void *To, uint64_t From, size_t Bytes, void *Stream);
  Result (*Duplicate)(uint64_t To, uint64_t From, size_t Bytes, void *Stream);
  Result (*Fill)(uint64_t To, unsigned char Byte, size_t Bytes, void *Stream);
  Result (*Launch)(void *Function, unsigned GridX, unsigned GridY,
                   unsigned GridZ, unsigned BlockX, unsigned BlockY,
                   unsigned BlockZ, unsigned SharedBytes, void *Stream,
                   void **Arguments, void **Extra);
  Result (*Synchronize)(void *Stream);

  // Only the emulator has these.

  /// Poisons a buffer that is about to be used, and limits it to \p Bytes.
  void (*Renew)(uint64_t Address, size_t Bytes);
  /// Prints what was counted since the last report.
  void (*Report)();
};

class Lock {
public:
  explicit Lock(pthread_mutex_t &Mutex) : Mutex(Mutex) {
    pthread_mutex_lock(&Mutex);
  }
  Lock(const Lock &) = delete;
  ~Lock() { pthread_mutex_unlock(&Mutex); }

private:
  pthread_mutex_t &Mutex;
};

} // namespace poly::gpu

#endif
