//===- Symbols.h - What polynomials are made of -----------------*- C++ -*-===//

#ifndef POLY_ANALYSIS_SYMBOLS_H
#define POLY_ANALYSIS_SYMBOLS_H

#include "poly/Analysis/Polynomial.h"
#include "poly/Support/IslContext.h"

#include "llvm/ADT/StringMap.h"
#include "llvm/IR/Value.h"

#include <deque>

namespace poly {

/// A value that analysis does not break down further. In a polynomial, an
/// integer stands for its sign extension, and an i1 for zero or one.
struct Symbol {
  enum class Kind : uint8_t {
    /// Origin, which is defined before the region.
    Outside,
    /// What the address Operands[0] holds when the region begins. Origin has
    /// that value, if there is one.
    Load,
    /// The instruction Origin, applied to Operands.
    Copy,
    /// Operands[0]: a product, or a difference of addresses.
    Sum,
    /// Operands[0] / Operands[1], rounded down, for a positive divisor.
    Quotient,
    /// The address of a table that holds the pointers Operands.
    Table,
    /// Memory that the guard allocates once, in place of Origin.
    Scratch,
    /// A result of one of the guard's scans. Operands tell it from the others.
    Least,
    Greatest,
    /// In a scan, the Ty at Operands[0] + Operands[1] * the outermost counter.
    /// Operands[2] is one if it is unsigned.
    Entry,
    /// Function, of parameters and the outermost Depth counters.
    Function,
    /// The counter of the enclosing loop at Depth.
    Counter,
    /// The pointer in a table's entry, whose address is Operands[0].
    Row,
    /// Origin, which depends on data. Operands are its bounds, if known.
    Data
  };

  Kind K = Kind::Outside;
  llvm::Type *Ty = nullptr;
  llvm::Value *Origin = nullptr;
  llvm::SmallVector<Polynomial, 2> Operands;
  isl::pw_aff Function;
  /// How many loops it varies in. Zero if the guard can compute it.
  unsigned Depth = 0;
  /// A bound on Function's absolute value.
  double Magnitude = 0;
  /// Whether the guard must keep it within MaxParameter.
  bool IsBounded = false;
  std::string Name;
};

/// P = Offset + the sum of each Factor * Varying, where only Varying varies.
struct Factored {
  struct Product {
    Polynomial Factor, Varying;
  };
  Polynomial Offset;
  llvm::SmallVector<Product, 3> Products;
};

class SymbolTable {
public:
  /// The guard keeps counters within this.
  static constexpr int64_t MaxCounter = int64_t(1) << 42;
  /// The depth of a Data symbol.
  static constexpr unsigned Everywhere = ~0U;

  SymbolTable(isl::ctx Ctx, llvm::LLVMContext &Context);

  const Symbol &operator[](SymbolId Id) const { return Symbols[Id]; }
  unsigned size() const { return Symbols.size(); }
  SymbolId named(llvm::StringRef Name) const { return Names.lookup(Name); }

  /// These give the same symbol for the same arguments.
  Polynomial outside(llvm::Value *V);
  /// \p Value, if given, is the result of such a load before the region.
  Polynomial load(const Polynomial &Address, llvm::Type *Ty,
                  llvm::Value *Value = nullptr);
  Polynomial copy(llvm::Instruction &I, llvm::ArrayRef<Polynomial> Operands);
  Polynomial sum(const Polynomial &P);
  Polynomial quotient(const Polynomial &P, const Polynomial &Divisor);
  Polynomial table(llvm::ArrayRef<Polynomial> Pointers);
  Polynomial scratch(llvm::Value *Allocation);
  /// A plain polynomial where \p F is one.
  Polynomial function(const isl::pw_aff &F, double Magnitude);
  Polynomial extreme(Symbol::Kind K, llvm::ArrayRef<Polynomial> Operands);
  Polynomial entry(const Polynomial &Base, const Polynomial &Stride,
                   llvm::Type *Ty, bool IsUnsigned);
  Polynomial counter(unsigned Depth);
  Polynomial row(const Polynomial &Address);
  Polynomial data(llvm::Value *V, llvm::ArrayRef<Polynomial> Bounds = {});

  unsigned depth(const Polynomial &P) const;
  bool isFixed(const Polynomial &P) const { return depth(P) == 0; }
  bool has(const Polynomial &P, Symbol::Kind K) const;
  bool isAddress(SymbolId Id) const;
  bool hasAddress(const Polynomial &P) const;
  /// The one address that \p P is an offset from.
  std::optional<SymbolId> base(const Polynomial &P) const;
  /// The Table that \p P is a row of, if any.
  const Symbol *tableOf(const Polynomial &P) const;
  Factored factor(const Polynomial &P) const;

  /// A bound on the absolute value, once bound() has been called.
  double magnitude(const Polynomial &P) const;
  /// Has the guard keep the fixed symbols of \p P within MaxParameter.
  void bound(const Polynomial &P);
  void forgetBounds();

  /// Whether affine() would succeed.
  bool isAffine(const Polynomial &P) const;
  /// \p P on the space of \p Depth counters, or null. It fits in an i64.
  isl::pw_aff affine(const Polynomial &P, unsigned Depth);

  /// \p P with the affine \p Value for the counter at \p Depth.
  Polynomial withCounter(const Polynomial &P, unsigned Depth,
                         const Polynomial &Value);

private:
  Polynomial intern(Symbol New);
  std::optional<Polynomial> polynomialOf(const isl::aff &F);

  isl::ctx Ctx;
  llvm::Type *IndexTy, *PointerTy;
  std::deque<Symbol> Symbols;
  llvm::StringMap<SymbolId> Names;
};

/// What the source calls \p V, as an identifier, or else \p Default.
std::string sourceName(const llvm::Value *V, llvm::StringRef Default);

} // namespace poly

#endif
