//===- EmulatedThreads.cpp - Blocks, warps and threads on one core --------===//
//
// Each thread has a stack of its own, and runs until it waits or ends. Blocks,
// the warps of a block and the threads of a warp take their turns in shuffled
// order, so that a missing barrier or launch changes the result.
//
//===----------------------------------------------------------------------===//

#include "Emulator.h"

#include <algorithm>
#include <bit>
#include <csetjmp>
#include <cstring>
#include <numeric>
#include <sys/mman.h>
#include <ucontext.h>

using namespace poly::gpu;
using namespace poly::gpu::emulator;

namespace {

enum class Wait : uint8_t { ForNothing, ForWarp, ForBlock };

struct Thread {
  jmp_buf Resume;
  bool HasStack, HasStored;
  /// ForNothing means that it has ended.
  Wait State;
};

/// The numbers below Count in an order that differs each time.
class Shuffle {
public:
  explicit Shuffle(unsigned Count) : Count(Count), Next(random() % Count) {
    do
      Step = random() % Count;
    while (std::gcd(Step, Count) != 1);
  }

  unsigned next() {
    Next += Step;
    return Next -= Next >= Count ? Count : 0;
  }

private:
  /// From a fixed seed, so that a failure can be repeated.
  static unsigned random() {
    static uint64_t State;
    State = State * 6364136223846793005U + 1442695040888963407U;
    return State >> 33;
  }

  unsigned Count, Next, Step;
};

} // namespace

static struct {
  KernelFunction Function;
  const void *Slots;
  unsigned SharedBytes, Block, Thread;
  bool DropsBarriers;
} Running;

static Thread Threads[MaxThreads];
static jmp_buf Scheduler;
alignas(16) static char Shared[MaxSharedBytes];
static Fragments Exchanged[WarpSize];

// swapcontext would make a system call at each switch.
static void suspend(Wait State) {
  Thread &Self = Threads[Running.Thread];
  Self.State = State;
  if (!_setjmp(Self.Resume))
    _longjmp(Scheduler, 1);
}

static void runKernels() {
  while (true) {
    Running.Function(Running.Slots);
    suspend(Wait::ForNothing);
  }
}

static void enterNewStack() {
  constexpr size_t Bytes = 256 << 10, GuardBytes = 64 << 10;
  void *Stack = mmap(nullptr, Bytes, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  static ucontext_t Start;
  if (Stack == MAP_FAILED || mprotect(Stack, GuardBytes, PROT_NONE) ||
      getcontext(&Start))
    crash("there is no memory for a thread's stack");
  // Staggered, so that the stacks do not all compete for one set of a cache.
  Start.uc_stack = {Stack, 0, Bytes - Running.Thread % 61 * 576};
  makecontext(&Start, runKernels, 0);
  setcontext(&Start);
}

static Wait resume(unsigned Number) {
  Running.Thread = Number;
  Thread &Next = Threads[Number];
  if (!_setjmp(Scheduler)) {
    if (Next.HasStack)
      _longjmp(Next.Resume, 1);
    Next.HasStack = true;
    enterNewStack();
  }
  return Next.State;
}

/// Runs \p Count parts, which must all come to the same kind of stop.
template <typename Runner> static Wait runAll(unsigned Count, Runner Run) {
  Shuffle Order(Count);
  Wait Common = Run(Order.next());
  while (--Count)
    if (Run(Order.next()) != Common)
      crash("some threads miss a barrier");
  return Common;
}

static Wait runWarp(unsigned Warp) {
  Wait State;
  do
    State = runAll(WarpSize, [&](unsigned Lane) {
      return resume(Warp * WarpSize + Lane);
    });
  while (State == Wait::ForWarp);
  return State;
}

void emulator::runGrid(KernelFunction Function, unsigned Blocks,
                       unsigned ThreadCount, unsigned SharedBytes,
                       const void *Slots) {
  Running = {Function, Slots, SharedBytes, 0, 0, injects("drop-barrier")};
  uint64_t Busy = 0;
  for (Shuffle Order(Blocks); Blocks; --Blocks) {
    Running.Block = Order.next();
    memset(Shared, Poison, SharedBytes);
    while (runAll(ThreadCount / WarpSize, runWarp) == Wait::ForBlock)
      ++Counted.Barriers;
    for (unsigned Number = 0; Number < ThreadCount; ++Number) {
      Busy += Threads[Number].HasStored;
      Threads[Number].HasStored = false;
    }
  }
  Counted.BusyThreads = std::max(Counted.BusyThreads, Busy);
}

int32_t poly::gpu::polyDeviceThread() { return Running.Thread; }

int32_t poly::gpu::polyDeviceBlock() { return Running.Block; }

void *poly::gpu::polyDeviceShared() { return Shared; }

void poly::gpu::polyDeviceBarrier() {
  if (!Running.DropsBarriers)
    suspend(Wait::ForBlock);
}

void poly::gpu::polyDeviceMultiply(MatrixKind Kind, Fragments *Own) {
  unsigned Lane = Running.Thread % WarpSize;
  Exchanged[Lane] = *Own;
  suspend(Wait::ForWarp);
  multiply(Kind, Exchanged, Lane, *Own);
  Counted.Multiplies += !Lane;
  suspend(Wait::ForWarp);
}

void poly::gpu::polyDeviceAccess(const void *Address, int32_t Bytes,
                                 int32_t Alignment, int32_t IsStore) {
  auto Number = std::bit_cast<uint64_t>(Address);
  if (Number & (Alignment - 1))
    crash("an access is misaligned");
  uint64_t Offset = Number - std::bit_cast<uint64_t>(&Shared[0]);
  if (Offset < Running.SharedBytes && Offset + Bytes <= Running.SharedBytes)
    return;
  if (!isDeviceMemory(Number, Bytes))
    crash(IsStore ? "a store is out of bounds" : "a load is out of bounds");
  ++(IsStore ? Counted.GlobalStores : Counted.GlobalLoads);
  Threads[Running.Thread].HasStored |= IsStore;
}
