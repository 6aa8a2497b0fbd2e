//===- EmitStream.cpp - Overlapped time tiles, plane by plane -------------===//
//
// A thread keeps the last few planes of each version of its cells in registers,
// which shift by one as the block walks on. It publishes in shared memory the
// cells that its neighbours need, and they read them a plane later.
//
// Places are 32-bit numbers, counted from the block's origin.
//
//===----------------------------------------------------------------------===//

#include "poly/CodeGen/Addresses.h"
#include "poly/CodeGen/BodyEmitter.h"
#include "poly/CodeGen/Gpu/Launch.h"
#include "poly/CodeGen/PointLoops.h"
#include "poly/Support/IslUtils.h"

#include "llvm/ADT/MapVector.h"

using namespace llvm;
using namespace poly;
using namespace poly::gpu;

using Cell = StreamKernel::Cell;
using VersionId = StreamKernel::VersionId;

namespace {

/// One interval for each dimension of the grid.
using Extents = SmallVector<Interval, 3>;
/// A version at an age, and a row and column from the corner of the patch.
using Register = std::pair<VersionId, Cell>;

class StreamEmitter {
public:
  StreamEmitter(Host &H, const StreamKernel &K);

  void run(Interval Steps);

private:
  Value *placeBlock(const Extents &Hull);
  Extents relative(const Extents &OnHost);
  Extents boundsOf(const StreamKernel::Field &Of);
  SmallVector<Value *, 3> placeOf(int Lag, const Cell &Own);
  Value *isWithin(const Extents &Box, ArrayRef<Value *> Place);
  Value *address(const StreamKernel::Field &Of, ArrayRef<Value *> Place);
  Type *typeOf(VersionId V) const { return K.Fields[K.Versions[V].Field].Ty; }

  Value *inShared(VersionId V, const Cell &Own, Value *Parity, int Distance);
  Value *read(VersionId V, const Cell &At);
  void loadFields();
  void runStage(const StreamKernel::Stage &Stage);
  void storeFields();
  void advance();

  Host &H;
  const StreamKernel &K;
  Launch L;
  Frame &F;
  SmallVector<Cell> Patch;
  std::vector<Extents> Areas, Bounds;
  /// For each dimension, the block's origin, and the thread's first cell.
  SmallVector<Value *, 3> Origin, Corner;
  Value *Thread, *Planes = nullptr, *FirstStep = nullptr, *StepsLeft = nullptr;

  /// The plane that the walk is at, and what it has there.
  Value *Plane = nullptr;
  std::map<Register, Value *> Current;
  /// The variables that live from one plane to the next.
  MapVector<Register, Value *, std::map<Register, unsigned>> Carried;
  /// The offset in shared memory of each cell that a neighbour reads.
  std::map<Register, unsigned> Published;
};

} // namespace

/// Larger than any place in a block, and safe to subtract from its opposite.
static constexpr int64_t Far = 1 << 29;

StreamEmitter::StreamEmitter(Host &H, const StreamKernel &K)
    : H(H), K(K),
      L(H, {.Threads = unsigned(K.Threads[1] * K.Threads[2]),
            .Residents = getenv("RES") ? unsigned(atoi(getenv("RES"))) : 1}),
      F(L.F), Thread(L.thread()) {
  for (int Row : seq(K.Patch[1]))
    for (int Column : seq(K.Patch[2]))
      Patch.push_back({0, Row, Column});
}

/// The iterations before a block's first plane and after its last.
static std::pair<int, int> overrun(const StreamKernel &K) {
  auto [Least, Most] =
      std::ranges::minmax(K.Versions, {}, &StreamKernel::Version::Lag);
  return {K.Before[0] - Least.Lag, Most.Lag};
}

/// Cuts \p Hull into blocks, and gives the host their number. On a line, the
/// planes are the tiles that follow each other.
Value *StreamEmitter::placeBlock(const Extents &Hull) {
  Frame &Outer = H.F;
  Value *Block = L.block(), *Tiles = F.constant(1), *Number = Thread;
  Value *AllPlanes = countOf(Outer, Hull.front());
  Origin.resize(K.Rank);
  Corner.assign(K.Rank, F.B.getInt32(0));
  for (unsigned Dimension : reverse(seq(K.Rank))) {
    unsigned Axis = K.axisOf(Dimension);
    Origin[Dimension] = L.pass(Hull[Dimension].First);
    if (!Axis)
      continue;
    Value *Own = takeDigit(F, Number, F.B.getInt32(K.Threads[Axis]));
    Corner[Dimension] = F.plus(
        F.B.CreateNSWMul(Own, F.B.getInt32(K.Patch[Axis])), -K.Before[Axis]);
    Value *Width = F.constant(K.interior(Axis));
    Value *Count = Outer.divideUp(countOf(Outer, Hull[Dimension]), Width);
    if (K.Rank == 1) {
      AllPlanes = Count;
      continue;
    }
    Tiles = multiplyCounts(Outer, Tiles, Count);
    Origin[Dimension] = F.B.CreateNSWAdd(
        Origin[Dimension],
        F.B.CreateNSWMul(takeDigit(F, Block, L.pass(Count)), Width));
  }

  // Enough blocks to fill a large device a few times, unless they would spend
  // much of their time in each other's planes.
  int64_t Wanted =
      (getenv("WANT") ? atoi(getenv("WANT")) : 1 << 19) / L.Shape.Threads;
  auto [Early, Late] = overrun(K);
  Value *Chunks =
      Outer.divideUp(F.constant(Wanted), Outer.max(Tiles, F.constant(1)));
  Value *Chunk = Outer.clamp(
      Outer.divideUp(AllPlanes, Chunks),
      {F.constant((getenv("MINC") ? atoi(getenv("MINC")) : 4) * (Early + Late)),
       F.constant(1 << 16)});
  Value *First = F.B.CreateNSWMul(Block, L.pass(Chunk));
  Planes = F.B.CreateTrunc(
      F.min(L.pass(Chunk), F.B.CreateNSWSub(L.pass(AllPlanes), First)),
      F.B.getInt32Ty());
  Origin[0] = F.B.CreateNSWAdd(
      Origin[0],
      F.B.CreateNSWMul(First, F.constant(K.Rank == 1 ? K.interior(2) : 1)));
  return multiplyCounts(Outer, Tiles, Outer.divideUp(AllPlanes, Chunk));
}

Extents StreamEmitter::relative(const Extents &OnHost) {
  Extents Result;
  for (auto [Ends, From] : zip(OnHost, Origin)) {
    auto Narrow = [&](Value *End) {
      return F.B.CreateTrunc(F.clamp(F.B.CreateNSWSub(L.pass(End), From),
                                     {F.constant(-Far), F.constant(Far)}),
                             F.B.getInt32Ty());
    };
    Result.push_back({Narrow(Ends.First), Narrow(Ends.Last)});
  }
  return Result;
}

/// The cells that the device has, which are none of a level that is never used.
Extents StreamEmitter::boundsOf(const StreamKernel::Field &Of) {
  IRBuilderBase &B = H.F.B;
  ArrayRef<Interval> All = H.Arrays.at(Of.Array).Bounds;
  Extents Own(All.take_back(K.Rank));
  for (auto [Level, Held] : zip(Of.Level, All)) {
    Value *At = F.constant(Level);
    Own[0].Last = B.CreateSelect(B.CreateAnd(B.CreateICmpSLE(Held.First, At),
                                             B.CreateICmpSLE(At, Held.Last)),
                                 Own[0].Last, H.F.plus(Own[0].First, -1));
  }
  return relative(Own);
}

SmallVector<Value *, 3> StreamEmitter::placeOf(int Lag, const Cell &Own) {
  SmallVector<Value *, 3> Place;
  for (auto [Dimension, First] : enumerate(Corner))
    Place.push_back(F.plus(First, Own[K.axisOf(Dimension)]));
  Value *Stride = F.B.getInt32(K.Rank == 1 ? K.interior(2) : 1);
  Place[0] =
      F.B.CreateNSWAdd(Place[0], F.B.CreateNSWMul(F.plus(Plane, -Lag), Stride));
  return Place;
}

Value *StreamEmitter::isWithin(const Extents &Box, ArrayRef<Value *> Place) {
  // The dimensions that the walk leaves alone come first, and so are hoisted.
  Value *All = F.B.getTrue();
  for (auto [Ends, At] : reverse(zip(Box, Place)))
    All = F.B.CreateAnd(
        All, F.B.CreateICmpULT(F.B.CreateSub(At, Ends.First),
                               F.max(F.length(Ends), F.B.getInt32(0))));
  return All;
}

Value *StreamEmitter::address(const StreamKernel::Field &Of,
                              ArrayRef<Value *> Place) {
  SmallVector<Value *> Subscripts;
  for (int64_t Level : Of.Level)
    Subscripts.push_back(F.constant(Level));
  for (auto [From, At] : zip(Origin, Place))
    Subscripts.push_back(
        F.B.CreateNSWAdd(From, F.B.CreateSExt(At, From->getType())));
  return addressOf(F, Of.Array, Subscripts);
}

/// Where the thread that is \p Distance further on has published its cell.
Value *StreamEmitter::inShared(VersionId V, const Cell &Own, Value *Parity,
                               int Distance) {
  auto [Known, IsNew] = Published.try_emplace({V, Own});
  if (IsNew)
    Known->second = L.reserveShared(K.SharedCopies * K.sharedPlane() *
                                    sizeInBytes(typeOf(V)));
  Value *Copy = F.B.CreateNSWMul(F.B.CreateAnd(Parity, K.SharedCopies - 1),
                                 F.B.getInt32(K.sharedPlane()));
  return L.shared(
      Known->second, typeOf(V),
      F.plus(F.B.CreateNSWAdd(Copy, Thread), K.sharedPadding() + Distance));
}

/// \p At is an age, a row and a column.
Value *StreamEmitter::read(VersionId V, const Cell &At) {
  Value *&Known = Current[{V, At}];
  if (Known)
    return Known;
  int Down = divideFloorSigned(At[1], K.Patch[1]);
  int Across = divideFloorSigned(At[2], K.Patch[2]);
  if ((Down || Across) && At[0] == K.Versions[V].HaloAge) {
    Cell Own{At[0] - 1, At[1] - Down * K.Patch[1], At[2] - Across * K.Patch[2]};
    return Known = F.B.CreateLoad(
               typeOf(V),
               inShared(V, Own, Plane, Down * K.Threads[2] + Across));
  }
  Value *&Slot = Carried[{V, At}];
  if (!Slot) {
    Slot = F.variable(typeOf(V));
    IRBuilder<>(cast<Instruction>(Slot)->getNextNode())
        .CreateStore(Constant::getNullValue(typeOf(V)), Slot);
  }
  return Known = F.B.CreateLoad(typeOf(V), Slot);
}

void StreamEmitter::loadFields() {
  for (auto [Each, Held] : zip(K.Fields, Bounds))
    for (const Cell &Own : Patch) {
      SmallVector<Value *, 3> Place =
          placeOf(K.Versions[Each.Initial].Lag, Own);
      Value *IsNeeded = isWithin(Held, Place);
      if (Each.IsScratch)
        IsNeeded = F.B.CreateAnd(
            IsNeeded, F.B.CreateNot(isWithin(Areas[Each.Writers[0]], Place)));
      Current[{Each.Initial, Own}] = F.valueIf(IsNeeded, [&] {
        Value *Loaded = F.B.CreateLoad(Each.Ty, address(Each, Place));
        F.markAccess(Loaded, Each.Array);
        return Loaded;
      });
    }
}

void StreamEmitter::runStage(const StreamKernel::Stage &Stage) {
  loopir::Body What = loopir::lowerBody(Stage.Stmt);
  Value *IsDue = F.B.CreateICmpSGT(StepsLeft, F.B.getInt32(Stage.Step));
  for (const Cell &Own : Patch) {
    SmallVector<Value *, 3> Place = placeOf(Stage.Lag, Own);
    Value *Exists = F.B.CreateAnd(isWithin(Areas[Stage.Area], Place), IsDue);
    Frame::Scope Names(F);
    Names.bind(StreamKernel::StepName, F.plus(FirstStep, Stage.Step));
    for (auto [Dimension, From, At] : enumerate(Origin, Place))
      Names.bind(StreamKernel::cellName(Dimension),
                 F.B.CreateNSWAdd(From, F.B.CreateSExt(At, From->getType())));
    SmallVector<Value *, 4> Counters;
    for (const isl::pw_aff &Counter : Stage.Counters)
      Counters.push_back(F.index(toExpression(Counter)));

    auto Read = [&](OpId Id) {
      const auto &[V, Offset] = Stage.Uses.at(Id);
      return read(V, {Stage.Lag - Offset[0] - K.Versions[V].Lag,
                      Own[1] + Offset[1], Own[2] + Offset[2]});
    };
    BodyEmitter Body(F, What, Counters, {}, [&](OpId Id) -> Value * {
      if (Stage.Stmt->Ops[Id].K != Op::Kind::Load)
        return nullptr;
      return Stage.Uses.contains(Id) ? Read(Id) : Body.load(Id, Exists);
    });
    Body.run([&](OpId Id, Value *New, Value *Guard) {
      Value *Happens = Guard ? F.B.CreateLogicalAnd(Exists, Guard) : Exists;
      Value *Made = F.B.CreateSelect(Happens, New, Read(Id));
      Current[{Stage.Makes.at(Id), Own}] = Made;
      return true;
    });
  }
}

void StreamEmitter::storeFields() {
  Value *IsLast = F.B.CreateICmpSLE(StepsLeft, F.B.getInt32(K.Steps));
  for (auto [Each, Held] : zip(K.Fields, Bounds)) {
    if (Each.Writers.empty())
      continue;
    Frame::Scope Names(F);
    Names.bind(F.U.S.Inputs[F.U.S.Arrays[Each.Array].Base].Name,
               L.pass(H.layout(Each.Array, offsetof(Layout, TwinBase),
                               F.B.getPtrTy())));
    int Lag = K.Versions[Each.Final].Lag;
    for (const Cell &Own : Patch) {
      Value *IsOwned = Each.IsScratch ? IsLast : F.B.getTrue();
      for (auto [Dimension, First] : enumerate(Corner))
        if (unsigned Axis = K.axisOf(Dimension))
          IsOwned = F.B.CreateAnd(
              IsOwned, F.B.CreateICmpULT(F.plus(First, Own[Axis]),
                                         F.B.getInt32(K.interior(Axis))));
      IsOwned = F.B.CreateAnd(IsOwned,
                              F.B.CreateICmpULT(F.plus(Plane, -Lag), Planes));
      SmallVector<Value *, 3> Place = placeOf(Lag, Own);
      Value *IsWritten = F.B.getFalse();
      for (unsigned Area : Each.Writers)
        IsWritten = F.B.CreateOr(IsWritten, isWithin(Areas[Area], Place));
      if (!Each.Level.empty())
        IsWritten = F.B.CreateAnd(IsWritten, isWithin(Held, Place));
      F.ifThen(F.B.CreateAnd(IsOwned, IsWritten), [&] {
        F.B.CreateStore(Current.at({Each.Final, Own}), address(Each, Place));
      });
    }
  }
}

/// Ages the registers, and publishes what the neighbours need next.
void StreamEmitter::advance() {
  SmallVector<Value *> Next, Shown;
  // Reading a register may call for a younger one, which is then carried too.
  auto Age = [&] {
    while (Next.size() < Carried.size()) {
      auto [V, At] = Carried.begin()[Next.size()].first;
      Next.push_back(read(V, {At[0] - 1, At[1], At[2]}));
    }
  };
  Age();
  for (const auto &[V, Own] : make_first_range(Published))
    Shown.push_back(read(V, Own));
  Age();
  for (auto [Slot, Younger] : zip(make_second_range(Carried), Next))
    F.B.CreateStore(Younger, Slot);

  if (Published.empty())
    return;
  if (K.SharedCopies == 1)
    L.barrier();
  for (auto [Where, Own] : zip(make_first_range(Published), Shown))
    F.B.CreateStore(Own,
                    inShared(Where.first, Where.second, F.plus(Plane, 1), 0));
  L.barrier();
}

/// The boxes of the statements, and last the box around them.
static std::vector<Extents> evaluateAreas(Frame &F, const StreamKernel &K) {
  std::vector<Extents> Areas;
  Extents Hull(K.Rank, {F.constant(INT64_MAX / 4), F.constant(INT64_MIN / 4)});
  for (const StreamKernel::Area &Each : K.Areas) {
    Extents &Own = Areas.emplace_back();
    for (auto [First, Last, All] : zip(Each.First, Each.Last, Hull)) {
      Interval Ends{F.index(toExpression(First)), F.index(toExpression(Last))};
      Value *Counts = F.holdsAny(Ends);
      All = {F.B.CreateSelect(Counts, F.min(All.First, Ends.First), All.First),
             F.B.CreateSelect(Counts, F.max(All.Last, Ends.Last), All.Last)};
      Own.push_back(Ends);
    }
  }
  Areas.push_back(Hull);
  return Areas;
}

/// Runs the first of \p Steps, as many as a tile spans.
void StreamEmitter::run(Interval Steps) {
  std::vector<Extents> OnHost = evaluateAreas(H.F, K);
  Value *Blocks = placeBlock(OnHost.back());
  for (const Extents &Each : drop_end(OnHost))
    Areas.push_back(relative(Each));
  for (const StreamKernel::Field &Each : K.Fields)
    Bounds.push_back(boundsOf(Each));
  FirstStep = L.pass(Steps.First);
  StepsLeft = L.pass(H.F.B.CreateTrunc(
      H.F.min(H.F.length(Steps), F.constant(Far)), F.B.getInt32Ty()));

  auto [Early, Late] = overrun(K);
  Value *Walked = F.variable(F.B.getInt32Ty(), F.B.getInt32(-Early));
  F.repeat([&] {
    Plane = F.B.CreateLoad(F.B.getInt32Ty(), Walked);
    // Within one iteration, ageing a register only renames it.
    for (int Left = getenv("UNR") ? atoi(getenv("UNR")) : 1; Left; --Left) {
      Current.clear();
      loadFields();
      for (const StreamKernel::Stage &Stage : K.Stages)
        runStage(Stage);
      storeFields();
      advance();
      Plane = F.plus(Plane, 1);
    }
    F.B.CreateStore(Plane, Walked);
    return F.B.CreateICmpSLT(Plane, F.plus(Planes, Late));
  });
  L.finish(Blocks);
}

void gpu::emit(Host &H, const StreamKernel &K) {
  Frame &F = H.F;
  auto ForWritten = [&](StringRef Call) {
    SmallDenseSet<ArrayId> Seen;
    for (const StreamKernel::Field &Each : K.Fields)
      if (!Each.Writers.empty() && Seen.insert(Each.Array).second)
        H.call(Call, F.B.getVoidTy(), F.constant(Each.Array));
  };
  ForWritten("polyGpuMirror");
  Interval Time = F.range(loopir::lowerRange(F.U.S, K.Time));
  F.forEach(Time, F.constant(K.Steps), [&](Value *First) {
    StreamEmitter(H, K).run({First, Time.Last});
    ForWritten("polyGpuSwap");
  });
}
