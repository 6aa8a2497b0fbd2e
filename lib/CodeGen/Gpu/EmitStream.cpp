//===- EmitStream.cpp - Time tiles, plane by plane ------------------------===//
//
// A thread keeps the last few planes of each version of its cells in registers,
// which shift by one as the block walks on. It publishes in shared memory the
// cells that its neighbours need, and they read them a plane later.
//
// Places are 32-bit numbers, counted from the block's origin.
//
//===----------------------------------------------------------------------===//

#include "poly/CodeGen/BodyEmitter.h"
#include "poly/CodeGen/Gpu/Launch.h"
#include "poly/CodeGen/PointLoops.h"
#include "poly/Support/IslUtils.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace llvm;
using namespace poly;
using namespace poly::gpu;

using Cell = StreamKernel::Cell;
using VersionId = StreamKernel::VersionId;

/// Larger than any place in a block, and safe to subtract from its opposite.
static constexpr int64_t Far = 1 << 29;
/// So many threads on a multiprocessor have 128 registers each.
static constexpr unsigned ResidentThreads = 512;
/// Most stencils keep three planes, which then end up where they began.
static constexpr int PlanesAtOnce = 3;

namespace {

/// One interval for each dimension of the grid.
using Extents = SmallVector<Interval, 3>;
/// A version at an age, and a row and column from the corner of the patch.
using Register = std::pair<VersionId, Cell>;

/// What the host knows of a launch.
struct Turn {
  Interval Time;
  /// The number of the band, and its first step, which may lie before Time.
  Value *Band, *FirstStep;
  /// The dimensions' phases, as the bits of a number with the first highest.
  Value *Phases;
};

class StreamEmitter {
public:
  StreamEmitter(Host &H, const StreamKernel &K, Turn Now);

  void run();

private:
  Value *ofProfile(unsigned Dimension,
                   function_ref<int(const StreamKernel::Profile &)> Get);
  Value *firstCell(unsigned Dimension, Interval Hull);
  int spacing(unsigned Dimension) const {
    return K.Cuts.empty() ? K.interior(K.axisOf(Dimension))
                          : K.Cuts[Dimension].Spacing;
  }
  Value *inTile(std::optional<unsigned> Stage, unsigned Dimension, Value *At);
  Value *inCore(int Lag, const Cell &Own);
  void findStagesOfCells();
  Value *placeBlock(const Extents &Hull);
  Extents relative(const Extents &OnHost);
  Extents boundsOf(const StreamKernel::Field &Of);
  SmallVector<Value *, 3> placeOf(int Lag, const Cell &Own);
  Value *isWithin(const Extents &Box, ArrayRef<Value *> Place);
  void shiftMasks();
  Value *isIn(unsigned Area, const Cell &Own, Value *Bits);
  /// What a plane adds to the first subscript on the grid.
  int planeLength() const { return K.Rank == 1 ? spacing(0) : 1; }
  Value *strideOf(ArrayId Array, unsigned Dimension);
  void startCursors(Value *FirstPlane);
  Value *address(const StreamKernel::Field &Of, bool InTwin, int Lag,
                 const Cell &Own);

  /// A narrow integer fills its register, or every use would mask it.
  Type *inRegister(Type *Ty) {
    return Ty->isIntegerTy() && sizeInBytes(Ty) < 4 ? F.B.getInt32Ty() : Ty;
  }
  Value *widened(Value *V) {
    return F.B.CreateZExt(V, inRegister(V->getType()));
  }
  Value *narrowed(Value *Wide, VersionId V) {
    return F.B.CreateTrunc(Wide, K.typeOf(V), "", /*IsNUW=*/true);
  }
  Value *inShared(VersionId V, const Cell &Own, Value *Parity, int Distance);
  Value *read(VersionId V, const Cell &At);
  void loadFields();
  void runStage(unsigned Number);
  void storeFields();
  void advance();
  void walk();
  Interval onlyIf(Value *Condition, Interval Places) {
    return {Places.First, F.B.CreateSelect(Condition, Places.Last,
                                           ConstantInt::getSigned(
                                               F.B.getInt32Ty(), -2 * Far))};
  }
  Interval steadyPlaces();

  Host &H;
  const StreamKernel &K;
  Turn Now;
  Launch L;
  Frame &F;
  SmallVector<Cell> Patch;
  std::vector<Extents> Areas, Bounds;
  /// For each dimension, the block's origin, and the thread's first cell.
  SmallVector<Value *, 3> Origin, Corner;
  Value *Thread, *Planes = nullptr;
  /// For each cell, a bit for each stage whose tile holds its row and column.
  std::map<Cell, Value *> StagesOfCells;

  /// The plane that the walk is at, and what it has there.
  Value *Plane = nullptr, *Walked = nullptr;
  /// Whether all steps exist, and all cells in reach lie in every area but the
  /// thin ones. Then nothing is tested.
  bool IsSteady = false;
  std::map<Register, Value *> Current;
  std::map<ArrayId, Value *> Cursors;
  /// For an area and a cell, a variable whose bit n says whether the area holds
  /// that cell n planes back.
  std::map<std::pair<unsigned, Cell>, Value *> Masks;
  /// The variables that live from one plane to the next.
  MapVector<Register, Value *, std::map<Register, unsigned>> Carried;
  /// The offset in shared memory of each cell that a neighbour reads.
  std::map<Register, unsigned> Published;
};

} // namespace

StreamEmitter::StreamEmitter(Host &H, const StreamKernel &K, Turn Now)
    : H(H), K(K), Now(Now),
      L(H,
        {.Threads = unsigned(K.Threads[1] * K.Threads[2]),
         .Residents = ResidentThreads / unsigned(K.Threads[1] * K.Threads[2])}),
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

/// Has the host pick a number from the profile of this launch's phase.
Value *
StreamEmitter::ofProfile(unsigned Dimension,
                         function_ref<int(const StreamKernel::Profile &)> Get) {
  IRBuilderBase &B = H.F.B;
  ArrayRef<StreamKernel::Profile> Both = K.Cuts[Dimension].Phases;
  return B.CreateSelect(
      B.CreateIsNull(B.CreateAnd(Now.Phases, 1U << (K.Rank - 1 - Dimension))),
      ConstantInt::getSigned(B.getInt32Ty(), Get(Both.front())),
      ConstantInt::getSigned(B.getInt32Ty(), Get(Both.back())));
}

/// On the host: where the first tile starts that reaches into \p Hull.
Value *StreamEmitter::firstCell(unsigned Dimension, Interval Hull) {
  if (K.Cuts.empty())
    return Hull.First;
  IRBuilderBase &B = H.F.B;
  int Beyond = K.interior(K.axisOf(Dimension)) - 1;
  Value *LastCell = ofProfile(
      Dimension, [&](const auto &Tile) { return Tile.FirstCell + Beyond; });
  LastCell =
      B.CreateAdd(B.CreateZExt(LastCell, B.getInt64Ty()),
                  B.CreateMul(Now.Band, F.constant(K.Cuts[Dimension].Drift)));
  return B.CreateAdd(H.F.plus(Hull.First, -Beyond),
                     B.CreateURem(LastCell, F.constant(spacing(Dimension))));
}

/// Cuts \p Hull into blocks, and gives the host their number. On a line, the
/// planes are the tiles that follow each other.
Value *StreamEmitter::placeBlock(const Extents &Hull) {
  Frame &Outer = H.F;
  Value *Block = L.block(), *Tiles = F.constant(1), *Number = Thread;
  Value *AllPlanes = nullptr;
  Origin.resize(K.Rank);
  Corner.assign(K.Rank, F.B.getInt32(0));
  for (unsigned Dimension : reverse(seq(K.Rank))) {
    unsigned Axis = K.axisOf(Dimension);
    Value *First = firstCell(Dimension, Hull[Dimension]);
    Origin[Dimension] = L.pass(First);
    AllPlanes = countOf(Outer, {First, Hull[Dimension].Last});
    if (!Axis)
      continue;
    Value *Own = takeDigit(F, Number, F.B.getInt32(K.Threads[Axis]));
    Corner[Dimension] = F.plus(
        F.B.CreateNSWMul(Own, F.B.getInt32(K.Patch[Axis])), -K.Before[Axis]);
    Value *Width = F.constant(spacing(Dimension));
    AllPlanes = Outer.divideUp(AllPlanes, Width);
    if (K.Rank == 1)
      continue;
    Tiles = multiplyCounts(Outer, Tiles, AllPlanes);
    Origin[Dimension] = F.B.CreateNSWAdd(
        Origin[Dimension],
        F.B.CreateNSWMul(takeDigit(F, Block, L.pass(AllPlanes)), Width));
  }

  // Enough blocks to fill a large device a few times, unless they would spend
  // much of their time in each other's planes.
  int64_t Wanted = (1 << 19) / L.Shape.Threads;
  auto [Early, Late] = overrun(K);
  Value *Chunks =
      Outer.divideUp(F.constant(Wanted), Outer.max(Tiles, F.constant(1)));
  bool IsCut = !K.Cuts.empty() && K.Rank > 1;
  Value *Chunk =
      IsCut
          ? F.constant(K.Planes)
          : Outer.clamp(Outer.divideUp(AllPlanes, Chunks),
                        {F.constant(6 * (Early + Late)), F.constant(1 << 16)});
  Value *Apart = IsCut ? F.constant(spacing(0)) : Chunk;
  Value *First = F.B.CreateNSWMul(Block, L.pass(Apart));
  Planes = F.B.CreateTrunc(
      F.min(L.pass(Chunk), F.B.CreateNSWSub(L.pass(AllPlanes), First)),
      F.B.getInt32Ty());
  Origin[0] = F.B.CreateNSWAdd(
      Origin[0], F.B.CreateNSWMul(First, F.constant(planeLength())));
  return multiplyCounts(Outer, Tiles, Outer.divideUp(AllPlanes, Apart));
}

/// Whether the tile holds a place in a stage, or without one in its core.
Value *StreamEmitter::inTile(std::optional<unsigned> Stage, unsigned Dimension,
                             Value *At) {
  if (K.Cuts.empty())
    return F.B.getTrue();
  auto Pass = [&](int StreamKernel::Span::*Which) {
    return L.pass(ofProfile(Dimension, [&](const auto &Tile) {
      return (Stage ? Tile.Stages[*Stage] : Tile.Core).*Which;
    }));
  };
  Value *Into = F.B.CreateSub(At, Pass(&StreamKernel::Span::First));
  return F.B.CreateICmpULT(Into, Pass(&StreamKernel::Span::Length));
}

Value *StreamEmitter::inCore(int Lag, const Cell &Own) {
  Value *All = F.B.getTrue();
  for (unsigned Dimension : reverse(seq(K.Rank))) {
    unsigned Axis = K.axisOf(Dimension);
    Value *At =
        Axis ? F.plus(Corner[Dimension], Own[Axis]) : F.plus(Plane, -Lag);
    All = F.B.CreateAnd(All, inTile(std::nullopt, Dimension, At));
  }
  return All;
}

void StreamEmitter::findStagesOfCells() {
  for (const Cell &Own : Patch) {
    Value *Bits = F.B.getInt32(0);
    for (unsigned Stage : seq(K.Stages.size())) {
      Value *Holds = F.B.getTrue();
      for (auto [Dimension, First] : enumerate(Corner))
        if (unsigned Axis = K.axisOf(Dimension))
          Holds = F.B.CreateAnd(
              Holds, inTile(Stage, Dimension, F.plus(First, Own[Axis])));
      Bits = F.B.CreateOr(
          Bits, F.B.CreateShl(F.B.CreateZExt(Holds, Bits->getType()), Stage));
    }
    StagesOfCells[Own] = isa<Constant>(Bits) ? Bits : L.afresh(Bits);
  }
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
  Value *Stride = F.B.getInt32(planeLength());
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

/// The bytes from one cell of \p Array to the next along a dimension of the
/// grid.
Value *StreamEmitter::strideOf(ArrayId Array, unsigned Dimension) {
  const poly::Array &A = F.U.S.Arrays[Array];
  return Dimension + 1 == K.Rank ? F.constant(A.ElementBytes)
                                 : H.stride(Array, A.Rank - K.Rank + Dimension);
}

/// Starts each array's cursor: the bytes to the thread's corner in the plane.
void StreamEmitter::startCursors(Value *FirstPlane) {
  for (const StreamKernel::Field &Each : K.Fields) {
    if (Cursors.contains(Each.Array))
      continue;
    Value *Bytes = F.constant(0);
    for (auto [Dimension, From, Own] : enumerate(Origin, Corner)) {
      Value *At = F.B.CreateAdd(From, F.B.CreateSExt(Own, From->getType()));
      if (!Dimension)
        At = F.B.CreateAdd(
            At, F.B.CreateMul(F.B.CreateSExt(FirstPlane, At->getType()),
                              F.constant(planeLength())));
      Bytes = F.B.CreateAdd(
          Bytes, F.B.CreateMul(At, L.pass(strideOf(Each.Array, Dimension))));
    }
    Cursors[Each.Array] = F.variable(Bytes->getType(), Bytes);
  }
}

/// The host adds up all terms but the cursor, so they take no registers.
Value *StreamEmitter::address(const StreamKernel::Field &Of, bool InTwin,
                              int Lag, const Cell &Own) {
  IRBuilderBase &B = H.F.B;
  Value *Start = H.layout(
      Of.Array, InTwin ? offsetof(Layout, TwinBase) : offsetof(Layout, Base),
      B.getPtrTy());
  auto Add = [&](int64_t Count, Value *Stride) {
    Start = B.CreatePtrAdd(Start, B.CreateMul(F.constant(Count), Stride));
  };
  for (auto [Dimension, Level] : enumerate(Of.Level))
    Add(Level, H.stride(Of.Array, Dimension));
  Add(-Lag * planeLength(), strideOf(Of.Array, 0));
  if (Own[1])
    Add(Own[1], strideOf(Of.Array, 1));
  Value *Row = F.B.CreatePtrAdd(
      L.pass(Start), F.B.CreateLoad(F.B.getInt64Ty(), Cursors.at(Of.Array)));
  return F.B.CreateConstGEP1_64(Of.Ty, Row, Own[2]);
}

/// Notes for each area whether it holds the cells of the new plane.
void StreamEmitter::shiftMasks() {
  for (auto [Area, Ends] : enumerate(Areas))
    for (const Cell &Own : Patch) {
      Value *Mask = Masks.at({Area, Own});
      Value *Older = F.B.CreateShl(F.B.CreateLoad(F.B.getInt32Ty(), Mask), 1);
      F.B.CreateStore(
          F.B.CreateOr(Older, F.B.CreateZExt(isWithin(Ends, placeOf(0, Own)),
                                             Older->getType())),
          Mask);
    }
}

/// Whether a cell lies in an area, in one of the planes whose bits are given.
Value *StreamEmitter::isIn(unsigned Area, const Cell &Own, Value *Bits) {
  if (IsSteady)
    return F.B.getInt1(!K.Areas[Area].IsThin);
  return F.B.CreateIsNotNull(F.B.CreateAnd(
      F.B.CreateLoad(F.B.getInt32Ty(), Masks.at({Area, Own})), Bits));
}

/// Where the thread that is \p Distance further on has published its cell.
Value *StreamEmitter::inShared(VersionId V, const Cell &Own, Value *Parity,
                               int Distance) {
  auto [Known, IsNew] = Published.try_emplace({V, Own});
  if (IsNew)
    Known->second = L.reserveShared(K.SharedCopies * K.sharedPlane() *
                                    sizeInBytes(K.typeOf(V)));
  Value *Copy = F.B.CreateNSWMul(F.B.CreateAnd(Parity, K.SharedCopies - 1),
                                 F.B.getInt32(K.sharedPlane()));
  return L.shared(
      Known->second, K.typeOf(V),
      F.plus(F.B.CreateNSWAdd(Copy, Thread), K.sharedPadding() + Distance));
}

/// \p At is an age, a row and a column.
Value *StreamEmitter::read(VersionId V, const Cell &At) {
  Type *Ty = inRegister(K.typeOf(V));
  Value *&Known = Current[{V, At}];
  if (Known)
    return Known;
  int Down = divideFloorSigned(At[1], K.Patch[1]);
  int Across = divideFloorSigned(At[2], K.Patch[2]);
  if ((Down || Across) && At[0] == K.Versions[V].HaloAge) {
    Cell Own{At[0] - 1, At[1] - Down * K.Patch[1], At[2] - Across * K.Patch[2]};
    return Known = widened(F.B.CreateLoad(
               K.typeOf(V),
               inShared(V, Own, Plane, Down * K.Threads[2] + Across)));
  }
  Value *&Slot = Carried[{V, At}];
  if (!Slot) {
    Slot = F.variable(Ty);
    IRBuilder<>(cast<Instruction>(Slot)->getNextNode())
        .CreateStore(Constant::getNullValue(Ty), Slot);
  }
  return Known = F.B.CreateLoad(Ty, Slot);
}

void StreamEmitter::loadFields() {
  for (auto [Each, Held] : zip(K.Fields, Bounds))
    for (const Cell &Own : Patch) {
      int Lag = K.Versions[Each.Initial].Lag;
      SmallVector<Value *, 3> Place = placeOf(Lag, Own);
      Value *IsNeeded = IsSteady ? F.B.getTrue() : isWithin(Held, Place);
      if (Each.IsScratch) {
        unsigned Area = Each.Writers.front();
        Value *IsRewritten = IsSteady ? F.B.getInt1(!K.Areas[Area].IsThin)
                                      : isWithin(Areas[Area], Place);
        IsNeeded = F.B.CreateAnd(IsNeeded, F.B.CreateNot(F.B.CreateAnd(
                                               inCore(Lag, Own), IsRewritten)));
      }
      Current[{Each.Initial, Own}] = F.valueIf(IsNeeded, [&] {
        Value *Loaded =
            F.B.CreateLoad(Each.Ty, address(Each, /*InTwin=*/false, Lag, Own));
        F.markAccess(Loaded, Each.Array);
        return widened(Loaded);
      });
    }
}

void StreamEmitter::runStage(unsigned Number) {
  const StreamKernel::Stage &Stage = K.Stages[Number];
  loopir::Body What = loopir::lowerBody(Stage.Stmt);
  // The first and last launches may have fewer steps than stages.
  Value *Step = H.F.plus(Now.FirstStep, Stage.Step);
  Value *Bit = L.pass(
      H.F.B.CreateSelect(H.F.holdsAny({H.F.max(Step, Now.Time.First),
                                       H.F.min(Step, Now.Time.Last)}),
                         F.B.getInt32(1U << Stage.Lag), F.B.getInt32(0)));
  Value *InPlane =
      K.Rank > 1 ? inTile(Number, 0, F.plus(Plane, -Stage.Lag)) : F.B.getTrue();
  for (const Cell &Own : Patch) {
    SmallVector<Value *, 3> Place = placeOf(Stage.Lag, Own);
    Value *Exists =
        F.B.CreateAnd(F.B.CreateAnd(isIn(Stage.Area, Own, Bit), InPlane),
                      F.B.CreateIsNotNull(
                          F.B.CreateAnd(StagesOfCells.at(Own), 1U << Number)));
    Frame::Scope Names(F);
    Names.bind(StreamKernel::StepName, L.pass(Step));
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
      return Stage.Uses.contains(Id)
                 ? narrowed(Read(Id), Stage.Uses.at(Id).Version)
                 : Body.load(Id, Exists);
    });
    Body.run([&](OpId Id, Value *New, Value *Guard) {
      Value *Happens = Guard ? F.B.CreateLogicalAnd(Exists, Guard) : Exists;
      Value *Made = F.B.CreateSelect(Happens, widened(New), Read(Id));
      Current[{Stage.Makes.at(Id), Own}] = Made;
      return true;
    });
  }
}

void StreamEmitter::storeFields() {
  Value *IsLast = L.pass(
      H.F.B.CreateICmpSGT(H.F.plus(Now.FirstStep, K.Steps), Now.Time.Last));
  for (auto [Each, Held] : zip(K.Fields, Bounds)) {
    if (Each.Writers.empty())
      continue;
    int Lag = K.Versions[Each.Final].Lag;
    for (const Cell &Own : Patch) {
      Value *IsOwned =
          Each.IsScratch ? F.B.CreateOr(IsLast, F.B.CreateNot(inCore(Lag, Own)))
                         : F.B.getTrue();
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
        IsWritten =
            F.B.CreateOr(IsWritten, isIn(Area, Own, F.B.getInt32(1U << Lag)));
      if (!Each.Level.empty() && !IsSteady)
        IsWritten = F.B.CreateAnd(IsWritten, isWithin(Held, Place));
      F.ifThen(F.B.CreateAnd(IsOwned, IsWritten), [&] {
        Value *Stored =
            F.B.CreateStore(narrowed(Current.at({Each.Final, Own}), Each.Final),
                            address(Each, K.needsTwin(Each.Array), Lag, Own));
        // To overlapped tiles the arrays that they load are read-only.
        if (!K.Cuts.empty())
          F.markAccess(Stored, Each.Array);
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
    Shown.push_back(narrowed(read(V, Own), V));
  Age();
  for (auto [Slot, Younger] : zip(make_second_range(Carried), Next))
    F.B.CreateStore(Younger, Slot);

  for (auto [Array, Cursor] : Cursors) {
    Value *Bytes =
        L.pass(H.F.B.CreateMul(strideOf(Array, 0), F.constant(planeLength())));
    F.B.CreateStore(
        F.B.CreateAdd(F.B.CreateLoad(Bytes->getType(), Cursor), Bytes), Cursor);
  }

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

/// Within one iteration of a loop, ageing a register only renames it.
void StreamEmitter::walk() {
  Plane = F.read(Walked);
  for (int Left = PlanesAtOnce; Left; --Left) {
    Current.clear();
    if (!IsSteady)
      shiftMasks();
    loadFields();
    for (unsigned Stage : seq(K.Stages.size()))
      runStage(Stage);
    storeFields();
    advance();
    Plane = F.plus(Plane, 1);
  }
  F.B.CreateStore(Plane, Walked);
}

/// The places along the first dimension at which a steady iteration may start.
Interval StreamEmitter::steadyPlaces() {
  auto [Least, Most] =
      std::ranges::minmax(K.Versions, {}, &StreamKernel::Version::Lag);
  // The places at which the cells in reach lie within, or else meet, some ends.
  auto Places = [&](const Extents &Box, bool Within) {
    Interval All;
    for (auto [Dimension, Ends] : enumerate(Box)) {
      unsigned Axis = K.axisOf(Dimension);
      int First = Axis ? -K.Before[Axis] : 0, Last = First + K.tile(Axis) - 1;
      if (!Dimension) {
        First -= Most.Lag * planeLength();
        Last += (PlanesAtOnce - 1 - Least.Lag) * planeLength();
      }
      Interval Own{F.plus(Ends.First, Within ? -First : -Last),
                   F.plus(Ends.Last, Within ? -Last : -First)};
      Value *Zero = F.B.getInt32(0);
      All = Dimension ? onlyIf(F.holdsAny({F.max(Own.First, Zero),
                                           F.min(Own.Last, Zero)}),
                               All)
                      : Own;
    }
    return All;
  };
  auto Meet = [&](Interval A, Interval B) {
    return Interval{F.max(A.First, B.First), F.min(A.Last, B.Last)};
  };

  auto [Early, Late] = overrun(K);
  Value *Length = F.B.getInt32(planeLength());
  Interval Steady{
      ConstantInt::getSigned(Length->getType(), -Early * planeLength()),
      F.B.CreateMul(F.plus(Planes, Late - 1), Length)};
  for (const Extents &Held : Bounds)
    Steady = Meet(Steady, Places(Held, true));
  for (auto [Each, Ends] : zip(K.Areas, Areas))
    if (!Each.IsThin)
      Steady = Meet(Steady, Places(Ends, true));
  for (auto [Each, Ends] : zip(K.Areas, Areas))
    if (Each.IsThin)
      Steady = onlyIf(
          F.B.CreateNot(F.holdsAny(Meet(Steady, Places(Ends, false)))), Steady);
  IRBuilderBase &B = H.F.B;
  return onlyIf(
      L.pass(B.CreateAnd(B.CreateICmpSGE(Now.FirstStep, Now.Time.First),
                         B.CreateICmpSLE(H.F.plus(Now.FirstStep, K.Steps - 1),
                                         Now.Time.Last))),
      Steady);
}

void StreamEmitter::run() {
  std::vector<Extents> OnHost = evaluateAreas(H.F, K);
  Value *Blocks = placeBlock(OnHost.back());
  for (const Extents &Each : drop_end(OnHost))
    Areas.push_back(relative(Each));
  for (const StreamKernel::Field &Each : K.Fields)
    Bounds.push_back(boundsOf(Each));
  findStagesOfCells();
  for (unsigned Area : seq(Areas.size()))
    for (const Cell &Own : Patch)
      Masks[{Area, Own}] = F.variable(F.B.getInt32Ty(), F.B.getInt32(0));

  auto [Early, Late] = overrun(K);
  Value *First = F.B.getInt32(0);
  if (!K.Cuts.empty() && K.Rank > 1)
    First = F.max(First, relative(OnHost.back()).front().First);
  First = F.plus(First, -Early);
  startCursors(First);
  Walked = F.variable(First->getType(), First);
  Interval Steady = steadyPlaces();
  auto StaysSteady = [&] {
    Value *At = F.B.CreateNSWMul(F.read(Walked), F.B.getInt32(planeLength()));
    return F.B.CreateAnd(F.holdsAny({Steady.First, At}),
                         F.holdsAny({At, Steady.Last}));
  };
  F.repeat([&] {
    F.ifThen(
        StaysSteady(),
        [&] {
          SaveAndRestore Untested(IsSteady, true);
          F.repeat([&] {
            walk();
            return StaysSteady();
          });
          for (auto [Where, Mask] : Masks)
            F.B.CreateStore(
                F.B.getInt32(K.Areas[Where.first].IsThin ? 0 : UINT32_MAX),
                Mask);
        },
        [&] { walk(); });
    return F.B.CreateICmpSLT(F.read(Walked), F.plus(Planes, Late));
  });
  L.finish(Blocks);
}

static void forTwins(Host &H, const StreamKernel &K, StringRef Call) {
  SmallDenseSet<ArrayId> Seen;
  for (const StreamKernel::Field &Each : K.Fields)
    if (K.needsTwin(Each.Array) && Seen.insert(Each.Array).second)
      H.call(Call, H.F.B.getVoidTy(), H.F.constant(Each.Array));
}

static void launchBands(Host &H, const StreamKernel &K, Interval Time) {
  Frame &F = H.F;
  int64_t Phases = 1;
  for (const StreamKernel::Cut &Each : K.Cuts)
    Phases *= int64_t(Each.Phases.size());
  // The first band of hexagons has only their upper halves.
  Interval Starts{F.plus(Time.First, int64_t(K.Advance) - K.Steps),
                  F.plus(Time.Last, K.Rest ? 1 - int64_t(K.Steps) : 0)};
  Value *Next = F.forEach(Starts, F.constant(K.Advance), [&](Value *First) {
    Value *Band = F.B.CreateUDiv(F.B.CreateSub(First, Starts.First),
                                 F.constant(K.Advance));
    F.forEach({F.constant(0), F.constant(Phases - 1)}, F.constant(1),
              [&](Value *Phase) {
                StreamEmitter(H, K, {Time, Band, First, Phase}).run();
              });
    forTwins(H, K, "polyGpuSwap");
  });
  if (K.Rest)
    launchBands(H, *K.Rest, {Next, Time.Last});
}

void gpu::emit(Host &H, const StreamKernel &K) {
  forTwins(H, K, "polyGpuMirror");
  launchBands(H, K, H.F.range(loopir::lowerRange(H.F.U.S, K.Time)));
}
