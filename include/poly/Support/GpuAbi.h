//===- GpuAbi.h - What generated code and the GPU library share -*- C++ -*-===//
//
// An offloaded region is one job:
//
//   open, declare each array, expect each launch
//   if (start) { copy spans in and out, launch kernels }
//   finish
//
// A job that has failed ignores all further calls, and finish() says so. This
// header is also compiled into the run-time library, so it needs no LLVM.
//
//===----------------------------------------------------------------------===//

#ifndef POLY_SUPPORT_GPUABI_H
#define POLY_SUPPORT_GPUABI_H

#include <cstdint>

namespace poly::gpu {

struct Driver;
class Job;

constexpr unsigned WarpSize = 32;
constexpr unsigned MaxRank = 8;
/// Shared memory that a block may ask for.
constexpr unsigned MaxSharedBytes = 96 << 10;
constexpr unsigned ScratchBytes = 32 << 10;

struct Region {
  const Driver *(*OpenDriver)();
  /// "FUNCTION:LINE", or null without a trace.
  const char *Place;
  /// One bit for each reason that the trace has given.
  uint64_t Reported;
};

/// A kernel has one argument: an array of 64-bit slots.
struct Kernel {
  /// PTX text, or for the emulator a host function.
  const void *Code;
  void *Loaded;
};

/// Element x lies at Base plus the sum of x[d] * Strides[d].
struct Layout {
  uint64_t Base;
  /// The second copy, for kernels that must not work in place.
  uint64_t TwinBase;
  /// The host's copy, once some of it has been fetched.
  uint64_t PinnedBase;
  int64_t Strides[MaxRank];
};

enum class Copy : int64_t {
  In,
  Out,
  /// Stores only those elements that differ from the host's.
  OutIfChanged
};

/// The types that a matrix instruction multiplies.
enum class MatrixKind : int32_t { U8U8, U8S8, S8U8, S8S8, Half, BFloat };

/// One thread's share of a 16 x 8 product: PTX's mma.m16n8k32 for bytes, and
/// mma.m16n8k16 for halves.
struct Fragments {
  uint32_t Left[4], Right[2], Sums[4];
};

/// The speed of a kernel, in seconds for each instance of its statements.
struct Pace {
  double OnHost, InOneThread;
  /// More threads than this make it no faster.
  double Saturation;

  double onDevice(double Threads, double Instances) const {
    constexpr double LaunchSeconds = 4e-6;
    double Busy = Threads < Saturation ? Threads : Saturation;
    return LaunchSeconds + Instances * InOneThread / (Busy < 1 ? 1 : Busy);
  }
};

extern "C" {

const Driver *polyGpuCuda();
const Driver *polyGpuEmulator();

/// Gives null if the region is to stay on the host.
Job *polyGpuOpen(Region *Where, int64_t Arrays);
/// \p Bounds holds the first and last subscript of each dimension. The array
/// crosses the bus \p Crossings times. The result is filled in by start().
const Layout *polyGpuDeclare(Job *J, int64_t Array, int64_t Rank,
                             int64_t ElementBytes, int64_t Crossings,
                             const int64_t *Bounds);
void polyGpuExpect(Job *J, int64_t Threads, int64_t Instances, double OnHost,
                   double InOneThread, double Saturation);
/// Unless forced, a job starts only if its expected launches pay off.
int64_t polyGpuStart(Job *J, int64_t IsForced);
/// \p Count adjacent elements at \p Device, and \p Stride bytes apart at
/// \p Host. Spans come before the first launch, in rising order for each array
/// and direction.
void polyGpuCopy(Job *J, int64_t Array, Copy Direction, uint64_t Device,
                 char *Host, int64_t Stride, int64_t Count);
/// Fills the array with zeros.
void polyGpuClear(Job *J, int64_t Array);
void polyGpuLaunch(Job *J, Kernel *K, int64_t Blocks, int64_t Threads,
                   int64_t SharedBytes, uint64_t *Slots);
/// Makes the array's twin equal to it, and exchanges the two.
void polyGpuMirror(Job *J, int64_t Array);
void polyGpuSwap(Job *J, int64_t Array);
/// Copy the bytes from offset \p First up to \p End, between the array and its
/// pinned copy. Before the job starts, they only add to its expected time.
void polyGpuFetch(Job *J, int64_t Array, int64_t First, int64_t End);
void polyGpuReturn(Job *J, int64_t Array, int64_t First, int64_t End);
/// Waits for all launches and copies. Gives zero if the job has failed.
int64_t polyGpuWait(Job *J);
int64_t polyGpuHasMatrixUnits(Job *J);
/// ScratchBytes of the device, for what one launch leaves to the next.
void *polyGpuScratch(Job *J);
/// The address of a word that a kernel sets to have the host redo the region.
uint64_t polyGpuErrorFlag(Job *J);
/// Ends the job. Gives zero if it has failed, and so stored nothing.
int64_t polyGpuFinish(Job *J);

// What kernels call. The NVPTX lowering replaces these, and the emulator
// defines them.
int32_t polyDeviceThread();
int32_t polyDeviceBlock();
void *polyDeviceShared();
void polyDeviceBarrier();
void polyDeviceMultiply(MatrixKind Kind, Fragments *Own);
void polyDeviceAccess(const void *Address, int32_t Bytes, int32_t Alignment,
                      int32_t IsStore);

} // extern "C"

} // namespace poly::gpu

#endif
