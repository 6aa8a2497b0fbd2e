//===- EmitSweep.cpp - Rows that share their neighbours -------------------===//
//
// A stencil's loads are mostly unaligned, and mostly of what its neighbours
// load too. So a few rows run together, and each line of an array that they
// read is loaded once, at the furthest place that any of them needs:
//
//   for (j = 1; j < n; j += 8) {
//     Next = u[i][j + 1 .. j + 8];
//     Left = shuffle(Last, Next, 6);      // u[i][j - 1 .. j + 6]
//     ...
//     Last = Next;
//   }
//
// That reads no element which the source's loop does not.
//
//===----------------------------------------------------------------------===//

#include "poly/Analysis/Diagonal.h"
#include "poly/CodeGen/BodyEmitter.h"
#include "poly/CodeGen/EmitDiagonal.h"
#include "poly/CodeGen/Emitters.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Analysis/VectorUtils.h"

using namespace llvm;
using namespace poly;
using namespace poly::loopir;

namespace {

/// A load of one of the rows, and its place along its line.
struct Reader {
  unsigned Row = 0;
  OpId Load = 0;
  int64_t Place = 0;
};

/// Loads that differ only by a few places along the lanes.
struct Line {
  OpId Origin = 0;
  /// From the origin's subscripts, but zero along the lanes.
  SmallVector<int64_t, 3> Offsets;
  Reader Nearest, Furthest;
  /// What the furthest reader loaded in the iteration before, and in this one.
  Value *Last = nullptr, *Next = nullptr;

  int64_t span() const { return Furthest.Place - Nearest.Place; }
};

class SweepEmitter {
public:
  /// \p Outer, if not null, is the loop whose next \p Rows values run together.
  SweepEmitter(Frame &F, const VectorFor &V, const For *Outer, unsigned Rows);

  void run();

private:
  void addReader(unsigned Row, OpId Id, const Motion &Down);
  BodyEmitter bodyAt(unsigned Row, Value *At, const Lanes &Shape,
                     BodyEmitter::Supplier Supply = nullptr);
  Value *furthest(Line &L, Value *At);
  Value *shared(unsigned Row, OpId Id, Value *At);
  void startLines(Value *At);
  void runShared(Value *At);

  Frame &F;
  const VectorFor &V;
  const For *Outer;
  unsigned Rows;
  const Statement &Stmt;
  LaneAxis Along;
  Lanes Full;
  std::vector<Line> Lines;
  /// For a row and a load, its line and its place.
  std::map<std::pair<unsigned, OpId>, std::pair<unsigned, int64_t>> Readers;
};

} // namespace

static bool mentions(const Expr &E, StringRef Name) {
  if (isl_ast_expr_get_type(E.get()) == isl_ast_expr_id)
    return E.id().name() == Name;
  return isl_ast_expr_get_type(E.get()) == isl_ast_expr_op &&
         any_of(seq(isl_ast_expr_op_get_n_arg(E.get())),
                [&](int Place) { return mentions(E.op_arg(Place), Name); });
}

/// What a step of \p Outer adds to the counters, if all its rows are alike.
static std::optional<Direction> rowStep(const For &Outer, const VectorFor &V) {
  if (!holds(Outer.Step.val().is_one()) ||
      mentions(V.Header.First, Outer.Iterator) ||
      mentions(V.Header.Last, Outer.Iterator))
    return std::nullopt;
  Direction Step;
  for (const Expr &Counter : V.Each.Counters) {
    Step.push_back(mentions(Counter, Outer.Iterator));
    if (Step.back() && isl_ast_expr_get_type(Counter.get()) != isl_ast_expr_id)
      return std::nullopt;
  }
  return Step;
}

SweepEmitter::SweepEmitter(Frame &F, const VectorFor &V, const For *Outer,
                           unsigned Rows)
    : F(F), V(V), Outer(Outer), Rows(Rows), Stmt(*V.Each.What.Stmt),
      Along(F.U.S, Stmt, V.Shape.Step), Full{&Along, V.Shape.Lanes} {
  LaneAxis Down(F.U.S, Stmt,
                Outer ? *rowStep(*Outer, V) : Direction(Stmt.depth()));
  for (unsigned Row : seq(Rows))
    for (auto [Id, O] : enumerate(Stmt.Ops))
      if (isPlainLoad(O) && Along.Motions[Id].Path == Motion::Walk::Forward &&
          Down.Motions[Id].Path != Motion::Walk::Irregular)
        addReader(Row, Id, Down.Motions[Id]);
}

void SweepEmitter::addReader(unsigned Row, OpId Id, const Motion &Down) {
  ArrayRef<int64_t> Slopes = Along.Motions[Id].Slopes;
  if (count_if(Slopes, identity()) != 1 || !is_contained(Slopes, 1))
    return;
  OpId Origin = Id;
  SmallVector<int64_t, 3> Offsets(Slopes.size());
  for (const Line &L : Lines)
    if (auto Known = offsetBetween(Stmt.Ops[L.Origin], Stmt.Ops[Id])) {
      Origin = L.Origin;
      Offsets = *Known;
      break;
    }
  for (auto [Offset, Slope] : zip(Offsets, Down.Slopes))
    Offset += Slope * Row;
  Reader New{Row, Id,
             std::exchange(Offsets[find(Slopes, 1) - Slopes.begin()], 0)};

  // With 256 bits a shift across two vectors costs more than a load.
  int64_t Reach = F.U.M.VectorBytes == 32 ? 1 : Full.Width;
  auto Found = find_if(Lines, [&](const Line &L) {
    return L.Origin == Origin && L.Offsets == Offsets &&
           New.Place - L.Nearest.Place < Reach &&
           L.Furthest.Place - New.Place < Reach;
  });
  if (Found == Lines.end())
    Found = Lines.insert(Found, {Origin, Offsets, New, New});
  if (New.Place < Found->Nearest.Place)
    Found->Nearest = New;
  if (New.Place > Found->Furthest.Place)
    Found->Furthest = New;
  Readers[{Row, Id}] = {Found - Lines.begin(), New.Place};
}

BodyEmitter SweepEmitter::bodyAt(unsigned Row, Value *At, const Lanes &Shape,
                                 BodyEmitter::Supplier Supply) {
  Frame::Scope Names(F);
  Names.bind(V.Header.Iterator, At);
  if (Row)
    Names.bind(Outer->Iterator, F.plus(F.Names.at(Outer->Iterator), Row));
  return {F, V.Each.What,
          map_to_vector(V.Each.Counters,
                        [&](const Expr &Counter) { return F.index(Counter); }),
          Shape, std::move(Supply)};
}

Value *SweepEmitter::furthest(Line &L, Value *At) {
  if (!L.Next)
    L.Next = bodyAt(L.Furthest.Row, At, Full).load(L.Furthest.Load, nullptr);
  return L.Next;
}

Value *SweepEmitter::shared(unsigned Row, OpId Id, Value *At) {
  auto Found = Readers.find({Row, Id});
  if (Found == Readers.end())
    return nullptr;
  Line &L = Lines[Found->second.first];
  Value *Next = furthest(L, At);
  int64_t Back = L.Furthest.Place - Found->second.second;
  if (!Back)
    return Next;
  return F.B.CreateShuffleVector(
      F.B.CreateLoad(Next->getType(), L.Last), Next,
      createSequentialMask(Full.Width - Back, Full.Width, 0));
}

/// The nearest reader's first vector begins with all that an iteration before
/// the first would have left.
void SweepEmitter::startLines(Value *At) {
  for (Line &L : Lines) {
    if (!L.span())
      continue;
    Value *First =
        bodyAt(L.Nearest.Row, At, Full).load(L.Nearest.Load, nullptr);
    SmallVector<int> Rotated;
    for (unsigned Lane : seq(Full.Width))
      Rotated.push_back((Lane + L.span()) % Full.Width);
    L.Last =
        F.variable(First->getType(), F.B.CreateShuffleVector(First, Rotated));
  }
}

void SweepEmitter::runShared(Value *At) {
  // Stores come last: a load that follows one to the same place of another
  // page waits for it.
  SmallVector<std::tuple<unsigned, OpId, Value *, Value *>> Stores;
  for (unsigned Row : seq(Rows))
    bodyAt(Row, At, Full, [&](OpId Id) {
      return shared(Row, Id, At);
    }).run([&](OpId Id, Value *Stored, Value *Guard) {
      if (any_of(Stmt.Ops[Id].Subscripts,
                 [](const Subscript &Sub) { return Sub.Computed.has_value(); }))
        return false;
      Stores.emplace_back(Row, Id, Stored, Guard);
      return true;
    });
  for (Line &L : Lines)
    if (L.span())
      F.B.CreateStore(furthest(L, At), L.Last);
  for (auto [Row, Id, Stored, Guard] : Stores)
    bodyAt(Row, At, Full).store(Id, Stored, Guard);
}

void SweepEmitter::run() {
  Interval Steps{F.index(V.Header.First), F.index(V.Header.Last)};
  F.ifThen(F.B.CreateICmpSGE(F.length(Steps), F.constant(Full.Width)),
           [&] { startLines(Steps.First); });
  forVectors(F, Steps, Along, Full.Width, canMask(F.U.M, Stmt, Along),
             [&](Value *At, const Lanes &Shape) {
               if (Shape.Width > 1 && !Shape.Active)
                 return runShared(At);
               for (unsigned Row : seq(Rows))
                 bodyAt(Row, At, Shape).run();
             });
}

void poly::emitSweep(Frame &F, const VectorFor &V) {
  // A row that is left over from the diagonals runs one by one.
  if (V.Shape.Lanes == 1)
    return emit(F, Code{V.Header, {Code{V.Each}}});
  SweepEmitter(F, V, nullptr, 1).run();
}

Value *poly::emitRowsTogether(Frame &F, const For &Outer, const VectorFor &V) {
  Value *First = F.index(Outer.First);
  int64_t Rows = V.Shape.SweptRows;
  std::optional<Direction> Step = Rows > 1 ? rowStep(Outer, V) : std::nullopt;
  bool IsDiagonal = V.Shape.Lanes == 1;
  if (!Step || (IsDiagonal && Step != stepOfLoop(*V.Each.What.Stmt, 1)))
    return First;
  return F.forEach({First, F.plus(F.index(Outer.Last), 1 - Rows)},
                   F.constant(Rows), [&](Value *At) {
                     Frame::Scope Names(F);
                     Names.bind(Outer.Iterator, At);
                     if (IsDiagonal)
                       return emitDiagonal(F, Outer, V);
                     SweepEmitter(F, V, &Outer, Rows).run();
                   });
}
