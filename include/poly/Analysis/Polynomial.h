//===- Polynomial.h - Integer polynomials over symbols ----------*- C++ -*-===//

#ifndef POLY_ANALYSIS_POLYNOMIAL_H
#define POLY_ANALYSIS_POLYNOMIAL_H

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/ADT/SmallVector.h"

#include <cstdint>
#include <optional>
#include <vector>

namespace poly {

/// An index into a SymbolTable.
using SymbolId = unsigned;

/// A product of symbols, sorted. Empty stands for one.
using Monomial = llvm::SmallVector<SymbolId, 3>;

/// The order of monomials: by degree, then by symbols.
bool isLower(const Monomial &A, const Monomial &B);

/// A / B, if B divides A.
std::optional<Monomial> divide(const Monomial &A, const Monomial &B);

/// Arithmetic is modulo 2^64, as on addresses.
class Polynomial {
public:
  struct Term {
    Monomial Symbols;
    int64_t Factor;
    bool operator==(const Term &) const = default;
  };

  Polynomial() = default;
  Polynomial(int64_t Constant) : Polynomial({}, Constant) {}
  Polynomial(Monomial Symbols, int64_t Factor);
  static Polynomial of(SymbolId Id) { return {{Id}, 1}; }

  /// Highest first. No factor is zero.
  const std::vector<Term> &terms() const { return Terms; }
  const Term &leading() const { return Terms.front(); }
  bool isZero() const { return Terms.empty(); }
  bool isConstant() const { return degree() == 0; }
  unsigned degree() const { return isZero() ? 0 : leading().Symbols.size(); }
  int64_t constant() const;
  Polynomial withoutConstant() const { return *this - constant(); }
  /// The symbol, if that is all there is.
  std::optional<SymbolId> asSymbol() const;
  /// The greatest common divisor of the factors.
  int64_t content() const;

  bool mentions(llvm::function_ref<bool(SymbolId)> Test) const;
  Polynomial filter(llvm::function_ref<bool(const Term &)> Keep) const;
  Polynomial substitute(llvm::function_ref<Polynomial(SymbolId)> Value) const;
  /// The same modulo 2^Bits, with the factors closest to zero.
  Polynomial wrapped(unsigned Bits) const;
  /// The quotient, if nothing remains.
  std::optional<Polynomial> dividedBy(const Polynomial &Divisor) const;

  friend Polynomial operator+(Polynomial A, const Polynomial &B) {
    return A += B;
  }
  friend Polynomial operator-(Polynomial A, const Polynomial &B) {
    return A -= B;
  }
  friend Polynomial operator*(const Polynomial &A, const Polynomial &B) {
    return A.times(B);
  }
  Polynomial operator-() const { return times(-1); }
  Polynomial &operator+=(const Polynomial &Other);
  Polynomial &operator-=(const Polynomial &Other) { return *this += -Other; }
  bool operator==(const Polynomial &) const = default;
  /// An arbitrary total order, for maps.
  bool operator<(const Polynomial &Other) const;

private:
  void add(const Monomial &Symbols, uint64_t Factor);
  Polynomial times(const Polynomial &Other) const;

  std::vector<Term> Terms;
};

/// A / B rounded down, for a positive B.
inline int64_t floorDivide(int64_t A, int64_t B) { return A / B - (A % B < 0); }

} // namespace poly

#endif
