//===- Device.h - What all jobs of a process share --------------*- C++ -*-===//

#ifndef POLY_RUNTIME_GPU_DEVICE_H
#define POLY_RUNTIME_GPU_DEVICE_H

#include "Driver.h"

namespace poly::gpu {

/// Why a region stays on the host.
enum class Failure : uint8_t {
  None,
  FloatingPointMode,
  Unprofitable,
  NotWorthStarting,
  ForkedChild,
  NoDriver,
  NoDevice,
  OldDevice,
  HostMemory,
  DeviceMemory,
  Loading,
  Launch,
  DomainError
};

/// Memory on the device, or pinned memory on the host.
struct Buffer {
  uint64_t Address;
  size_t Bytes;
  bool IsPinned;
  Buffer *Next;

  char *onHost() const;
};

class Device {
public:
  /// Starts the driver once the \p Savings that were offered would have paid
  /// for that. Gives null, and sets \p Why, if there is no device to use.
  static Device *get(const Region &Where, double Savings, Failure &Why);

  // These need the context to be current.

  /// The function of \p K, which is loaded on first use, or null.
  void *function(Kernel &K, unsigned SharedBytes);
  /// A buffer of at least \p Bytes, or null.
  Buffer *acquire(size_t Bytes, bool IsPinned);
  void release(Buffer *Used);

  const Driver *Calls = nullptr;
  void *Context = nullptr;
  int Generation = 0;

private:
  Failure start();
  Buffer *reuse(size_t Bytes, bool IsPinned);
  Buffer *allocate(size_t Bytes, bool IsPinned);
  void freeIdle(unsigned Kept);

  const Driver *(*OpenDriver)() = nullptr;
  bool WasStarted = false;
  Failure Unusable = Failure::None;
  double MissedSavings = 0;
  /// The most recently released first.
  Buffer *Idle = nullptr;
};

} // namespace poly::gpu

#endif
