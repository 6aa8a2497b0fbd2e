//===- MpiAbi.h - What generated code and the MPI library share -*- C++ -*-===//
//
// A distributed region is a list of phases, some of them in sequential loops.
// Generated code can run any tile of a phase, and can list the elements that a
// tile reads and writes. The library deals the tiles and moves the elements.
//
// This header is also compiled into the library, so it needs no LLVM. Every
// field is eight bytes wide.
//
//===----------------------------------------------------------------------===//

#ifndef POLY_SUPPORT_MPIABI_H
#define POLY_SUPPORT_MPIABI_H

#include <cstdint>

namespace poly::mpi {

class Collector;
class Walker;

constexpr unsigned MaxAxes = 2, MaxDimensions = 8;

struct Range {
  int64_t First = 0, Last = 0;

  int64_t size() const { return Last - First + 1; }
};

enum class Pattern : int64_t {
  /// One tile, on rank 0.
  Alone,
  /// Tiles that do not depend on each other.
  Parallel,
  /// A tile depends on those before it, on the dealt axis and along another.
  Wavefront,
  /// Bands of a stencil's steps. A tile owns some places of the grid, and also
  /// computes all that those depend on within the band.
  Overlapped
};

struct Tile {
  /// The steps of a band, or a wavefront's second axis.
  Range Along;
  Range Dealt[MaxAxes];
  /// Leaves out of an overlapped tile what the places before First need, and
  /// what those after Last need, on the first axis.
  Range Rim;
};

/// Element x lies at Base plus the sum of x[d] * Strides[d]. In an array with
/// rows, the first term leads to a pointer from which the others go on.
struct Layout {
  char *Base;
  int64_t Strides[MaxDimensions];
};

struct ArrayShape {
  /// Zero bytes stand for an array that no two tiles share.
  int64_t Dimensions, ElementBytes, HasRows;
  /// Whether some store is conditional, so that an element which has not
  /// changed must not be written.
  int64_t HasConditionalStores;
  /// Whether nothing reads it after the region.
  int64_t Dies;
  /// What the code takes for granted. Each rank chooses those that are zero.
  int64_t FixedStrides[MaxDimensions];
};

enum Usage : uint8_t {
  /// Exactly what a tile needs from before it, and what it is last to write.
  Reads,
  Writes,
  /// At least all that it loads or stores.
  Touches,
  UsageCount
};

/// \p Inputs is a record of the region's inputs and loop counters.
struct PhaseCode {
  Pattern Kind;
  int64_t Axes;
  /// Whether tiles differ in work, as in a triangle.
  int64_t IsCyclic;
  /// Overlapped: the places that a dependence crosses in a step, and the most
  /// steps in a band.
  int64_t Slope, MostSteps;
  /// These call polyMpiAddBox().
  void (*List[UsageCount])(const void *Inputs, const Tile *, Collector *);
  /// An estimate, for one thread.
  double (*Seconds)(const void *Inputs, const Tile *);
  /// Gives zero if it found no scratch memory.
  int8_t (*Run)(const void *Inputs, const Tile *, const Layout *Arrays);
};

struct Region {
  /// "FUNCTION:LINE", or null without a trace.
  const char *Place;
  /// One bit for each reason that the trace has given.
  uint64_t Reported;
  int64_t IsForced, InputBytes, ArrayCount;
  const ArrayShape *Arrays;
  /// Calls polyMpiPhase() for each phase in turn.
  void (*Walk)(void *Inputs, Walker *);
};

#pragma GCC visibility push(default)
extern "C" {

/// Gives zero if the region is to run locally, and then has stored nothing.
int64_t polyMpiRun(Region *Where, void *Inputs, const Layout *Arrays);

// Where these give zero, the caller returns at once.

/// \p Whole is the tile that holds all of the phase.
int64_t polyMpiPhase(Walker *W, const PhaseCode *Phase, const Tile *Whole);
/// \p Box has a range for the array's number, and one for each subscript.
int64_t polyMpiAddBox(Collector *To, const Range *Box, int64_t Ranges);

} // extern "C"
#pragma GCC visibility pop

} // namespace poly::mpi

#endif
