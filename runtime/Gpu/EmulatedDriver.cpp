//===- EmulatedDriver.cpp - CUDA's calls, on separate host memory ---------===//

#include "Emulator.h"

#include <bit>
#include <cinttypes>
#include <cstdio>
#include <cstdlib>
#include <cstring>

using namespace poly::gpu;
using namespace poly::gpu::emulator;

namespace {
struct Allocation {
  uint64_t Address;
  size_t Bytes;
  Allocation *Next;
};
} // namespace

static pthread_mutex_t Mutex = PTHREAD_MUTEX_INITIALIZER;
/// The most recently used first.
static Allocation *Allocations;

static char *pointer(uint64_t Address) {
  return std::bit_cast<char *>(Address);
}

bool emulator::injects(const char *Fault) {
  const char *Asked = getenv("POLY_GPU_FAULT");
  return Asked && !strcmp(Asked, Fault);
}

void emulator::crash(const char *What) {
  fprintf(stderr, "poly: emulated GPU: %s\n", What);
  abort();
}

bool emulator::isDeviceMemory(uint64_t Address, size_t Bytes) {
  for (const Allocation *A = Allocations; A; A = A->Next)
    if (Address - A->Address < A->Bytes)
      return Bytes <= A->Bytes - (Address - A->Address);
  return false;
}

static Allocation *detach(uint64_t Address) {
  for (Allocation **Link = &Allocations; *Link; Link = &(*Link)->Next)
    if (Allocation *Found = *Link; Found->Address == Address) {
      *Link = Found->Next;
      return Found;
    }
  return nullptr;
}

static Result allocate(uint64_t *Address, size_t Bytes) {
  constexpr size_t Alignment = 256, DeviceBytes = size_t(4) << 30;
  Lock Held(Mutex);
  void *Memory = nullptr;
  if (injects("no-memory") || Bytes > DeviceBytes ||
      posix_memalign(&Memory, Alignment, Alignment + Bytes))
    return OutOfMemory;
  // The record also keeps the buffer apart from its neighbour.
  auto *New = static_cast<Allocation *>(Memory);
  *Address = std::bit_cast<uint64_t>(Memory) + Alignment;
  *New = {*Address, Bytes, Allocations};
  Allocations = New;
  ++Counted.Allocations;
  return 0;
}

static Result deallocate(uint64_t Address) {
  Lock Held(Mutex);
  free(detach(Address));
  return 0;
}

static void renew(uint64_t Address, size_t Bytes) {
  Lock Held(Mutex);
  memset(pointer(Address), Poison, Bytes);
  if (Allocation *Known = detach(Address)) {
    *Known = {Address, Bytes, Allocations};
    Allocations = Known;
  }
}

static char *checked(uint64_t Address, size_t Bytes) {
  if (!isDeviceMemory(Address, Bytes))
    crash("a copy is out of bounds");
  return pointer(Address);
}

static Result upload(uint64_t To, const void *From, size_t Bytes, void *) {
  Lock Held(Mutex);
  if (!injects("drop-upload"))
    memcpy(checked(To, Bytes), From, Bytes);
  return 0;
}

static Result download(void *To, uint64_t From, size_t Bytes, void *) {
  Lock Held(Mutex);
  if (!injects("drop-download"))
    memcpy(To, checked(From, Bytes), Bytes);
  return injects("failed-download") ? LaunchFailed : 0;
}

static Result duplicate(uint64_t To, uint64_t From, size_t Bytes, void *) {
  Lock Held(Mutex);
  memcpy(checked(To, Bytes), checked(From, Bytes), Bytes);
  return 0;
}

static Result fill(uint64_t To, unsigned char Byte, size_t Bytes, void *) {
  Lock Held(Mutex);
  memset(checked(To, Bytes), Byte, Bytes);
  return 0;
}

static Result launch(void *Function, unsigned Blocks, unsigned, unsigned,
                     unsigned Threads, unsigned, unsigned, unsigned SharedBytes,
                     void *, void **Arguments, void **) {
  Lock Held(Mutex);
  if (Threads > MaxThreads || Threads % WarpSize ||
      SharedBytes > MaxSharedBytes)
    crash("a block is too large, or not made of whole warps");
  runGrid(reinterpret_cast<KernelFunction>(Function), Blocks, Threads,
          SharedBytes, Arguments[0]);
  return injects("failed-launch") ? LaunchFailed : 0;
}

static void report() {
  Lock Held(Mutex);
  fprintf(stderr,
          "poly-gpu: allocations=%" PRIu64 " global-loads=%" PRIu64
          " global-stores=%" PRIu64 " barriers=%" PRIu64 " multiplies=%" PRIu64
          " busy-threads=%" PRIu64 "\n",
          Counted.Allocations, Counted.GlobalLoads, Counted.GlobalStores,
          Counted.Barriers, Counted.Multiplies, Counted.BusyThreads);
  Counted = {};
}

static constexpr Driver Emulated = {
    .Init = [](unsigned) { return injects("no-device") ? NoDevice : 0; },
    .GetDevice = [](int *Device, int Ordinal) { return *Device = Ordinal; },
    .GetAttribute =
        [](int *Value, int Attribute, int) {
          *Value = injects("sm_60") ? 6 : injects("sm_70") ? 7 : 9;
          return Attribute == ComputeCapabilityMajor ? 0 : InvalidValue;
        },
    .RetainContext = [](void **, int) { return 0; },
    .PushContext = [](void *) { return 0; },
    .PopContext = [](void **) { return 0; },
    .LoadModule =
        [](void **Module, const void *Code) {
          *Module = const_cast<void *>(Code);
          return injects("bad-kernel") ? InvalidValue : 0;
        },
    .GetFunction =
        [](void **Function, void *Module, const char *) {
          *Function = Module;
          return 0;
        },
    .SetAttribute = [](void *, int, int) { return 0; },
    .Allocate = allocate,
    .Free = deallocate,
    .AllocatePinned =
        [](void **Address, size_t Bytes) {
          *Address = malloc(Bytes);
          return *Address ? 0 : OutOfMemory;
        },
    .FreePinned =
        [](void *Address) {
          free(Address);
          return 0;
        },
    .Upload = upload,
    .Download = download,
    .Duplicate = duplicate,
    .Fill = fill,
    .Launch = launch,
    .Synchronize = [](void *) { return 0; },
    .Renew = renew,
    .Report = report};

const Driver *poly::gpu::polyGpuEmulator() {
  return injects("no-driver") ? nullptr : &Emulated;
}
