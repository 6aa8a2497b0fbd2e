//===- Polynomial.cpp - Integer polynomials over symbols ------------------===//

#include "poly/Analysis/Polynomial.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"

#include <numeric>

using namespace llvm;
using namespace poly;

bool poly::isLower(const Monomial &A, const Monomial &B) {
  return A.size() != B.size() ? A.size() < B.size() : A < B;
}

std::optional<Monomial> poly::divide(const Monomial &A, const Monomial &B) {
  if (!std::includes(A.begin(), A.end(), B.begin(), B.end()))
    return std::nullopt;
  Monomial Quotient;
  std::set_difference(A.begin(), A.end(), B.begin(), B.end(),
                      std::back_inserter(Quotient));
  return Quotient;
}

Polynomial::Polynomial(Monomial Symbols, int64_t Factor) {
  if (Factor)
    Terms.push_back({std::move(Symbols), Factor});
}

int64_t Polynomial::constant() const {
  return !isZero() && Terms.back().Symbols.empty() ? Terms.back().Factor : 0;
}

std::optional<SymbolId> Polynomial::asSymbol() const {
  if (Terms.size() != 1 || degree() != 1 || leading().Factor != 1)
    return std::nullopt;
  return leading().Symbols.front();
}

int64_t Polynomial::content() const {
  uint64_t Divisor = 0;
  for (const Term &T : Terms)
    Divisor = std::gcd(Divisor, AbsoluteValue(T.Factor));
  return std::min(Divisor, uint64_t(1) << 62);
}

bool Polynomial::mentions(function_ref<bool(SymbolId)> Test) const {
  return any_of(Terms, [&](const Term &T) { return any_of(T.Symbols, Test); });
}

Polynomial Polynomial::filter(function_ref<bool(const Term &)> Keep) const {
  Polynomial Result;
  copy_if(Terms, std::back_inserter(Result.Terms), Keep);
  return Result;
}

Polynomial
Polynomial::substitute(function_ref<Polynomial(SymbolId)> Value) const {
  Polynomial Result;
  for (const Term &T : Terms) {
    Polynomial Product = T.Factor;
    for (SymbolId Id : T.Symbols)
      Product = Product * Value(Id);
    Result += Product;
  }
  return Result;
}

Polynomial Polynomial::wrapped(unsigned Bits) const {
  Polynomial Result;
  for (const Term &T : Terms)
    Result.add(T.Symbols, SignExtend64(T.Factor, Bits));
  return Result;
}

std::optional<Polynomial>
Polynomial::dividedBy(const Polynomial &Divisor) const {
  if (Divisor.isZero())
    return std::nullopt;
  Polynomial Quotient, Rest = *this;
  while (!Rest.isZero()) {
    const Term &Top = Rest.leading(), &Bottom = Divisor.leading();
    std::optional<Monomial> Symbols = divide(Top.Symbols, Bottom.Symbols);
    if (!Symbols || Top.Factor == INT64_MIN || Top.Factor % Bottom.Factor)
      return std::nullopt;
    Polynomial Step(*Symbols, Top.Factor / Bottom.Factor);
    Quotient += Step;
    Rest -= Step * Divisor;
  }
  return Quotient;
}

Polynomial &Polynomial::operator+=(const Polynomial &Other) {
  for (const Term &T : Other.Terms)
    add(T.Symbols, T.Factor);
  return *this;
}

bool Polynomial::operator<(const Polynomial &Other) const {
  return std::ranges::lexicographical_compare(
      Terms, Other.Terms, [](const Term &A, const Term &B) {
        return A.Symbols != B.Symbols ? isLower(A.Symbols, B.Symbols)
                                      : A.Factor < B.Factor;
      });
}

void Polynomial::add(const Monomial &Symbols, uint64_t Factor) {
  auto It = partition_point(
      Terms, [&](const Term &T) { return isLower(Symbols, T.Symbols); });
  if (It == Terms.end() || It->Symbols != Symbols)
    It = Terms.insert(It, {Symbols, 0});
  It->Factor = int64_t(uint64_t(It->Factor) + Factor);
  if (!It->Factor)
    Terms.erase(It);
}

Polynomial Polynomial::times(const Polynomial &Other) const {
  Polynomial Result;
  for (const Term &A : Terms)
    for (const Term &B : Other.Terms) {
      Monomial Symbols;
      std::ranges::merge(A.Symbols, B.Symbols, std::back_inserter(Symbols));
      Result.add(Symbols, uint64_t(A.Factor) * uint64_t(B.Factor));
    }
  return Result;
}
