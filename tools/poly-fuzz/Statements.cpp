//===- Statements.cpp - Random statements and loops -----------------------===//

#include "Constructs.h"

using namespace llvm;
using namespace poly::fuzz;

static Size someSize(Kernel &K) { return K.Rng.oneOf({N, N, N, M, M, P}); }

static Range rectangle(Kernel &K) {
  Size S = someSize(K);
  int Skip = K.Rng.oneOf({0, 0, 0, 1, 2});
  return Range::over(S, Skip, K.Rng.oneOf({0, 0, 0, 1, 2}));
}

/// A diagonal band around \p Outer, cut at both ends.
static Range band(Kernel &K, const Index &Outer) {
  Range R = Range::over(someSize(K));
  int Width = K.Rng.oneOf({2, 5, 19});
  R.Lower.Text =
      text("($0 > $1 ? $0 - $1 : 0)", {Outer.Text, std::to_string(Width)});
  R.Upper = text("MIN($0, $1)", {R.Upper, (Outer + Width).Text});
  return R;
}

using RangeMaker = Range (*)(Kernel &, const Index &Outer);

static constexpr Weighted<RangeMaker> InnerRanges[] = {
    {30, [](Kernel &K, const Index &) { return rectangle(K); }},
    {6, [](Kernel &K,
           const Index &I) { return Range::below(I + K.Rng.between(0, 1)); }},
    {6,
     [](Kernel &K, const Index &I) {
       Size S = someSize(K);
       return Range::from(I + K.Rng.between(0, 1), S);
     }},
    {2, [](Kernel &, const Index &I) { return Range::below(I.mirrored()); }},
    {2, [](Kernel &, const Index &I) { return Range::below(I / 2 + 1); }},
    {1,
     [](Kernel &K, const Index &I) { return Range::from(I % 3, someSize(K)); }},
    {3, band},
    {2, [](Kernel &, const Index &) { return Range::over(Few); }},
    {2, [](Kernel &K,
           const Index &) { return Range::upTo(K.Rng.oneOf({3, 8, 37})); }},
};

static Range randomRange(Kernel &K) {
  if (K.Counters.empty())
    return K.Rng.percent(10) ? Range::over(Few) : rectangle(K);
  Index Outer = K.Rng.from(K.Counters);
  return K.Rng.weighted(InnerRanges)(K, Outer);
}

static void assign(Kernel &K, const Place &To) {
  StringRef Pattern =
      K.Rng.oneOf({"$0 = $1;", "$0 = $1;", "$0 += $1;", "$0 += $1;",
                   "$0 -= $1;", "$0 = MAX($0, $1);"});
  K.line(text(Pattern, {To.Text, randomValue(K, To.Type, 2)}));
}

static void writeStatements(Kernel &K, int Depth) {
  for (int Left = K.Rng.oneOf({1, 1, 1, 2, 2, 3}); Left > 0; --Left) {
    writeStatement(K, Depth);
    // Few statements beside a deep one keep the nest within Poly's budgets.
    Depth -= K.Rng.between(0, 1);
  }
}

static void writeStore(Kernel &K, int) { assign(K, randomElement(K)); }

static void writeTemporary(Kernel &K, int) {
  Type T = K.someType();
  K.declare(T, randomValue(K, T, 1));
  assign(K, randomElement(K));
}

/// Changes a variable of an outer block, or the function's result.
static void writeScalar(Kernel &K, int) {
  bool IsLocal = !K.Variables.empty() && K.Rng.percent(70);
  assign(K, IsLocal ? K.Rng.from(K.Variables) : K.liveOut());
}

static void writeBranch(Kernel &K, int Depth) {
  K.block("if (" + randomCondition(K) + ")", [&] { writeStatement(K, Depth); });
  if (K.Rng.percent(35))
    K.block("else", [&] { writeStatement(K, Depth - 1); });
}

static void writeLoop(Kernel &K, int Depth) {
  K.loop(randomRange(K), [&](const Index &) { writeStatements(K, Depth - 1); });
}

static void writeAccumulator(Kernel &K, int) {
  Place To = randomElement(K);
  Place Sum = K.declare(To.Type, K.Rng.percent(50) ? "0" : To.Text);
  K.loop(randomRange(K), [&](const Index &) {
    K.line(text("$0 += $1;", {Sum.Text, randomValue(K, Sum.Type, 1)}));
  });
  K.line(text("$0 = $1;", {To.Text, Sum.Text}));
}

/// Hands a value from each iteration to the next in a variable.
static void writeRecurrence(Kernel &K, int) {
  Place Previous = K.declare(K.someType(), "1");
  K.loop(randomRange(K), [&](const Index &) {
    Place To = randomElement(K);
    K.line(text("$0 = $1 + $2;", {To.Text, load(Previous, To.Type),
                                  randomValue(K, To.Type, 0)}));
    K.line(text("$0 = $1;", {Previous.Text, randomValue(K, Previous.Type, 1)}));
  });
}

/// Fills a row that lives for one iteration, and reads it in another loop.
static void writeScratchRow(Kernel &K, int) {
  Range R = randomRange(K);
  Type T = K.someType();
  StringRef Declaration =
      K.Rng.oneOf({"$0 row[$1];", "$0 *row = malloc(($1) * sizeof($0));",
                   "$0 *row = calloc($1, sizeof($0));"});
  K.block("", [&] {
    K.line(text(Declaration, {T.Name, (R.End + 3).str()}));
    K.block("for (int x = 0; x < " + (R.End + 3).str() + "; x++)",
            [&] { K.line(text("row[x] = $0 + x;", {randomValue(K, T, 1)})); });
    K.loop(R, [&](const Index &I) {
      Place To = randomElement(K);
      K.line(text("$0 += $1;",
                  {To.Text, load({"row[" + (I + 1).Text + "]", T}, To.Type)}));
    });
    if (Declaration.contains("alloc"))
      K.line("free(row);");
  });
}

using Writer = void (*)(Kernel &, int Depth);

static constexpr Weighted<Writer> Simple[] = {
    {30, writeStore}, {4, writeTemporary}, {3, writeScalar}, {6, writeBranch}};

static constexpr Weighted<Writer> InnermostLoops[] = {{12, writeLoop},
                                                      {4, writeAccumulator},
                                                      {1, writeRecurrence},
                                                      {1, writeScratchRow}};

void poly::fuzz::writeStatement(Kernel &K, int Depth) {
  if (Depth <= 0 || K.Rng.percent(15))
    K.Rng.weighted(Simple)(K, Depth);
  else if (Depth == 1)
    K.Rng.weighted(InnermostLoops)(K, Depth);
  else
    writeLoop(K, Depth);
}

void poly::fuzz::writeFreeNests(Kernel &K) {
  for (int Left = K.Rng.between(2, 5); Left > 0; --Left)
    K.addArray(K.Rng.oneOf({1, 1, 2, 2, 2, 2, 2, 3}));
  int Nests = K.Rng.oneOf({1, 1, 1, 2, 2, 3});
  for (int I = 0; I < Nests; ++I)
    writeLoop(K, Nests == 1 ? K.Rng.oneOf({2, 2, 3, 3, 3, 4})
                            : K.Rng.oneOf({1, 2, 2, 2, 3}));
}
