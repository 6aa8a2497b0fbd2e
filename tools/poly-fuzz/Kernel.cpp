//===- Kernel.cpp - A C function under construction -----------------------===//

#include "Kernel.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

#include <numeric>

using namespace llvm;
using namespace poly::fuzz;
using std::to_string;

static constexpr Type Int32 = {"int32_t", "uint32_t", "int32_t"};

static constexpr Weighted<Type> Types[] = {
    {12, {"double", "double", nullptr}},
    {7, {"float", "float", nullptr}},
    {3, Int32},
    {1, {"uint32_t", "uint32_t", "int32_t"}},
    {1, {"int64_t", "uint64_t", "int64_t"}},
    {1, {"uint64_t", "uint64_t", "int64_t"}},
    {1, {"int16_t", "uint32_t", "int32_t"}},
    {1, {"uint16_t", "uint32_t", "int32_t"}},
    {1, {"int8_t", "uint32_t", "int32_t"}},
    {1, {"uint8_t", "uint32_t", "int32_t"}},
};

static constexpr Weighted<const char *> IndexTypes[] = {
    {12, "int"}, {4, "long"}, {2, "size_t"}, {1, "unsigned"}};

Kernel::Kernel(uint64_t Seed)
    : Rng(Seed), MainType(Rng.weighted(Types)), Name(to_string(Seed)),
      IndexType(Rng.weighted(IndexTypes)), UsesRestrict(Rng.percent(35)),
      PrefersFlat(Rng.percent(30)) {
  for (int &Offset : SizeOffsets)
    Offset = Rng.oneOf({0, 0, 1, 2, 5});
}

Type Kernel::someType() {
  return Rng.percent(90) ? MainType : Rng.weighted(Types);
}

ArrayId Kernel::allocate(unsigned Rank, Type Element) {
  auto Id = static_cast<ArrayId>(Storage.size());
  Array &A = Storage.emplace_back();
  A.Name = "A" + to_string(Storage.size() - 1);
  A.Element = Element;
  A.Demands.resize(Rank);
  A.IsFlat = Rng.percent(PrefersFlat ? 90 : 3);
  A.Padding = Rank > 1 && Rng.percent(15) ? Rng.between(1, 9) : 0;
  return Id;
}

ArrayId Kernel::addArray(unsigned Rank, Type Element) {
  ArrayId Id = allocate(Rank, Element);
  if (!UsesRestrict && !Arrays.empty() && Rng.percent(15)) {
    ArrayId Other = Rng.from(Arrays);
    // Only arrays of one type may share memory.
    if (StringRef(array(Other).Element.Name) == Element.Name &&
        !array(Other).IsShared) {
      array(Id).Overlaps = Other;
      array(Id).IsShared = array(Other).IsShared = true;
    }
  }
  Arrays.push_back(Id);
  return Id;
}

static void demand(std::vector<Bound> &Demands, Bound Extent) {
  // An extent must be positive even if the loops that need it do not run.
  Extent.Constant = std::max(Extent.Constant, Extent.isConstant() ? 1 : 0);
  if (any_of(Demands, [&](const Bound &Old) { return Old.covers(Extent); }))
    return;
  llvm::erase_if(Demands, [&](const Bound &Old) { return Extent.covers(Old); });
  Demands.push_back(Extent);
}

Place Kernel::at(ArrayId Id, ArrayRef<Index> Subscripts) {
  Array &A = array(Id);
  std::string Inside;
  for (auto [Dim, Subscript] : enumerate(Subscripts)) {
    demand(A.Demands[Dim], Subscript.End);
    if (Dim == 0)
      Inside = Subscript.Text;
    else if (A.IsFlat)
      Inside =
          text("($0) * $1 + ($2)", {Inside, A.extentName(Dim), Subscript.Text});
    else
      Inside += "][" + Subscript.Text;
  }
  return {A.Name + "[" + Inside + "]", A.Element};
}

Index Kernel::lookUp(const Index &I) {
  if (!Table)
    Table = allocate(1, Int32);
  // The harness fills it with numbers below 100.
  return {at(*Table, I).Text, 0, {{}, 100}};
}

Range Kernel::segment(const Index &Row) {
  static constexpr Weighted<Type> Offsets[] = {
      {4, Int32},
      {1, {"uint32_t", "uint32_t", "int32_t"}},
      {1, {"int64_t", "uint64_t", "int64_t"}}};
  if (!Starts)
    Starts = allocate(1, Rng.weighted(Offsets));
  array(*Starts).Fill = "(i ? $0[i - 1] : 0) + $0[i] % 6";
  Bound End = ((Row + 2) * 5).End + 5;
  auto Start = [&](const Index &I) {
    return text("($0)$1", {IndexType.str(), at(*Starts, I).Text});
  };
  return {{Start(Row), 0, End}, Start(Row + 1), 0, End};
}

void Kernel::line(const std::string &Text) {
  Body += std::string(2 * Indent, ' ') + Text + "\n";
}

void Kernel::block(const std::string &Head, function_ref<void()> Inside) {
  line(Head.empty() ? "{" : Head + " {");
  std::vector<Place> Outer = Variables;
  ++Indent;
  Inside();
  --Indent;
  Variables = std::move(Outer);
  line("}");
}

std::string Kernel::loopHead(const std::string &Counter, const Range &R) {
  bool IsSigned = IndexType == "int" || IndexType == "long";
  std::string Stride = to_string(Rng.percent(6) ? Rng.between(2, 4) : 1);
  bool CountsDown = Rng.percent(8);
  std::string Upper = R.Upper, Tested = Counter;
  if (R.Margin != 0)
    (IsSigned ? Upper : Tested) +=
        (IsSigned ? " - " : " + ") + to_string(R.Margin);

  StringRef Pattern = "for ($0 $1 = $2; $4 < $3; $1 += $5)";
  if (CountsDown && IsSigned)
    Pattern = "for ($0 $1 = $3 - 1; $1 >= $2; $1 -= $5)";
  else if (CountsDown && R.Margin == 0)
    Pattern = "for ($0 $1 = $3; $1-- > $2;)";
  else if (IsSigned && Rng.percent(10))
    Pattern = "for ($0 $1 = $2; $1 <= $3 - 1; $1 += $5)";
  return text(Pattern,
              {IndexType.str(), Counter, R.Lower.Text, Upper, Tested, Stride});
}

void Kernel::loop(const Range &R, function_ref<void(const Index &)> Inside) {
  Index Counter = {"i" + to_string(Counters.size()), R.Lower.Min, R.End};
  bool IsLong = R.End.Factors[N] || R.End.Factors[M] || R.End.Factors[P];
  LongLoops += IsLong;
  MostLongLoops = std::max(MostLongLoops, LongLoops);
  Counters.push_back(Counter);
  block(loopHead(Counter.Text, R), [&] { Inside(Counter); });
  Counters.pop_back();
  LongLoops -= IsLong;
}

Place Kernel::declare(Type T, const std::string &Initial) {
  Place Variable = {"s" + to_string(VariableCount++), T};
  line(text("$0 $1 = $2;", {T.Name, Variable.Text, Initial}));
  Variables.push_back(Variable);
  return Variable;
}

Place Kernel::liveOut() {
  if (!LiveOut)
    LiveOut = {"result", someType()};
  return *LiveOut;
}

bool Kernel::Array::passesExtent(unsigned Dim) const {
  return Demands[Dim].size() > 1 || (Padding && Dim + 1 == Demands.size());
}

std::string Kernel::Array::extentName(unsigned Dim) const {
  return Name + "_" + to_string(Dim);
}

std::string Kernel::Array::extent(unsigned Dim) const {
  std::string Largest;
  for (const Bound &Demand : Demands[Dim])
    Largest = Largest.empty() ? Demand.str()
                              : text("MAX($0, $1)", {Largest, Demand.str()});
  if (Largest.empty())
    return "1";
  if (Padding && Dim + 1 == Demands.size())
    return Largest + " + " + to_string(Padding);
  return Largest;
}

std::string Kernel::printFunction() const {
  std::vector<std::string> Parameters;
  std::string Locals, Prefix = IndexType.str() + " ";
  for (const char *Size : SizeNames)
    Parameters.push_back(Prefix + Size);
  Parameters.push_back(std::string(MainType.Name) + " alpha");
  for (const Array &A : Storage) {
    std::string Rows;
    for (unsigned Dim = 1; Dim < A.Demands.size(); ++Dim) {
      if (A.passesExtent(Dim))
        Parameters.push_back(Prefix + A.extentName(Dim));
      else if (A.IsFlat)
        Locals +=
            text("  $0$1 = $2;\n", {Prefix, A.extentName(Dim), A.extent(Dim)});
      if (!A.IsFlat)
        Rows += text("[$0]",
                     {A.passesExtent(Dim) ? A.extentName(Dim) : A.extent(Dim)});
    }
    Parameters.push_back(
        text("\n    $0 $1[$2]$3",
             {A.Element.Name, A.Name, UsesRestrict ? "restrict" : "", Rows}));
  }
  Place Result = LiveOut.value_or(Place{"0", Int32});
  if (LiveOut)
    Locals += text("  $0 $1 = 1;\n", {Result.Type.Name, Result.Text});
  return text("NOINLINE $0 kernel_$1($2) {\n$3$4  return $5;\n}\n",
              {Result.Type.Name, Name, join(Parameters, ", "), Locals, Body,
               Result.Text});
}

std::string Kernel::printSizes() const {
  bool IsHeavy = MostLongLoops > 3;
  Bound InRows;
  for (const Array &A : Storage) {
    unsigned LongDims = 0;
    for (auto [Dim, Demands] : enumerate(A.Demands)) {
      LongDims += any_of(Demands, [](const Bound &Demand) {
        return Demand.Factors[N] || Demand.Factors[M] || Demand.Factors[P];
      });
      if (Dim > 0 && !A.IsFlat)
        InRows = std::accumulate(Demands.begin(), Demands.end(), InRows);
    }
    IsHeavy |= LongDims > 2;
  }

  static constexpr const char *Formulas[] = {"size", "size * 3 / 4",
                                             "size * 7 / 8", "size % 5"};
  std::string Result = IsHeavy ? "  size = (size + 3) / 4;\n" : "";
  for (Size S : {N, M, P, Few}) {
    // C forbids a variable-length array with empty rows.
    int Offset = std::max(SizeOffsets[S], InRows.Factors[S] ? 1 : 0);
    Result += text("  long $0 = $1 + $2;\n",
                   {SizeNames[S], Formulas[S],
                    to_string(S == Few ? std::min(Offset, 2) : Offset)});
  }
  return Result;
}

std::string Kernel::printAllocation(const Array &A) const {
  std::string Result;
  std::vector<std::string> Extents;
  for (unsigned Dim = 0; Dim < A.Demands.size(); ++Dim) {
    Extents.push_back(A.extentName(Dim));
    Result += text("  long $0 = $1;\n", {Extents.back(), A.extent(Dim)});
  }
  Result += text("  long $0_count = $1;\n  $2 *$0 = NEW($2, $0_count);\n",
                 {A.Name, join(Extents, " * "), A.Element.Name});
  // Other sizes keep the arrays apart, so that generated code runs too.
  if (A.Overlaps)
    Result += text("  if (size % 3 == 1) {\n"
                   "    $1 = NEW($2, MAX($1_count, $0_count + size % 4));\n"
                   "    $0 = $1 + size % 4;\n"
                   "  }\n",
                   {A.Name, array(*A.Overlaps).Name, A.Element.Name});
  if (A.Fill)
    Result += text("  for (long i = 0; i < $0_count; i++)\n    $0[i] = $1;\n",
                   {A.Name, text(A.Fill, {A.Name})});
  if (A.Boosted && A.Element.isReal())
    Result += text("  for (long i = 0; i < MIN($0_0, $0_1); i++)\n"
                   "    $0[i * $0_1 + i] += 4 * $0_0;\n",
                   {A.Name});
  return Result;
}

std::string Kernel::printCaller() const {
  std::vector<std::string> Arguments(std::begin(SizeNames),
                                     std::end(SizeNames));
  Arguments.emplace_back(MainType.isReal() ? "0.75" : "3");
  std::string SetUp = printSizes();
  for (const Array &A : Storage) {
    SetUp += printAllocation(A);
    for (unsigned Dim = 1; Dim < A.Demands.size(); ++Dim)
      if (A.passesExtent(Dim))
        Arguments.push_back(A.extentName(Dim));
    Arguments.push_back("(void *)" + A.Name);
  }
  return text("HARNESS void check_$0(int size) {\n$1"
              "  OBSERVE(kernel_$0($2));\n"
              "  checkpoint(\"kernel_$0\");\n}\n",
              {Name, SetUp, join(Arguments, ", ")});
}

std::string Kernel::print() const {
  return printFunction() + "\n" + printCaller();
}

std::string poly::fuzz::printProgram(ArrayRef<uint64_t> Seeds,
                                     ArrayRef<std::string> Kernels) {
  std::string Calls;
  for (uint64_t Seed : Seeds)
    Calls += text("  check_$0(size);\n", {to_string(Seed)});
  return text(R"(#include "harness.h"
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

static inline int32_t to_int(double x) { return fabs(x) < 1e9 ? x : 0; }

$0
void run(int size) {
$1}
)",
              {join(Kernels, "\n"), Calls});
}
