//===- Job.cpp - One execution of a region on the device ------------------===//
//
// Data passes through pinned buffers that are laid out as the device's are. So
// the host's arrays may have any strides, and are not touched until the last
// result has arrived.
//
//===----------------------------------------------------------------------===//

#include "../Common/Process.h"
#include "Cores.h"
#include "Device.h"
#include "Spans.h"

#include <algorithm>
#include <bit>
#include <cerrno>
#include <cfloat>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <span>
#include <utility>

using namespace poly::gpu;

/// The bus, and each core that fills or empties the pinned buffers. Only three
/// are counted on, since they share the memory.
static constexpr double BusBytesPerSecond = 24e9, CoreBytesPerSecond = 7e9;
static constexpr double JobSeconds = 50e-6, CopySeconds = 10e-6;
/// The estimates are rough, so a smaller gain may well be a loss.
static constexpr double MinimumGain = 1.5;

/// In the order of Failure.
static const char *const Reasons[] = {
    "",
    "the floating-point mode is not the default",
    "copies and launches would cost more than the GPU saves",
    "too little work so far to pay for starting the GPU",
    "the process is a forked child",
    "there is no CUDA driver",
    "there is no CUDA device",
    "the device is older than sm_70",
    "the host has too little memory",
    "the device has too little memory",
    "the driver rejected a kernel",
    "a launch or a copy failed",
    "the square root of a negative number must set errno"};

static void report(Region &Where, Failure Why) {
  auto Number = static_cast<unsigned>(Why);
  poly::traceOnce(Where.Place, Where.Reported, Number, "not on the GPU",
                  Reasons[Number]);
}

/// CU_STREAM_PER_THREAD, so that callers do not wait for each other.
static void *stream() { return std::bit_cast<void *>(uintptr_t(2)); }

static double now() {
  timespec Time;
  clock_gettime(CLOCK_MONOTONIC, &Time);
  return double(Time.tv_sec) + 1e-9 * double(Time.tv_nsec);
}

namespace {

struct Array {
  Layout Place;
  size_t Bytes, ElementBytes;
  /// From the buffer's start to the element whose subscripts are all zero.
  uint64_t Origin;
  Buffer *OnDevice, *Twin, *Staged;
  Spans In, Out;

  void locate() {
    Place.Base = (OnDevice ? OnDevice->Address : 0) + Origin;
    Place.PinnedBase = (Staged ? Staged->Address : 0) + Origin;
    Place.TwinBase = (Twin ? Twin->Address : 0) + Origin;
  }
};

} // namespace

/// Lives in zeroed memory, followed by its arrays.
class poly::gpu::Job {
public:
  static Job *open(Region &Where, size_t ArrayCount);
  const Layout *declare(Array &A, std::span<const int64_t> Bounds,
                        size_t ElementBytes, int64_t Crossings);
  void expect(const Pace &Speed, double Threads, double Instances);
  bool start(bool IsForced);
  void copy(Array &A, Copy Direction, Span Elements);
  void launch(Kernel &K, int64_t Blocks, unsigned Threads, unsigned SharedBytes,
              void *Slots);
  void clear(Array &A);
  void mirror(Array &A);
  void exchange(Array &A, Copy Direction, int64_t First, int64_t End);
  bool wait();
  uint64_t scratch();
  uint64_t errorFlag();
  bool finish();

  std::span<Array> arrays() {
    return {reinterpret_cast<Array *>(this + 1), ArrayCount};
  }
  bool hasMatrixUnits() const { return isAlive() && Gpu->Generation >= 8; }

private:
  bool isAlive() const { return Why == Failure::None; }
  void fail(Failure Cause) { Why = isAlive() ? Cause : Why; }
  void check(Result Outcome) { fail(Outcome ? Failure::Launch : Why); }
  Buffer *acquire(size_t Bytes, bool IsPinned);
  void transfer(Array &A, Copy Direction, size_t Offset, size_t Bytes);
  void upload();
  void download();

  Region *Where;
  size_t ArrayCount;
  int CallersErrno;
  Failure Why;
  /// Null until its context is current.
  Device *Gpu;
  double HostSeconds, DeviceSeconds;
  bool IsUploaded;
  Buffer *Scratch, *Flag;

  bool Profiles;
  double KernelSeconds;
  size_t Launches, BytesIn, BytesOut;
};

Job *Job::open(Region &Where, size_t ArrayCount) {
  int CallersErrno = errno;
  bool IsDefault = poly::hasDefaultFloatingPointMode();
  auto *J = static_cast<Job *>(
      IsDefault ? calloc(1, sizeof(Job) + ArrayCount * sizeof(Array))
                : nullptr);
  if (!J) {
    report(Where, IsDefault ? Failure::HostMemory : Failure::FloatingPointMode);
    errno = CallersErrno;
    return nullptr;
  }
  J->Where = &Where;
  J->ArrayCount = ArrayCount;
  J->CallersErrno = CallersErrno;
  J->DeviceSeconds = JobSeconds;
  return J;
}

const Layout *Job::declare(Array &A, std::span<const int64_t> Bounds,
                           size_t ElementBytes, int64_t Crossings) {
  constexpr size_t Line = 128, Absurd = size_t(1) << 56;
  size_t Rank = Bounds.size() / 2, Bytes = ElementBytes;
  for (size_t Dimension = Rank; Dimension--;) {
    int64_t First = Bounds[2 * Dimension], Last = Bounds[2 * Dimension + 1];
    A.Place.Strides[Dimension] = static_cast<int64_t>(Bytes);
    A.Origin -= static_cast<uint64_t>(First) * Bytes;
    if (__builtin_mul_overflow(Bytes, Last < First ? 0 : Last - First + 1,
                               &Bytes) ||
        Bytes > Absurd)
      fail(Failure::DeviceMemory);
    // Long rows start on a line, so that a warp touches few of those.
    if (Dimension && Dimension + 1 == Rank && Bytes > 8 * Line)
      Bytes = (Bytes + Line - 1) / Line * Line;
  }
  A.Bytes = Bytes;
  A.ElementBytes = ElementBytes;
  DeviceSeconds += double(Crossings) * double(Bytes) *
                   (1 / BusBytesPerSecond +
                    1 / (CoreBytesPerSecond * std::min(coresFor(Bytes), 3U)));
  return &A.Place;
}

void Job::expect(const Pace &Speed, double Threads, double Instances) {
  HostSeconds += Instances * Speed.OnHost;
  if (Threads > 0)
    DeviceSeconds += Speed.onDevice(Threads, Instances);
}

Buffer *Job::acquire(size_t Bytes, bool IsPinned) {
  if (!isAlive() || !Bytes)
    return nullptr;
  Buffer *Found = Gpu->acquire(Bytes, IsPinned);
  if (!Found)
    fail(IsPinned ? Failure::HostMemory : Failure::DeviceMemory);
  return Found;
}

bool Job::start(bool IsForced) {
  if (!IsForced && HostSeconds < MinimumGain * DeviceSeconds)
    fail(Failure::Unprofitable);
  if (!isAlive())
    return false;
  Device *Found = Device::get(
      *Where, IsForced ? FLT_MAX : HostSeconds - DeviceSeconds, Why);
  if (!Found || Found->Calls->PushContext(Found->Context)) {
    fail(Failure::NoDevice);
    return false;
  }
  Gpu = Found;
  Profiles = getenv("POLY_GPU_PROFILE");
  for (Array &A : arrays()) {
    A.OnDevice = acquire(A.Bytes, /*IsPinned=*/false);
    A.locate();
  }
  return isAlive();
}

void Job::copy(Array &A, Copy Direction, Span Elements) {
  if (!A.Staged)
    A.Staged = acquire(A.Bytes, /*IsPinned=*/true);
  if (isAlive() &&
      !(Direction == Copy::In ? A.In : A.Out).add(Elements, A.ElementBytes))
    fail(Failure::HostMemory);
}

void Job::transfer(Array &A, Copy Direction, size_t Offset, size_t Bytes) {
  uint64_t OnDevice = A.OnDevice->Address + Offset;
  char *Pinned = A.Staged->onHost() + Offset;
  check(Direction == Copy::In
            ? Gpu->Calls->Upload(OnDevice, Pinned, Bytes, stream())
            : Gpu->Calls->Download(Pinned, OnDevice, Bytes, stream()));
  (Direction == Copy::In ? BytesIn : BytesOut) += Bytes;
}

/// Sends the inputs, unless that is done.
void Job::upload() {
  if (!isAlive() || std::exchange(IsUploaded, true))
    return;
  // The bus carries one array while the host gathers the next.
  for (Array &A : arrays()) {
    if (A.In.empty())
      continue;
    A.In.gather(A.Staged->onHost(), A.ElementBytes);
    A.In.forStretches(A.ElementBytes, [&](size_t Offset, size_t Bytes) {
      transfer(A, Copy::In, Offset, Bytes);
    });
  }
  if (Profiles && wait())
    KernelSeconds = -now();
}

void Job::launch(Kernel &K, int64_t Blocks, unsigned Threads,
                 unsigned SharedBytes, void *Slots) {
  if (Blocks > INT32_MAX)
    fail(Failure::Launch);
  upload();
  if (!isAlive() || Blocks <= 0)
    return;
  void *Function = Gpu->function(K, SharedBytes);
  if (!Function)
    return fail(Failure::Loading);
  check(Gpu->Calls->Launch(Function, Blocks, 1, 1, Threads, 1, 1, SharedBytes,
                           stream(), &Slots, nullptr));
  ++Launches;
}

void Job::clear(Array &A) {
  if (isAlive() && A.Bytes)
    check(Gpu->Calls->Fill(A.OnDevice->Address, 0, A.Bytes, stream()));
}

void Job::mirror(Array &A) {
  upload();
  if (!A.Twin)
    A.Twin = acquire(A.Bytes, /*IsPinned=*/false);
  if (!isAlive() || !A.Twin)
    return;
  A.locate();
  check(Gpu->Calls->Duplicate(A.Twin->Address, A.OnDevice->Address, A.Bytes,
                              stream()));
}

void Job::exchange(Array &A, Copy Direction, int64_t First, int64_t End) {
  auto Within = [&](int64_t Offset) {
    return size_t(
        std::clamp(int64_t(A.Origin + Offset), int64_t(0), int64_t(A.Bytes)));
  };
  size_t Offset = Within(First), Bytes = std::max(Within(End), Offset) - Offset;
  if (!Gpu) {
    DeviceSeconds += CopySeconds + double(Bytes) / BusBytesPerSecond;
    return;
  }
  upload();
  if (!A.Staged)
    A.Staged = acquire(A.Bytes, /*IsPinned=*/true);
  A.locate();
  if (isAlive() && Bytes)
    transfer(A, Direction, Offset, Bytes);
}

bool Job::wait() {
  if (isAlive())
    check(Gpu->Calls->Synchronize(stream()));
  return isAlive();
}

uint64_t Job::scratch() {
  if (!Scratch)
    Scratch = acquire(ScratchBytes, /*IsPinned=*/false);
  return Scratch ? Scratch->Address : 0;
}

uint64_t Job::errorFlag() {
  static const uint32_t Clear = 0;
  if (Flag)
    return Flag->Address;
  Flag = acquire(sizeof Clear, /*IsPinned=*/false);
  if (!Flag)
    return 0;
  check(Gpu->Calls->Upload(Flag->Address, &Clear, sizeof Clear, stream()));
  return Flag->Address;
}

/// Brings the results as far as the pinned buffers.
void Job::download() {
  if (Profiles && wait())
    KernelSeconds += now();
  for (Array &A : arrays())
    A.Out.forStretches(A.ElementBytes, [&](size_t Offset, size_t Bytes) {
      transfer(A, Copy::Out, Offset, Bytes);
    });
  uint32_t Raised = 0;
  if (Flag)
    check(
        Gpu->Calls->Download(&Raised, Flag->Address, sizeof Raised, stream()));
  check(Gpu->Calls->Synchronize(stream()));
  if (Raised)
    fail(Failure::DomainError);
}

bool Job::finish() {
  upload();
  if (isAlive())
    download();
  else if (Gpu) // No buffer may be reused while it is being copied.
    Gpu->Calls->Synchronize(stream());

  for (Array &A : arrays()) {
    if (isAlive() && !A.Out.empty())
      A.Out.scatter(A.Staged->onHost(), A.ElementBytes);
    A.In.clear();
    A.Out.clear();
    if (Gpu)
      for (Buffer *Used : {A.OnDevice, A.Twin, A.Staged})
        Gpu->release(Used);
  }
  if (Gpu) {
    Gpu->release(Scratch);
    Gpu->release(Flag);
    void *Popped = nullptr;
    Gpu->Calls->PopContext(&Popped);
  }

  bool Succeeded = isAlive();
  if (!Succeeded) {
    report(*Where, Why);
  } else if (Profiles) {
    fprintf(stderr,
            "poly-gpu: launches=%zu bytes-in=%zu bytes-out=%zu "
            "kernel-seconds=%.9f\n",
            Launches, BytesIn, BytesOut, KernelSeconds);
    if (Gpu->Calls->Report)
      Gpu->Calls->Report();
  }
  int Restored = CallersErrno;
  free(this);
  errno = Restored;
  return Succeeded;
}

Job *poly::gpu::polyGpuOpen(Region *Where, int64_t Arrays) {
  return Job::open(*Where, Arrays);
}

const Layout *poly::gpu::polyGpuDeclare(Job *J, int64_t Array, int64_t Rank,
                                        int64_t ElementBytes, int64_t Crossings,
                                        const int64_t *Bounds) {
  return J->declare(J->arrays()[Array], {Bounds, Bounds + 2 * Rank},
                    ElementBytes, Crossings);
}

void poly::gpu::polyGpuExpect(Job *J, int64_t Threads, int64_t Instances,
                              double OnHost, double InOneThread,
                              double Saturation) {
  J->expect({OnHost, InOneThread, Saturation}, double(Threads),
            double(Instances));
}

int64_t poly::gpu::polyGpuStart(Job *J, int64_t IsForced) {
  return J->start(IsForced);
}

void poly::gpu::polyGpuCopy(Job *J, int64_t Array, Copy Direction,
                            uint64_t Device, char *Host, int64_t Stride,
                            int64_t Count) {
  auto &A = J->arrays()[Array];
  J->copy(A, Direction,
          {Device - A.Place.Base + A.Origin, Host, Stride,
           static_cast<size_t>(Count), Direction == Copy::OutIfChanged});
}

void poly::gpu::polyGpuLaunch(Job *J, Kernel *K, int64_t Blocks,
                              int64_t Threads, int64_t SharedBytes,
                              uint64_t *Slots) {
  J->launch(*K, Blocks, Threads, SharedBytes, Slots);
}

void poly::gpu::polyGpuClear(Job *J, int64_t Array) {
  J->clear(J->arrays()[Array]);
}

void poly::gpu::polyGpuMirror(Job *J, int64_t Array) {
  J->mirror(J->arrays()[Array]);
}

void poly::gpu::polyGpuSwap(Job *J, int64_t Array) {
  auto &A = J->arrays()[Array];
  std::swap(A.OnDevice, A.Twin);
  A.locate();
}

void poly::gpu::polyGpuFetch(Job *J, int64_t Array, int64_t First,
                             int64_t End) {
  J->exchange(J->arrays()[Array], Copy::Out, First, End);
}

void poly::gpu::polyGpuReturn(Job *J, int64_t Array, int64_t First,
                              int64_t End) {
  J->exchange(J->arrays()[Array], Copy::In, First, End);
}

int64_t poly::gpu::polyGpuWait(Job *J) { return J->wait(); }

void *poly::gpu::polyGpuScratch(Job *J) {
  return std::bit_cast<void *>(J->scratch());
}

int64_t poly::gpu::polyGpuHasMatrixUnits(Job *J) { return J->hasMatrixUnits(); }

uint64_t poly::gpu::polyGpuErrorFlag(Job *J) { return J->errorFlag(); }

int64_t poly::gpu::polyGpuFinish(Job *J) { return J->finish(); }
