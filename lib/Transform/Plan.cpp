//===- Plan.cpp - The new loops of a region -------------------------------===//

#include "poly/Transform/Plan.h"
#include "poly/Support/IslUtils.h"
#include "poly/Transform/Pipelines/Arrays.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;
using namespace poly;

isl::set poly::withinBox(const isl::aff &Coordinate, const Box &Tile) {
  isl::space Domain = Coordinate.domain_space();
  isl::pw_aff Value = Coordinate;
  if (Tile.First == Tile.Last)
    return Value.eq_set(parameterOn(Domain, Tile.First));
  return Value.ge_set(parameterOn(Domain, Tile.First))
      .intersect(Value.le_set(parameterOn(Domain, Tile.Last)));
}

bool Nest::contains(function_ref<bool(const Nest &)> Test) const {
  return Test(*this) || any_of(Children, [&](const Nest &Child) {
           return Child.contains(Test);
         });
}

namespace {

struct Printer {
  raw_ostream &OS;
  const Scop &S;
  const Nest &N;

  void print(const Row &Coordinate) {
    for (const Piece &P : N.Pieces) {
      std::string Text = toText(Coordinate.at(P.Id));
      OS << ' ' << StringRef(Text).drop_until([](char C) { return C == '{'; });
    }
  }
  void print(const Loop &L) {
    if (L.Coordinate.empty())
      OS << ' ' << L.Tile.First;
    else
      print(L.Coordinate);
    if (!L.Phase.empty())
      OS << " in two phases";
  }
  void print(const Direction &Step) {
    OS << '(';
    interleaveComma(Step, OS);
    OS << ')';
  }
  void printPacks(StringRef Axis, ArrayRef<OpId> Packs) {
    for (OpId Packed : Packs)
      OS << ", pack %" << Packed << " by " << Axis;
  }

  void operator()(const Sequence &) { OS << "sequence"; }
  void operator()(const Instance &) { OS << N.Pieces.front().Stmt->name(); }
  void operator()(const Loop &L) {
    if (L.Tile.Size == 1)
      OS << "loop";
    else
      OS << "tile " << L.Tile.Size;
    print(L);
  }
  void operator()(const SourceLoop &L) {
    OS << (L.Segment ? "segment " : "loop ") << sourceCounter(L.Counter);
    if (L.hasStrips())
      OS << " in strips of " << L.Vectors << " x " << L.Lanes;
  }
  void operator()(const TimeTiles &T) { OS << name(T.Shape) << " time tiles"; }
  void operator()(const Core &C) {
    OS << "around, and then in, a core beside " << C.Borders.size()
       << " borders";
  }
  void operator()(const Team &T) {
    OS << (T.Pipelined ? "wavefront " : "parallel ");
    if (T.Balance != Team::Load::Even)
      OS << "uneven ";
    (*this)(T.Dealt);
    for (const Loop &L : T.Collapsed) {
      OS << ", collapsing";
      print(L);
    }
    for (const PartialResults &Copy : T.Partials) {
      OS << ", folding " << S.Arrays[Copy.Array].Name;
      for (int64_t Extent : Copy.Extents)
        OS << '[' << Extent << ']';
    }
    if (T.Pipelined) {
      OS << " by ";
      (*this)(*T.Pipelined);
    }
  }
  void operator()(const Buffer &B) {
    OS << "buffer " << S.Arrays[B.Array].Name;
    for (int64_t Extent : B.Extents)
      OS << '[' << Extent << ']';
  }
  void operator()(const VectorLoop &V) {
    OS << (V.Partials ? "vector reduction " : "vector ") << V.Lanes;
    print(V.Coordinate);
    if (V.Streams.Bypass || !V.Streams.Prefetches.empty())
      OS << ", streaming";
    if (V.Slant)
      OS << ", " << Diagonal::Rows << " rows in a diagonal";
    if (V.Kept)
      OS << " of " << N.Pieces.front().Stmt->name();
    if (V.Kept && !V.Kept->Recalls.empty())
      OS << ", " << V.Kept->Recalls.size() << " loads from registers";
  }
  void operator()(const RegisterTile &T) {
    OS << (T.Ordered ? "ordered " : "") << "register tile "
       << T.Kernel.Stmt->name() << ": " << T.RowCount << " rows ";
    print(T.RowStep);
    OS << ", " << T.Vectors << " x " << T.Lanes << " lanes ";
    print(T.LaneStep);
    OS << ", depth ";
    print(T.DepthStep);
    printPacks("rows", T.RowPacks);
    printPacks("lanes", T.LanePacks);
    if (!T.Repeats.empty())
      OS << ", repeated over " << T.Repeats.size() << " loops";
    for (const Piece &P : T.Attached.Prologue)
      OS << ", after " << P.Stmt->name();
    for (const Piece &P : T.Attached.Epilogue)
      OS << ", then " << P.Stmt->name();
    if (!N.Children.empty())
      OS << ", and for the rest";
  }
  void operator()(const JammedNest &T) {
    const JammedNest::Leaf &Lead = T.Leaves.front();
    OS << "jammed nest";
    for (const Piece &P : N.Pieces)
      OS << ' ' << P.Stmt->name();
    OS << ": " << T.RowCount << " rows ";
    print(Lead.RowStep);
    OS << ", " << T.Vectors << " x " << T.Lanes << " lanes ";
    print(Lead.LaneStep);
    printPacks("lanes", Lead.Packs);
  }
};

} // namespace

static void printNest(raw_ostream &OS, const Scop &S, const Nest &N,
                      unsigned Depth) {
  OS.indent(2 * Depth);
  std::visit(Printer{OS, S, N}, N.Node);
  OS << '\n';
  if (N.as<JammedNest>())
    return;
  for (const Nest &Child : N.Children)
    printNest(OS, S, Child, Depth + 1);
}

static void printSlot(raw_ostream &OS, const Scop &S, const Slot &Each) {
  OS << (Each.IsPrivate ? "  slot of each thread:" : "  slot:");
  for (const Slot::Tenant &T : Each.Tenants) {
    OS << ' ' << S.Arrays[T.Array].Name;
    for (const isl::set &Values : T.Subscripts) {
      std::optional<int64_t> Extent = fixedExtent(Values);
      OS << '[' << (Extent ? std::to_string(*Extent) : "*") << ']';
    }
  }
  OS << '\n';
}

void poly::print(raw_ostream &OS, const Plan &P) {
  OS << "schedule:\n";
  for (const Slot &Each : P.Slots)
    printSlot(OS, P.Source, Each);
  printNest(OS, P.Source, P.Root, 1);
}
