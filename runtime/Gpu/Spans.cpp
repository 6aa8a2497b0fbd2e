//===- Spans.cpp - The elements of an array that cross the bus ------------===//

#include "Spans.h"

#include <cstdlib>
#include <cstring>

using namespace poly::gpu;

static bool isDense(const Span &S, size_t ElementBytes) {
  return S.Count == 1 || S.Stride == static_cast<int64_t>(ElementBytes);
}

bool Spans::add(const Span &Next, size_t ElementBytes) {
  // Shorter spans let the bus carry one while the host gathers the next.
  constexpr size_t MaxMergedBytes = 1 << 20;
  if (Size) {
    Span &Last = Items[Size - 1];
    size_t Bytes = Last.Count * ElementBytes;
    if (isDense(Last, ElementBytes) && isDense(Next, ElementBytes) &&
        Last.Offset + Bytes == Next.Offset && Last.Host + Bytes == Next.Host &&
        Last.OnlyIfChanged == Next.OnlyIfChanged && Bytes < MaxMergedBytes) {
      Last.Stride = static_cast<int64_t>(ElementBytes);
      Last.Count += Next.Count;
      return true;
    }
  }
  if (Size == Capacity) {
    size_t Larger = 2 * Capacity + 16;
    void *Moved = realloc(Items, Larger * sizeof(Span));
    if (!Moved)
      return false;
    Items = static_cast<Span *>(Moved);
    Capacity = Larger;
  }
  Items[Size++] = Next;
  return true;
}

void Spans::clear() {
  free(Items);
  *this = {};
}

void poly::gpu::gather(const Span &From, char *Staged, size_t ElementBytes) {
  Staged += From.Offset;
  if (isDense(From, ElementBytes)) {
    memcpy(Staged, From.Host, From.Count * ElementBytes);
    return;
  }
  for (size_t I = 0; I < From.Count; ++I)
    memcpy(Staged + I * ElementBytes,
           From.Host + static_cast<int64_t>(I) * From.Stride, ElementBytes);
}

void poly::gpu::scatter(const Span &To, const char *Staged,
                        size_t ElementBytes) {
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
