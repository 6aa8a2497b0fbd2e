//===- Spans.cpp - The elements of an array that cross the bus ------------===//

#include "Spans.h"
#include "Cores.h"

#include <algorithm>
#include <atomic>
#include <cstdlib>

using namespace poly::gpu;

bool Spans::add(Span Next, size_t ElementBytes) {
  // Short spans are shared evenly among the cores.
  size_t Longest = (size_t(1) << 18) / ElementBytes;
  Elements += Next.Count;
  for (; Next.Count > Longest; Next.Count -= Longest) {
    Span Head = Next;
    Head.Count = Longest;
    if (!append(Head))
      return false;
    Next.Offset += Longest * ElementBytes;
    Next.Host += static_cast<int64_t>(Longest) * Next.Stride;
  }
  if (Size) {
    Span &Last = Items[Size - 1];
    size_t Bytes = Last.Count * ElementBytes;
    if (isDense(Last, ElementBytes) && isDense(Next, ElementBytes) &&
        Last.Offset + Bytes == Next.Offset && Last.Host + Bytes == Next.Host &&
        Last.OnlyIfChanged == Next.OnlyIfChanged && Last.Count < Longest) {
      Last.Stride = static_cast<int64_t>(ElementBytes);
      Last.Count += Next.Count;
      return true;
    }
  }
  return append(Next);
}

bool Spans::append(const Span &Next) {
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

template <typename Visitor>
void Spans::forEach(size_t ElementBytes, Visitor Visit) const {
  size_t Batch = Size / 256 + 1;
  std::atomic<size_t> Taken = 0;
  auto Work = [&] {
    for (size_t First; (First = Taken.fetch_add(Batch)) < Size;)
      std::for_each(Items + First, Items + std::min(First + Batch, Size),
                    Visit);
  };
  runOnCores(coresFor(Elements * ElementBytes), Work);
}

void Spans::gather(char *Staged, size_t ElementBytes) const {
  forEach(ElementBytes,
          [&](const Span &Each) { poly::gather(Each, Staged, ElementBytes); });
}

void Spans::scatter(const char *Staged, size_t ElementBytes) const {
  forEach(ElementBytes,
          [&](const Span &Each) { poly::scatter(Each, Staged, ElementBytes); });
}
