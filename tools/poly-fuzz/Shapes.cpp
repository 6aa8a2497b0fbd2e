//===- Shapes.cpp - Variations on well-known algorithms -------------------===//
//
// Free nests seldom have the reuse that tiling, register tiles and packing feed
// on. These shapes do, and the variations make near misses of them. A variation
// need not compute anything sensible: it is only compared with its plain build.
//
//===----------------------------------------------------------------------===//

#include "Constructs.h"

#include "llvm/ADT/Sequence.h"

using namespace llvm;
using namespace poly::fuzz;

/// Writes a statement of a shape, at times under a condition or beside another.
static void statement(Kernel &K, const std::string &Text) {
  if (K.Rng.percent(5))
    K.block("if (" + randomCondition(K) + ")", [&] { K.line(Text); });
  else
    K.line(Text);
  if (K.Rng.percent(5))
    writeStatement(K, 0);
}

/// Writes a perfect nest in a random order. \p Body gets the counters in the
/// order of \p Ranges.
static void permutedLoops(Kernel &K, ArrayRef<Range> Ranges,
                          function_ref<void(ArrayRef<Index>)> Body) {
  auto Order = to_vector(seq(Ranges.size()));
  if (K.Rng.percent(50))
    K.Rng.shuffle(Order);
  std::vector<Index> Counters(Ranges.size());
  std::function<void(size_t)> Open = [&](size_t Depth) {
    if (Depth == Order.size())
      return Body(Counters);
    K.loop(Ranges[Order[Depth]], [&](const Index &I) {
      Counters[Order[Depth]] = I;
      Open(Depth + 1);
    });
  };
  Open(0);
}

/// A[I][J], or at times A[J][I].
static Place eitherWay(Kernel &K, ArrayId A, const Index &I, const Index &J) {
  return K.Rng.percent(30) ? K.at(A, {J, I}) : K.at(A, {I, J});
}

/// Adds to \p Sum the product of \p X and \p Y, or something like it.
static void addProduct(Kernel &K, const Place &Sum, const Place &X,
                       const Place &Y) {
  static constexpr Weighted<const char *> Updates[] = {
      {10, "$0 += $1 * $2;"},
      {4, "$0 -= $1 * $2;"},
      {4, "$0 += $3 * $1 * $2;"},
      {1, "$0 += $1 * ($2 + $3);"},
      {1, "$0 += ($1 - $2) * ($1 - $2);"},
      {2, "$0 = MIN($0, $1 + $2);"},
      {1, "$0 = $3 * $0 + $1 * $2;"},
  };
  Type T = Sum.Type;
  statement(K, text(K.Rng.weighted(Updates), {Sum.Text, load(X, T), load(Y, T),
                                              load({"alpha", K.MainType}, T)}));
}

/// Sums products over \p R into \p To, in place or through a variable.
static void dot(Kernel &K, const Place &To, const Range &R,
                function_ref<std::array<Place, 2>(const Index &)> Operands) {
  bool InPlace = K.Rng.percent(55);
  Place Sum =
      InPlace ? To : K.declare(To.Type, K.Rng.percent(50) ? "0" : To.Text);
  K.loop(R, [&](const Index &I) {
    auto [X, Y] = Operands(I);
    addProduct(K, Sum, X, Y);
  });
  if (InPlace)
    return;
  StringRef Pattern = K.Rng.oneOf({"$0 = $1;", "$0 = $2 * $0 + $1;"});
  statement(K, text(Pattern, {To.Text, Sum.Text, randomConstant(K, To.Type)}));
}

static void divide(Kernel &K, const Place &To, const Place &By) {
  statement(K, text(To.Type.isReal() ? "$0 /= $1;" : "$0 /= $1 | 1;",
                    {To.Text, load(By, To.Type)}));
}

static void multiply(Kernel &K, ArrayId C, ArrayId A, ArrayId B) {
  if (K.Rng.percent(40))
    return permutedLoops(K, {Range::over(N), Range::over(M), Range::over(P)},
                         [&](ArrayRef<Index> I) {
                           std::array<Place, 3> At = {
                               eitherWay(K, C, I[0], I[1]),
                               eitherWay(K, A, I[0], I[2]),
                               eitherWay(K, B, I[2], I[1])};
                           addProduct(K, At[0], At[1], At[2]);
                         });

  K.loop(Range::over(N), [&](const Index &I) {
    Range Columns = K.Rng.oneOf({Range::over(M), Range::over(M), Range::over(N),
                                 Range::below(I + 1), Range::from(I, N)});
    K.loop(Columns, [&](const Index &J) {
      Place To = K.at(C, {I, J});
      if (K.Rng.percent(50))
        statement(K, text("$0 $1 $2;", {To.Text, K.Rng.oneOf({"*=", "="}),
                                        randomConstant(K, To.Type)}));
      Range Terms = K.Rng.percent(80)
                        ? Range::over(P)
                        : K.Rng.oneOf({Range::from(I + 1, N), Range::below(J)});
      dot(K, To, Terms, [&](const Index &L) {
        return std::array{eitherWay(K, A, I, L), eitherWay(K, B, L, J)};
      });
      if (K.Rng.percent(10))
        statement(K, text("$0 = $1;", {K.at(C, {J, I}).Text, To.Text}));
    });
  });
}

static void writeProduct(Kernel &K) {
  ArrayId C = K.addArray(2), A = K.addArray(2);
  // The same operand twice is a rank-k update; the result as one, a trmm.
  ArrayId B = K.Rng.percent(75) ? K.addArray(2) : K.Rng.oneOf({A, A, C});
  multiply(K, C, A, B);
  if (K.Rng.percent(20))
    multiply(K, K.addArray(2), C, B);
  else if (K.Rng.percent(30))
    permutedLoops(K, {Range::over(N), Range::over(M)}, [&](ArrayRef<Index> I) {
      Place To = K.at(K.Rng.percent(70) ? C : K.addArray(2), I);
      statement(K, text("$0 = MAX($1, $2);",
                        {To.Text, load(K.at(C, I), To.Type),
                         load(K.at(K.addArray(1), I[1]), To.Type)}));
    });
}

static void writeMatrixVector(Kernel &K) {
  ArrayId A = K.addArray(2), X = K.addArray(1);
  for (int Left = K.Rng.between(1, 3); Left > 0; --Left) {
    ArrayId Y = K.addArray(1);
    K.loop(Range::over(N), [&](const Index &I) {
      dot(K, K.at(Y, I), Range::over(N), [&](const Index &J) {
        return std::array{eitherWay(K, A, I, J), K.at(X, J)};
      });
    });
    if (K.Rng.percent(40))
      X = Y;
  }
}

static void writeConvolution(Kernel &K) {
  ArrayId Out = K.addArray(2), In = K.addArray(2), Weights = K.addArray(2);
  int Stride = K.Rng.oneOf({1, 1, 2});
  Range Window = K.Rng.oneOf({Range::over(Few), Range::upTo(3)});
  permutedLoops(K, {Range::over(N), Range::over(M), Window, Window},
                [&](ArrayRef<Index> I) {
                  std::array<Place, 3> At = {
                      K.at(Out, {I[0], I[1]}),
                      K.at(In, {I[0] * Stride + I[2], I[1] * Stride + I[3]}),
                      K.at(Weights, {I[2], I[3]})};
                  addProduct(K, At[0], At[1], At[2]);
                });
}

/// A layer of a network: a convolution over channels, or within each, with the
/// clearing, the bias and the activation in its nest or in nests of their own.
static void writeLayer(Kernel &K) {
  ArrayId Out = K.addArray(3), In = K.addArray(3), Weights = K.addArray(3),
          Bias = K.addArray(1);
  int Stride = K.Rng.oneOf({1, 1, 2}), Padding = K.Rng.oneOf({0, 0, 1, 2});
  bool IsDepthwise = K.Rng.percent(25), ChannelsLast = K.Rng.percent(50);
  bool WindowFirst = K.Rng.percent(50), InOneNest = K.Rng.percent(50);
  Range Window = K.Rng.oneOf({Range::over(Few), Range::upTo(3)});
  Range Channels = Range::over(IsDepthwise ? Few : P);
  Range Results[] = {Range::over(Few), Range::over(N), Range::over(M)};
  auto Image = [&](ArrayId A, const Index &Y, const Index &C, const Index &X) {
    return ChannelsLast ? K.at(A, {Y, X, C}) : K.at(A, {Y, C, X});
  };

  auto Tap = [&](const Place &Sum, ArrayRef<Index> At, const Index &C,
                 const Index &S) {
    Index X = At[2] * Stride + S;
    auto Add = [&] {
      Place Pixel =
          IsDepthwise ? Image(In, At[0] + C, At[1], X) : Image(In, At[0], C, X);
      addProduct(K, Sum, Pixel,
                 ChannelsLast ? K.at(Weights, {S, C, At[1]})
                              : K.at(Weights, {At[1], C, S}));
    };
    if (!Padding)
      return Add();
    std::string Margin = std::to_string(Padding);
    std::string Inside = text("if ($0 >= $1 && $0 < m + $1)", {X.Text, Margin});
    X = {text("($0 - $1)", {X.Text, Margin}), 0, Bound::of(M)};
    K.block(Inside, Add);
  };
  auto Fold = [&](const Place &Sum, ArrayRef<Index> At) {
    K.loop(WindowFirst ? Window : Channels, [&](const Index &I) {
      K.loop(WindowFirst ? Channels : Window, [&](const Index &J) {
        Tap(Sum, At, WindowFirst ? J : I, WindowFirst ? I : J);
      });
    });
  };
  auto Finish = [&](const Place &Sum, ArrayRef<Index> At) {
    StringRef Pattern = K.Rng.oneOf(
        {"$0 = $1 + $2;", "$0 = MAX($1, $2);", "if ($1 > $2) $0 = $2;"});
    statement(K, text(Pattern, {Image(Out, At[0], At[1], At[2]).Text, Sum.Text,
                                load(K.at(Bias, At[1]), Sum.Type)}));
  };
  auto ForResults = [&](function_ref<void(const Place &, ArrayRef<Index>)> Do) {
    permutedLoops(K, Results, [&](ArrayRef<Index> At) {
      Do(Image(Out, At[0], At[1], At[2]), At);
    });
  };

  if (InOneNest)
    return ForResults([&](const Place &To, ArrayRef<Index> At) {
      Place Sum = K.declare(To.Type, K.Rng.percent(70) ? "0" : To.Text);
      Fold(Sum, At);
      Finish(Sum, At);
    });
  if (K.Rng.percent(70))
    ForResults([&](const Place &To, ArrayRef<Index>) {
      statement(K, text("$0 = $1;", {To.Text, randomConstant(K, To.Type)}));
    });
  ForResults(Fold);
  for (int Left = K.Rng.between(0, 2); Left > 0; --Left)
    ForResults(Finish);
}

static void writeElimination(Kernel &K) {
  ArrayId A = K.addArray(2);
  K.boostDiagonal(A);
  K.loop(Range::over(N), [&](const Index &L) {
    K.loop(Range::from(L + 1, N), [&](const Index &I) {
      Place Factor = K.at(A, {I, L});
      divide(K, Factor, K.at(A, {L, L}));
      if (K.Rng.percent(30))
        Factor = K.declare(Factor.Type, Factor.Text);
      K.loop(Range::from(L + 1, N), [&](const Index &J) {
        Place To = K.at(A, {I, J});
        addProduct(K, To, Factor, K.at(A, {L, J}));
      });
    });
  });
}

/// Cholesky's and Doolittle's factorizations, which finish a row at a time.
static void writeRowFactorization(Kernel &K) {
  ArrayId A = K.addArray(2);
  K.boostDiagonal(A);
  bool IsSymmetric = K.Rng.percent(55);
  auto Reduce = [&](const Index &I, const Index &J, const Index &End) {
    dot(K, K.at(A, {I, J}), Range::below(End), [&](const Index &L) {
      return std::array{K.at(A, {I, L}),
                        IsSymmetric ? K.at(A, {J, L}) : K.at(A, {L, J})};
    });
  };
  K.loop(Range::over(N), [&](const Index &I) {
    K.loop(Range::below(I), [&](const Index &J) {
      Reduce(I, J, J);
      Place To = K.at(A, {I, J});
      divide(K, To, K.at(A, {J, J}));
    });
    if (!IsSymmetric)
      return K.loop(Range::from(I, N),
                    [&](const Index &J) { Reduce(I, J, I); });
    Reduce(I, I, I);
    Place Pivot = K.at(A, {I, I});
    if (Pivot.Type.isReal())
      statement(K, text("$0 = sqrt($0);", {Pivot.Text}));
  });
}

static void writeSolve(Kernel &K) {
  ArrayId L = K.addArray(2), X = K.addArray(2);
  K.boostDiagonal(L);
  bool Backward = K.Rng.percent(30), ByRows = K.Rng.percent(25);
  auto Unknown = [&](const Index &I, const Index &J) {
    return ByRows ? K.at(X, {J, I}) : K.at(X, {I, J});
  };
  permutedLoops(K, {Range::over(N), Range::over(M)}, [&](ArrayRef<Index> At) {
    Index I = Backward ? At[0].mirrored() : At[0];
    Place To = Unknown(I, At[1]);
    dot(K, To, Backward ? Range::from(I + 1, N) : Range::below(I),
        [&](const Index &J) {
          return std::array{eitherWay(K, L, I, J), Unknown(J, At[1])};
        });
    if (K.Rng.percent(75))
      divide(K, To, K.at(L, {I, I}));
  });
}

/// A neighbour on an axis without a margin, whose ends wrap or are clamped.
static Index acrossBorder(Kernel &K, const Index &I, const Range &Axis) {
  auto Wrapped = [&](StringRef Pattern) {
    return Index{text(Pattern, {I.Text, Axis.Upper}), 0, Axis.End};
  };
  return K.Rng.oneOf({I, Wrapped("(($0 + 1) % $1)"),
                      Wrapped("(($0 + $1 - 1) % $1)"), I.clampedNext(),
                      I.clampedPrevious()});
}

/// Copies a layer of the grid's interior to its first layer.
static void reflect(Kernel &K, ArrayId A, ArrayRef<Range> Space) {
  permutedLoops(K, Space.drop_front(), [&](ArrayRef<Index> Rest) {
    auto Layer = [&](int Number) {
      std::vector<Index> Subscripts{Index::constant(Number)};
      append_range(Subscripts, Rest);
      return K.at(A, Subscripts).Text;
    };
    statement(K, text("$0 = $1;", {Layer(0), Layer(K.Rng.between(1, 2))}));
  });
}

/// Writes \p To from neighbours in \p From. \p Planes, if not empty, holds the
/// leading subscript of each.
static void sweep(Kernel &K, ArrayId To, ArrayId From, ArrayRef<Range> Space,
                  ArrayRef<Index> Planes) {
  permutedLoops(K, Space, [&](ArrayRef<Index> Point) {
    auto At = [&](ArrayId A, unsigned Plane, std::vector<Index> Subscripts) {
      if (!Planes.empty())
        Subscripts.insert(Subscripts.begin(), Planes[Plane]);
      return K.at(A, Subscripts);
    };
    Place Centre = At(To, 0, Point);
    std::string Sum = load(At(From, 1, Point), Centre.Type);
    for (int Left = K.Rng.between(1, 4); Left > 0; --Left) {
      std::vector<Index> Neighbour = Point;
      for (auto [I, Axis] : zip(Neighbour, Space))
        I = Axis.Margin ? I + K.Rng.between(-Axis.Margin, Axis.Margin)
                        : acrossBorder(K, I, Axis);
      Sum += " + " + load(At(From, 1, Neighbour), Centre.Type);
    }
    statement(K, text("$0 = $1 * ($2);",
                      {Centre.Text, randomConstant(K, Centre.Type), Sum}));
  });
}

/// Sweeps each colour of a chequerboard in place, or solves along each row.
static void relax(Kernel &K, ArrayId A, ArrayId B) {
  Range Rows = Range::over(N, 1, 1), Columns = Range::over(M, 1, 1);
  auto Update = [&](ArrayId To, ArrayId From, const Index &I, const Index &J,
                    ArrayRef<int> Sides) {
    Place Centre = K.at(To, {I, J});
    std::string Sum = load(K.at(From, {I - 1, J}), Centre.Type) + " + " +
                      load(K.at(From, {I + 1, J}), Centre.Type);
    for (int Side : Sides)
      Sum += " + " + load(K.at(To, {I, J + Side}), Centre.Type);
    statement(K, text("$0 = $1 * ($2);",
                      {Centre.Text, randomConstant(K, Centre.Type), Sum}));
  };
  if (A != B)
    return K.loop(Rows, [&](const Index &I) {
      K.loop(Columns, [&](const Index &J) { Update(B, A, I, J, -1); });
      K.loop(Columns, [&](const Index &J) { Update(A, B, I, J, 1); });
    });
  auto Sweep = [&](const Index &Colour) {
    permutedLoops(K, {Rows, Columns}, [&](ArrayRef<Index> At) {
      K.block(text("if (($0 + $1) % 2 == $2)",
                   {At[0].Text, At[1].Text, Colour.Text}),
              [&] { Update(A, A, At[0], At[1], {-1, 1}); });
    });
  };
  if (K.Rng.percent(50))
    return K.loop(Range::upTo(2), Sweep);
  Sweep(Index::constant(0));
  Sweep(Index::constant(1));
}

static void writeStencil(Kernel &K) {
  int Rank = K.Rng.oneOf({1, 2, 2, 2, 3});
  std::vector<Range> Space;
  for (Size S : {N, M, P}) {
    int Radius = K.Rng.oneOf({0, 1, 1, 1, 1, 2, 2});
    Space.push_back(Range::over(S, Radius, Radius));
  }
  Space.resize(Rank);
  Range Steps = Range::over(Rank == 1   ? M
                            : Rank == 2 ? K.Rng.oneOf({P, Few})
                                        : Few);

  if (K.Rng.percent(20)) {
    ArrayId Both = K.addArray(Rank + 1);
    return K.loop(Steps, [&](const Index &T) {
      sweep(K, Both, Both, Space, {(T + 1) % 2, T % 2});
    });
  }
  ArrayId A = K.addArray(Rank);
  ArrayId B = K.Rng.percent(30) ? A : K.addArray(Rank);
  K.loop(Steps, [&](const Index &) {
    if (Rank == 2 && K.Rng.percent(A == B ? 50 : 15))
      return relax(K, A, B);
    if (K.Rng.percent(25))
      reflect(K, A, Space);
    sweep(K, B, A, Space, {});
    if (A != B)
      sweep(K, A, B, Space, {});
  });
}

/// Lines whose addresses go round in a record in memory.
static void writeRotation(Kernel &K) {
  int Period = K.Rng.between(2, 3);
  std::vector<ArrayId> Lines;
  K.line(text("static $0 *ring[4];", {K.MainType.Name}));
  for (int I = 0; I < Period; ++I) {
    Lines.push_back(K.addArray(1, K.MainType));
    K.line(
        text("ring[$0] = &$1;",
             {std::to_string(I), K.at(Lines.back(), Index::constant(0)).Text}));
  }
  auto Line = [&](int Number, const Index &I) -> Place {
    for (ArrayId Any : Lines)
      K.at(Any, I);
    return {text("ring[$0][$1]", {std::to_string(Number), I.Text}), K.MainType};
  };
  K.loop(Range::over(M), [&](const Index &) {
    K.loop(Range::over(N, 1, 1), [&](const Index &I) {
      K.line(text("$0 = ($1 + $2) / 2;",
                  {Line(Period - 1, I).Text, load(Line(0, I - 1), K.MainType),
                   load(Line(Period - 2, I + 1), K.MainType)}));
    });
    K.line(text("ring[$0] = ring[0];", {std::to_string(Period)}));
    K.line(text("memmove(ring, ring + 1, $0 * sizeof *ring);",
                {std::to_string(Period)}));
  });
  K.line(text("$0 = 1;", {Line(0, Index::constant(0)).Text}));
}

/// Edit distance and its kin: a cell comes from those above and to its left.
static void writeAlignment(Kernel &K) {
  ArrayId D = K.addArray(2), X = K.addArray(1), Y = K.addArray(1);
  permutedLoops(
      K, {Range::over(N, 1), Range::over(M, 1)}, [&](ArrayRef<Index> At) {
        const Index &I = At[0], &J = At[1];
        Place To = K.at(D, {I, J});
        auto Get = [&](ArrayId A, ArrayRef<Index> Subscripts) {
          return load(K.at(A, Subscripts), To.Type);
        };
        StringRef Pattern =
            K.Rng.oneOf({"$0 = MIN(MIN($1, $2) + 1, $3 + ($4 < $5));",
                         "$0 = $4 < $5 ? $3 + 1 : MAX($1, $2);",
                         "$0 = $4 * $5 + MIN($1, MIN($2, $3));"});
        statement(K, text(Pattern, {To.Text, Get(D, {I - 1, J}),
                                    Get(D, {I, J - 1}), Get(D, {I - 1, J - 1}),
                                    Get(X, I - 1), Get(Y, J - 1)}));
      });
}

static void writeShortestPaths(Kernel &K) {
  ArrayId D = K.addArray(2);
  Range All = Range::over(N);
  K.loop(All, [&](const Index &L) {
    permutedLoops(K, {All, All}, [&](ArrayRef<Index> At) {
      Place To = K.at(D, At);
      StringRef Pattern =
          K.Rng.oneOf({"$0 = MIN($0, $1 * $2);", "$0 = MIN($0, $1 + $2);",
                       "if ($1 + $2 < $0) $0 = $1 + $2;"});
      statement(K, text(Pattern, {To.Text, load(K.at(D, {At[0], L}), To.Type),
                                  load(K.at(D, {L, At[1]}), To.Type)}));
    });
  });
}

/// The best way to cut each interval in two, as in folding RNA.
static void writeIntervals(Kernel &K) {
  ArrayId D = K.addArray(2);
  K.loop(Range::over(N), [&](const Index &Step) {
    Index I = Step.mirrored();
    K.loop(Range::from(I + 1, N), [&](const Index &J) {
      Range Cuts = Range::below(J);
      Cuts.Lower = I;
      dot(K, K.at(D, {I, J}), Cuts, [&](const Index &L) {
        return std::array{K.at(D, {I, L}), K.at(D, {L + 1, J})};
      });
    });
  });
}

/// Products of a compressed matrix, or of rows that differ in length.
static void writeSparse(Kernel &K) {
  ArrayId Values = K.addArray(1), In = K.addArray(2), Out = K.addArray(2);
  int Form = K.Rng.between(0, 4);
  Range Columns = K.Rng.oneOf(
      {Range::over(M), Range::over(M), Range::upTo(19), Range::upTo(1)});
  K.loop(Range::over(N), [&](const Index &I) {
    Range Entries =
        K.Rng.percent(85) ? K.segment(I) : Range::below(K.lookUp(I));
    auto Gathered = [&](const Index &E, const Index &J) {
      return std::array{K.at(Values, E), K.Rng.percent(15)
                                             ? K.at(In, {J, K.lookUp(E)})
                                             : K.at(In, {K.lookUp(E), J})};
    };
    if (Form <= 1)
      return K.loop(Columns, [&](const Index &J) {
        dot(K, K.at(Out, {I, J}), Entries,
            [&](const Index &E) { return Gathered(E, J); });
      });
    K.loop(Entries, [&](const Index &E) {
      if (Form == 2)
        return dot(K, K.at(Values, E), Columns, [&](const Index &J) {
          return std::array{K.at(Out, {I, J}), K.at(In, {K.lookUp(E), J})};
        });
      if (K.Rng.percent(15))
        writeStatement(K, 0);
      K.loop(Columns, [&](const Index &J) {
        auto [Value, Far] = Gathered(E, J);
        Place Near = K.at(Out, {I, J});
        addProduct(K, Form == 3 ? Near : Far, Value, Form == 3 ? Far : Near);
      });
    });
  });
}

/// Sums of products of bytes and halves, in any order of the loops.
static void writeNarrowProduct(Kernel &K) {
  auto Narrow = [&] {
    ArrayId A = K.addArray(2, {K.Rng.oneOf({"uint8_t", "uint8_t", "int8_t",
                                            "int8_t", "int16_t", "uint16_t"}),
                               "uint32_t", "int32_t"});
    K.scramble(A);
    return A;
  };
  ArrayId A = Narrow(), B = K.Rng.percent(15) ? A : Narrow();
  ArrayId C = K.addArray(2, {"int32_t", "uint32_t", "int32_t"});
  multiply(K, C, A, B);
}

/// Folds a whole array into a scalar, or into a few counts.
static void writeFold(Kernel &K) {
  Type Integer = {K.Rng.oneOf({"int32_t", "uint32_t", "uint8_t"}), "uint32_t",
                  "int32_t"};
  ArrayId A = K.addArray(2, Integer), Counts = K.addArray(1, Integer);
  K.scramble(A);
  permutedLoops(K, {Range::over(N), Range::over(M)}, [&](ArrayRef<Index> At) {
    for (int Left = K.Rng.oneOf({1, 1, 2}); Left > 0; --Left) {
      std::string Value = load(K.at(A, At), Integer);
      Index Bin = K.Rng.percent(50) ? Index{"(" + Value + " & 15)", 0, {{}, 16}}
                                    : Index::constant(K.Rng.between(0, 2));
      Place To = K.Rng.percent(35) ? K.liveOut() : K.at(Counts, Bin);
      StringRef Pattern =
          K.Rng.oneOf({"$0 += $1;", "$0 += 1u;", "$0 = MAX($0, $1);",
                       "if ($1 < $0) $0 = $1;", "if ($1 & 4) $0 += $1;",
                       "if ($1 & 2) $0 = MIN($0, $1);"});
      statement(K, text(Pattern, {To.Text, Value}));
    }
  });
}

namespace {
struct Shape {
  const char *Name;
  void (*Write)(Kernel &);
};
} // namespace

static constexpr Weighted<Shape> Shapes[] = {
    {40, {"free", writeFreeNests}},
    {20, {"product", writeProduct}},
    {4, {"matrix-vector", writeMatrixVector}},
    {3, {"convolution", writeConvolution}},
    {8, {"layer", writeLayer}},
    {5, {"elimination", writeElimination}},
    {5, {"row factorization", writeRowFactorization}},
    {6, {"solve", writeSolve}},
    {9, {"stencil", writeStencil}},
    {3, {"rotation", writeRotation}},
    {4, {"alignment", writeAlignment}},
    {2, {"shortest paths", writeShortestPaths}},
    {2, {"intervals", writeIntervals}},
    {6, {"sparse", writeSparse}},
    {3, {"narrow product", writeNarrowProduct}},
    {3, {"fold", writeFold}},
    {10, {"pipeline", writePipeline}},
};

StringRef poly::fuzz::writeBody(Kernel &K, StringRef Wanted) {
  Shape Chosen = K.Rng.weighted(Shapes);
  for (const Weighted<Shape> &Row : Shapes)
    if (Row.Item.Name == Wanted)
      Chosen = Row.Item;
  Chosen.Write(K);
  if (K.Rng.percent(10))
    writeStatement(K, 2);
  return Chosen.Name;
}
