//===- PrintLoops.cpp - The loop IR as C-like text ------------------------===//

#include "poly/CodeGen/LoopIR.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;
using namespace poly;
using namespace poly::loopir;

static std::string text(const Expr &E) { return E.to_C_str(); }

static std::string list(ArrayRef<Expr> Items) {
  return join(map_range(Items, [](const Expr &E) { return text(E); }), ", ");
}

static std::string text(const Range &R) {
  auto Fold = [](StringRef Name, ArrayRef<Expr> Bounds) {
    return Bounds.size() == 1 ? list(Bounds)
                              : (Name + "(" + list(Bounds) + ")").str();
  };
  return join(map_range(R.Spans,
                        [&](const Range::Span &Span) {
                          return Fold("max", Span.Lower) + " .. " +
                                 Fold("min", Span.Upper);
                        }),
              " or ");
}

static std::string text(const Tiles &T) {
  std::string Values = T.Tile.First + " in " + text(T.Values);
  return T.Tile.Size == 1 ? Values
                          : Values + " by up to " + itostr(T.Tile.Size);
}

namespace {

struct Printer {
  raw_ostream &OS;
  const Scop &S;

  void operator()(const Block &) {}
  void operator()(const If &Branch) {
    OS << "if (" << text(Branch.Condition) << ')';
  }
  void operator()(const For &L) {
    OS << "for " << L.Iterator << " in " << text(L.First) << " .. "
       << text(L.Last);
    if (text(L.Step) != "1")
      OS << " step " << text(L.Step);
  }
  void operator()(const Run &R) {
    OS << R.What.Stmt->name() << '(' << list(R.Counters) << ')';
  }
  void operator()(const VectorFor &V) {
    OS << "vector " << V.Shape.Lanes << ' ';
    (*this)(V.Header);
    OS << ": ";
    (*this)(V.Each);
  }
  void operator()(const Tiles &T) { OS << "for " << text(T); }
  void operator()(const Strips &L) {
    OS << "for " << sourceCounter(L.Shape->Counter)
       << (L.Bounds ? " in a segment of " : " in ") << text(L.Values);
    if (L.Shape->hasStrips())
      OS << " by " << L.Shape->Vectors << " x " << L.Shape->Lanes;
  }
  void operator()(const Fork &F) {
    OS << "parallel for " << text(F.Dealt);
    for (const Tiles &T : F.Collapsed)
      OS << ", and " << text(T);
    if (F.Pipelined)
      OS << ", following on " << text(*F.Pipelined);
  }
  void operator()(const Peel &P) {
    OS << "around, and then in, the core";
    for (const Range &Filled : P.Filled)
      OS << " [" << text(Filled) << ']';
  }
  void operator()(const Declare &D) { OS << "with " << S.Arrays[D.Array].Name; }
  void print(ArrayRef<Tiles> Loops) {
    for (const Tiles &T : Loops)
      OS << "for " << text(T) << ": ";
  }
  void operator()(const Jam &J) {
    print(J.Outer);
    print(J.Repeats);
    OS << J.Shape->RowCount << " x " << J.Shape->laneCount() << " blocks, "
       << J.Shape->FirstRow << " in " << text(J.AllRows) << ", "
       << J.Shape->LaneBox.First << " in " << text(J.AllLanes);
  }
  void operator()(const Blocks &B) {
    print(B.Repeats);
    OS << B.Shape->RowCount << " x " << B.Shape->laneCount() << " blocks of "
       << B.What.Stmt->name() << '(' << list(B.Counters) << "), "
       << B.Shape->At.Row << " in " << text(B.AllRows) << ", "
       << B.Shape->At.Lane << " in " << text(B.LanesOfRows) << ", "
       << B.Shape->At.Depth << " in " << text(B.Rectangular);
    if (!B.Blocked.Spans.empty())
      OS << " until " << text(B.Blocked);
  }

  void print(const Code &C, unsigned Depth) {
    if (!std::holds_alternative<Block>(C.Node)) {
      OS.indent(2 * Depth++);
      std::visit(*this, C.Node);
      OS << '\n';
    }
    for (auto [Place, Child] : enumerate(C.Children)) {
      if (Place && std::holds_alternative<If>(C.Node))
        OS.indent(2 * (Depth - 1)) << "else\n";
      if (Place && std::holds_alternative<Jam>(C.Node))
        OS.indent(2 * (Depth - 1)) << "packed by\n";
      print(Child, Depth);
    }
  }
};

} // namespace

void loopir::print(raw_ostream &OS, const Scop &S, const Program &Loops) {
  OS << "loops, with scratch of " << Loops.SharedBytes << " bytes and "
     << Loops.PrivateBytes << " for each thread:\n";
  Printer{OS, S}.print(Loops.Root, 1);
}
