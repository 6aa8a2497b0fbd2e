//===- EmitLoops.cpp - Sequential loops to LLVM IR ------------------------===//

#include "poly/CodeGen/Addresses.h"
#include "poly/CodeGen/BodyEmitter.h"
#include "poly/CodeGen/Emitters.h"
#include "poly/CodeGen/Slots.h"
#include "poly/CodeGen/Streaming.h"

#include "llvm/ADT/SmallVectorExtras.h"

using namespace llvm;
using namespace poly;
using namespace poly::loopir;

Cut Cut::evenly(Frame &F, const Tiles &T, Interval Values) {
  Value *Granule = F.constant(T.Granule);
  Value *Granules = F.divideUp(F.length(Values), Granule);
  Value *Most = F.constant(std::max<int64_t>(1, T.Tile.Size / T.Granule));
  if (T.Room)
    Most = F.clamp(F.B.CreateSDiv(F.length(F.range(*T.Room)),
                                  F.B.CreateMul(maxThreads(F), Granule)),
                   {F.constant(1), Most});
  Value *Count = F.divideUp(Granules, Most);
  return {Values, F.min(F.B.CreateMul(F.divideUp(Granules, Count), Granule),
                        F.constant(T.Tile.Size))};
}

Interval Cut::tileAt(Frame &F, Value *First) const {
  return {First, F.min(F.plus(F.B.CreateNSWAdd(First, Size), -1), Values.Last)};
}

Interval Cut::tileNumber(Frame &F, Value *Number) const {
  return tileAt(F,
                F.B.CreateNSWAdd(Values.First, F.B.CreateNSWMul(Number, Size)));
}

void poly::forTiles(Frame &F, ArrayRef<Tiles> Loops, Frame::Emit Body) {
  if (Loops.empty())
    return Body();
  const Tiles &T = Loops.front();
  Interval Values = F.range(T.Values);
  F.ifThen(F.holdsAny(Values), [&] {
    Cut Pieces = T.Tile.Size == 1 ? Cut{Values, F.constant(1)}
                                  : Cut::evenly(F, T, Values);
    F.forEach(Values, Pieces.Size, [&](Value *First) {
      Frame::Scope Names(F);
      Names.bind(T.Tile, Pieces.tileAt(F, First));
      forTiles(F, Loops.drop_front(), Body);
    });
  });
}

/// Whether \p C is like a histogram's body, which gains only from unrolling.
static bool scatters(const Code &C) {
  const auto *R = std::get_if<Run>(&C.Node);
  return R && !R->What.Stmt->Ops.empty() &&
         any_of(R->What.Stmt->Ops.back().Subscripts,
                [](const Subscript &Sub) { return Sub.Computed; });
}

namespace {

struct Emitter {
  Frame &F;
  ArrayRef<Code> Children;
  Interceptor Intercept;

  void operator()(const Block &) {
    for (const Code &Child : Children)
      emit(F, Child, Intercept);
  }

  void operator()(const If &Branch) {
    auto Else = [&] { emit(F, Children[1], Intercept); };
    F.ifThen(
        F.B.CreateIsNotNull(F.index(Branch.Condition)),
        [&] { emit(F, Children[0], Intercept); },
        Children.size() > 1 ? Frame::Emit(Else) : nullptr);
  }

  void operator()(const For &L) {
    const auto *Row = std::get_if<VectorFor>(&Children[0].Node);
    Value *First = Row ? emitDiagonals(F, L, *Row) : F.index(L.First);
    Interval Values{First, F.index(L.Last)};
    auto Step = [&](Value *At) {
      Frame::Scope Names(F);
      Names.bind(L.Iterator, At);
      emit(F, Children[0], Intercept);
    };
    if (scatters(Children[0]))
      F.forEachAsWritten(Values, F.index(L.Step), Step);
    else
      F.forEach(Values, F.index(L.Step), Step);
  }

  void operator()(const Run &R) {
    BodyEmitter(
        F, R.What,
        map_to_vector(R.Counters,
                      [&](const Expr &Counter) { return F.index(Counter); }))
        .run();
  }

  void operator()(const Tiles &T) {
    forTiles(F, T, [&] { emit(F, Children[0], Intercept); });
  }

  void operator()(const Declare &D) {
    F.U.LocalStrides[D.Array] = D.Strides;
    Frame::Scope Names(F);
    if (F.U.S.Arrays[D.Array].LacksMemory)
      bindOwnCopy(F, Names, D.Array);
    else
      Names.bind(bufferName(D.Array),
                 D.Strides.empty() ? oneElement(D.Array) : F.scratch(D.Offset));
    emit(F, Children[0], Intercept);
  }

  void operator()(const VectorFor &V) {
    // A row that is left over from the diagonals runs one by one.
    if (V.Shape.Slant)
      return emit(F, Code{V.Header, {Code{V.Each}}});
    emitStream(F, V, [&](const VectorFor &Part) {
      Part.Shape.Kept ? emitSweep(F, Part) : emit(F, Part);
    });
  }
  void operator()(const Strips &Node) { emit(F, Node, Children[0]); }
  void operator()(const Peel &Node) { emit(F, Node, Children[0], Children[1]); }
  void operator()(const Fork &Node) { emit(F, Node, Children[0]); }
  void operator()(const Jam &Node) { emit(F, Node, Children); }
  void operator()(const Blocks &Node) {
    emit(F, Node, Children.empty() ? nullptr : Children.data());
  }

  Value *oneElement(ArrayId Id) {
    uint64_t Bytes = F.U.S.Arrays[Id].ElementBytes;
    Value *Slot = F.variable(ArrayType::get(F.B.getInt8Ty(), Bytes));
    cast<AllocaInst>(Slot)->setAlignment(Align(bit_ceil(Bytes)));
    return Slot;
  }
};

} // namespace

void poly::emit(Frame &F, const Code &C, Interceptor Intercept) {
  if (!Intercept || !Intercept(C))
    std::visit(Emitter{F, C.Children, Intercept}, C.Node);
}
