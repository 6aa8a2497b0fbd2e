//===- Spans.h - The elements of an array that cross the bus ----*- C++ -*-===//

#ifndef POLY_RUNTIME_GPU_SPANS_H
#define POLY_RUNTIME_GPU_SPANS_H

#include "../Common/Span.h"

namespace poly::gpu {

/// Spans in rising order. Zeroed memory is an empty list.
class Spans {
public:
  /// Gives false if there is no memory.
  bool add(Span Next, size_t ElementBytes);
  void clear();
  bool empty() const { return !Size; }

  /// Copy between the host's array and the pinned buffer \p Staged.
  void gather(char *Staged, size_t ElementBytes) const;
  void scatter(const char *Staged, size_t ElementBytes) const;

  /// Calls \p Visit with the offset and bytes of each stretch to transfer. A
  /// stretch bridges gaps that cost less than a new transfer.
  template <typename Visitor>
  void forStretches(size_t ElementBytes, Visitor Visit) const {
    constexpr size_t MaxGap = 32 << 10;
    for (const Span *Begin = Items, *End = Items; Begin != Items + Size;
         Begin = End) {
      size_t Reach = Begin->Offset;
      for (; End != Items + Size && End->Offset - Reach <= MaxGap; ++End)
        Reach = End->Offset + End->Count * ElementBytes;
      Visit(Begin->Offset, Reach - Begin->Offset);
    }
  }

private:
  bool append(const Span &Next);
  template <typename Visitor>
  void forEach(size_t ElementBytes, Visitor Visit) const;

  Span *Items;
  size_t Size, Capacity, Elements;
};

} // namespace poly::gpu

#endif
