//===- Plan.cpp - A region as phases of tiles for MPI's ranks -------------===//

#include "poly/Transform/Mpi/Plan.h"
#include "poly/Support/IslUtils.h"

using namespace llvm;
using namespace poly;
using namespace poly::mpi;

static Box boxNamed(const Twine &Name) {
  return {Name.str(), (Name + "last").str()};
}

Box mpi::alongBox() { return boxNamed("_along"); }
Box mpi::dealtBox(unsigned Axis) { return boxNamed("_dealt" + Twine(Axis)); }
Box mpi::rimBox() { return boxNamed("_rim"); }

SmallVector<std::string> mpi::tileParameters() {
  static_assert(MaxAxes == 2);
  SmallVector<std::string> Names;
  for (const Box &Ends : {alongBox(), dealtBox(0), dealtBox(1), rimBox()})
    append_values(Names, Ends.First, Ends.Last);
  return Names;
}

bool Step::usesWorkers() const {
  bool Found = false;
  forEach<Phase>(*this,
                 [&](const Phase &P) { Found |= P.Kind != Pattern::Alone; });
  return Found;
}

SmallVector<std::string> mpi::countersOf(const Step &Root) {
  SmallVector<std::string> Names;
  Step::forEach<SequentialLoop>(Root, [&](const SequentialLoop &L) {
    if (!is_contained(Names, L.Counter))
      Names.push_back(L.Counter);
  });
  return Names;
}

static void printPhase(raw_ostream &OS, const Phase &P, unsigned Indent) {
  static constexpr StringLiteral Patterns[] = {"alone", "parallel", "wavefront",
                                               "overlapped"};
  OS.indent(Indent) << "phase: " << Patterns[to_underlying(P.Kind)];
  if (P.Kind != Pattern::Alone)
    OS << (P.IsCyclic ? ", cyclic" : ", blocks") << " on " << P.Dealt.size()
       << (P.Dealt.size() == 1 ? " axis" : " axes");
  OS << '\n';
  for (const auto &[Id, Tile] : P.Statements)
    OS.indent(Indent + 2) << "tile " << toText(Tile.Computed) << '\n';
  for (const auto &[Id, Elements] : P.Footprints)
    for (Usage Which : {Reads, Writes})
      if (!holds(Elements[Which].is_empty()))
        OS.indent(Indent + 2) << (Which == Reads ? "reads " : "writes ")
                              << toText(Elements[Which]) << '\n';
}

static void printStep(raw_ostream &OS, const Step &Next, unsigned Indent) {
  if (const auto *P = std::get_if<Phase>(&Next.Node))
    printPhase(OS, *P, Indent);
  if (const auto *L = std::get_if<SequentialLoop>(&Next.Node)) {
    OS.indent(Indent) << "for " << L->Counter << " in " << toText(L->Values)
                      << '\n';
    Indent += 2;
  }
  for (const Step &Child : Next.Children)
    printStep(OS, Child, Indent);
}

void mpi::print(raw_ostream &OS, const mpi::Plan &P) {
  OS << "ranks:\n";
  printStep(OS, P.Root, 2);
  Step::forEach<Phase>(P.Root,
                       [&](const Phase &Each) { print(OS, *Each.Kernel); });
}
