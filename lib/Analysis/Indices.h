//===- Indices.h - Integers and addresses as polynomials --------*- C++ -*-===//
//
// ScalarEvolution answers for all runs of a function. Poly needs answers for
// the runs that its guard lets through: where no index wraps, no side exit is
// taken, no loop is empty, and no bound is overwritten. So this evaluator takes
// the optimistic reading of each instruction, and notes what that assumes.
//
//===----------------------------------------------------------------------===//

#ifndef POLY_LIB_ANALYSIS_INDICES_H
#define POLY_LIB_ANALYSIS_INDICES_H

#include "Records.h"

#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Operator.h"

namespace poly::model {

/// A polynomial that equals a value modulo two to the value's width.
struct Index {
  Polynomial Value;
  /// Whether it also equals the sign extension, modulo 2^64.
  bool IsExtended = true;
};

/// Whether \p Ty is an address or an integer of at most 64 bits.
bool isIndexType(const llvm::Type *Ty);

/// Assumptions are made for the place where a value is used, because LLVM
/// computes many values early, also in iterations that do not use them.
class Indices {
public:
  explicit Indices(Nest &N) : N(N), Symbols(N.Symbols) {}

  // Indices.cpp
  Index evaluate(llvm::Value *V, Place &At);
  /// The value as a signed number, unless it depends on data.
  std::optional<Polynomial> exact(llvm::Value *V, Place &At);
  /// \p V, of any type, if the guard can compute it with no new assumption.
  std::optional<Polynomial> fixed(llvm::Value *V);
  /// \p P / \p Divisor, assuming that nothing remains.
  std::optional<Polynomial> divideExactly(const Polynomial &P, int64_t Divisor,
                                          Place &At);

  // Conditions.cpp
  /// Where the i1 \p V is true, or null if that depends on data. A loop's
  /// bounds are assumed not to be negative when compared as unsigned.
  isl::set condition(llvm::Value *V, Place &At, bool IsBound = false);
  /// Assumes that \p V equals \p Truth. Fails if that depends on data.
  bool assume(llvm::Value *V, bool Truth, Place &At, llvm::StringRef Failure);

  // Folding.cpp
  /// The latch's \p Condition in a folded loop, as that of its columns. Null
  /// unless the loop ends after exactly its rows times its columns.
  isl::set endOfRow(llvm::Value *Condition, Place &At);

  // Inductions.cpp
  /// The first counter value that makes \p L's subscripts plainest.
  Polynomial naturalStart(const Level &L);
  /// Checks the guesses about \p L's phis, once its body has been seen.
  void confirmSteps(const Level &L);
  /// Whether \p Phi is better computed from the counters than carried.
  bool isInduction(llvm::PHINode &Phi);

  /// Whether \p V is computed from inductions and fixed values alone.
  bool isIndex(llvm::Value *V, unsigned Steps = 6);

  // Hoisting.cpp
  /// Whether memory has not changed since \p Load, which precedes the region.
  bool isCurrentOnEntry(const llvm::LoadInst &Load);

  // Swaps.cpp
  /// Looks for descriptors that the outermost loop \p L moves about.
  void followRecords(const Level &L);
  /// Whether \p I moves such a descriptor, or reads what was moved.
  bool isMoved(const llvm::Instruction &I) const {
    return Moved && Moved->accountsFor(I);
  }
  int64_t bytesMovedBy(const llvm::Instruction &I) const;
  /// What \p Call finds at \p Offset in one of its descriptors.
  std::optional<Polynomial> field(llvm::CallBase &Call, unsigned Argument,
                                  int64_t Offset, llvm::Type *Ty);
  /// Has the descriptors read before the new version, and written after it.
  void settleRecords();

  // Lists.cpp
  /// Whether \p P has data, and all of it is in lists that the guard can read.
  bool isListed(const Polynomial &P);
  /// As assume(), for a test of what such lists hold.
  bool assumeOfLists(llvm::Value *V, bool Truth, Place &At);

  // Segments.cpp
  /// Sets \p L's Listed and First, if its bounds are read from lists.
  void findSegment(Level &L);
  /// Where \p Latch of such a loop goes to its first successor, or null.
  isl::set segmentExit(llvm::BranchInst &Latch, Place &At);

private:
  Index evaluateInstruction(llvm::Instruction &I, Place &At);
  std::optional<Index> arithmetic(llvm::Instruction &I, Place &At);
  std::optional<Index> address(llvm::GEPOperator &GEP, Place &At);
  std::optional<Index> conversion(llvm::CastInst &Cast, Place &At);
  std::optional<Index> division(llvm::Instruction &I, Place &At);
  std::optional<Index> bitwise(llvm::Instruction &I, Place &At);
  std::optional<Index> extremum(llvm::IntrinsicInst &Call, Place &At);
  std::optional<Index> fullChunk(llvm::Value *Length, llvm::Value *Left,
                                 Place &At);
  std::optional<Index> select(llvm::SelectInst &Select, Place &At);
  Index opaque(llvm::Instruction &I, Place &At);
  std::optional<Polynomial> fit(const Index &X, unsigned Bits, Place &At);
  std::optional<Polynomial> nonNegative(llvm::Value *V, Place &At);
  std::optional<Polynomial> floorQuotient(const Polynomial &P, int64_t Divisor,
                                          Place &At);
  /// Each case holds on its set, and together they cover \p At.
  std::optional<Index> cases(llvm::ArrayRef<std::pair<isl::set, Index>> Cases,
                             Place &At);
  bool isZeroOn(Polynomial P, const isl::set &Domain);
  /// \p Then or \p Else, as the data in \p Condition decides.
  std::optional<Index> byData(llvm::Value *Condition, const Index &Then,
                              const Index &Else);
  std::optional<Index> ordering(llvm::CmpIntrinsic &Compare, Place &At);
  Polynomial function(const isl::pw_aff &F, double Magnitude, Place &At);

  /// The two sides of a comparison, as numbers.
  std::optional<std::pair<Polynomial, Polynomial>>
  sides(llvm::ICmpInst &Compare, Place &At);
  isl::set carriedFlag(llvm::PHINode &Phi, Place &At, bool IsBound);
  isl::set comparison(llvm::ICmpInst &Compare, Place &At, bool IsBound);
  isl::set solve(Polynomial P, bool IsEquation, Place &At);
  bool assumeComparison(llvm::ICmpInst &Compare, bool Truth, Place &At,
                        llvm::StringRef Failure);

  std::optional<Index> merge(llvm::PHINode &Phi, llvm::ArrayRef<Edge *> Edges,
                             Place &At);
  std::optional<Index> induction(llvm::PHINode &Phi);
  std::optional<Polynomial> guessStep(llvm::PHINode &Phi);
  void confirmStep(llvm::PHINode &Phi);

  std::optional<Index> rotation(llvm::PHINode &Phi);
  std::optional<Index> inTurn(llvm::SmallVector<Polynomial> Buffers,
                              const Level &L);
  std::optional<Index> onEntry(Records::Slot From, llvm::Type *Ty);
  std::optional<Index> valueWith(std::optional<Records::History> H,
                                 llvm::Type *Ty);
  int64_t addWriteBack(Records::Slot First, int64_t Room);
  void hoistCell(Records::Slot First, llvm::Type *Ty);

  std::optional<Index> load(llvm::LoadInst &Load, Place &At);
  std::optional<Polynomial> commonField(const Polynomial &Address) const;
  /// \p P with a difference of addresses as one number.
  Polynomial withoutAddresses(const Polynomial &P);

  std::optional<ListEntry> findEntry(llvm::Value *V);
  std::optional<ListEntry> carriedEntry(llvm::PHINode &Phi);
  std::optional<ListEntry> entryAt(llvm::LoadInst &Load,
                                   const Polynomial &Address);
  /// The bound of a loop that \p I loads again.
  std::optional<Index> reloadedBound(llvm::Instruction &I);
  /// \p I, an extension or a shift of \p X, if lists make it a plain index.
  std::optional<Index> ofLists(llvm::Instruction &I, const Index &X, Place &At);
  std::optional<std::pair<Polynomial, Polynomial>>
  listedSides(llvm::ICmpInst &Compare, Place &At);
  std::optional<Polynomial> countFrom(const Edge &Test, const llvm::Loop &L);

  struct Induction {
    Index Value;
    Polynomial Step;
    bool IsConfirmed = false;
  };

  Nest &N;
  SymbolTable &Symbols;
  llvm::DenseMap<std::pair<llvm::Value *, Place *>, Index> Evaluated;
  llvm::DenseMap<llvm::Value *, std::optional<Polynomial>> Fixed;
  llvm::MapVector<llvm::PHINode *, Induction> Inductions;
  std::optional<Records> Moved;
  /// The fields of records whose first values are used.
  llvm::SmallVector<std::pair<Records::Slot, llvm::Type *>> Cells;
  unsigned Recursion = 0;
  bool ComparesLists = false;
};

} // namespace poly::model

#endif
