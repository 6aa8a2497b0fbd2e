//===- Cores.cpp - Threads of the host that help a job --------------------===//

#include "Cores.h"

#include <algorithm>
#include <csignal>
#include <sched.h>

using namespace poly::gpu;

Helper::~Helper() {
  if (IsRunning)
    pthread_join(Thread, nullptr);
}

bool Helper::start(void *(*Enter)(void *), void *Argument, size_t StackBytes) {
  pthread_attr_t Attributes;
  pthread_attr_init(&Attributes);
  pthread_attr_setstacksize(&Attributes, StackBytes);
  // A fault must still reach its handler, which may make the page accessible.
  sigset_t Blocked, Callers;
  sigfillset(&Blocked);
  sigdelset(&Blocked, SIGSEGV);
  sigdelset(&Blocked, SIGBUS);
  pthread_sigmask(SIG_BLOCK, &Blocked, &Callers);
  IsRunning = !pthread_create(&Thread, &Attributes, Enter, Argument);
  pthread_sigmask(SIG_SETMASK, &Callers, nullptr);
  pthread_attr_destroy(&Attributes);
  return IsRunning;
}

unsigned poly::gpu::coresFor(size_t Bytes) {
  constexpr size_t BytesPerCore = 2 << 20;
  cpu_set_t Allowed;
  if (Bytes < 2 * BytesPerCore ||
      sched_getaffinity(0, sizeof Allowed, &Allowed))
    return 1;
  return std::min<size_t>(
      {Bytes / BytesPerCore, size_t(CPU_COUNT(&Allowed)), MaxCores});
}
