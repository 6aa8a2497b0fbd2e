//===- Guard.h - The checks before a new version ----------------*- C++ -*-===//

#ifndef POLY_CODEGEN_GUARD_H
#define POLY_CODEGEN_GUARD_H

#include "poly/Analysis/BuildScop.h"
#include "poly/Transform/Plan.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/IR/IRBuilder.h"

namespace poly {

/// Emits a chain of tests, each of which runs only if those before it held, and
/// the values that they and the new version need. Where a test fails, control
/// goes to the block that OnFailure gives for its reason.
class Guard {
public:
  using FailureHandler =
      llvm::function_ref<llvm::BasicBlock *(llvm::StringRef)>;

  Guard(llvm::IRBuilderBase &B, const Bindings &Ties, FailureHandler OnFailure)
      : B(B), Symbols(Ties.Symbols), Assumed(Ties.Assumed),
        OnFailure(OnFailure), IsChecked(Assumed.Checks.size()),
        Fits(B.getTrue()) {}

  /// The size test comes first, and the scans of tables last.
  void emit(const SizeTest &Size);

  /// The fixed \p P, truncated to \p Ty. This may add tests.
  llvm::Value *valueOf(const Polynomial &P, llvm::Type *Ty);

  /// Goes on only if \p Holds, and if no arithmetic so far has overflowed.
  void test(llvm::Value *Holds, llvm::StringRef Failure);

  /// Frees what the tests have allocated, at the builder's place.
  void release();

private:
  struct Range {
    llvm::Value *Min, *Max;
  };
  /// A footprint's bytes, or those of one of its rows. End is excluded.
  struct Extent {
    llvm::Value *Begin, *End;
  };
  struct Box {
    llvm::SmallVector<llvm::Value *, 3> Strides;
    llvm::SmallVector<Range, 3> Subscripts;
    /// From the base, or from the start of a row.
    Extent Offsets;
    /// Null until the box is known.
    llvm::Value *IsEmpty = nullptr;
  };

  // GuardValues.cpp
  llvm::Value *symbol(SymbolId Id);
  llvm::Value *emitSymbol(SymbolId Id);
  llvm::Value *hoistedLoad(SymbolId Id);
  llvm::Value *allocate(SymbolId Id);
  llvm::Value *copy(const Symbol &S);
  llvm::Value *expression(const isl::ast_expr &Expr,
                          llvm::ArrayRef<std::string> Parameters,
                          bool IsCondition);
  llvm::Value *function(const isl::pw_aff &F);
  /// As an i64. If \p MustFit, the next test fails on overflow.
  llvm::Value *number(const Polynomial &P, bool MustFit = true);
  llvm::Value *add(llvm::Value *A, llvm::Value *C);
  llvm::Value *subtract(llvm::Value *A, llvm::Value *C);
  llvm::Value *multiply(llvm::Value *A, llvm::Value *C);
  llvm::Value *checked(llvm::Intrinsic::ID Operation, llvm::Value *A,
                       llvm::Value *C);
  bool isAvailable(const Polynomial &P) const;

  // Guard.cpp
  llvm::Value *work(const SizeTest &Size);
  Range scaled(llvm::Value *Factor, Range Values);
  void emitCheck(unsigned Number);
  void emitChecksBefore(Order Position);

  // GuardOverlap.cpp
  Box boxOf(const model::Footprint &F);
  llvm::Value *isInjective(const model::Footprint &F, const Box &Its);
  llvm::Value *areDisjoint(unsigned First, unsigned Second);
  /// Tests what is still untested, but only with \p MayScan what needs a scan.
  void testOverlaps(bool MayScan);
  llvm::Value *countRows();
  void forEach(Range Values, llvm::function_ref<void(llvm::Value *)> Body);
  void testUniform(const model::UniformField &Field);
  void testRows();

  // GuardScans.cpp
  llvm::Value *extreme(SymbolId Id);
  void scan(const model::Scan &Pass);

  llvm::IRBuilderBase &B;
  const SymbolTable &Symbols;
  const model::Assumptions &Assumed;
  FailureHandler OnFailure;
  llvm::DenseMap<SymbolId, llvm::Value *> Values, Scanned;
  std::map<std::pair<Polynomial, bool>, llvm::Value *> Numbers;
  /// For each allocation, a slot that is null until it has happened.
  llvm::SmallVector<llvm::Value *> Allocated;
  std::vector<Box> Boxes;
  std::vector<bool> IsChecked;
  /// Whether all numbers since the last test are in range.
  llvm::Value *Fits;
};

/// Whether a guard for \p Ties takes memory from the heap.
bool guardAllocates(const Bindings &Ties);

/// A stack slot in the entry block of the function that \p B is in.
llvm::AllocaInst *createSlot(llvm::IRBuilderBase &B, llvm::Type *Ty);

} // namespace poly

#endif
