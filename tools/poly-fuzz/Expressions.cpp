//===- Expressions.cpp - Random subscripts, values and conditions ---------===//

#include "Constructs.h"

using namespace llvm;
using namespace poly::fuzz;
using std::to_string;

static Index someCounter(Kernel &K) {
  return K.Counters.empty() ? Index::constant(0) : K.Rng.from(K.Counters);
}

/// A counter other than \p I, or else a constant.
static Index otherCounter(Kernel &K, const Index &I) {
  std::vector<Index> Others = K.Counters;
  llvm::erase_if(Others, [&](const Index &J) { return J.Text == I.Text; });
  return Others.empty() ? Index::constant(3) : K.Rng.from(Others);
}

using Subscript = Index (*)(Kernel &, const Index &);

static constexpr Weighted<Subscript> Subscripts[] = {
    {110, [](Kernel &, const Index &I) { return I; }},
    {28, [](Kernel &K, const Index &I) { return I + K.Rng.between(-2, 2); }},
    {4, [](Kernel &K, const Index &I) { return I + otherCounter(K, I); }},
    {2, [](Kernel &K,
           const Index &I) { return I + otherCounter(K, I).mirrored(); }},
    {4, [](Kernel &, const Index &I) { return I.mirrored(); }},
    {3, [](Kernel &K, const Index &I) { return I * 2 + K.Rng.between(0, 1); }},
    {2, [](Kernel &K, const Index &I) { return I / K.Rng.between(2, 4); }},
    {2, [](Kernel &K, const Index &I) { return I % K.Rng.between(2, 5); }},
    {1, [](Kernel &, const Index &I) { return I.clampedNext(); }},
    {1, [](Kernel &, const Index &I) { return I.clampedPrevious(); }},
    {3, [](Kernel &K,
           const Index &) { return Index::constant(K.Rng.between(0, 2)); }},
};

/// An element of a random array, mostly with another counter in each dimension.
static Place element(Kernel &K, bool MayBeIndirect) {
  ArrayId A = K.Rng.from(K.Arrays);
  std::vector<Index> Counters = K.Counters;
  if (K.Rng.percent(45))
    K.Rng.shuffle(Counters);
  std::vector<Index> Chosen(K.rank(A));
  for (Index &I : reverse(Chosen)) {
    I = Counters.empty() ? someCounter(K) : Counters.back();
    if (!Counters.empty())
      Counters.pop_back();
    I = K.Rng.weighted(Subscripts)(K, I);
    if (MayBeIndirect && K.Rng.percent(2))
      I = K.lookUp(I);
  }
  return K.at(A, Chosen);
}

Place poly::fuzz::randomElement(Kernel &K) {
  return element(K, /*MayBeIndirect=*/false);
}

std::string poly::fuzz::load(const Place &From, Type T) {
  if (StringRef(From.Type.Name) == T.Arithmetic)
    return From.Text;
  // A floating value outside an integer's range must not be converted.
  bool MayNotFit = From.Type.isReal() && !T.isReal();
  return text(MayNotFit ? "($0)to_int($1)" : "($0)$1",
              {T.Arithmetic, From.Text});
}

std::string poly::fuzz::randomConstant(Kernel &K, Type T) {
  return text("($0)$1", {T.Arithmetic,
                         T.isReal() ? K.Rng.oneOf({"0.25", "0.3", "0.5", "1.1"})
                                    : K.Rng.oneOf({"1", "3", "7", "50"})});
}

static std::string leaf(Kernel &K, Type T) {
  if (!K.Variables.empty() && K.Rng.percent(25))
    return load(K.Rng.from(K.Variables), T);
  if (K.Rng.percent(78))
    return load(element(K, /*MayBeIndirect=*/true), T);
  if (K.Rng.percent(30))
    return load({"alpha", K.MainType}, T);
  if (K.Rng.percent(40))
    return text("($0)($1)", {T.Arithmetic, someCounter(K).Text});
  return randomConstant(K, T);
}

// In these patterns $0 and $1 are operands, $2 is their type, $3 is its signed
// twin or the suffix of its math functions, and $4 is a condition.

static constexpr Weighted<const char *> RealOperations[] = {
    {24, "($0 + $1)"},
    {10, "($0 - $1)"},
    {14, "($0 * $1)"},
    {20, "(($2)0.5 * $0 + ($2)0.25 * $1)"},
    {4, "($0 / $1)"},
    {3, "MIN($0, $1)"},
    {3, "MAX($0, $1)"},
    {2, "(-$0)"},
    {2, "fabs$3($0)"},
    {4, "($4 ? $0 : $1)"},
    {1, "fma$3($0, ($2)0.5, $1)"},
    {1, "floor$3($0 * 8)"},
    // Each of these sets errno for some elements.
    {2, "sqrt$3($0 - ($2)0.501)"},
    {1, "log$3($0 - ($2)0.501)"},
    {1, "exp$3($0 * (sizeof($2) == 4 ? -70 : -498))"},
};

static constexpr Weighted<const char *> IntegerOperations[] = {
    {24, "($0 + $1)"},
    {10, "($0 - $1)"},
    {14, "($0 * $1)"},
    {5, "($0 ^ $1)"},
    {2, "($0 & $1)"},
    {2, "($0 | $1)"},
    {2, "($0 << 3)"},
    {2, "($0 >> ($1 & 7))"},
    {2, "($2)(($3)$0 >> 2)"},
    {2, "($0 / 3)"},
    {2, "($2)(($3)$0 % 7)"},
    {1, "($0 / ($1 | 1))"},
    {2, "($2)((int8_t)$0 * (int16_t)$1)"},
    {2, "MAX($0, $1)"},
    {3, "($2)MIN(($3)$0, ($3)$1)"},
    {2, "($2)($0 < $1)"},
    {4, "($4 ? $0 : $1)"},
};

std::string poly::fuzz::randomValue(Kernel &K, Type T, int Depth) {
  if (Depth <= 0 || K.Rng.percent(15))
    return leaf(K, T);
  StringRef Pattern = T.isReal() ? K.Rng.weighted(RealOperations)
                                 : K.Rng.weighted(IntegerOperations);
  const char *Suffix = StringRef(T.Name) == "float" ? "f" : "";
  // An operand that is not used must not enlarge an array.
  return text(Pattern,
              {randomValue(K, T, Depth - 1),
               Pattern.contains("$1") ? randomValue(K, T, Depth - 1) : "",
               T.Arithmetic, T.isReal() ? Suffix : T.Signed,
               Pattern.contains("$4") ? randomCondition(K) : ""});
}

// $0 and $1 are counters, $2 is a size, and $3 is from 2 to 5.
static constexpr Weighted<const char *> AffineConditions[] = {
    {4, "$0 < $1"},
    {3, "$0 <= $1 + $3"},
    {2, "$0 == $1"},
    {2, "$0 != $1"},
    {3, "$0 + $1 < $2"},
    {2, "2 * $0 >= $2"},
    {3, "$0 > $3"},
    {2, "$0 == 0"},
    {2, "$0 + 1 == $2"},
    {3, "$0 % $3 == 1"},
    {2, "($0 + $1) % 2"},
    {1, "($0 - $1) % $3 == -1"},
    {1, "$0 / $3 == $1 / $3"},
    {1, "$2 > 20"},
};

std::string poly::fuzz::randomCondition(Kernel &K) {
  if (K.Rng.percent(12))
    return text("($0 $1 $2)", {randomCondition(K), K.Rng.oneOf({"&&", "||"}),
                               randomCondition(K)});
  if (K.Rng.percent(40)) {
    Place Tested = element(K, /*MayBeIndirect=*/true);
    if (K.Rng.percent(35))
      return text("$0 < $1", {load(Tested, Tested.Type), leaf(K, Tested.Type)});
    return Tested.Text + (Tested.Type.isReal() ? " > 1" : " > 50");
  }
  StringRef Pattern = K.Rng.weighted(AffineConditions);
  Index First = someCounter(K);
  return text(Pattern, {First.Text, otherCounter(K, First).Text,
                        K.Rng.from(SizeNames), to_string(K.Rng.between(2, 5))});
}
