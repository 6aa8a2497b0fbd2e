//===- LoopIR.h - Loops with explicit bounds --------------------*- C++ -*-===//
//
// What a plan becomes once isl has turned its sets into expressions. The names
// in those are inputs, the parameters of enclosing loops, and isl's iterators.
//
//===----------------------------------------------------------------------===//

#ifndef POLY_CODEGEN_LOOPIR_H
#define POLY_CODEGEN_LOOPIR_H

#include "poly/Transform/Plan.h"

namespace poly::loopir {

using Expr = isl::ast_expr;
using Exprs = llvm::SmallVector<Expr, 3>;

/// The integers from the lowest to the highest of several spans.
struct Range {
  /// Holds nothing if a condition is negative.
  struct Span {
    Exprs Conditions, Lower, Upper;
  };
  llvm::SmallVector<Span, 1> Spans;
};

/// \p Values is { [x] }.
Range lowerRange(const Scop &S, const isl::set &Values);
/// Where all \p Constraints are at least zero. They involve no other dimension
/// than \p Position, and none in a division.
Range::Span lowerSpan(llvm::ArrayRef<isl::aff> Constraints,
                      unsigned Position = 0);

std::string counterName(unsigned Counter);

/// A statement whose affine functions are expressions of its counters' names.
struct Body {
  std::shared_ptr<const Statement> Stmt;
  /// For each op, its Affine value or its subscripts. Computed ones are null.
  std::vector<Exprs> Indices;
  /// Set while its full vectors prefetch, or store past the caches.
  const Streaming *Streams = nullptr;
};

struct Block {};

/// The second child, if any, runs where the condition fails.
struct If {
  Expr Condition;
};

struct For {
  std::string Iterator;
  Expr First, Last, Step;
};

struct Run {
  Body What;
  Exprs Counters;
};

/// A For of step one around a Run.
struct VectorFor {
  For Header;
  Run Each;
  VectorLoop Shape;
};

struct Tiles {
  Range Values;
  Box Tile;
  int64_t Granule = 1;
  std::optional<Range> Room;
  std::optional<Expr> Narrowest;
  std::string Phase;
};

struct Strips {
  const SourceLoop *Shape = nullptr;
  Range Values;
  /// Of its segment.
  std::optional<Body> Bounds;
};

/// Where each thread's own scratch memory holds its copy.
struct Partial {
  const PartialResults *Shape = nullptr;
  Exprs Origins;
  uint64_t Offset = 0;
};

struct Fork {
  Tiles Dealt;
  std::optional<Tiles> Pipelined;
  Team::Load Balance = Team::Load::Even;
  llvm::SmallVector<Range, 3> Work;
  int64_t Grain = 1;
  llvm::SmallVector<Tiles, 0> Collapsed;
  llvm::SmallVector<Partial, 0> Partials;
};

/// The ranges stand for the sets of Shape's sides, and of its borders.
struct Peel {
  const Core *Shape = nullptr;
  std::vector<Range> Filled;
  std::vector<std::vector<Range>> Borders;
};

/// A Local array: on the stack if it is one element, or else at an offset in
/// the scratch memory of the thread that declares it.
struct Declare {
  ArrayId Array = 0;
  llvm::SmallVector<int64_t, 3> Strides;
  uint64_t Offset = 0;
};

/// Where a value of a register tile is packed.
struct Pack {
  OpId Value = 0;
  uint64_t Offset = 0;
  /// In bytes. The index is a row, or a panel of lanes.
  int64_t DepthStride = 0, IndexStride = 0;
};

/// The ranges stand for the sets of the same names in Shape.
struct Blocks {
  const RegisterTile *Shape = nullptr;
  Body What;
  Exprs Counters;
  Range AllDepths, AllRows, AllLanes, LanesOfRows, DepthsOfBlock;
  Range KernelRows, KernelLanes, KernelLanesOfRow, Rectangular, Blocked;
  llvm::SmallVector<Pack, 2> LanePacks, RowPacks;
  /// What is packed so far: one record for the rows, then one for each panel.
  static constexpr int64_t RecordBytes = 4 * sizeof(int64_t);
  uint64_t RecordsOffset = 0;
  int64_t Records = 0;
  llvm::SmallVector<Tiles, 0> Repeats;
  std::vector<Body> Prologue, Epilogue;
  std::map<unsigned, Range> Updates;
};

/// The same for a jammed nest.
struct Jam {
  struct Leaf {
    Body What;
    Exprs Corner;
    std::optional<Range> Lanes;
    std::map<unsigned, Range> InnerCounters;
  };

  const JammedNest *Shape = nullptr;
  llvm::SmallVector<Tiles, 0> Outer, Repeats;
  Range AllRows, AllLanes, RowBreaks, LaneBreaks;
  std::vector<Leaf> Leaves;
  uint64_t PackOffset = 0;
};

struct Code {
  std::variant<Block, If, For, Strips, Run, VectorFor, Tiles, Fork, Peel,
               Declare, Blocks, Jam>
      Node;
  std::vector<Code> Children;
};

/// Refers to the plan that it was made from.
struct Program {
  Code Root;
  /// Scratch memory outside of teams, and for each thread inside them.
  uint64_t SharedBytes = 0, PrivateBytes = 0;
  /// The values of each subscript of each Shadow.
  std::map<ArrayId, llvm::SmallVector<Range, 3>> Shadows;
  llvm::ArrayRef<Slot> Slots;
};

/// The result is meaningless if the caller's Budget fails.
Program lower(const Plan &P);

void print(llvm::raw_ostream &OS, const Scop &S, const Program &Loops);

} // namespace poly::loopir

#endif
