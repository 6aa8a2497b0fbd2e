//===- EmitStrips.cpp - Segments, and the strips that run over them -------===//
//
// A strip runs the loops inside it once, and each statement once for each of
// its vectors. What the lanes have in common is computed once, a condition that
// they share is a branch, and results stay in registers across a segment.
//
//===----------------------------------------------------------------------===//

#include "poly/CodeGen/BodyEmitter.h"
#include "poly/CodeGen/Emitters.h"

#include "llvm/ADT/SmallVectorExtras.h"

#include <deque>

using namespace llvm;
using namespace poly;
using namespace poly::loopir;

using Walk = Motion::Walk;

namespace {

/// The values of the enclosing strip.
struct Strip {
  unsigned Counter = ~0U;
  Value *First = nullptr;
  unsigned Vectors = 1, Width = 1;
  /// Of a single vector.
  std::optional<Interval> Active;
};

/// A statement once for each vector of a strip.
class Copies {
public:
  using Supplier = std::function<Value *(OpId, unsigned Vector)>;

  Copies(Frame &F, const Run &R, const Strip &Shape, Supplier Supply = nullptr);
  Copies(const Copies &) = delete;

  LaneAxis Along;
  std::deque<BodyEmitter> Each;

private:
  Supplier Supply;
};

class StripEmitter {
public:
  explicit StripEmitter(Frame &F) : F(F) {}

  void emitLoop(const Strips &Node, const Code &Body);

private:
  void emitCode(const Code &C);
  void emitRun(const Run &R);
  void emitStrips(const SourceLoop &L, Interval Values, const Code &Body);
  void emitSteps(const SourceLoop &L, Interval Values, Value *Last,
                 const Code &Body);
  void prefetchRows(const Run &R, unsigned Counter, Value *Last);
  Value *slotOf(const Run &R, OpId Id, unsigned Vector);

  Frame &F;
  Strip Current;
  /// The variable for each vector of an access that stays in registers.
  std::map<std::tuple<const Run *, OpId, unsigned>, Value *> Held;
  /// The same for a Local array.
  std::map<std::pair<ArrayId, unsigned>, Value *> Locals;
};

} // namespace

Copies::Copies(Frame &F, const Run &R, const Strip &Shape, Supplier Supply)
    : Along(F.U.S, *R.What.Stmt, unitStep(*R.What.Stmt, Shape.Counter)),
      Supply(std::move(Supply)) {
  const Statement &Stmt = *R.What.Stmt;
  bool HasLanes = Shape.Counter < Stmt.depth();
  for (unsigned Vector : seq(HasLanes ? Shape.Vectors : 1)) {
    Frame::Scope Names(F);
    Lanes Own;
    if (HasLanes) {
      Names.bind(sourceCounter(Shape.Counter),
                 F.plus(Shape.First, Vector * Shape.Width));
      Own = {&Along, Shape.Width, Shape.Active, Shape.Active};
    }
    Each.emplace_back(
        F, R.What,
        map_to_vector(R.Counters, [&](const Expr &E) { return F.index(E); }),
        Own, [this, &Stmt, Vector](OpId Id) -> Value * {
          if (Value *Given = this->Supply ? this->Supply(Id, Vector) : nullptr)
            return Given;
          bool IsShared = !Along.Motions[Id].Varies && !Stmt.Ops[Id].SetsErrno;
          return Vector && IsShared ? Each.front().value(Id) : nullptr;
        });
  }
}

/// The variable that stands for an access, if there is one.
Value *StripEmitter::slotOf(const Run &R, OpId Id, unsigned Vector) {
  const Op &O = R.What.Stmt->Ops[Id];
  if (auto It = Held.find({&R, Id, Vector}); It != Held.end())
    return It->second;
  if (O.Subscripts.empty() ||
      F.U.S.Arrays[O.Array].Kind != Array::Storage::Local)
    return nullptr;
  Value *&Slot = Locals[{O.Array, Vector}];
  if (!Slot)
    Slot = F.variable(
        Current.Width > 1 ? FixedVectorType::get(O.Ty, Current.Width) : O.Ty);
  return Slot;
}

/// The guard that all of \p Stmt's effects have, if the lanes share it.
static std::optional<OpId> sharedGuard(const Statement &Stmt,
                                       const LaneAxis &Along) {
  std::optional<OpId> Guard = Stmt.Ops.back().Guard;
  if (!Guard || Along.Motions[*Guard].Varies ||
      any_of(neededOps(Stmt, *Guard),
             [&](OpId Id) { return Stmt.Ops[Id].SetsErrno; }) ||
      any_of(Stmt.Ops, [&](const Op &O) {
        return (O.K == Op::Kind::Store || O.SetsErrno) && O.Guard != Guard;
      }))
    return std::nullopt;
  return Guard;
}

void StripEmitter::emitRun(const Run &R) {
  const Statement &Stmt = *R.What.Stmt;
  std::optional<OpId> Passed;
  auto FromSlot = [&](OpId Id, unsigned Vector) -> Value * {
    if (Id == Passed)
      return F.B.getTrue();
    Value *Slot = slotOf(R, Id, Vector);
    return Slot ? F.read(Slot) : nullptr;
  };
  Copies All(F, R, Current, FromSlot);
  std::optional<OpId> Guard = sharedGuard(Stmt, All.Along);
  Value *Runs =
      Guard ? Copies(F, R, {}, FromSlot).Each[0].value(*Guard) : F.B.getTrue();
  Passed = Guard;
  F.ifThen(Runs, [&] {
    for (auto [Vector, Copy] : enumerate(All.Each))
      Copy.run([&](OpId Id, Value *Stored, Value *Happens) {
        Stored = Copy.widen(Stored);
        Value *Slot = slotOf(R, Id, Vector);
        if (Slot)
          F.B.CreateStore(Happens
                              ? F.B.CreateSelect(Happens, Stored, F.read(Slot))
                              : Stored,
                          Slot);
        return Slot != nullptr;
      });
  });
}

void StripEmitter::emitCode(const Code &C) {
  emit(F, C, [&](const Code &Inner) {
    if (const auto *R = std::get_if<Run>(&Inner.Node))
      emitRun(*R);
    else if (const auto *Node = std::get_if<Strips>(&Inner.Node))
      emitLoop(*Node, Inner.Children[0]);
    else
      return false;
    return true;
  });
}

/// Finds all statements in \p C, and those that run once whenever it does.
static void findRuns(const Code &C, SmallVectorImpl<const Run *> &All,
                     SmallVectorImpl<const Run *> *Certain) {
  if (const auto *R = std::get_if<Run>(&C.Node)) {
    All.push_back(R);
    if (Certain)
      Certain->push_back(R);
  }
  bool IsPlain = std::holds_alternative<Block>(C.Node) ||
                 std::holds_alternative<Declare>(C.Node);
  for (const Code &Child : C.Children)
    findRuns(Child, All, IsPlain ? Certain : nullptr);
}

/// Whether the element of \p R's \p Store can be a variable while the loop over
/// \p Counter runs \p All.
static bool canHold(const Scop &S, const Run &R, OpId Store, unsigned Counter,
                    ArrayRef<const Run *> All) {
  const Op &Result = R.What.Stmt->Ops[Store];
  if (Result.K != Op::Kind::Store || !isExact(Result) ||
      S.Arrays[Result.Array].Kind == Array::Storage::Local ||
      motionAlong(S, *R.What.Stmt, Counter)[Store].Path != Walk::Still)
    return false;
  return all_of(All, [&](const Run *Other) {
    return all_of(Other->What.Stmt->Ops, [&](const Op &O) {
      return !O.isAccess() || O.Array != Result.Array ||
             (Other == &R && sameElement(Result, O));
    });
  });
}

/// Whether \p Load's row follows from a list that has an entry for every value
/// of \p Counter, so that it can be asked for ahead of time.
static bool hasListedRow(const Scop &S, const Statement &Stmt, OpId Load,
                         unsigned Counter) {
  const Op &O = Stmt.Ops[Load];
  if (O.K != Op::Kind::Load || O.Guard || O.uses().empty() ||
      S.Arrays[O.Array].Kind != Array::Storage::Strided)
    return false;
  return all_of(neededOps(Stmt, O.uses()), [&](OpId Id) {
    const Op &Part = Stmt.Ops[Id];
    if (Part.K != Op::Kind::Load)
      return !Part.Callee && !Instruction::isIntDivRem(Part.Opcode);
    return isPlainLoad(Part) &&
           S.Arrays[Part.Array].Kind == Array::Storage::Strided &&
           all_of(seq(Stmt.depth()), [&](unsigned Other) {
             return motionAlong(S, Stmt, Other)[Id].Varies ==
                    (Other == Counter);
           });
  });
}

/// No prefetcher can guess the next rows. Those that follow the segment are
/// the next segment's.
void StripEmitter::prefetchRows(const Run &R, unsigned Counter, Value *Last) {
  constexpr uint64_t BytesAhead = 2048, MostSteps = 16;
  const Statement &Stmt = *R.What.Stmt;
  std::vector<Motion> Across = motionAlong(F.U.S, Stmt, Current.Counter);
  for (auto [Id, O] : enumerate(Stmt.Ops)) {
    uint64_t Bytes = Current.Vectors * Current.Width * sizeInBytes(O.Ty);
    if (Across[Id].Path != Walk::Forward || Bytes < Machine::LineBytes ||
        !hasListedRow(F.U.S, Stmt, Id, Counter))
      continue;
    std::string Name = sourceCounter(Counter);
    auto Steps = int64_t(std::min(BytesAhead / Bytes, MostSteps));
    Frame::Scope Names(F);
    Names.bind(Name, F.min(F.plus(F.Names.at(Name), Steps), Last));
    F.prefetch(1, Copies(F, R, {}).Each[0].address(Id), 0, Bytes + 1);
  }
}

/// \p Last is that of all segments.
void StripEmitter::emitSteps(const SourceLoop &L, Interval Values, Value *Last,
                             const Code &Body) {
  SmallVector<const Run *> All, Certain;
  findRuns(Body, All, &Certain);
  std::string Name = sourceCounter(L.Counter);
  auto ForHeld =
      [&](function_ref<void(const Run &, OpId, unsigned, BodyEmitter &)>
              Visit) {
        Frame::Scope Names(F);
        Names.bind(Name, Values.First);
        for (const Run *R : Certain)
          for (OpId Store : seq<OpId>(R->What.Stmt->Ops.size()))
            if (canHold(F.U.S, *R, Store, L.Counter, All)) {
              Copies Start(F, *R, Current);
              for (auto [Vector, Copy] : enumerate(Start.Each))
                Visit(*R, Store, Vector, Copy);
            }
      };
  auto Outer = Held;
  ForHeld([&](const Run &R, OpId Store, unsigned Vector, BodyEmitter &Copy) {
    const std::vector<Op> &Ops = R.What.Stmt->Ops;
    Value *Old = Copy.widen(Copy.load(Store, nullptr));
    Value *Slot = F.variable(Old->getType(), Old);
    for (auto [Id, O] : enumerate(Ops))
      if (O.isAccess() && O.Array == Ops[Store].Array)
        Held[{&R, Id, Vector}] = Slot;
  });

  auto Step = [&](Value *At) {
    Frame::Scope Names(F);
    Names.bind(Name, At);
    if (L.Segment && Current.Width > 1)
      for (const Run *R : Certain)
        prefetchRows(*R, L.Counter, Last);
    emitCode(Body);
  };
  if (Current.First)
    F.forEach(Values, F.constant(1), Step);
  else
    F.forEachAsWritten(Values, F.constant(1), Step);

  ForHeld([&](const Run &R, OpId Store, unsigned Vector, BodyEmitter &Copy) {
    Copy.store(Store, F.read(Held.at({&R, Store, Vector})), nullptr);
  });
  Held = std::move(Outer);
}

/// Full strips, then ever narrower ones, and then less than a vector.
void StripEmitter::emitStrips(const SourceLoop &L, Interval Values,
                              const Code &Body) {
  auto Emit = [&](Value *First, unsigned Vectors, unsigned Width,
                  std::optional<Interval> Active = std::nullopt) {
    Frame::Scope Names(F);
    Names.bind(sourceCounter(L.Counter), First);
    Current = {L.Counter, First, Vectors, Width, Active};
    emitCode(Body);
    Current = {};
    Locals.clear();
  };
  for (unsigned Vectors = L.Vectors; Vectors; Vectors /= 2) {
    int64_t Size = int64_t(Vectors) * L.Lanes;
    Value *Left = F.B.CreateAnd(F.length(Values), F.constant(Size - 1));
    Value *Rest = F.plus(F.B.CreateNSWSub(Values.Last, Left), 1);
    Interval Whole{Values.First, F.plus(Rest, -1)};
    if (Vectors == L.Vectors)
      F.forEach(Whole, F.constant(Size),
                [&](Value *At) { Emit(At, Vectors, L.Lanes); });
    else
      F.ifThen(F.holdsAny(Whole), [&] { Emit(Whole.First, Vectors, L.Lanes); });
    Values.First = Rest;
  }
  if (L.Lanes == 1)
    return;

  SmallVector<const Run *> All;
  findRuns(Body, All, nullptr);
  bool Masks = all_of(All, [&](const Run *R) {
    return all_of(
        zip(R->What.Stmt->Ops, motionAlong(F.U.S, *R->What.Stmt, L.Counter)),
        [&](const auto &Each) {
          const auto &[O, Moves] = Each;
          return Moves.Path == Walk::Still || F.U.M.masks(sizeInBytes(O.Ty));
        });
  });
  if (!Masks) {
    F.forEach(Values, F.constant(1), [&](Value *At) { Emit(At, 1, 1); });
    return;
  }
  F.ifThen(F.holdsAny(Values), [&] {
    Emit(Values.First, 1, L.Lanes,
         Interval{F.constant(0), F.B.CreateNSWSub(Values.Last, Values.First)});
  });
}

void StripEmitter::emitLoop(const Strips &Node, const Code &Body) {
  const SourceLoop &L = *Node.Shape;
  Interval All = F.range(Node.Values);
  F.ifThen(F.holdsAny(All), [&] {
    Interval Values = All;
    if (Node.Bounds) {
      const Segment &Part = F.U.S.Segments[*L.Segment];
      BodyEmitter Bounds(F, *Node.Bounds,
                         map_to_vector(seq(Part.Bounds.depth()), [&](auto D) {
                           return F.Names.at(sourceCounter(D));
                         }));
      Values = {F.max(Bounds.value(Part.First), All.First),
                F.min(Bounds.value(Part.Last), All.Last)};
    }
    F.ifThen(F.holdsAny(Values), [&] {
      L.hasStrips() ? emitStrips(L, Values, Body)
                    : emitSteps(L, Values, All.Last, Body);
    });
  });
}

void poly::emit(Frame &F, const Strips &Node, const Code &Body) {
  StripEmitter(F).emitLoop(Node, Body);
}
