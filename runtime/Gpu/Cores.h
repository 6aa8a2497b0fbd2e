//===- Cores.h - Threads of the host that help a job ------------*- C++ -*-===//

#ifndef POLY_RUNTIME_GPU_CORES_H
#define POLY_RUNTIME_GPU_CORES_H

#include <cstddef>
#include <pthread.h>

namespace poly::gpu {

/// A thread that takes none of the program's signals. Its end is waited for.
class Helper {
public:
  Helper() = default;
  Helper(const Helper &) = delete;
  ~Helper();

  /// Gives false if there is no thread to be had.
  template <typename Work> bool start(Work &Run, size_t StackBytes) {
    auto Enter = [](void *Argument) -> void * {
      (*static_cast<Work *>(Argument))();
      return nullptr;
    };
    return start(Enter, &Run, StackBytes);
  }

private:
  bool start(void *(*Enter)(void *), void *Argument, size_t StackBytes);

  pthread_t Thread{};
  bool IsRunning = false;
};

/// Beyond this, memory is the limit.
constexpr unsigned MaxCores = 8;

/// How many cores it pays to copy so many bytes with.
unsigned coresFor(size_t Bytes);

/// Runs \p Run here, and at the same time on up to \p Cores - 1 other threads.
template <typename Work> void runOnCores(unsigned Cores, Work &Run) {
  Helper Helpers[MaxCores - 1];
  for (unsigned Number = 1; Number < Cores; ++Number)
    Helpers[Number - 1].start(Run, size_t(1) << 20);
  Run();
}

} // namespace poly::gpu

#endif
