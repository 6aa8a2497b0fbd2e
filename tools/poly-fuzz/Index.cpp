//===- Index.cpp - Subscripts and loop bounds with known ranges -----------===//

#include "Index.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;
using namespace poly::fuzz;
using std::to_string;

std::string poly::fuzz::text(StringRef Pattern,
                             std::initializer_list<std::string> Parts) {
  std::string Result;
  for (size_t I = 0; I < Pattern.size(); ++I) {
    if (Pattern[I] == '$')
      Result += Parts.begin()[Pattern[++I] - '0'];
    else
      Result += Pattern[I];
  }
  return Result;
}

static std::string plus(const std::string &Text, int Offset) {
  if (Offset == 0)
    return Text;
  return text(Offset > 0 ? "$0 + $1" : "$0 - $1",
              {Text, to_string(std::abs(Offset))});
}

Bound Bound::of(Size S) {
  Bound Result;
  Result.Factors[S] = 1;
  return Result;
}

Bound Bound::operator+(const Bound &Other) const {
  Bound Sum = {Factors, Constant + Other.Constant};
  for (auto [Factor, Added] : zip(Sum.Factors, Other.Factors))
    Factor += Added;
  return Sum;
}

bool Bound::covers(const Bound &Other) const {
  return Constant >= Other.Constant &&
         std::equal(Factors.begin(), Factors.end(), Other.Factors.begin(),
                    std::greater_equal());
}

std::string Bound::str() const {
  SmallVector<std::string> Terms;
  for (auto [Factor, Name] : zip(Factors, SizeNames))
    if (Factor != 0)
      Terms.push_back(Factor == 1 ? Name : to_string(Factor) + " * " + Name);
  return Terms.empty() ? to_string(Constant)
                       : plus(join(Terms, " + "), Constant);
}

Index Index::constant(int Value) {
  return {to_string(Value), Value, {{}, Value + 1}};
}

Index Index::operator+(int Offset) const {
  Offset = std::max(Offset, -Min);
  return {plus(Text, Offset), Min + Offset, End + Offset};
}

Index Index::operator+(const Index &Other) const {
  return {Text + " + " + Other.Text, Min + Other.Min, End + Other.End + -1};
}

/// \p Text, safe as an operand of any operator.
static std::string grouped(const std::string &Text) {
  return is_contained(Text, ' ') ? "(" + Text + ")" : Text;
}

Index Index::operator*(int Factor) const {
  Index Product = *this;
  for (int I = 1; I < Factor; ++I)
    Product = Product + *this;
  if (Factor > 1)
    Product.Text = to_string(Factor) + " * " + grouped(Text);
  return Product;
}

Index Index::operator/(int Divisor) const {
  return {grouped(Text) + " / " + to_string(Divisor), Min / Divisor, End};
}

Index Index::operator%(int Divisor) const {
  return {grouped(Text) + " % " + to_string(Divisor), 0, {{}, Divisor}};
}

Index Index::mirrored() const {
  return {(End + -1).str() + " - " + grouped(Text), 0, End + -Min};
}

Index Index::clampedNext() const {
  return {text("MIN($0 + 1, $1)", {Text, (End + -1).str()}), Min, End};
}

Index Index::clampedPrevious() const {
  return {text("($0 > 0 ? $0 - 1 : 0)", {Text}), 0, End};
}

Range Range::over(Size S, int Skip, int Margin) {
  return {Index::constant(Skip), SizeNames[S], Margin, Bound::of(S) + -Margin};
}

Range Range::upTo(int Count) {
  return {Index::constant(0), to_string(Count), 0, {{}, Count}};
}

Range Range::below(const Index &I) {
  return {Index::constant(0), I.Text, 0, I.End + -1};
}

Range Range::from(const Index &I, Size S) {
  return {I, SizeNames[S], 0, Bound::of(S)};
}
