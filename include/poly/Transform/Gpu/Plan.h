//===- Plan.h - A region as transfers and launches --------------*- C++ -*-===//
//
// The host runs a tree of loops whose leaves launch kernels. As in a plan for
// the CPU, every loop names its current value as an isl parameter.
//
//===----------------------------------------------------------------------===//

#ifndef POLY_TRANSFORM_GPU_PLAN_H
#define POLY_TRANSFORM_GPU_PLAN_H

#include "poly/Analysis/Footprints.h"
#include "poly/Analysis/Reductions.h"
#include "poly/Support/GpuAbi.h"
#include "poly/Support/Options.h"
#include "poly/Transform/Plan.h"

#include <array>

namespace poly::gpu {

/// A parameter, and the values that it takes, { [x] }, or a few more.
struct Dimension {
  std::string Name;
  isl::set Values;
};

/// Collapsed: one number counts through all their values, the last fastest.
using Dimensions = llvm::SmallVector<Dimension, 3>;

/// The instance of a statement that some parameters select.
struct Selected {
  std::shared_ptr<const Statement> Stmt;
  /// The parameter of each counter.
  llvm::SmallVector<std::string, 4> Counters;
  /// { : parameters }, given that each is among its Dimension's values.
  isl::set Exists;
};

/// Cuts { [x] }, from its first value on, into tiles of the box's full size.
struct TileLoop {
  isl::set Values;
  Box Tile;
};

/// Runs its children on the host.
struct HostLoop : TileLoop {};

/// One thread for each point, which runs the plain loops of Body.
struct PointKernel {
  Dimensions Threads;
  Nest Body;
};

/// Statements that the device cannot compute as the host does. The host runs
/// them between launches, on its pinned copies of the device's arrays.
struct HostStep {
  Nest Body;
  /// { Array[x] }: the elements that must come from the device, if any, and
  /// those that go back.
  std::map<ArrayId, isl::set> Fetched, Returned;
};

/// Blocks for each result. Their threads fold shares of the depth, and then
/// their partial results. A second launch folds those of several blocks.
struct ReductionKernel {
  Selected What;
  Dimensions Results, Depth;
  /// { : parameters }: whether the instance exists for some depth.
  isl::set HasResult;
  llvm::SmallVector<Reduction, 1> Folds;
};

/// A block updates a square of results along the depth, in order. Each thread
/// keeps a smaller square in registers, and the values that a whole row or lane
/// of results needs pass through shared memory.
struct ProductKernel {
  /// The values that are the same across the other side.
  struct Side {
    Dimensions Places;
    llvm::SmallVector<OpId, 2> Staged;
    /// Whether their loads are adjacent along the depth.
    bool RunsDeep = false;
  };
  /// The same product by matrix instructions, of these narrow values.
  struct Matrix {
    MatrixKind Kind;
    OpId OfRows, OfLanes;
  };

  /// A statement with one instance for each result, which it finds in its
  /// register.
  struct Companion {
    std::shared_ptr<const Statement> Stmt;
    /// Functions of the product's counters.
    llvm::SmallVector<isl::pw_aff, 4> Counters;
    llvm::SmallVector<OpId, 2> OnResult;
  };

  /// Whether it exists does not depend on the depth.
  Selected What;
  Dimensions Batch, Depth;
  Side Rows, Lanes;
  OpId Load = 0, Store = 0;
  /// The side of a thread's square.
  unsigned Square = 8;
  std::optional<Matrix> OnMatrixUnits;
  std::vector<Companion> Before, After;
  /// If not, no other kernel needs the results.
  bool IsInMemory = true;
};

/// One phase of split, hexagonal or diamond tiles. A block runs a tile, step by
/// step, and its threads share each sweep.
struct PhaseKernel {
  struct Sweep {
    Selected What;
    Dimensions Points;
  };

  /// The loops that the blocks share, and those that each runs, outermost
  /// first.
  llvm::SmallVector<TileLoop, 3> Blocks, Loops;
  std::vector<Sweep> Sweeps;
};

/// A whole time loop in time tiles. A block walks along the first axis of the
/// grid, and takes each plane through all stages of several steps while it is
/// in registers. Overlapped tiles both compute their halos, so a launch writes
/// to the twins of the arrays that it reads. Other tiles work in place.
struct StreamKernel {
  /// Plane, row and column. A grid of two dimensions has no rows, and one of
  /// one dimension no planes either.
  using Cell = std::array<int, 3>;
  using VersionId = unsigned;

  /// A box of cells. Its ends are defined for all parameters.
  struct Area {
    llvm::SmallVector<isl::pw_aff, 3> First, Last;
    /// A border or a point, which most blocks never meet.
    bool IsThin = false;
  };
  /// The grid in an array at constant leading subscripts.
  struct Field {
    ArrayId Array;
    llvm::SmallVector<int64_t, 1> Level;
    llvm::Type *Ty;
    VersionId Initial, Final;
    /// Places in Areas. If only a launch's own steps read what is written
    /// there, the field is scratch, and only the last launch stores it.
    llvm::SmallVector<unsigned, 2> Writers;
    bool IsScratch = false;
  };
  /// A field before or after a stage. When the walk is at plane z, plane
  /// z - Lag is made. It is then of age zero.
  struct Version {
    unsigned Field;
    int Lag = 0;
    /// The least age at which another thread reads it.
    std::optional<int> HaloAge;
  };
  struct Use {
    VersionId Version;
    Cell Offset;
  };
  /// One statement in one step.
  struct Stage {
    std::shared_ptr<const Statement> Stmt;
    /// Functions of the parameters StepName and cellName().
    llvm::SmallVector<isl::pw_aff, 4> Counters;
    unsigned Area, Step;
    int Lag = 0;
    /// For a load what it reads, unless it goes to memory. For a store what it
    /// replaces, and what it makes.
    std::map<OpId, Use> Uses;
    std::map<OpId, VersionId> Makes;
  };

  struct Span {
    int First = 0, Length = 0;
  };
  /// A tile along one dimension. Its spans count from its first cell.
  struct Profile {
    int FirstCell = 0;
    llvm::SmallVector<Span, 12> Stages;
    /// The cells whose values no other tile makes or uses in these steps.
    Span Core;
  };
  /// The tiles of one dimension, which run in one phase or in two.
  struct Cut {
    llvm::SmallVector<Profile, 2> Phases;
    /// To the next tile of the phase, and to the same tile of the next band.
    int Spacing = 0, Drift = 0;
  };

  /// A word has a bit for each lag below this.
  static constexpr int MaxLag = 32;
  static constexpr llvm::StringLiteral StepName = "_step";
  static std::string cellName(unsigned Dimension) {
    return "_cell" + std::to_string(Dimension);
  }
  /// The place in a Cell of a dimension of the grid.
  unsigned axisOf(unsigned Dimension) const {
    return Dimension + 1 == Rank ? 2 : Dimension;
  }

  isl::set Time;
  /// A tile spans so many Steps, and the next band starts Advance steps later.
  unsigned Rank = 0, Steps = 0, Advance = 0;
  /// One for each dimension, or none if the tiles overlap.
  llvm::SmallVector<Cut, 3> Cuts;
  /// Lower tiles for the steps that are left over, if there are any.
  std::shared_ptr<const StreamKernel> Rest;
  std::vector<Area> Areas;
  std::vector<Field> Fields;
  std::vector<Version> Versions;
  std::vector<Stage> Stages;
  /// The threads of a block, the cells of a thread, and the halos.
  Cell Threads{1, 1, 1}, Patch{1, 1, 1}, Before{}, After{};
  /// How many threads away a value may come from.
  Cell Reach{};
  /// Two copies in shared memory save one of a plane's two barriers.
  unsigned SharedCopies = 2;
  /// The planes of a tile that does not overlap.
  int Planes = 0;

  llvm::Type *typeOf(VersionId V) const { return Fields[Versions[V].Field].Ty; }
  /// What is stored of a scratch field, no block loads.
  bool needsTwin(ArrayId Array) const {
    return Cuts.empty() && llvm::any_of(Fields, [&](const Field &F) {
             return F.Array == Array && !F.Writers.empty() && !F.IsScratch;
           });
  }
  int tile(unsigned Axis) const { return Threads[Axis] * Patch[Axis]; }
  int interior(unsigned Axis) const {
    return Axis ? tile(Axis) - Before[Axis] - After[Axis] : Planes;
  }
  /// In shared memory each cell of the patch has a plane, with an element for
  /// each thread. Threads at the edge read garbage from the padding around it.
  int sharedPadding() const { return Reach[1] * Threads[2] + Reach[2]; }
  int sharedPlane() const {
    return Threads[1] * Threads[2] + 2 * sharedPadding();
  }
};

/// What the guard needs to foresee the time of a step. The counts are products
/// of the extents of sets { [x] }.
struct Load {
  llvm::SmallVector<isl::set, 3> Threads, Instances;
  Pace Speed;
};

struct Step {
  std::variant<Sequence, HostLoop, HostStep, PointKernel, ReductionKernel,
               ProductKernel, PhaseKernel, StreamKernel>
      Node;
  std::vector<Step> Children;
  /// Of this step and all inside it.
  std::optional<Load> Work;
  /// The elements of Local arrays that pass between the kernels inside.
  std::map<ArrayId, isl::set> Temporaries;
  /// Arrays that die in the region, and never leave this kernel's registers.
  llvm::SmallVector<ArrayId, 2> InRegisters;
  /// At nominal sizes.
  double Seconds = 0;

  template <typename Kind> const Kind *as() const {
    return std::get_if<Kind>(&Node);
  }
  /// Calls \p Visit for this step and all inside it.
  void walk(llvm::function_ref<void(const Step &)> Visit) const;
};

struct Plan {
  /// The device's arrays have the same subscripts, but dense storage that the
  /// run-time library places. Their bases and strides are further inputs.
  Scop Source, Device;
  /// For each array with a buffer on the device. Of a temporary only Possible
  /// holds anything.
  std::map<ArrayId, ArrayFootprint> Footprints;
  /// Temporaries that start as zeros.
  llvm::SmallVector<ArrayId, 2> Cleared;
  Step Root;
  /// A first test. The run-time library then weighs the copies and launches.
  SizeTest Size;
  Tiling Shape = Tiling::None;
  /// { : parameters }: where some time tile has two steps. Null without any.
  isl::set SpansSteps;
  bool UsesHost = false;
  std::string Summary;
  /// Requests that were not met, and why.
  std::vector<std::string> Notes;
};

void print(llvm::raw_ostream &OS, const Plan &P);

} // namespace poly::gpu

#endif
