//===- Transfers.cpp - From footprints to spans of elements ---------------===//

#include "poly/CodeGen/Addresses.h"
#include "poly/CodeGen/Emitters.h"
#include "poly/CodeGen/Gpu/Host.h"
#include "poly/CodeGen/PointLoops.h"
#include "poly/Support/IslUtils.h"
#include "poly/Transform/Gpu/Kernels.h"

#include "llvm/ADT/SmallVectorExtras.h"

using namespace llvm;
using namespace poly;
using namespace poly::gpu;

void gpu::declareArrays(Host &H) {
  Frame &F = H.F;
  Value *Ends = F.variable(ArrayType::get(F.B.getInt64Ty(), 2 * MaxRank));
  for (const auto &[Id, Used] : H.P.Footprints) {
    const Array &A = H.P.Device.Arrays[Id];
    Host::Resident &Own = H.Arrays[Id];
    for (unsigned Dimension : seq(A.Rank)) {
      Interval Bounds = F.range(
          loopir::lowerRange(F.U.S, valuesOf(Used.Possible, Dimension)));
      Own.Bounds.push_back(Bounds);
      for (auto [Which, End] : enumerate(std::array{Bounds.First, Bounds.Last}))
        F.B.CreateStore(End, F.B.CreateConstGEP1_64(F.B.getInt64Ty(), Ends,
                                                    2 * Dimension + Which));
    }
    int Crossings = !holds(Used.LiveIn.is_empty()) +
                    !holds(Used.Written.unite(Used.PerhapsWritten).is_empty());
    Own.Layout =
        H.call("polyGpuDeclare", F.B.getPtrTy(),
               {F.constant(Id), F.constant(A.Rank), F.constant(A.ElementBytes),
                F.constant(Crossings), Ends});
  }
}

/// Loops over \p Elements. Those that step evenly through the host's memory are
/// marked as vector loops.
static loopir::Code scan(const Scop &S, const Array &A,
                         const isl::set &Elements) {
  unsigned Rank = A.Rank;
  auto Visitor = std::make_shared<Statement>(Statement{Elements});
  Visitor->Position.resize(Rank + 1);
  std::vector<Piece> Pieces{{0, Visitor, Elements}};
  Nest N{Instance(), Pieces};
  for (unsigned Dimension : reverse(seq(Rank))) {
    Row Coordinate{{0, dimensionOf(Elements.space(), Dimension)}};
    std::string Name = "_x" + std::to_string(Dimension);
    if (Dimension + 1 == Rank &&
        (Dimension || A.Kind == Array::Storage::Strided))
      N.Node = VectorLoop{Coordinate};
    else
      N = Nest{
          poly::Loop{Coordinate, {}, {Name, Name}}, Pieces, {std::move(N)}};
  }
  return loopir::lowerPointLoops(S, N);
}

static void listSpan(Host &H, ArrayId Id, Copy Direction,
                     const loopir::Run &Start, Value *Count) {
  Frame &F = H.F;
  Type *Word = F.B.getInt64Ty();
  auto Subscripts = map_to_vector(
      Start.Counters, [&](const loopir::Expr &E) { return F.index(E); });
  Value *OnDevice = H.layout(Id, offsetof(Layout, Base), Word);
  for (auto [Dimension, At] : enumerate(Subscripts))
    OnDevice =
        F.B.CreateAdd(OnDevice, F.B.CreateMul(At, H.stride(Id, Dimension)));

  Value *OnHost = addressOf(F, Id, Subscripts), *Stride = F.constant(0);
  if (Count != F.constant(1)) {
    Subscripts.back() = F.plus(Subscripts.back(), 1);
    Stride =
        F.B.CreateSub(F.B.CreatePtrToInt(addressOf(F, Id, Subscripts), Word),
                      F.B.CreatePtrToInt(OnHost, Word));
  }
  H.call("polyGpuCopy", F.B.getVoidTy(),
         {F.constant(Id), F.constant(to_underlying(Direction)), OnDevice,
          OnHost, Stride, Count});
}

static void listSpans(Host &H, ArrayId Id, Copy Direction,
                      const isl::set &Elements) {
  if (holds(Elements.is_empty()))
    return;
  Frame &F = H.F;
  emit(F, scan(F.U.S, F.U.S.Arrays[Id], Elements),
       [&](const loopir::Code &Leaf) {
         if (const auto *One = std::get_if<loopir::Run>(&Leaf.Node)) {
           listSpan(H, Id, Direction, *One, F.constant(1));
           return true;
         }
         const auto *Many = std::get_if<loopir::VectorFor>(&Leaf.Node);
         if (!Many)
           return false;
         Interval Span{F.index(Many->Header.First), F.index(Many->Header.Last)};
         F.ifThen(F.holdsAny(Span), [&] {
           Frame::Scope Names(F);
           Names.bind(Many->Header.Iterator, Span.First);
           listSpan(H, Id, Direction, Many->Each, F.length(Span));
         });
         return true;
       });
}

void gpu::listTransfers(Host &H) {
  for (const auto &[Id, Used] : H.P.Footprints) {
    listSpans(H, Id, Copy::In, Used.LiveIn);
    listSpans(H, Id, Copy::Out, Used.Written);
    listSpans(H, Id, Copy::OutIfChanged, Used.PerhapsWritten);
  }
  for (ArrayId Id : H.P.Cleared)
    H.call("polyGpuClear", H.F.B.getVoidTy(), H.F.constant(Id));
}
