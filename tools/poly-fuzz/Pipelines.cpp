//===- Pipelines.cpp - Stages that pass temporaries on --------------------===//
//
// Each image knows the margin outside of which it may be undefined, and no
// stage reads there.
//
//===----------------------------------------------------------------------===//

#include "Constructs.h"

#include "llvm/ADT/Sequence.h"

using namespace llvm;
using namespace poly::fuzz;
using std::to_string;

namespace {

enum class Home : uint8_t { Heap, ZeroedHeap, Stack, Caller };

struct Image {
  Home Lives = Home::Caller;
  std::string Name;
  Type Element;
  bool IsTransposed = false;
  /// The caller's array, which may have a plane for each of the outer loop.
  ArrayId Array{};
  /// It spans n and m divided by this, and is defined within the margin.
  int Divisor = 1, Margin = 0;

  std::string rows() const { return "(long)n / " + to_string(Divisor); }
  std::string columns() const { return "(long)m / " + to_string(Divisor); }
};

class PipelineWriter {
public:
  explicit PipelineWriter(Kernel &K) : K(K) {}
  void run();

private:
  using Stage = void (PipelineWriter::*)(const Image &, Image &);

  Image makeImage(Home Lives, bool HasPlanes);
  void allocate(const Image &I);
  void release(const Image &I);
  Place at(const Image &I, const std::string &Y, const std::string &X);
  std::string value(const Image &From, const std::string &Y,
                    const std::string &X, const Image &For);
  std::string combined(const std::string &A, const std::string &B, Type T);
  void loop(StringRef Counter, int Margin, const std::string &Extent,
            function_ref<void()> Body);
  void sweep(const Image &Out, function_ref<void()> Body);
  void assign(const Image &Out, const std::string &Value);
  void writeStages(MutableArrayRef<Image> Images, bool AllocatesLate);

  void elementWise(const Image &In, Image &Out);
  void stencil(const Image &In, Image &Out);
  void window(const Image &In, Image &Out);
  void resample(const Image &In, Image &Out);
  void normalizeRows(const Image &In, Image &Out);
  void product(const Image &In, Image &Out);
  void recurrence(const Image &In, Image &Out);

  Kernel &K;
  unsigned Count = 0;
  /// What stages may read besides their main input.
  std::vector<Image> Defined;
};

} // namespace

Image PipelineWriter::makeImage(Home Lives, bool HasPlanes) {
  Image New{Lives, "T" + to_string(Count++), K.someType(), K.Rng.percent(6)};
  if (Lives == Home::Caller)
    New.Array = K.addArray(HasPlanes ? 3 : 2, New.Element);
  return New;
}

void PipelineWriter::allocate(const Image &I) {
  static constexpr const char *Patterns[] = {
      "$0 (*$1)[$3 + 1] = malloc(sizeof *$1 * ($2 + 1));",
      "$0 (*$1)[$3 + 1] = calloc($2 + 1, sizeof *$1);",
      "$0 $1[$2 + 1][$3 + 1];"};
  if (I.Lives == Home::Caller)
    return;
  K.line(text(Patterns[static_cast<int>(I.Lives)],
              {I.Element.Name, I.Name, I.IsTransposed ? "m" : "n",
               I.IsTransposed ? "n" : "m"}));
  if (I.Lives != Home::Stack && K.Rng.percent(40))
    K.line(text("if (!$0) abort();", {I.Name}));
}

void PipelineWriter::release(const Image &I) {
  if (I.Lives == Home::Heap || I.Lives == Home::ZeroedHeap)
    K.line(text("free($0);", {I.Name}));
}

Place PipelineWriter::at(const Image &I, const std::string &Y,
                         const std::string &X) {
  SmallVector<Index> Subscripts = {{Y, 0, Bound::of(N)}, {X, 0, Bound::of(M)}};
  if (I.IsTransposed)
    std::swap(Subscripts[0], Subscripts[1]);
  if (I.Lives != Home::Caller)
    return {
        text("$0[$1][$2]", {I.Name, Subscripts[0].Text, Subscripts[1].Text}),
        I.Element};
  if (K.rank(I.Array) == 3)
    Subscripts.insert(Subscripts.begin(), {"plane", 0, Bound::of(Few)});
  return K.at(I.Array, Subscripts);
}

std::string PipelineWriter::value(const Image &From, const std::string &Y,
                                  const std::string &X, const Image &For) {
  return load(at(From, Y, X), For.Element);
}

std::string PipelineWriter::combined(const std::string &A, const std::string &B,
                                     Type T) {
  static constexpr Weighted<const char *> Real[] = {
      {16, "(($2)0.5 * $0 + ($2)0.25 * $1)"},
      {6, "($0 - $1)"},
      {4, "($0 * $1)"},
      {3, "MAX($0, $1)"},
      {1, "($2)sqrt($0 - ($2)0.4)"},
      {1, "($2)log($0 * $1)"}};
  static constexpr Weighted<const char *> Integer[] = {
      {8, "($0 + 3 * $1)"}, {2, "($0 ^ $1 >> 1)"}, {1, "($0 / ($1 | 1))"}};
  return text(T.isReal() ? K.Rng.weighted(Real) : K.Rng.weighted(Integer),
              {A, B, T.Arithmetic});
}

void PipelineWriter::loop(StringRef Counter, int Margin,
                          const std::string &Extent,
                          function_ref<void()> Body) {
  K.block(text("for (long $0 = $1; $0 < $2 - $1; $0++)",
               {Counter.str(), to_string(Margin), Extent}),
          Body);
}

void PipelineWriter::sweep(const Image &Out, function_ref<void()> Body) {
  auto Down = [&](auto Inside) { loop("y", Out.Margin, Out.rows(), Inside); };
  auto Along = [&](auto Inside) {
    loop("x", Out.Margin, Out.columns(), Inside);
  };
  if (K.Rng.percent(8))
    Along([&] { Down(Body); });
  else
    Down([&] { Along(Body); });
}

void PipelineWriter::assign(const Image &Out, const std::string &Value) {
  K.line(text("$0 = $1;", {at(Out, "y", "x").Text, Value}));
}

void PipelineWriter::elementWise(const Image &In, Image &Out) {
  Image Other = K.Rng.from(Defined);
  if (Other.Divisor != In.Divisor)
    Other = In;
  Out.Margin = std::max(In.Margin, Other.Margin);
  std::string First = value(In, "y", "x", Out);
  std::string Both = combined(First, value(Other, "y", "x", Out), Out.Element);
  sweep(Out, [&] { assign(Out, Both); });
  if (K.Rng.percent(20))
    sweep(Out, [&] {
      if (K.Rng.percent(50))
        K.line("if (" + First + " > 1)");
      assign(Out, combined(value(Out, "y", "x", Out), First, Out.Element));
    });
}

void PipelineWriter::stencil(const Image &In, Image &Out) {
  int Radius = K.Rng.between(1, 2);
  bool Clamps = K.Rng.percent(30);
  Out.Margin += Clamps ? 0 : Radius;
  auto Near = [&](const char *Counter, const std::string &Extent) {
    int Offset = K.Rng.percent(40) ? 0 : K.Rng.between(-Radius, Radius);
    StringRef Pattern = !Offset      ? "$0"
                        : !Clamps    ? "$0 + $1"
                        : Offset < 0 ? "MAX($0 + $1, $2)"
                                     : "MIN($0 + $1, $3 - 1 - $2)";
    return text(Pattern,
                {Counter, to_string(Offset), to_string(In.Margin), Extent});
  };
  std::string Sum = value(In, "y", "x", Out);
  for (int Left = K.Rng.between(1, 4); Left; --Left) {
    std::string Y = Near("y", In.rows());
    Sum =
        combined(Sum, value(In, Y, Near("x", In.columns()), Out), Out.Element);
  }
  sweep(Out, [&] { assign(Out, Sum); });
  if (Out.Margin && K.Rng.percent(20))
    loop("y", Out.Margin, Out.rows(), [&] {
      K.line(text("if ($0 > 2 * $1) $2 = $3;",
                  {Out.columns(), to_string(Out.Margin),
                   at(Out, "y", to_string(Out.Margin - 1)).Text,
                   at(Out, "y", to_string(Out.Margin)).Text}));
    });
}

void PipelineWriter::window(const Image &In, Image &Out) {
  int Radius = K.Rng.oneOf({1, 6});
  Out.Margin += Radius;
  sweep(Out, [&] {
    Place Sum = K.declare(Out.Element, "0");
    K.line("#pragma nounroll");
    K.block(text("for (long k = -$0; k <= $0; k++)", {to_string(Radius)}), [&] {
      bool IsDown = K.Rng.percent(50);
      K.line(text("$0 = $1 + $2;", {Sum.Text, load(Sum, Out.Element),
                                    value(In, IsDown ? "y + k" : "y",
                                          IsDown ? "x" : "x + k", Out)}));
    });
    assign(Out, Sum.Text);
  });
}

void PipelineWriter::resample(const Image &In, Image &Out) {
  bool IsUp = In.Divisor > 1 && K.Rng.percent(70);
  Out.Divisor = IsUp ? In.Divisor / 2 : In.Divisor * 2;
  Out.Margin = IsUp ? 2 * In.Margin + 1 : (In.Margin + 1) / 2;
  std::string First = IsUp ? value(In, "y / 2", "x / 2", Out)
                           : value(In, "2 * y", "2 * x + 1", Out);
  std::string Second = IsUp ? value(In, "(y - 1) / 2", "x / 2", Out)
                            : value(In, "2 * y + 1", "2 * x", Out);
  sweep(Out, [&] { assign(Out, combined(First, Second, Out.Element)); });
}

void PipelineWriter::normalizeRows(const Image &In, Image &Out) {
  std::string Own = value(In, "y", "x", Out);
  loop("y", Out.Margin, Out.rows(), [&] {
    Place Sum = K.declare(Out.Element, "1");
    std::string Total = load(Sum, Out.Element);
    loop("x", Out.Margin, Out.columns(),
         [&] { K.line(text("$0 = $1 + $2;", {Sum.Text, Total, Own})); });
    loop("x", Out.Margin, Out.columns(),
         [&] { assign(Out, combined(Own, Total, Out.Element)); });
  });
}

void PipelineWriter::product(const Image &In, Image &Out) {
  Index Along = {"k", 0, Bound::of(M)}, Across = {"x", 0, Bound::of(M)};
  Place Weight = K.at(K.addArray(2), {Along, Across});
  sweep(Out, [&] {
    assign(Out, "0");
    loop("k", In.Margin, In.columns(), [&] {
      assign(Out, text("$0 + $1 * $2",
                       {value(Out, "y", "x", Out), value(In, "y", "k", Out),
                        load(Weight, Out.Element)}));
    });
  });
}

void PipelineWriter::recurrence(const Image &In, Image &Out) {
  bool IsDown = K.Rng.percent(50);
  std::string Own = value(In, "y", "x", Out);
  std::string Before =
      value(Out, IsDown ? "y - 1" : "y", IsDown ? "x" : "x - 1", Out);
  sweep(Out, [&] {
    assign(Out, text("$0 > $1 ? $2 : $3",
                     {IsDown ? "y" : "x", to_string(Out.Margin),
                      combined(Own, Before, Out.Element), Own}));
  });
}

void PipelineWriter::writeStages(MutableArrayRef<Image> Images,
                                 bool AllocatesLate) {
  static constexpr Weighted<Stage> Stages[] = {
      {8, &PipelineWriter::elementWise},   {12, &PipelineWriter::stencil},
      {2, &PipelineWriter::window},        {4, &PipelineWriter::resample},
      {2, &PipelineWriter::normalizeRows}, {1, &PipelineWriter::product},
      {1, &PipelineWriter::recurrence}};
  Defined = {Images.front()};
  for (size_t Number : seq<size_t>(1, Images.size())) {
    Image In = K.Rng.percent(85) ? Defined.back() : K.Rng.from(Defined);
    if (AllocatesLate)
      allocate(Images[Number]);
    // Now and then an earlier image is used again.
    Image Out = K.Rng.percent(12) ? K.Rng.from(Defined) : In;
    if (Out.Name == In.Name || Number + 1 == Images.size())
      Out = Images[Number];
    erase_if(Defined, [&](const Image &Old) { return Old.Name == Out.Name; });
    if (Defined.empty())
      Defined = {In};
    Out.Divisor = In.Divisor;
    Out.Margin = In.Margin;
    (this->*K.Rng.weighted(Stages))(In, Out);
    if (Out.Lives == Home::ZeroedHeap || Out.Lives == Home::Caller)
      Out.Margin = K.Rng.percent(70) ? 0 : Out.Margin;
    Defined.push_back(Out);
  }
}

void PipelineWriter::run() {
  static constexpr Weighted<Home> Homes[] = {{10, Home::Heap},
                                             {5, Home::ZeroedHeap},
                                             {3, Home::Stack},
                                             {3, Home::Caller}};
  bool HasPlanes = K.Rng.percent(25);
  bool AllocatesLate = !HasPlanes && K.Rng.percent(40);
  std::vector<Image> Images = {makeImage(Home::Caller, HasPlanes)};
  for (int Left = K.Rng.between(1, 4); Left; --Left)
    Images.push_back(makeImage(K.Rng.weighted(Homes), /*HasPlanes=*/false));
  Images.push_back(makeImage(Home::Caller, HasPlanes));

  if (!AllocatesLate)
    for (const Image &I : Images)
      allocate(I);
  if (HasPlanes)
    loop("plane", 0, "(long)t", [&] { writeStages(Images, false); });
  else
    writeStages(Images, AllocatesLate);
  for (const Image &I : Images)
    release(I);
}

void poly::fuzz::writePipeline(Kernel &K) { PipelineWriter(K).run(); }
