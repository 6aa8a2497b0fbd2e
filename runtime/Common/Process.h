//===- Process.h - What all run-time libraries ask of the host --*- C++ -*-===//

#ifndef POLY_RUNTIME_COMMON_PROCESS_H
#define POLY_RUNTIME_COMMON_PROCESS_H

#include <cstdint>
#include <cstdio>

namespace poly {

/// How the floating-point controls differ from their defaults, apart from those
/// that flush subnormal numbers to zero, and in those.
struct FloatingPointMode {
  uint64_t Rounding = 1, Flushing = 1;

  static FloatingPointMode current() {
#if defined(__x86_64__)
    constexpr unsigned Controls = 0x7f80, AllMasked = 0x1f80, Flushes = 0x8040;
    unsigned Bits = __builtin_ia32_stmxcsr();
    return {(Bits & Controls) ^ AllMasked, Bits & Flushes};
#elif defined(__aarch64__)
    constexpr uint64_t Flushes = 1 << 24;
    uint64_t Bits;
    asm volatile("mrs %0, fpcr" : "=r"(Bits));
    return {Bits & ~Flushes, Bits & Flushes};
#else
    return {};
#endif
  }
};

inline bool roundsToNearestWithoutTraps() {
  return !FloatingPointMode::current().Rounding;
}

inline bool hasDefaultFloatingPointMode() {
  auto [Rounding, Flushing] = FloatingPointMode::current();
  return !Rounding && !Flushing;
}

/// Adds a line to the trace of the region at \p Place, if it has one, unless
/// bit \p Number of \p Reported says that this was done before.
inline void traceOnce(const char *Place, uint64_t &Reported, unsigned Number,
                      const char *Outcome, const char *Reason) {
  uint64_t Bit = uint64_t(1) << Number;
  if (Place && !(__atomic_fetch_or(&Reported, Bit, __ATOMIC_RELAXED) & Bit))
    fprintf(stderr, "poly: %s: %s (%s)\n", Place, Outcome, Reason);
}

} // namespace poly

#endif
