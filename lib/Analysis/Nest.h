//===- Nest.h - What is known of a region so far ----------------*- C++ -*-===//
//
// The steps of buildScop() fill this in, in the order of the members.
//
//===----------------------------------------------------------------------===//

#ifndef POLY_LIB_ANALYSIS_NEST_H
#define POLY_LIB_ANALYSIS_NEST_H

#include "poly/Analysis/BuildScop.h"
#include "poly/Support/IslLoops.h"

#include "llvm/ADT/BitVector.h"
#include "llvm/ADT/MapVector.h"

#include <map>

namespace poly::model {

struct Block;
class Indices;
struct Edge;

/// The bounds of a loop that are read from lists.
struct ListedBounds {
  /// Its counter takes Count values from Start.
  Polynomial Start, Count;
  /// The edge that is taken just if Count is positive.
  const Edge *Test = nullptr;
  /// Whether the loop runs for all such entries of the lists.
  bool IsCertain = false;
  /// As in Segment.
  unsigned Number = 0;
  std::optional<unsigned> Row;

  Polynomial last() const { return Start + Count - 1; }
};

/// A loop that is taken for two, over rows and over the columns of each.
struct Fold {
  Polynomial Rows, Columns;
};

/// A loop, or the region itself at depth zero.
struct Level {
  const Level *Parent = nullptr;
  unsigned Depth = 0;
  /// Null for the region, and for the loops of a memset or memcpy.
  llvm::Loop *Source = nullptr;
  Block *Header = nullptr;
  /// The counter's first and last values, in terms of the outer counters.
  Polynomial First, Last;
  Order End = 0;
  bool IsComplete = false;
  /// If set, First and Last only enclose the counter's values.
  std::optional<ListedBounds> Listed;
  /// Set for the columns. The parent is then the rows of the same loop.
  std::optional<Fold> Folded;

  const Polynomial &start() const { return Listed ? Listed->Start : First; }
  const Level *ancestorAt(unsigned Wanted) const;
  bool contains(const Level *Inner) const {
    return Inner->Depth >= Depth && Inner->ancestorAt(Depth) == this;
  }
};

unsigned commonDepth(const Level *A, const Level *B);

/// The iterations in which some code runs, if data lets it.
struct Place {
  const Level *In = nullptr;
  /// { [counters] }, with no upper bound on loops that are not yet complete.
  isl::set Domain;
  /// Domain as it was before the loops around it were complete.
  isl::set Unbounded;

  unsigned depth() const { return In->Depth; }
};

/// An edge that may be taken. If it leaves loops, Where is outside them.
struct Edge {
  Block *From = nullptr;
  llvm::BasicBlock *To = nullptr;
  Place *Where = nullptr;
  /// It is taken where Decider runs and Condition equals OnTrue, or is
  /// one of the cases of From's switch that lead to To.
  Block *Decider = nullptr;
  llvm::Value *Condition = nullptr;
  bool OnTrue = true;

  bool dependsOnData() const { return Decider || Condition; }
};

/// A basic block that may run.
struct Block {
  llvm::BasicBlock *IR = nullptr;
  Place *Where = nullptr;
  llvm::SmallVector<Edge *, 2> Entries, Backedges;
  Block *Dominator = nullptr;
  /// The block whose entries say if data lets this one run. Null if it does.
  Block *Decider = nullptr;
  /// The blocks from which this one is reached without a backedge.
  llvm::BitVector Ancestors;
  unsigned Number = 0;
  /// Begin is on the entries, before the phis.
  Order Begin = 0, End = 0;

  bool isHeader() const { return Where->In->Header == this; }
  bool dominates(const Block *Other) const;
};

/// When something happens.
struct Point {
  Block *In = nullptr;
  Place *Where = nullptr;
  Order Position = 0;
  /// If set, it happens on this edge out of In.
  const Edge *On = nullptr;
  /// If set, earlier code counts even if it is on a path that avoids In.
  bool AfterAnyPath = false;
};

/// That a polynomial lies in a range, or is not zero, throughout a place.
struct Requirement {
  Polynomial Value;
  int64_t Min = INT64_MIN, Max = INT64_MAX;
  bool NonZero = false;
  Place *Where = nullptr;
  Order Position = 0;
  llvm::StringRef Failure;
};

/// That a place has no iteration in a set.
struct Exclusion {
  isl::set Forbidden;
  Place *Where = nullptr;
  llvm::StringRef Failure;
};

/// A load from a fixed address, or from a table of rows, done by the guard.
struct Hoist {
  /// The load, or what first touches a field of a descriptor that is moved.
  llvm::Instruction *Load = nullptr;
  llvm::Type *Ty = nullptr;
  Polynomial Address;
  Point At;
  /// Whether the address is valid even if the original does not get there.
  bool IsSafe = false;
  /// What the guard reads, for a table from the first entry that is used.
  std::optional<SymbolId> Value;
  /// Set for a field that must be the same in all entries.
  std::optional<Polynomial> Uniform;
  std::optional<int64_t> Subtrahend;
  /// Set, with no Value, for bytes that are written after the new version.
  bool IsWritten = false;
};

/// Memory that lives for one iteration.
struct ScratchUse {
  llvm::Instruction *By = nullptr;
  Polynomial Bytes;
};

/// An integer that the guard can find in a list.
struct ListEntry {
  /// An Entry symbol, and the affine value of the counter in it.
  Polynomial Entry, Subscript;
  llvm::LoadInst *Load = nullptr;
  Polynomial Address;
  /// Whether it bounds a loop. Then it is not negative.
  bool IsBound = false;
};

struct Element {
  ArrayId Array = 0;
  llvm::SmallVector<Polynomial, 3> Subscripts;
  /// Zero in a local array.
  Polynomial Address;

  bool operator==(const Element &Other) const {
    return Array == Other.Array && Subscripts == Other.Subscripts;
  }
};

/// A load or store of the source, or one that stands for a scalar.
struct Access {
  Point At;
  Element Target;
  llvm::Type *Ty = nullptr;
  llvm::Align Alignment;
  bool IsStore = false;
  /// What is loaded or stored. Null in a memcpy, whose store has a Source.
  llvm::Value *Value = nullptr;
  const Access *Source = nullptr;
  /// The source's pointer, if it has one.
  llvm::Value *Pointer = nullptr;
  llvm::DebugLoc Location;
  /// For the types that the source says it has.
  llvm::AAMDNodes Tags = llvm::AAMDNodes();
  /// A load through a select of two pointers reads Target if Condition is true,
  /// and else does Otherwise.
  llvm::Value *Condition = nullptr;
  const Access *Otherwise = nullptr;
  /// Set for a store of what the element already holds.
  bool IsRedundant = false;
};

/// An array before its base and strides become inputs.
struct Shape {
  std::string Name;
  Array::Storage Kind = Array::Storage::Strided;
  unsigned Rank = 0;
  uint64_t ElementBytes = 0;
  Polynomial Base;
  llvm::SmallVector<Polynomial, 3> Strides;
  /// The live-out that it holds, in place of a base.
  std::optional<unsigned> Slot;
  bool Dies = false;
  Array::Contents OnEntry = Array::Contents::Given;
  bool LacksMemory = false;
};

/// What earlier attempts have shown to be wrong about the optimistic guesses.
struct Corrections {
  /// The step of a header phi, or nothing if it is no induction variable.
  llvm::DenseMap<const llvm::PHINode *, std::optional<Polynomial>> Steps;
  llvm::SmallPtrSet<const llvm::Instruction *, 4> Overwritten;
  llvm::DenseMap<const llvm::Loop *, Fold> Folds;
  bool MayFold = true;
  /// For a field of a table's entries, the load that stands for all of them.
  std::map<Polynomial, Polynomial> Fields;
};

/// What the trace says when an assumption fails.
namespace failure {
constexpr llvm::StringLiteral Empty = "a loop is empty";
constexpr llvm::StringLiteral Wraps = "an index wraps around";
constexpr llvm::StringLiteral Exits = "the nest is left early";
constexpr llvm::StringLiteral Stride = "a stride is unusual";
constexpr llvm::StringLiteral Overlaps = "arrays overlap";
constexpr llvm::StringLiteral Changes = "a bound changes";
constexpr llvm::StringLiteral Reallocates = "an array is allocated anew";
} // namespace failure

class Nest {
public:
  Nest(const Region &R, RegionFinder &Finder, SymbolTable &Symbols,
       Corrections &Learned, isl::ctx Ctx);

  const Region &R;
  RegionFinder &Finder;
  SymbolTable &Symbols;
  Corrections &Learned;
  const llvm::DataLayout &Layout;
  isl::ctx Ctx;

  std::deque<Level> Levels;
  std::deque<Place> Places;
  std::deque<Edge> Edges;
  /// In order. The first stands for the code before the region, and the last
  /// for its exit.
  std::deque<Block> Blocks;
  llvm::DenseMap<const llvm::BasicBlock *, Block *> BlockOf;
  llvm::DenseMap<const llvm::Instruction *, Order> PositionOf;

  /// { : parameters }, all that is assumed of them so far.
  isl::set Context;
  /// The parts of Context, and what else is asked of fixed values.
  std::vector<Requirement> Requirements;
  std::vector<Exclusion> Exclusions;
  std::vector<Hoist> Hoists;
  /// The Data symbols that are known to come from lists.
  std::map<SymbolId, ListEntry> Lists;
  /// Symbols that are assumed to equal something else.
  std::map<SymbolId, Polynomial> Equals;

  std::vector<ScratchUse> Allocations;
  std::deque<Access> Accesses;
  std::vector<Shape> Shapes;
  /// The load that gives a load's or phi's value.
  llvm::DenseMap<const llvm::Value *, const Access *> LoadOf;
  std::vector<LiveOut> LiveOuts;
  std::vector<WriteBack> WriteBacks;

  /// Whether to assume unit strides where that is a toss-up, and if that was
  /// done.
  bool MayGuess = false, HasGuessed = false;
  /// See ModelledRegion.
  bool IsBold = false;
  /// The order that new assumptions get.
  Order Now = 0;
  /// The room between two instructions, for the stores of scalars.
  static constexpr Order Spacing = 1 << 12;

  Place &top() { return Places.front(); }
  Place &addPlace(const Level *In, const isl::set &Domain);
  /// The block that defines \p V, or null if that is not in the region.
  Block *definer(const llvm::Value *V) const;
  /// Those of the region that may run, in order.
  llvm::SmallVector<llvm::Instruction *> instructions() const;
  Point pointOf(const llvm::Instruction &I) const;
  /// The end of \p E, or for a backedge the end of the iteration.
  Point pointOn(const Edge &E, const Block &To) const;
  /// \p V, seen through phis that can have only one value.
  llvm::Value *resolve(llvm::Value *V) const;

  isl::set known(const Place &P) const {
    return P.Domain.intersect_params(Context);
  }
  isl::pw_aff affine(const Polynomial &P, const Place &At) const {
    return Symbols.affine(P, At.depth());
  }
  Polynomial withEquals(const Polynomial &P) const;
  void addEqual(SymbolId Id, const Polynomial &Value);
  /// Whether \p P is known to be at least zero throughout \p At.
  bool isNonNegative(const Polynomial &P, const Place &At) const;

  void require(const Polynomial &P, int64_t Min, int64_t Max, Place &At,
               llvm::StringRef Failure);
  /// Assumes that two fixed values are equal, so that one can stand for both.
  void equate(const Polynomial &A, const Polynomial &B,
              llvm::StringRef Failure);
  void exclude(const isl::set &Forbidden, Place &At, llvm::StringRef Failure);

  /// Gives up. Only the first reason is kept.
  void fail(const llvm::Twine &Reason, const llvm::DebugLoc &Where = {});
  /// Gives up on this attempt, after adding to Learned.
  void retry() { ShouldRetry = true; }
  bool shouldRetry() const { return ShouldRetry; }
  bool hasFailed() const;
  llvm::Error takeFailure();

private:
  std::optional<std::pair<std::string, llvm::DebugLoc>> Failure;
  bool ShouldRetry = false;
};

} // namespace poly::model

#endif
