//===- Device.cpp - What all jobs of a process share ----------------------===//

#include "Device.h"
#include "Cores.h"

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstdlib>
#include <unistd.h>

using namespace poly::gpu;

/// What it takes to start the driver and compile the first kernels.
static constexpr double StartSeconds = 0.5;
static constexpr int OldestGeneration = 7;
static constexpr unsigned MaxIdleBuffers = 32;

static pthread_mutex_t Mutex = PTHREAD_MUTEX_INITIALIZER;
/// The process that came first. Its children inherit neither a usable driver
/// nor, for certain, an open lock.
static std::atomic<pid_t> Owner;
/// A program may hold code for both CUDA and the emulator.
static Device Devices[2];

char *Buffer::onHost() const { return std::bit_cast<char *>(Address); }

/// The driver's compiler needs more stack than the caller's thread may have.
template <typename Work> static bool runOnLargeStack(Work Run) {
  return Helper().start(Run, size_t(16) << 20);
}

Failure Device::start() {
  Calls = OpenDriver();
  if (!Calls)
    return Failure::NoDriver;
  int First = 0;
  if (Calls->Init(0) || Calls->GetDevice(&First, 0) ||
      Calls->GetAttribute(&Generation, ComputeCapabilityMajor, First))
    return Failure::NoDevice;
  if (Generation < OldestGeneration)
    return Failure::OldDevice;
  return Calls->RetainContext(&Context, First) ? Failure::NoDevice
                                               : Failure::None;
}

Device *Device::get(const Region &Where, double Savings, Failure &Why) {
  pid_t Self = getpid(), First = 0;
  if (!Owner.compare_exchange_strong(First, Self) && First != Self) {
    Why = Failure::ForkedChild;
    return nullptr;
  }

  Lock Held(Mutex);
  Device &D = Devices[Devices[0].OpenDriver &&
                      Devices[0].OpenDriver != Where.OpenDriver];
  D.OpenDriver = Where.OpenDriver;
  if (!D.WasStarted) {
    D.MissedSavings += Savings;
    D.Unusable = Failure::NotWorthStarting;
    if (D.MissedSavings >= StartSeconds) {
      D.Unusable = Failure::HostMemory;
      D.WasStarted = runOnLargeStack([&] { D.Unusable = D.start(); });
    }
  }
  Why = D.Unusable;
  return Why == Failure::None ? &D : nullptr;
}

void *Device::function(Kernel &K, unsigned SharedBytes) {
  Lock Held(Mutex);
  if (!K.Loaded)
    runOnLargeStack([&] {
      void *Module = nullptr, *Function = nullptr;
      // A kernel that failed to load points to itself, and is not tried again.
      K.Loaded = &K;
      if (Calls->PushContext(Context))
        return;
      if (!Calls->LoadModule(&Module, K.Code) &&
          !Calls->GetFunction(&Function, Module, "kernel") &&
          !Calls->SetAttribute(Function, MaxDynamicSharedBytes, SharedBytes))
        K.Loaded = Function;
      void *Popped = nullptr;
      Calls->PopContext(&Popped);
    });
  return K.Loaded == &K ? nullptr : K.Loaded;
}

/// Takes the smallest idle buffer that fits, unless most of it would be waste.
Buffer *Device::reuse(size_t Bytes, bool IsPinned) {
  Buffer **Best = nullptr;
  for (Buffer **Link = &Idle; *Link; Link = &(*Link)->Next) {
    const Buffer &Each = **Link;
    if (Each.IsPinned == IsPinned && Each.Bytes >= Bytes &&
        Each.Bytes / 4 <= Bytes && (!Best || Each.Bytes < (*Best)->Bytes))
      Best = Link;
  }
  Buffer *Found = Best ? *Best : nullptr;
  if (Found)
    *Best = Found->Next;
  return Found;
}

Buffer *Device::allocate(size_t Bytes, bool IsPinned) {
  auto *New = static_cast<Buffer *>(malloc(sizeof(Buffer)));
  if (!New)
    return nullptr;
  *New = {0, Bytes, IsPinned, nullptr};
  void *Pinned = nullptr;
  if (IsPinned ? Calls->AllocatePinned(&Pinned, Bytes)
               : Calls->Allocate(&New->Address, Bytes)) {
    free(New);
    return nullptr;
  }
  if (IsPinned)
    New->Address = std::bit_cast<uint64_t>(Pinned);
  return New;
}

void Device::freeIdle(unsigned Kept) {
  Buffer **Link = &Idle;
  for (; *Link && Kept; --Kept)
    Link = &(*Link)->Next;
  while (Buffer *Old = *Link) {
    *Link = Old->Next;
    if (Old->IsPinned)
      Calls->FreePinned(Old->onHost());
    else
      Calls->Free(Old->Address);
    free(Old);
  }
}

Buffer *Device::acquire(size_t Bytes, bool IsPinned) {
  Lock Held(Mutex);
  size_t Rounded = std::max<size_t>(Bytes, 4096);
  Buffer *Found = reuse(Rounded, IsPinned);
  if (!Found)
    Found = allocate(Rounded, IsPinned);
  if (!Found) {
    freeIdle(0);
    Found = allocate(Rounded, IsPinned);
  }
  if (Found && Calls->Renew)
    Calls->Renew(Found->Address, Bytes);
  return Found;
}

void Device::release(Buffer *Used) {
  if (!Used)
    return;
  Lock Held(Mutex);
  Used->Next = Idle;
  Idle = Used;
  freeIdle(MaxIdleBuffers);
}
