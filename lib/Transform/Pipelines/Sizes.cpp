//===- Sizes.cpp - What a pipeline costs, and its best tiles --------------===//
//
// Small tiles repeat their overlaps, break rows into pieces, and read again the
// operands that all tiles share. Large ones push their buffers out of a cache.
//
//===----------------------------------------------------------------------===//

#include "poly/Transform/Pipelines/Pipeline.h"

#include <cmath>

using namespace llvm;
using namespace poly;

/// What a line costs if it comes from the second cache, the third, or memory.
static constexpr double NearCycles = 2, FarCycles = 6, MemoryCycles = 12;
/// The lines that a prefetcher misses at the start of a piece of a row.
static constexpr double RestartLines = 8;
/// What it costs to begin and end a vector loop.
static constexpr double RowCycles = 40;
/// Multiples of the usual register tiles and vectors.
static constexpr int64_t TileSizes[] = {
    1, 2, 4, 8, 16, 48, 96, 192, 256, 384, 512, 768, 1024, 1536, 2048, 4096};
/// Strips this high find their page tables in the cache.
static constexpr int64_t HighestStrip = 1024;

namespace {

/// A box of elements, as rows that are contiguous.
struct Footprint {
  double Rows = 1, RowBytes = 0;

  double bytes() const { return Rows * RowBytes; }
  double lines() const { return Rows * (RowBytes / Machine::LineBytes + 1); }
};

} // namespace

static Footprint footprintOf(const StageGraph &G, ArrayId Array,
                             ArrayRef<Cut> Cuts, const Cut *Sliding) {
  Footprint Box{1, double(G.S.Arrays[Array].ElementBytes)};
  bool IsContiguous = true;
  ArrayRef Extents = G.Arrays[Array].Extents;
  for (unsigned Subscript : reverse(seq<unsigned>(Extents.size()))) {
    const Cut *By = find_if(Cuts, [&](const Cut &C) {
      return C.Spans.contains(Array) && (&C == Sliding || !C.isWhole()) &&
             C.Places.Arrays.at(Array).Subscript == Subscript;
    });
    (IsContiguous ? Box.RowBytes : Box.Rows) *=
        By == Cuts.end() ? G.nominal(Extents[Subscript])
                         : double(By->elements(Array, By == Sliding));
    IsContiguous &= By == Cuts.end();
  }
  return Box;
}

/// The share of \p Bytes that a cache of \p Capacity cannot hold.
static double spilled(double Bytes, uint64_t Capacity) {
  return std::clamp(2 * Bytes / double(Capacity) - 1, 0.0, 1.0);
}

static double memoryCycles(const StageGraph &G, ArrayId Array,
                           const BitVector &Stages, const Footprint &Box) {
  // A store reads its line first, and a fresh page has to be cleared.
  double Passes = !G.Arrays[Array].Writers.anyCommon(Stages) ? 1
                  : G.S.Arrays[Array].isTemporary()          ? 6
                                                             : 2;
  double Far = spilled(footprintOf(G, Array, {}, nullptr).bytes(), G.M.L2Bytes);
  return (Passes * Box.lines() + RestartLines * Box.Rows) *
         std::lerp(NearCycles, MemoryCycles, Far);
}

static bool isInMemory(const StageGraph &G, ArrayId Array,
                       const BitVector &Stages) {
  return G.Arrays[Array].Users.anyCommon(Stages) &&
         G.S.Arrays[Array].Kind != Array::Storage::Local;
}

double poly::cyclesAlone(const StageGraph &G, StageId Id) {
  BitVector Only(G.Stages.size());
  Only.set(Id);
  double Cycles = G.Stages[Id].Cycles;
  for (ArrayId Array : seq<ArrayId>(G.Arrays.size()))
    if (isInMemory(G, Array, Only))
      Cycles +=
          memoryCycles(G, Array, Only, footprintOf(G, Array, {}, nullptr));
  return Cycles;
}

static double cyclesOf(const StageGraph &G, const Pipeline &P) {
  double Tiles = 1, Units = 1, Computing = 0;
  for (const Cut &C : P.Cuts) {
    Tiles *= C.isWhole() ? 1 : C.Extent / double(C.Size);
    Units *= C.isWhole() ? C.Extent : double(C.Size);
  }
  for (StageId Id : P.Stages.set_bits()) {
    double Cycles = G.Stages[Id].Cycles;
    for (const Cut &C : P.Cuts)
      if (!C.isWhole())
        Cycles *=
            1 + double(C.overlap(C.Reaches.at(Id))) / double(C.Size * C.Unit);
    // Sums overlap only if there are many of them.
    constexpr double FewResults = 8;
    if (!G.Stages[Id].IsSweep)
      Cycles *= 1 + FewResults / Units;
    Computing += Cycles;
  }

  const Cut *Sliding = P.Sliding ? &P.Cuts[*P.Sliding] : nullptr;
  double Moving = 0, Resident = 0, Buffers = 0, CachedLines = 0;
  for (ArrayId Array : seq<ArrayId>(G.Arrays.size())) {
    if (!isInMemory(G, Array, P.Stages))
      continue;
    Footprint Box = footprintOf(G, Array, P.Cuts, nullptr);
    bool IsBuffered = is_contained(P.Buffered, Array);
    double Passes = (BitVector(G.Arrays[Array].Users) &= P.Stages).count();
    if (!IsBuffered) {
      Moving += memoryCycles(G, Array, P.Stages, Box);
      --Passes;
    }
    if (Passes > 0 || Sliding)
      (IsBuffered ? Buffers : Resident) +=
          footprintOf(G, Array, P.Cuts, Sliding).bytes();
    CachedLines += Passes * Box.lines();
    Moving += Passes * Box.Rows * RowCycles;
  }
  Resident += Buffers;
  Moving += CachedLines * (spilled(Resident, G.M.L1Bytes) * NearCycles +
                           spilled(Resident, G.M.L2Bytes) * FarCycles +
                           spilled(Resident, 8 * G.M.L2Bytes) * MemoryCycles);
  // Buffers that outgrow the cache begin to count as memory, too.
  constexpr double PerCacheFull = 0.05;
  return (Computing + Tiles * Moving) *
         (1 +
          PerCacheFull * std::max(0.0, Buffers / double(G.M.L2Bytes) - 0.5));
}

/// Tries the sizes of one cut at a time, innermost first, until none gains.
static void descendFrom(int64_t Start, const StageGraph &G, Pipeline &P) {
  for (Cut &C : P.Cuts)
    C.Size = Start;
  P.Cycles = cyclesOf(G, P);
  for (bool HasGained = true; std::exchange(HasGained, false);)
    for (unsigned Number : reverse(seq<unsigned>(P.Cuts.size())))
      for (int64_t Size : TileSizes) {
        if (P.Sliding == Number && Size > HighestStrip)
          break;
        int64_t Old = std::exchange(P.Cuts[Number].Size, Size);
        double Cycles = cyclesOf(G, P);
        if (Cycles < P.Cycles) {
          P.Cycles = Cycles;
          HasGained = true;
        } else {
          P.Cuts[Number].Size = Old;
        }
      }
}

/// From a point, the inner cuts take all the room. From a cube, none does.
static void descend(const StageGraph &G, Pipeline &P) {
  constexpr int64_t Cube = 16;
  descendFrom(1, G, P);
  double FromPoint = P.Cycles;
  descendFrom(Cube, G, P);
  if (FromPoint < P.Cycles)
    descendFrom(1, G, P);
}

/// Whether a step along \p C runs whole rows of \p P's sweeps.
static bool maySlide(const StageGraph &G, const Pipeline &P, const Cut &C) {
  return all_of(P.Stages.set_bits(),
                [&](StageId Id) { return G.Stages[Id].IsSweep; }) &&
         all_of(C.Places.Arrays, [&](const auto &Each) {
           const auto &[Array, Its] = Each;
           bool IsRow = Its.Subscript + 1 < G.S.Arrays[Array].Rank;
           return IsRow ||
                  (Array != C.Places.First && !is_contained(P.Buffered, Array));
         });
}

void poly::sizeTiles(const StageGraph &G, Pipeline &P) {
  P.Sliding.reset();
  descend(G, P);
  // A window slides along the outermost overlap, or else from row to row.
  Pipeline Slid = P;
  for (auto [Number, C] : enumerate(P.Cuts)) {
    if (!maySlide(G, P, C))
      continue;
    Slid.Sliding = Number;
    if (any_of(make_second_range(C.Reaches),
               [&](const Cut::Reach &R) { return C.overlap(R); }))
      break;
  }
  if (!Slid.Sliding)
    return;
  descend(G, Slid);
  if (Slid.Cycles <= P.Cycles)
    P = std::move(Slid);
}
