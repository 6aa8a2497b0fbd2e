//===- Share.cpp - A worker's part of the arrays --------------------------===//

#include "Share.h"
#include "World.h"

#include <algorithm>
#include <bit>
#include <sys/mman.h>

using namespace poly::mpi;

/// Long rows lie an odd number of cache lines apart, and so in different sets.
static uint64_t padded(uint64_t Bytes, uint64_t ElementBytes) {
  constexpr uint64_t Line = 64, LongRow = 16 * Line;
  uint64_t Unit = Bytes < LongRow ? std::bit_ceil(ElementBytes) : Line;
  uint64_t Units = (Bytes + Unit - 1) / Unit;
  return (Bytes < LongRow ? Units : Units | 1) * Unit;
}

/// The element whose subscripts are all zero may lie outside the mapping.
static char *displaced(char *Pointer, uint64_t Bytes) {
  return std::bit_cast<char *>(std::bit_cast<uintptr_t>(Pointer) + Bytes);
}

char *Share::map(double Bytes, bool IsDense) {
  constexpr double Absurd = 0x1p52, ManyHugePages = 8 << 20;
  void *Memory = MAP_FAILED;
  if (Bytes < Absurd)
    Memory = mmap(nullptr, size_t(Bytes), PROT_READ | PROT_WRITE,
                  MAP_PRIVATE | MAP_ANONYMOUS | (IsDense ? 0 : MAP_NORESERVE),
                  -1, 0);
  if (Memory == MAP_FAILED)
    abortJob("has no memory for its share of the arrays");
  if (!IsDense || Bytes >= ManyHugePages)
    madvise(Memory, size_t(Bytes), IsDense ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
  return Mappings.emplace_back(static_cast<char *>(Memory), size_t(Bytes))
      .data();
}

Layout Share::place(const ArrayShape &Shape, Box Bounds, bool IsDense) {
  Layout Place{};
  // The dimensions with fixed strides form a block, which the others repeat.
  uint64_t Origin = 0;
  auto Bytes = double(Shape.ElementBytes);
  for (size_t Dimension = 0; Dimension < Bounds.size(); ++Dimension) {
    int64_t Stride = Place.Strides[Dimension] = Shape.FixedStrides[Dimension];
    Range Own = Bounds[Dimension];
    Origin -= uint64_t(Stride < 0 ? Own.Last : Own.First) * Stride;
    Bytes += double(std::abs(Stride)) * double(Own.size() - 1);
  }
  for (size_t Dimension = Bounds.size(); Dimension--;) {
    if (Shape.FixedStrides[Dimension])
      continue;
    uint64_t Stride =
        padded(uint64_t(std::min(Bytes, 0x1p62)), Shape.ElementBytes);
    Place.Strides[Dimension] = int64_t(Stride);
    Origin -= Bounds[Dimension].First * Stride;
    Bytes = double(Stride) * double(Bounds[Dimension].size());
  }
  Place.Base = displaced(map(Bytes, IsDense), Origin);
  if (!Shape.HasRows)
    return Place;

  Range Rows = Bounds.front();
  char *Table = map(double(Rows.size()) * sizeof(char *), /*IsDense=*/true);
  for (int64_t Row = Rows.First; Row <= Rows.Last; ++Row)
    reinterpret_cast<char **>(Table)[Row - Rows.First] =
        displaced(Place.Base, uint64_t(Row) * Place.Strides[0]);
  Place.Strides[0] = sizeof(char *);
  Place.Base = displaced(Table, -Rows.First * sizeof(char *));
  return Place;
}

Share::Share(const Region &Where, const Elements &Touched)
    : Layouts(Where.ArrayCount) {
  struct Hull {
    std::vector<Range> Bounds;
    double Points = 0;
  };
  std::vector<Hull> Hulls(Where.ArrayCount);
  Touched.forEachBox([&](int64_t Array, Box Subscripts) {
    auto &[Bounds, Points] = Hulls[Array];
    if (Bounds.empty())
      Bounds.assign(Subscripts.begin(), Subscripts.end());
    for (size_t At = 0; At < Bounds.size(); ++At)
      Bounds[At] = {std::min(Bounds[At].First, Subscripts[At].First),
                    std::max(Bounds[At].Last, Subscripts[At].Last)};
    Points += volume(Subscripts);
  });
  constexpr double Dense = 0.8;
  for (int64_t Array = 0; Array < Where.ArrayCount; ++Array)
    if (const auto &[Bounds, Points] = Hulls[Array]; Points > 0)
      Layouts[Array] =
          place(Where.Arrays[Array], Bounds, Points > Dense * volume(Bounds));
}

Share::~Share() {
  for (std::span<char> Each : Mappings)
    munmap(Each.data(), Each.size());
}
