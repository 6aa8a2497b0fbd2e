//===- Plan.h - The new loops of a region -----------------------*- C++ -*-===//
//
// A plan is a tree over the rows of an isl schedule. A loop does not divide its
// row by a constant: it names the ends of the current tile as isl parameters.
// So sets stay free of divisions, isl's work stays small, and tiles can be
// evened out at run time for the extents and threads that there are.
//
//===----------------------------------------------------------------------===//

#ifndef POLY_TRANSFORM_PLAN_H
#define POLY_TRANSFORM_PLAN_H

#include "poly/Analysis/Diagonal.h"
#include "poly/Support/Options.h"

#include <map>
#include <memory>
#include <variant>

namespace llvm {
enum class RecurKind;
} // namespace llvm

namespace poly {

/// The coordinate that a loop runs over: { Stmt[i] -> [x] } for each statement
/// that the loop holds.
using Row = std::map<StatementId, isl::aff>;

/// Some instances of a statement.
struct Piece {
  StatementId Id = 0;
  /// Its accesses to Local arrays name places in their buffers.
  std::shared_ptr<const Statement> Stmt;
  isl::set Instances;
};

/// The parameters that bound a row, and how many values they span at most.
/// A single value has a single parameter.
struct Box {
  std::string First, Last;
  int64_t Size = 1;
};

/// { Stmt[i] : First <= Coordinate(i) <= Last }
isl::set withinBox(const isl::aff &Coordinate, const Box &Tile);

/// Runs its children in turn.
struct Sequence {};

/// Runs its child for each tile of Values, or each value if the size is one.
struct Loop {
  /// Empty in time tiles, where only the pieces inside refer to Tile.
  Row Coordinate;
  /// { [x] }
  isl::set Values;
  Box Tile;
  /// Every tile but the last is a multiple of this.
  int64_t Granule = 1;
  /// The enclosing tile on the same row. Inside this loop its own tile takes
  /// that one's place in the pieces.
  std::optional<Box> Within;
  /// If not null, { [x] }: a tile spans no more values than each thread's share
  /// of these, or else a granule.
  isl::set Room;
  /// In a team, if not null: no tile but the last spans fewer values.
  isl::pw_aff Narrowest;
  /// In a team, if not empty: the parameter that numbers two phases, each with
  /// a barrier. A loop that is not cut has only the first.
  std::string Phase;
};

/// A few elements that a team only folds values into. Each thread has a copy,
/// and the copies are folded into the array in the order of the threads.
struct PartialResults {
  ArrayId Array = 0;
  llvm::Type *Ty = nullptr;
  llvm::Align Alignment;
  llvm::RecurKind Kind{};
  llvm::FastMathFlags Flags;
  /// For each subscript its least value, of parameters, and how many it takes.
  llvm::SmallVector<isl::pw_aff, 2> Origins;
  llvm::SmallVector<int64_t, 2> Extents;
};

/// Deals tiles to threads. With a second loop it is a wavefront: a tile starts
/// when the one in the same place of the previous dealt tile has finished.
struct Team {
  Loop Dealt;
  std::optional<Loop> Pipelined;
  /// Whether later tiles hold more work than earlier ones, or less.
  enum class Load : uint8_t { Even, Rising, Falling } Balance = Load::Even;
  /// One thread is used for each Grain of the product of these sets' extents.
  llvm::SmallVector<isl::set, 3> Work;
  int64_t Grain = 1;
  /// Further parallel loops, never of a wavefront. The run time cuts them too
  /// if the dealt loop is too short for the threads that there are.
  llvm::SmallVector<Loop, 0> Collapsed;
  /// With these, the tiles are dealt in turn, so that a run can be repeated.
  llvm::SmallVector<PartialResults, 0> Partials;
};

/// A Local array whose size is known only when the region starts.
struct Shadow {
  ArrayId Array = 0;
  /// { [x] } for each subscript.
  llvm::SmallVector<isl::set, 3> Subscripts;
};

/// Says that its child is a stencil in tiles that reach through time.
struct TimeTiles {
  Tiling Shape = Tiling::Wavefront;
  /// A grid of fewer points stays in a cache anyway. Zero if it gains even so.
  uint64_t CachedPoints = 0;
  std::vector<Shadow> Shadows;
  /// The steps of a band, then the width for each dimension of the grid, or
  /// zero where that is not cut.
  llvm::SmallVector<int64_t, 4> Sizes;
};

/// Finds the box in a time tile that its sweeps fill and nothing else enters.
/// The second child runs that box, and the first each of the boxes around it.
/// Both see their box in place of the tile.
struct Core {
  struct Side {
    Box Tile;
    /// { [x] }: where all sweeps have instances. The core spans whole granules.
    isl::set Filled;
    int64_t Granule = 1;
  };
  /// Other instances, which are few along one axis.
  struct Border {
    /// { [x] } for each axis.
    llvm::SmallVector<isl::set, 3> Places;
    unsigned ThinAxis = 0;
  };
  std::vector<Side> Sides;
  std::vector<Border> Borders;
};

/// Holds a Local array while its child runs, or gives the thread its own copy
/// of an array in a private Slot.
struct Buffer {
  ArrayId Array = 0;
  llvm::SmallVector<int64_t, 3> Extents;
};

/// How a vector loop passes over arrays that may be too large for the caches.
struct Streaming {
  /// A load, and what to add to the counters to get to where it will be soon.
  llvm::SmallVector<std::pair<OpId, Direction>, 2> Prefetches;
  /// A store that goes past the caches if the product of the extents of these
  /// sets, { [x] }, reaches Minimum.
  std::optional<OpId> Bypass;
  llvm::SmallVector<isl::set, 3> Extents;
  uint64_t Minimum = 0;
};

/// What the vectors of a sweep keep in registers. Its stores may stand among
/// the other ops, and still happen last: later loads recall their values.
struct Reuse {
  /// A load of what op From loaded or stored, Back instances earlier.
  struct Recall {
    OpId Load = 0, From = 0;
    unsigned Back = 0;
  };
  std::vector<Recall> Recalls;
  /// Stores that later ones cover, but in the last vector.
  std::vector<OpId> Overwritten;
  /// Ops that are the same in every vector of a row.
  std::vector<OpId> Periodic;
  /// Whether every row fills whole vectors. If not, no store is recalled.
  bool IsWhole = false;
};

/// The innermost loop of one statement, in vectors with a masked tail.
struct VectorLoop {
  Row Coordinate;
  Direction Step;
  unsigned Lanes = 1;
  /// Vectors of partial results for each reduction, or zero without any.
  unsigned Partials = 0;
  Streaming Streams;
  /// Without lanes: the rows of the loop around it may run together like this.
  std::optional<Diagonal> Slant;
  /// For a sweep, whose instances do not depend on each other.
  std::optional<Reuse> Kept;
};

/// A loop of the source in a Scop with segments, over the parameter that
/// sourceCounter() names.
struct SourceLoop {
  unsigned Counter = 0;
  /// { [x] }, and the segment of them that runs.
  isl::set Values;
  std::optional<unsigned> Segment;
  /// Its child runs once for up to Vectors * Lanes values, which are
  /// independent. A Local array that still has subscripts is in registers.
  unsigned Vectors = 1, Lanes = 1;

  bool hasStrips() const { return Vectors * Lanes > 1; }
};

inline std::string sourceCounter(unsigned Counter) {
  return "_s" + std::to_string(Counter);
}

/// The one instance of a statement that the enclosing loops select.
struct Instance {};

/// Statements, with a kernel's counters, that run on its results in their
/// registers, before the first update and after the last.
struct Attachments {
  std::vector<Piece> Prologue, Epilogue;
  /// { [x] } for each counter that runs over the updates of one result.
  std::map<unsigned, isl::set> Updates;
};

/// Cuts a plane of two rows into blocks of RowCount by Vectors * Lanes points,
/// and runs each block along a third row, the depth. Over its steady range of
/// depths a block is straight-line code for one statement, with its results in
/// registers. The only child, if any, runs everything before and after that.
struct RegisterTile {
  Piece Kernel;
  /// An axis that the kernel lacks has a zero step, and the one value zero.
  Direction DepthStep, RowStep, LaneStep;
  unsigned RowCount = 1, Vectors = 1, Lanes = 1;
  /// The kernel's counters, as functions of the parameters in At.
  llvm::SmallVector<isl::aff, 4> Counters;
  struct {
    std::string Depth, Row, Lane;
  } At;

  /// Loops around the blocks in which the packed lanes stay the same.
  llvm::SmallVector<Loop, 0> Repeats;
  /// The current block.
  Box RowBox, LaneBox;
  /// { [x] }: the values of each axis in all blocks, in those of RowBox, and
  /// in the current block.
  isl::set AllDepths, AllRows, AllLanes, LanesOfRows, DepthsOfBlock;
  /// { [x] }: the kernel's rows and lanes in the block, and those in At.Row.
  isl::set KernelRows, KernelLanes, KernelLanesOfRow;
  /// { [depth] }: where every point of the block has a kernel instance, and
  /// where one of them depends on other work of the block. The steady range is
  /// the former, up to the first of the latter.
  isl::set Rectangular, Blocked;
  /// The depths that the child runs, of the kernel and of other statements.
  Box KernelRest, OtherRest;

  /// Each depth reads what earlier depths stored, in its own or an earlier row
  /// or lane.
  bool Ordered = false;
  /// Otherwise the child runs the blocks that are not full.
  bool MasksEdges = false;
  /// The steady ranges leave nothing over, so there is no child.
  bool IsComplete = false;
  /// Values that are computed once into a buffer, because they are the same
  /// for all rows, or for all lanes. The limits bound AllDepths and AllLanes.
  llvm::SmallVector<OpId, 2> LanePacks, RowPacks;
  int64_t DepthLimit = 0, LaneLimit = 0;
  /// How many depths ahead to prefetch the rows that the lanes run along.
  int64_t LookAhead = 0;
  Attachments Attached;

  int64_t laneCount() const { return int64_t(Vectors) * Lanes; }
};

/// Cuts the results of a nest into blocks of RowCount by Vectors * Lanes, and
/// runs the loops that make one result, its first child, for a whole block at
/// once. Results stay in registers throughout. A second child fills the packs.
struct JammedNest {
  /// An Instance of a child, which stands for the block's corner.
  struct Leaf {
    std::shared_ptr<const Statement> Stmt;
    Direction RowStep, LaneStep;
    /// The counters at the corner, with zero for those of the inner loops.
    llvm::SmallVector<isl::aff, 4> Corner;
    /// { [x] }: how many steps from the counters, named as in Counters, the
    /// lanes are that have an instance. Null if all lanes have one.
    isl::set Lanes;
    /// The result that each access stands for.
    std::map<OpId, unsigned> Results;
    /// The innermost counter, if a step of it is the same to some loads as a
    /// step to the next row, and those loads.
    std::optional<unsigned> Window;
    llvm::SmallVector<OpId, 1> Sliding;
    /// Values that are the same for all rows and repeats.
    llvm::SmallVector<OpId, 2> Packs;
    /// { [x] } for each counter of an inner loop, over the whole region.
    std::map<unsigned, isl::set> InnerCounters;
  };
  struct Result {
    unsigned Leaf = 0;
    OpId Store = 0;
    bool IsLoaded = false, IsStored = false;
  };

  /// A sliding window runs so many steps at a time, for as long as it can.
  static constexpr unsigned UnrolledSteps[] = {5, 3};

  unsigned RowCount = 1, Vectors = 1, Lanes = 1;
  /// The loops outside the packs, and those that share them.
  llvm::SmallVector<Loop, 0> Outer, Repeats;
  std::string FirstRow;
  Box LaneBox;
  llvm::SmallVector<std::string, 8> Counters;
  /// { [x] }
  isl::set AllRows, AllLanes;
  /// { [x] }: from the corner on, the rows and lanes whose successor may have
  /// other instances.
  isl::set RowBreaks, LaneBreaks;
  /// The first is of the statement with the most instances.
  std::vector<Leaf> Leaves;
  llvm::SmallVector<Result, 2> Results;
  /// From a block to the one whose data it prefetches, for the first leaf.
  Direction Ahead;
  /// The most bytes that packs may take, and what they should. Zero without.
  uint64_t PackLimit = 0, PackTarget = 0;

  int64_t laneCount() const { return int64_t(Vectors) * Lanes; }
};

/// What the cost model assumes of one execution of a nest, at nominal sizes.
struct Estimate {
  double Trips = 1;
  double CacheLines = 0;
  /// Of leaves and register tiles, with all data in the nearest cache.
  double Cycles = 0;
};

struct Nest {
  std::variant<Sequence, Loop, SourceLoop, Team, Buffer, VectorLoop, Instance,
               RegisterTile, JammedNest, TimeTiles, Core>
      Node;
  /// What runs here, for given values of the enclosing loops' parameters.
  std::vector<Piece> Pieces;
  std::vector<Nest> Children;
  Estimate Cost;

  template <typename Kind> const Kind *as() const {
    return std::get_if<Kind>(&Node);
  }
  /// Whether it is a kernel that runs blocks of results from registers.
  bool isBlocked() const { return as<RegisterTile>() || as<JammedNest>(); }
  /// Whether \p Test holds for this nest or for one inside it.
  bool contains(llvm::function_ref<bool(const Nest &)> Test) const;
};

/// The new loops pay off if the parameters are Suitable, and the products add
/// up to Minimum. A negative factor counts as zero. What is absent holds.
struct SizeTest {
  std::vector<llvm::SmallVector<isl::pw_aff, 4>> Products;
  uint64_t Minimum = 0;
  isl::set Suitable;
  /// Whether they gain nothing without a second thread.
  bool NeedsThreads = false;
};

/// Memory that the new code allocates, and the arrays that take turns in it.
/// Their bases, and those of their strides that are not constant, are internal.
struct Slot {
  struct Tenant {
    ArrayId Array = 0;
    /// { [x] } for each subscript.
    llvm::SmallVector<isl::set, 3> Subscripts;
  };
  llvm::SmallVector<Tenant, 1> Tenants;
  /// Whether each thread of a team has its own.
  bool IsPrivate = false;
};

struct Plan {
  Scop Source;
  Nest Root;
  SizeTest Size;
  std::vector<Slot> Slots;
  /// For the trace, and for the remark.
  std::string TilingName, Summary;
  /// Requests that were not met, and why.
  std::vector<std::string> Notes;
  bool Allocates = false, Forks = false;
};

void print(llvm::raw_ostream &OS, const Plan &P);

} // namespace poly

#endif
