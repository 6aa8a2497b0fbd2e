//===- Plan.cpp - A region as transfers and launches ----------------------===//

#include "poly/Transform/Gpu/Plan.h"
#include "poly/Support/IslUtils.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;
using namespace poly;
using namespace poly::gpu;

void Step::walk(function_ref<void(const Step &)> Visit) const {
  Visit(*this);
  for (const Step &Child : Children)
    Child.walk(Visit);
}

namespace {

struct Printer {
  raw_ostream &OS;
  const Scop &S;

  std::string text(const isl::set &Set) const {
    std::string Text = toText(Set.gist_params(S.Context));
    return Text.substr(std::min(Text.find('{'), Text.size()));
  }
  void print(StringRef Role, ArrayRef<Dimension> Group) {
    if (!Group.empty())
      OS << ", " << Role;
    for (const Dimension &Each : Group)
      OS << ' ' << text(Each.Values);
  }

  void operator()(const Sequence &) { OS << "sequence"; }
  void operator()(const HostLoop &L) {
    OS << "host loop " << L.Tile.First << " in " << text(L.Values);
    if (L.Tile.Size > 1)
      OS << " by " << L.Tile.Size;
  }
  void operator()(const HostStep &H) {
    OS << "on the host";
    for (const Piece &P : H.Body.Pieces)
      OS << ' ' << P.Stmt->name();
  }
  void operator()(const PointKernel &K) {
    OS << "points";
    for (const Piece &P : K.Body.Pieces)
      OS << ' ' << P.Stmt->name();
    print("threads", K.Threads);
  }
  void operator()(const ReductionKernel &K) {
    OS << "reduction " << K.What.Stmt->name();
    print("blocks", K.Results);
    print("threads", K.Depth);
  }
  void operator()(const ProductKernel &K) {
    OS << "product " << K.What.Stmt->name() << " in " << K.Square << 'x'
       << K.Square << " registers";
    if (K.OnMatrixUnits)
      OS << " or on tensor cores";
    for (const ProductKernel::Companion &Each : K.Before)
      OS << ", after " << Each.Stmt->name();
    for (const ProductKernel::Companion &Each : K.After)
      OS << ", then " << Each.Stmt->name();
    print("batch", K.Batch);
    print("rows", K.Rows.Places);
    print("lanes", K.Lanes.Places);
    print("depth", K.Depth);
  }
  void operator()(const PhaseKernel &K) {
    OS << "phase of " << K.Sweeps.size() << " sweeps";
    for (const TileLoop &Shared : K.Blocks)
      print("blocks", Dimension{"", Shared.Values});
  }
  void operator()(const StreamKernel &K) {
    OS << "stream of " << K.Steps << " steps in " << K.Stages.size()
       << " stages, " << K.interior(1) << 'x' << K.interior(2) << " of "
       << K.tile(1) << 'x' << K.tile(2) << " cells";
    if (!K.Cuts.empty())
      OS << ", in place";
    for (const StreamKernel::Field &F : K.Fields)
      if (F.IsScratch)
        OS << ", scratch " << S.Arrays[F.Array].Name;
  }

  void print(const Step &Each, unsigned Depth) {
    OS.indent(2 * Depth);
    std::visit(*this, Each.Node);
    for (ArrayId Id : Each.InRegisters)
      OS << ", " << S.Arrays[Id].Name << " in registers";
    OS << '\n';
    for (const Step &Child : Each.Children)
      print(Child, Depth + 1);
  }
};

} // namespace

void gpu::print(raw_ostream &OS, const gpu::Plan &P) {
  Printer Text{OS, P.Source};
  OS << "gpu schedule:\n";
  for (const auto &[Id, Used] : P.Footprints) {
    const Array &A = P.Source.Arrays[Id];
    if (A.Kind == Array::Storage::Local || A.isTemporary())
      OS << "  temporary " << Text.text(Used.Possible)
         << (is_contained(P.Cleared, Id) ? ", cleared\n" : "\n");
    for (const auto &[Verb, Elements] :
         {std::pair("in", Used.LiveIn),
          {"out", Used.Written},
          {"out if changed", Used.PerhapsWritten}})
      if (!holds(Elements.is_empty()))
        OS << "  copy " << Verb << ' ' << Text.text(Elements) << '\n';
  }
  Text.print(P.Root, 1);
}
