//===- Span.h - Evenly spaced elements, and their dense copy ----*- C++ -*-===//

#ifndef POLY_RUNTIME_COMMON_SPAN_H
#define POLY_RUNTIME_COMMON_SPAN_H

#include <cstdint>
#include <cstring>

namespace poly {

/// Elements that are adjacent in a buffer, and evenly spaced in an array.
struct Span {
  /// In the buffer.
  size_t Offset;
  char *Host;
  int64_t Stride;
  size_t Count;
  bool OnlyIfChanged;
};

inline bool isDense(const Span &S, size_t ElementBytes) {
  return S.Count == 1 || S.Stride == static_cast<int64_t>(ElementBytes);
}

inline void gather(const Span &From, char *Staged, size_t ElementBytes) {
  Staged += From.Offset;
  if (isDense(From, ElementBytes)) {
    memcpy(Staged, From.Host, From.Count * ElementBytes);
    return;
  }
  for (size_t I = 0; I < From.Count; ++I)
    memcpy(Staged + I * ElementBytes,
           From.Host + static_cast<int64_t>(I) * From.Stride, ElementBytes);
}

inline void scatter(const Span &To, const char *Staged, size_t ElementBytes) {
  Staged += To.Offset;
  if (isDense(To, ElementBytes) && !To.OnlyIfChanged) {
    memcpy(To.Host, Staged, To.Count * ElementBytes);
    return;
  }
  for (size_t I = 0; I < To.Count; ++I, Staged += ElementBytes) {
    char *Element = To.Host + static_cast<int64_t>(I) * To.Stride;
    if (!To.OnlyIfChanged || memcmp(Element, Staged, ElementBytes) != 0)
      memcpy(Element, Staged, ElementBytes);
  }
}

} // namespace poly

#endif
