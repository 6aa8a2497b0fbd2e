//===- Frame.h - One generated function as it is written --------*- C++ -*-===//

#ifndef POLY_CODEGEN_FRAME_H
#define POLY_CODEGEN_FRAME_H

#include "poly/CodeGen/LoopIR.h"
#include "poly/Support/Machine.h"

#include "llvm/ADT/StringMap.h"
#include "llvm/Analysis/InstSimplifyFolder.h"
#include "llvm/IR/IRBuilder.h"

namespace poly {

/// What the functions of one region share.
struct Unit {
  const Scop &S;
  const Machine &M;
  const loopir::Program &Loops;
  llvm::Function &Original;
  /// Everything added to the module, the entry first.
  llvm::SmallVector<llvm::Function *, 4> Functions;
  /// The scope of each array and then of the packs, and all others beside it.
  llvm::SmallVector<std::pair<llvm::MDNode *, llvm::MDNode *>> AliasScopes;
  std::map<ArrayId, llvm::SmallVector<int64_t, 3>> LocalStrides;

  /// An internal function for the original's processor.
  llvm::Function *addFunction(llvm::FunctionType *Ty,
                              const llvm::Twine &Suffix);
  /// One that takes the Scop's inputs, and returns a Ran.
  llvm::Function *addEntry(const llvm::Twine &Suffix);
  /// The guard has shown that an array that is written overlaps no other.
  /// Scopes say so without `noalias`, which would also rule out other threads.
  void declareAliasScopes();
  /// Removes all functions from the module again.
  void discard();
};

/// The integers from First to Last, which may be none.
struct Interval {
  llvm::Value *First = nullptr, *Last = nullptr;
};

class Frame {
public:
  /// Names that are not the Scop's begin with an underscore.
  static constexpr llvm::StringLiteral Scratch = "_scratch";

  Frame(Unit &U, llvm::Function *F);
  /// Names the arguments of an entry.
  void bindInputs();

  /// Gives names their values while it lives.
  class Scope {
  public:
    explicit Scope(Frame &F) : F(F) {}
    Scope(const Scope &) = delete;
    ~Scope();

    void bind(llvm::StringRef Name, llvm::Value *V);
    void bind(const Box &Tile, Interval Ends);

  private:
    Frame &F;
    llvm::SmallVector<std::pair<std::string, llvm::Value *>, 4> Hidden;
  };

  llvm::Value *constant(int64_t Value) { return B.getInt64(Value); }
  llvm::Value *plus(llvm::Value *V, int64_t Offset);
  llvm::Value *min(llvm::Value *Left, llvm::Value *Right);
  llvm::Value *max(llvm::Value *Left, llvm::Value *Right);
  llvm::Value *clamp(llvm::Value *V, Interval Limits);
  /// For a dividend of at least zero.
  llvm::Value *divideUp(llvm::Value *Dividend, llvm::Value *Divisor);
  llvm::Value *holdsAny(Interval I) { return B.CreateICmpSLE(I.First, I.Last); }
  llvm::Value *length(Interval I);
  llvm::Value *index(const loopir::Expr &E);
  Interval range(const loopir::Range &R);

  using Emit = llvm::function_ref<void()>;
  void ifThen(llvm::Value *Condition, Emit Then, Emit Else = nullptr,
              bool IsRare = false);
  /// The result of \p Then, or zero if \p Condition, which may be null, fails.
  llvm::Value *valueIf(llvm::Value *Condition,
                       llvm::function_ref<llvm::Value *()> Then);
  /// Gives the first value that it did not run for.
  llvm::Value *forEach(Interval Values, llvm::Value *Step,
                       llvm::function_ref<void(llvm::Value *)> Body);
  /// The same for a loop that LLVM may unroll or vectorize like the original.
  void forEachAsWritten(Interval Values, llvm::Value *Step,
                        llvm::function_ref<void(llvm::Value *)> Body);
  /// Runs \p Body until it gives false.
  void repeat(llvm::function_ref<llvm::Value *()> Body);

  /// A stack slot, which becomes a register unless its address is passed on.
  llvm::Value *variable(llvm::Type *Ty, llvm::Value *Initial = nullptr);
  llvm::Value *read(llvm::Value *Variable);
  /// Asks the first or second cache for the lines \p Skip bytes past \p
  /// Pointer.
  void prefetch(unsigned Cache, llvm::Value *Pointer, uint64_t Skip = 0,
                uint64_t Bytes = 1);
  llvm::Value *scratch(uint64_t Offset);
  llvm::CallInst *call(llvm::StringRef Name, llvm::Type *Result,
                       llvm::ArrayRef<llvm::Value *> Arguments = {});
  /// Records that \p Access touches only \p Array, or without one only packs.
  void markAccess(llvm::Value *Access, std::optional<ArrayId> Array);
  void locate(const llvm::DebugLoc &Where);

  Unit &U;
  llvm::Function *Fn;
  llvm::IRBuilder<llvm::InstSimplifyFolder> B;
  llvm::StringMap<llvm::Value *> Names;
  /// An i1 variable: whether a square root in this function was of a negative.
  llvm::Value *SawDomainError = nullptr;

private:
  llvm::BasicBlock *block(llvm::StringRef Name);
  void markFinished(llvm::Instruction *Latch);
};

} // namespace poly

#endif
