//===- LoopText.cpp - The loop IR as C ------------------------------------===//
//
// A loop takes the name of the counter that it feeds, and a loop over tiles
// doubles the name of the loop that it bounds: ii for i.
//
//===----------------------------------------------------------------------===//

#include "poly/Explain/CText.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace llvm;
using namespace poly;
using namespace poly::loopir;

namespace {

/// How a variable is used in an expression.
enum class Mention : uint8_t { None, Part, Whole };

/// Finds what the variables of loops are for.
struct Namer {
  using Guess = std::pair<Mention, std::string>;

  Guess counterFed(const Code &Inside, const std::string &Variable) const;
  Guess loopBounded(const Code &Inside, const Box &Tile) const;

  const LoopNames &Counters;
};

class Printer {
public:
  Printer(const Scop &S, const LoopNames &Counters, Renaming Inputs)
      : S(S), Guess{Counters}, InScope(std::move(Inputs)) {}

  void print(const Code &C);

  std::string Text;

private:
  void line(const Twine &Content, const Twine &Comment = "");
  void children(const Code &C);
  std::string declare(const std::string &Variable, const std::string &Stem);
  std::string declare(const Code &C, const std::string &Variable);
  void header(const std::string &Name, const Range &Values, int64_t Step,
              const Twine &Comment);
  void header(const Code &C, const Tiles &T, StringRef Comment);
  void block(const Code &C, const std::string &At, const Box &Block,
             const Range &Values, unsigned Lanes);
  void statement(const Body &What, const Exprs &Counters);

  void print(const Code &C, const Block &) { children(C); }
  void print(const Code &C, const If &Branch);
  void print(const Code &C, const For &L);
  void print(const Code &, const Run &R) { statement(R.What, R.Counters); }
  void print(const Code &C, const VectorFor &V);
  void print(const Code &C, const Tiles &T);
  void print(const Code &C, const Strips &L);
  void print(const Code &C, const Fork &F);
  void print(const Code &C, const Peel &);
  void print(const Code &C, const Declare &D);
  void print(const Code &C, const Blocks &B);
  void print(const Code &C, const Jam &J);
  void print(const Code &C, const auto &) { children(C); }

  const Scop &S;
  Namer Guess;
  Renaming InScope;
  unsigned Depth = 0;
};

} // namespace

static Mention mention(const Expr &E, const std::string &Variable) {
  std::string Marked = toC(E, {{Variable, "@"}});
  return Marked == "@"                     ? Mention::Whole
         : StringRef(Marked).contains('@') ? Mention::Part
                                           : Mention::None;
}

/// Of equal guesses the last is taken, which is the innermost.
static void improve(Namer::Guess &Best, Namer::Guess Next) {
  if (Next.first != Mention::None && Next.first >= Best.first)
    Best = std::move(Next);
}

Namer::Guess Namer::counterFed(const Code &Inside,
                               const std::string &Variable) const {
  Guess Best;
  auto Consider = [&](const Body &What, const Exprs &Values) {
    if (auto Own = Counters.find(What.Stmt->name()); Own != Counters.end())
      for (auto [Name, Value] : zip(Own->second, Values))
        improve(Best, {mention(Value, Variable), Name});
  };
  for (const Code &Child : Inside.Children)
    improve(Best, counterFed(Child, Variable));
  if (const auto *R = std::get_if<Run>(&Inside.Node))
    Consider(R->What, R->Counters);
  if (const auto *V = std::get_if<VectorFor>(&Inside.Node))
    Consider(V->Each.What, V->Each.Counters);
  if (const auto *B = std::get_if<Blocks>(&Inside.Node))
    Consider(B->What, B->Counters);
  return Best;
}

static Range rangeOf(const For &L) { return {{{{}, {L.First}, {L.Last}}}}; }

Namer::Guess Namer::loopBounded(const Code &Inside, const Box &Tile) const {
  Guess Best;
  auto Consider = [&](const Range &Values, const std::string &Name) {
    auto In = [](const Exprs &Bounds, const std::string &Variable) {
      Mention Most = Mention::None;
      for (const Expr &Bound : Bounds)
        Most = std::max(Most, mention(Bound, Variable));
      return Most;
    };
    for (const Range::Span &Span : Values.Spans)
      if (!Name.empty())
        improve(Best, {std::min(In(Span.Lower, Tile.First),
                                In(Span.Upper, Tile.Last)),
                       Name});
  };
  auto Points = [&](const Range &Values, const std::string &Variable) {
    Consider(Values, counterFed(Inside, Variable).second);
  };
  if (const auto *L = std::get_if<For>(&Inside.Node))
    Points(rangeOf(*L), L->Iterator);
  if (const auto *V = std::get_if<VectorFor>(&Inside.Node))
    Points(rangeOf(V->Header), V->Header.Iterator);
  if (const auto *T = std::get_if<Tiles>(&Inside.Node))
    Consider(T->Values, T->Tile.Size == 1
                            ? counterFed(Inside, T->Tile.First).second
                            : loopBounded(Inside.Children[0], T->Tile).second);
  if (const auto *B = std::get_if<Blocks>(&Inside.Node)) {
    Points(B->AllRows, B->Shape->At.Row);
    Points(B->AllLanes, B->Shape->At.Lane);
    Points(B->AllDepths, B->Shape->At.Depth);
    for (const Tiles &T : B->Repeats)
      Points(T.Values, T.Tile.First);
    return Best;
  }
  if (const auto *J = std::get_if<Jam>(&Inside.Node)) {
    Points(J->AllRows, J->Shape->FirstRow);
    Points(J->AllLanes, J->Shape->LaneBox.First);
    for (const Tiles &T : concat<const Tiles>(J->Outer, J->Repeats))
      Points(T.Values, T.Tile.First);
    return Best;
  }
  for (const Code &Child : Inside.Children)
    improve(Best, loopBounded(Child, Tile));
  return Best;
}

void Printer::line(const Twine &Content, const Twine &Comment) {
  std::string Own = Content.str(), Remark = Comment.str();
  if (!Remark.empty())
    Own += (Own.empty() ? "// " : "  // ") + Remark;
  Text += std::string(2 * Depth, ' ') + Own + "\n";
}

/// Braces would double the lines, so only indentation shows the nesting.
void Printer::children(const Code &C) {
  for (const Code &Child : C.Children)
    print(Child);
}

std::string Printer::declare(const std::string &Variable,
                             const std::string &Stem) {
  std::string Name = Stem;
  for (unsigned Suffix = 2; is_contained(make_second_range(InScope), Name);
       ++Suffix)
    Name = Stem + std::to_string(Suffix);
  return InScope[Variable] = Name;
}

std::string Printer::declare(const Code &C, const std::string &Variable) {
  std::string Stem = Guess.counterFed(C, Variable).second;
  return declare(Variable, Stem.empty() ? "tile" : Stem);
}

static std::string folded(StringRef Function, Names Operands) {
  Operands.erase(unique(Operands), Operands.end());
  return Operands.size() == 1
             ? Operands.front()
             : (Function + "(" + join(Operands, ", ") + ")").str();
}

void Printer::header(const std::string &Name, const Range &Values, int64_t Step,
                     const Twine &Comment) {
  Names Firsts, Lasts;
  auto Texts = [&](const Exprs &Bounds) {
    Names Result;
    for (const Expr &Bound : Bounds)
      Result.push_back(toC(Bound, InScope));
    return Result;
  };
  for (const Range::Span &Span : Values.Spans) {
    Firsts.push_back(folded("max", Texts(Span.Lower)));
    Lasts.push_back(folded("min", Texts(Span.Upper)));
  }
  std::string Last = folded("max", Lasts), Test = " <= " + Last;
  for (StringRef LessOne : {" - 1", " + -1"})
    if (StringRef(Last).ends_with(LessOne))
      Test = " < " + Last.substr(0, Last.size() - LessOne.size());
  line("for (" + Name + " = " + folded("min", Firsts) + "; " + Name + Test +
           "; " + Name + (Step == 1 ? "++" : " += " + itostr(Step)) + ")",
       Comment);
  ++Depth;
}

void Printer::header(const Code &C, const Tiles &T, StringRef Comment) {
  if (T.Tile.Size == 1)
    return header(declare(C, T.Tile.First), T.Values, 1, Comment);
  std::string Stem =
      C.Children.empty() ? "" : Guess.loopBounded(C.Children[0], T.Tile).second;
  std::string Name = declare(T.Tile.First, Stem.empty()       ? "tile"
                                           : Stem.size() == 1 ? Stem + Stem
                                                              : Stem + "_tile");
  std::string Last = declare(T.Tile.Last, Name + "_last");
  std::string Remark = Comment.empty() ? "tiles" : Comment.str();
  Remark += ", each to " + Last;
  if (T.Tile.Size <= NestSchedule::MaxTile)
    return header(Name, T.Values, T.Tile.Size, Remark);
  header(Name, T.Values, 0, Remark);
  Text.replace(Text.rfind("+= 0)"), 4, "= " + Last + " + 1");
}

void Printer::statement(const Body &What, const Exprs &Counters) {
  Renaming Own = InScope;
  for (auto [Counter, Value] : enumerate(Counters))
    Own[counterName(Counter)] = toC(Value, InScope);
  Names Lines = statementToC(S, What, Own);
  for (const std::string &Each : Lines)
    line(Each, &Each == &Lines.back() ? What.Stmt->name() : "");
}

void Printer::print(const Code &C, const If &Branch) {
  for (auto [Place, Child] : enumerate(C.Children)) {
    line(Place ? "else" : "if (" + toC(Branch.Condition, InScope) + ")");
    SaveAndRestore Inside(Depth, Depth + 1);
    print(Child);
  }
}

void Printer::print(const Code &C, const For &L) {
  int64_t Step = 1;
  to_integer(toC(L.Step, InScope), Step);
  header(declare(C, L.Iterator), rangeOf(L), Step, "");
  children(C);
}

void Printer::print(const Code &C, const VectorFor &V) {
  const VectorLoop &Shape = V.Shape;
  std::string Comment =
      Shape.Lanes == 1
          ? formatv("{0} rows at once, along a diagonal", Diagonal::Rows).str()
          : formatv("vectors of {0}", Shape.Lanes).str();
  if (Shape.Partials)
    Comment += ", with partial results";
  header(declare(C, V.Header.Iterator), rangeOf(V.Header), Shape.Lanes,
         Comment);
  statement(V.Each.What, V.Each.Counters);
}

void Printer::print(const Code &C, const Tiles &T) {
  header(C, T, "");
  children(C);
}

void Printer::print(const Code &C, const Strips &L) {
  const SourceLoop &Shape = *L.Shape;
  Names Comment;
  if (L.Bounds)
    Comment.push_back("only between the source's bounds");
  if (Shape.Lanes > 1)
    Comment.push_back(
        formatv("{0} x vectors of {1}", Shape.Vectors, Shape.Lanes));
  else if (Shape.hasStrips())
    Comment.push_back("unrolled and jammed");
  header(declare(C, sourceCounter(Shape.Counter)), L.Values,
         Shape.Vectors * Shape.Lanes, join(Comment, ", "));
  children(C);
}

void Printer::print(const Code &C, const Fork &F) {
  header(C, F.Dealt,
         F.Partials.empty() ? "shared among threads"
                            : "shared among threads, with partial results");
  for (const Tiles &T : F.Collapsed)
    header(C, T, "cut too if threads are idle");
  if (F.Pipelined)
    header(C, *F.Pipelined, "after the thread before");
  children(C);
}

/// The core runs the same instances, in an order that C would show poorly.
void Printer::print(const Code &C, const Peel &) {
  line("", "away from the edges, these share their rows in registers:");
  print(C.Children.front());
}

void Printer::print(const Code &C, const Declare &D) {
  if (!D.Strides.empty())
    line("", S.Arrays[D.Array].Name + " is a buffer for this tile");
  children(C);
}

/// The loop over the blocks along one axis, if the kernel has that axis.
void Printer::block(const Code &C, const std::string &At, const Box &Block,
                    const Range &Values, unsigned Lanes) {
  if (Block.Size == 1) {
    InScope[At] = InScope[Block.First] = InScope[Block.Last] = "0";
    return;
  }
  std::string Name = declare(C, At);
  declare(Block.Last, Name + "_last");
  InScope[Block.First] = InScope[At] = Name;
  header(
      Name, Values, Block.Size,
      Lanes == 1
          ? "unrolled and jammed"
          : formatv("{0} x vectors of {1}", Block.Size / Lanes, Lanes).str());
}

void Printer::print(const Code &C, const Jam &J) {
  const JammedNest &T = *J.Shape;
  for (const Tiles &Each : J.Outer)
    header(C, Each, "");
  if (C.Children.size() > 1)
    line("", "operands are packed here");
  for (const Tiles &Each : J.Repeats)
    header(C, Each, "");
  block(C, T.FirstRow, {T.FirstRow, "_last", T.RowCount}, J.AllRows, 1);
  block(C, T.LaneBox.First, {T.LaneBox.First, T.LaneBox.Last, T.laneCount()},
        J.AllLanes, T.Lanes);
  line("", "with the block's results in registers:");
  print(C.Children.front());
}

void Printer::print(const Code &C, const Blocks &B) {
  const RegisterTile &T = *B.Shape;
  for (const Tiles &Each : B.Repeats)
    header(C, Each, "");
  block(C, T.At.Row, T.RowBox, B.AllRows, 1);
  block(C, T.At.Lane, T.LaneBox, B.LanesOfRows, T.Lanes);
  auto Attached = [&](ArrayRef<Body> Bodies, StringRef When) {
    for (const Body &Each : Bodies) {
      line("if (" + When + ")");
      SaveAndRestore Inside(Depth, Depth + 1);
      statement(Each, B.Counters);
    }
  };
  Attached(B.Prologue, "the sum begins here");
  {
    SaveAndRestore Outside(InScope);
    SaveAndRestore Level(Depth);
    std::string Comment = T.Ordered ? "in order" : "in registers";
    if (size_t Packs = T.LanePacks.size() + T.RowPacks.size())
      Comment += Packs == 1 ? ", one operand packed"
                            : formatv(", {0} operands packed", Packs).str();
    header(declare(C, T.At.Depth), T.IsComplete ? B.AllDepths : B.DepthsOfBlock,
           1, Comment);
    statement(B.What, B.Counters);
  }
  Attached(B.Epilogue, "the sum ends here");
  if (C.Children.empty())
    return;
  line("",
       "except for the steps, from .. to, at which the block is not whole:");
  for (const Box &Rest : {T.KernelRest, T.OtherRest}) {
    declare(Rest.First, "from");
    declare(Rest.Last, "to");
  }
  children(C);
}

void Printer::print(const Code &C) {
  SaveAndRestore Outside(InScope);
  SaveAndRestore Level(Depth);
  std::visit([&](const auto &Node) { print(C, Node); }, C.Node);
}

/// A few more values, which hold nothing, give far shorter bounds.
static void widenLoops(Nest &N) {
  auto Widen = [](isl::set &Values) {
    if (isl::set Hull = Values.simple_hull();
        isl_set_is_bounded(Hull.get()) == isl_bool_true)
      Values = Hull;
  };
  if (auto *L = std::get_if<poly::Loop>(&N.Node))
    Widen(L->Values);
  if (auto *T = std::get_if<Team>(&N.Node))
    Widen(T->Dealt.Values);
  for_each(N.Children, widenLoops);
}

std::string poly::loopsToC(Plan P, const LoopNames &Counters,
                           const Renaming &Inputs) {
  widenLoops(P.Root);
  Printer Writer(P.Source, Counters, Inputs);
  Writer.print(lower(P).Root);
  return Writer.Text;
}
