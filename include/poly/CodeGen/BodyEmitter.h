//===- BodyEmitter.h - One instance, or a vector of them --------*- C++ -*-===//

#ifndef POLY_CODEGEN_BODYEMITTER_H
#define POLY_CODEGEN_BODYEMITTER_H

#include "poly/CodeGen/Frame.h"

namespace poly {

/// A direction in which instances are gathered into vectors.
struct LaneAxis {
  LaneAxis(const Scop &S, const Statement &Stmt, Direction Step)
      : Step(std::move(Step)), Motions(motionAlong(S, Stmt, this->Step)) {}

  Direction Step;
  std::vector<Motion> Motions;
};

/// Width consecutive instances along an axis.
struct Lanes {
  const LaneAxis *Along = nullptr;
  unsigned Width = 1;
  /// The lanes that exist, which may be none. Absent if all do.
  std::optional<Interval> Active;
  /// Places of instances that exist and are not none, if these are known. They
  /// may lie outside the vector. Strided loads of missing lanes go there.
  std::optional<Interval> Safe;
  /// Whether it is common for all lanes to exist even so.
  bool IsOftenWhole = false;
};

/// Emits the ops of a statement when they are asked for, each at most once. A
/// value that is the same in all lanes stays a scalar.
class BodyEmitter {
public:
  /// Gives the value of an op, or null to have it emitted as usual.
  using Supplier = std::function<llvm::Value *(OpId)>;
  /// Takes a store's value and guard, or gives false to have it stored.
  using Consumer = llvm::function_ref<bool(OpId, llvm::Value *, llvm::Value *)>;

  /// \p Counters are those of the first lane.
  BodyEmitter(Frame &F, const loopir::Body &What,
              llvm::ArrayRef<llvm::Value *> Counters, Lanes Shape = {},
              Supplier Supply = nullptr);

  /// Emits all effects: the calls that may set errno, and then the stores.
  void run(Consumer Consume = nullptr);

  llvm::Value *value(OpId Id);
  /// Access the element of op \p Id under \p Guard, which may be null, in
  /// place of the op's own guard.
  llvm::Value *load(OpId Id, llvm::Value *Guard);
  void store(OpId Id, llvm::Value *Stored, llvm::Value *Guard);
  /// What a transposable load gives at this step along the depth and at those
  /// that follow, one step for each lane.
  llvm::SmallVector<llvm::Value *, 8> loadSquare(OpId Id);
  void storeSquare(OpId Id, llvm::SmallVector<llvm::Value *, 8> Square);
  /// \p Into, with one lane loaded as op \p Id would load it.
  llvm::Value *loadLane(OpId Id, unsigned Lane, llvm::Value *Into);
  llvm::Value *address(OpId Id) { return addressAt(Id, F.constant(0)); }

  /// The lanes that exist and pass \p Guard, or null if that is all of them.
  llvm::Value *mask(llvm::Value *Guard);
  /// \p V in every lane, unless it is a vector already.
  llvm::Value *widen(llvm::Value *V);
  llvm::Type *widen(llvm::Type *Ty) const;

private:
  /// A full vector from a few adjacent ones, or null if its path allows none.
  llvm::Value *loadResampled(OpId Id);
  llvm::Value *compute(OpId Id);
  llvm::Value *computeCall(OpId Id, llvm::SmallVectorImpl<llvm::Value *> &Args,
                           bool IsWide);
  // MathCalls.cpp. A mask may be null.
  llvm::Value *callScalar(OpId Id, llvm::ArrayRef<llvm::Value *> Args,
                          llvm::ArrayRef<llvm::Value *> At);
  llvm::Value *callForEachLane(OpId Id, llvm::ArrayRef<llvm::Value *> Args,
                               llvm::Value *Mask);
  llvm::Value *callVariant(OpId Id, const llvm::VecDesc &Variant,
                           llvm::ArrayRef<llvm::Value *> Args,
                           llvm::Value *Mask);

  llvm::Value *guardOf(const Op &O);
  bool isWide(const llvm::Value *V) const;
  Motion::Walk pathOf(OpId Id) const;
  llvm::Value *laneNumbers();
  /// \p Lane is a number of steps, or a vector of them.
  llvm::Value *indexAt(const loopir::Expr &E, llvm::Value *Lane);
  llvm::Value *addressAt(OpId Id, llvm::Value *Lane,
                         llvm::Value *Mask = nullptr);
  llvm::Value *safeAddress(OpId Id, unsigned Lane);
  llvm::Value *marked(llvm::Value *Access, const Op &O);

  Frame &F;
  const loopir::Body &What;
  const Statement &Stmt;
  llvm::SmallVector<llvm::Value *, 4> Counters;
  Lanes Shape;
  Supplier Supply;
  std::vector<llvm::Value *> Values;
};

/// Runs \p Body over \p Steps in full vectors, and over the rest in one masked
/// vector or else one by one.
void forVectors(Frame &F, Interval Steps, const LaneAxis &Along, unsigned Width,
                bool MasksTail,
                llvm::function_ref<void(llvm::Value *, const Lanes &)> Body);

/// Whether the processor can mask every contiguous access of \p Stmt.
bool canMask(const Machine &M, const Statement &Stmt, const LaneAxis &Along);

/// Whether a load is worth doing once, before a loop along which it is still.
bool isPlainLoad(const Op &O);

} // namespace poly

#endif
