//===- EmitProduct.cpp - Register tiles fed through shared memory ---------===//
//
// The depth is cut into slabs of eight words. While the threads compute from
// one slab in shared memory, they fetch the next into registers, and then store
// it in the other buffer: one barrier for each slab. A word is one value, or
// for the matrix instructions four bytes or two halves.
//
// A place beyond the edge is moved back onto it, so no load needs a mask.
//
//===----------------------------------------------------------------------===//

#include "poly/CodeGen/BodyEmitter.h"
#include "poly/CodeGen/Gpu/Launch.h"
#include "poly/CodeGen/PointLoops.h"
#include "poly/Support/IslUtils.h"

#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace poly;
using namespace poly::gpu;

static constexpr unsigned SlabWords = 8, ThreadsOnSide = 16;

namespace {

enum SideId : uint8_t { OfRows, OfLanes };

/// A staged value: two buffers of [SlabWords][Pitch] words in shared memory.
struct Operand {
  SideId Side;
  OpId Value;
  Type *Word;
  unsigned Offset;
};

/// For each operand, some of its words.
using Words = SmallVector<SmallVector<Value *, 8>, 2>;

class ProductEmitter {
public:
  ProductEmitter(Host &H, const ProductKernel &K, bool OnMatrixUnits);

  void run();

private:
  void locate(Frame::Scope &Names);
  Value *field(unsigned Divisor, unsigned Modulus, unsigned Factor = 1);
  Value *add(Value *Left, Value *Right) {
    return F.B.CreateNSWAdd(Left, Right);
  }
  void update(Value *Result, Value *New, Value *Guard) {
    F.B.CreateStore(Guard ? F.B.CreateSelect(Guard, New, F.read(Result)) : New,
                    Result);
  }
  Value *number(SideId Side, Value *Place);
  Value *resultPlace(SideId Side, unsigned Index);
  std::pair<Value *, Value *> fetchedAt(SideId Side, unsigned Index);
  Value *inShared(const Operand &O, Value *Buffer, Value *Word, Value *Place);

  void forResults(function_ref<void(BodyEmitter &, Value *, Value *)> Visit);
  void runCompanions(ArrayRef<ProductKernel::Companion> All, Value *Exists,
                     Value *Result);
  Value *fetchWord(const Operand &O, Value *Depth, Value *Place, bool IsWhole);
  Words fetch(Value *Depth, bool IsWhole);
  void stash(const Words &Fetched, Value *Buffer);
  void multiplyWord(Value *Buffer, Value *Word);
  void multiplyMatrices(Value *Buffer);
  void multiplySlab(Value *Buffer);
  void runDepth();

  Host &H;
  const ProductKernel &K;
  Launch L;
  Frame &F;
  loopir::Body What;
  Type *ResultTy;
  unsigned Edge, PerWord = 1, Vector = 4, Pitch;
  SmallVector<Operand, 2> Operands;

  Grid Batch, Depths, Places[2];
  Value *Tiles[2] = {};
  /// The number of the block's first row and lane.
  Value *Corner[2] = {}, *Thread = nullptr;
  /// Variables, row by row.
  SmallVector<Value *, 64> Results;
  std::map<const ProductKernel::Companion *,
           std::pair<loopir::Body, loopir::Exprs>>
      Lowered;
};

} // namespace

/// Two blocks leave a thread 128 registers. That is enough for 64 narrow
/// results if a slab takes few addresses and no temporaries.
static unsigned residents(const ProductKernel &K, bool OnMatrixUnits) {
  ArrayRef<Op> Ops = K.What.Stmt->Ops;
  bool IsLean = !OnMatrixUnits && !Ops.back().Guard && K.Depth.size() == 1 &&
                !(K.Rows.RunsDeep && K.Lanes.RunsDeep) &&
                count_if(Ops, std::mem_fn(&Op::isAccess)) <= 4 &&
                all_of(Ops, [](const Op &O) { return sizeInBytes(O.Ty) <= 4; });
  return IsLean || K.Square < 8 ? 2 : 1;
}

ProductEmitter::ProductEmitter(Host &H, const ProductKernel &K,
                               bool OnMatrixUnits)
    : H(H), K(K), L(H, {.Residents = residents(K, OnMatrixUnits),
                        .UsesMatrixUnits = OnMatrixUnits}),
      F(L.F), What(loopir::lowerBody(K.What.Stmt)),
      ResultTy(K.What.Stmt->Ops[K.Load].Ty), Edge(K.Square * ThreadsOnSide) {
  ArrayRef<Op> Ops = K.What.Stmt->Ops;
  if (OnMatrixUnits) {
    Operands = {{OfRows, K.OnMatrixUnits->OfRows, F.B.getInt32Ty()},
                {OfLanes, K.OnMatrixUnits->OfLanes, F.B.getInt32Ty()}};
    PerWord = sizeof(uint32_t) / sizeInBytes(Ops[Operands[0].Value].Ty);
  } else {
    for (auto [Side, Own] : {std::pair(OfRows, &K.Rows), {OfLanes, &K.Lanes}})
      for (OpId Id : Own->Staged) {
        Operands.push_back({Side, Id, Ops[Id].Ty});
        Vector = std::min<unsigned>(Vector, 16 / sizeInBytes(Ops[Id].Ty));
      }
  }
  // The padding spreads what a warp touches at once over all banks.
  Pitch = Edge + (OnMatrixUnits ? 8 : Vector);
  for (Operand &O : Operands)
    O.Offset = L.reserveShared(2 * SlabWords * Pitch * sizeInBytes(O.Word));
}

/// Some bits of the thread's number.
Value *ProductEmitter::field(unsigned Divisor, unsigned Modulus,
                             unsigned Factor) {
  Value *Bits = F.B.CreateURem(F.B.CreateUDiv(Thread, F.B.getInt32(Divisor)),
                               F.B.getInt32(Modulus));
  return F.B.CreateNSWMul(Bits, F.B.getInt32(Factor));
}

/// The number among all rows or lanes of a place in the block.
Value *ProductEmitter::number(SideId Side, Value *Place) {
  return add(Corner[Side], F.B.CreateZExt(Place, F.B.getInt64Ty()));
}

/// The place in the block of a row or lane of the thread's square.
Value *ProductEmitter::resultPlace(SideId Side, unsigned Index) {
  // A warp has 64 x 32 results, in the tiles of the matrix instruction.
  if (L.Shape.UsesMatrixUnits)
    return Side == OfRows
               ? F.plus(add(field(128, 2, 64), field(4, 8)), 8 * Index)
               : F.plus(add(field(32, 4, 32), field(1, 4, 2)),
                        Index / 2 * 8 + Index % 2);
  // A warp is 4 x 8 threads, whose vectors lie side by side.
  Value *Own = Side == OfRows
                   ? add(field(64, 4, 4 * Vector), field(8, 4, Vector))
                   : add(field(32, 2, 8 * Vector), field(1, 8, Vector));
  return F.plus(Own, Index / Vector * ThreadsOnSide * Vector + Index % Vector);
}

/// The word and the place in a slab that the thread fetches. Neighbouring
/// threads go the way that memory does.
std::pair<Value *, Value *> ProductEmitter::fetchedAt(SideId Side,
                                                      unsigned Index) {
  // Each place takes a register for its address, and each depth of several
  // loops takes divisions.
  if ((Side == OfRows ? K.Rows : K.Lanes).RunsDeep)
    return {L.Shape.UsesMatrixUnits ? F.plus(field(1, 4), Index % 2 * 4)
                                    : F.plus(field(1, 4, 2), Index % 2),
            F.plus(field(4, 64), Index / 2 * 64)};
  if (K.Depth.size() > 1)
    return {field(WarpSize, SlabWords),
            F.plus(field(1, WarpSize), WarpSize * Index)};
  unsigned AtOnce = L.Shape.Threads / Edge;
  return {F.plus(field(Edge, AtOnce), AtOnce * Index), field(1, Edge)};
}

Value *ProductEmitter::inShared(const Operand &O, Value *Buffer, Value *Word,
                                Value *Place) {
  // Apart, the thread's terms are hoisted and the constants become immediates.
  Value *Own = F.B.getInt32(0);
  int64_t Fixed = 0;
  for (auto [Term, Factor] : {std::pair(Word, Pitch), {Place, 1}}) {
    using namespace PatternMatch;
    Value *Varying = nullptr;
    uint64_t Offset = 0;
    if (!match(Term, m_Add(m_Value(Varying), m_ConstantInt(Offset))))
      Varying = Term;
    Own = add(Own, F.B.CreateNSWMul(Varying, F.B.getInt32(Factor)));
    Fixed += Offset * Factor;
  }
  Value *InBuffer = F.B.CreateInBoundsGEP(
      O.Word, L.shared(O.Offset, O.Word, Own),
      F.B.CreateNSWMul(Buffer, F.B.getInt32(SlabWords * Pitch)));
  return F.B.CreateConstInBoundsGEP1_64(O.Word, InBuffer, Fixed);
}

/// Calls \p Visit with each result's instance, whether that exists, and its
/// variable.
void ProductEmitter::forResults(
    function_ref<void(BodyEmitter &, Value *, Value *)> Visit) {
  Frame::Scope Names(F);
  locate(Names);
  Depths.bind(F, Names, F.constant(0));
  loopir::Expr HasResult = testFor(K.What.Exists);
  for (auto [Index, Result] : enumerate(Results)) {
    Value *Exists = F.B.getTrue();
    for (auto [Side, Own] :
         {std::pair(OfRows, Index / K.Square), {OfLanes, Index % K.Square}}) {
      Value *Number = number(Side, resultPlace(Side, Own));
      Places[Side].bind(F, Names, Number);
      Exists =
          F.B.CreateAnd(Exists, F.B.CreateICmpSLT(Number, Places[Side].Count));
    }
    BodyEmitter Instance(F, What, countersOf(F, K.What));
    Visit(Instance,
          F.B.CreateAnd(Exists, F.B.CreateIsNotNull(F.index(HasResult))),
          Result);
  }
}

void ProductEmitter::runCompanions(ArrayRef<ProductKernel::Companion> All,
                                   Value *Exists, Value *Result) {
  if (All.empty())
    return;
  F.ifThen(Exists, [&] {
    for (const ProductKernel::Companion &Each : All) {
      auto [Known, IsNew] = Lowered.try_emplace(&Each);
      auto &[Body, Indices] = Known->second;
      if (IsNew) {
        Body = loopir::lowerBody(Each.Stmt);
        append_range(Indices, map_range(Each.Counters, toExpression));
      }
      SmallVector<Value *, 4> Counters;
      for (const loopir::Expr &Index : Indices)
        Counters.push_back(F.index(Index));
      Value *Old = F.read(Result);
      auto Supply = [&](OpId Id) {
        return is_contained(Each.OnResult, Id) ? Old : nullptr;
      };
      BodyEmitter(F, Body, Counters, {}, Supply)
          .run([&](OpId Id, Value *New, Value *Guard) {
            if (!Supply(Id))
              return false;
            update(Result, New, Guard);
            return true;
          });
    }
  });
}

Value *ProductEmitter::fetchWord(const Operand &O, Value *Depth, Value *Place,
                                 bool IsWhole) {
  Frame::Scope Names(F);
  Places[!O.Side].bind(F, Names, Corner[!O.Side]);
  Places[O.Side].bind(
      F, Names, F.min(number(O.Side, Place), F.plus(Places[O.Side].Count, -1)));
  Value *Deepest = F.plus(Depths.Count, -1), *Word = F.B.getInt32(0);
  for (unsigned Part : seq(PerWord)) {
    Value *At = F.plus(Depth, Part);
    Depths.bind(F, Names, IsWhole ? At : F.min(At, Deepest));
    Value *Own = BodyEmitter(F, What, countersOf(F, K.What)).value(O.Value);
    if (PerWord == 1)
      return Own;
    Own = F.B.CreateZExt(F.B.CreateBitCast(Own, F.B.getIntNTy(32 / PerWord)),
                         O.Word);
    // A matrix instruction runs its whole depth, so the rest must add nothing.
    if (!IsWhole)
      Own = F.B.CreateSelect(F.B.CreateICmpSLE(At, Deepest), Own,
                             F.B.getInt32(0));
    Word = F.B.CreateOr(Word, F.B.CreateShl(Own, 32 / PerWord * Part));
  }
  return Word;
}

/// The thread's share of the slab that starts at \p Depth.
Words ProductEmitter::fetch(Value *Depth, bool IsWhole) {
  Words Fetched(Operands.size());
  for (auto [O, Own] : zip(Operands, Fetched))
    for (unsigned Index : seq(Edge / WarpSize)) {
      auto [Word, Place] = fetchedAt(O.Side, Index);
      Value *Within = F.B.CreateNSWMul(F.B.CreateZExt(Word, Depth->getType()),
                                       F.constant(PerWord));
      Own.push_back(fetchWord(O, add(Depth, Within), Place, IsWhole));
    }
  return Fetched;
}

void ProductEmitter::stash(const Words &Fetched, Value *Buffer) {
  for (auto [O, Own] : zip(Operands, Fetched))
    for (auto [Index, Stored] : enumerate(Own)) {
      auto [Word, Place] = fetchedAt(O.Side, Index);
      F.B.CreateStore(Stored, inShared(O, Buffer, Word, Place));
    }
  L.barrier();
}

/// Runs the statement once for each result.
void ProductEmitter::multiplyWord(Value *Buffer, Value *Word) {
  Words Staged(Operands.size());
  for (auto [O, Own] : zip(Operands, Staged))
    for (unsigned Index = 0; Index < K.Square; Index += Vector) {
      Value *Several =
          F.B.CreateLoad(FixedVectorType::get(O.Word, Vector),
                         inShared(O, Buffer, Word, resultPlace(O.Side, Index)));
      for (unsigned Lane : seq(Vector))
        Own.push_back(F.B.CreateExtractElement(Several, Lane));
    }

  for (auto [Index, Result] : enumerate(Results)) {
    Value *Old = F.B.CreateLoad(ResultTy, Result);
    auto Supply = [&](OpId Id) -> Value * {
      for (auto [O, Own] : zip(Operands, Staged))
        if (O.Value == Id)
          return Own[O.Side == OfRows ? Index / K.Square : Index % K.Square];
      return Id == K.Load ? Old : nullptr;
    };
    BodyEmitter(F, What, {}, {}, Supply)
        .run([&](OpId, Value *New, Value *Guard) {
          update(Result, New, Guard);
          return true;
        });
  }
}

/// Runs 4 x 4 matrix instructions, each on 16 x 8 results and the whole slab.
void ProductEmitter::multiplyMatrices(Value *Buffer) {
  Type *Word = F.B.getInt32Ty();
  auto Load = [&](SideId Side, unsigned Half, Value *Place) {
    return F.B.CreateLoad(Word, inShared(Operands[Side], Buffer,
                                         F.plus(field(1, 4), 4 * Half), Place));
  };
  SmallVector<Value *, 8> Right;
  for (unsigned Index : seq(K.Square))
    Right.push_back(
        Load(OfLanes, Index % 2,
             F.plus(add(field(32, 4, 32), field(4, 8)), Index / 2 * 8)));

  Value *Own = F.variable(ArrayType::get(Word, sizeof(Fragments) / 4));
  auto At = [&](unsigned Place) {
    return F.B.CreateConstGEP1_64(Word, Own, Place);
  };
  for (unsigned Row = 0; Row < K.Square; Row += 2) {
    SmallVector<Value *, 4> Left;
    for (unsigned Index : seq(4U))
      Left.push_back(
          Load(OfRows, Index / 2, resultPlace(OfRows, Row + Index % 2)));
    for (unsigned Lane = 0; Lane < K.Square; Lane += 2) {
      auto Result = [&](unsigned Index) {
        return Results[(Row + Index / 2) * K.Square + Lane + Index % 2];
      };
      SmallVector<Value *, 10> All(Left.begin(), Left.end());
      append_values(All, Right[Lane], Right[Lane + 1]);
      unsigned Sums = All.size();
      for (unsigned Index : seq(4U))
        All.push_back(F.B.CreateLoad(ResultTy, Result(Index)));
      for (auto [Place, Each] : enumerate(All))
        F.B.CreateStore(Each, At(Place));
      F.call("polyDeviceMultiply", F.B.getVoidTy(),
             {F.B.getInt32(to_underlying(K.OnMatrixUnits->Kind)), Own});
      for (unsigned Index : seq(4U))
        F.B.CreateStore(F.B.CreateLoad(ResultTy, At(Sums + Index)),
                        Result(Index));
    }
  }
}

void ProductEmitter::multiplySlab(Value *Buffer) {
  if (L.Shape.UsesMatrixUnits)
    return multiplyMatrices(Buffer);
  for (unsigned Word : seq(SlabWords))
    multiplyWord(Buffer, F.B.getInt32(Word));
}

void ProductEmitter::runDepth() {
  Frame::Scope Names(F);
  locate(Names);
  int64_t Slab = SlabWords * PerWord;
  Value *Zero = F.B.getInt32(0), *Deepest = F.plus(Depths.Count, -1);
  // The slabs that have a whole one after them.
  Interval Steady{F.constant(0), F.plus(Depths.Count, -2 * Slab)};
  F.ifThen(F.holdsAny(Steady), [&] { stash(fetch(Steady.First, true), Zero); });
  Value *Current = F.variable(F.B.getInt32Ty(), Zero);
  Value *Rest = F.forEach(Steady, F.constant(Slab), [&](Value *Depth) {
    Value *Buffer = F.B.CreateLoad(F.B.getInt32Ty(), Current);
    Value *Other = F.B.CreateXor(Buffer, 1);
    Words Next = fetch(F.plus(Depth, Slab), /*IsWhole=*/true);
    multiplySlab(Buffer);
    stash(Next, Other);
    F.B.CreateStore(Other, Current);
  });

  locate(Names);
  F.forEach({Rest, Deepest}, F.constant(Slab), [&](Value *Depth) {
    Value *Buffer = F.B.CreateXor(F.B.CreateLoad(F.B.getInt32Ty(), Current), 1);
    F.B.CreateStore(Buffer, Current);
    stash(fetch(Depth, /*IsWhole=*/false), Buffer);
    if (L.Shape.UsesMatrixUnits)
      return multiplyMatrices(Buffer);
    Value *Last = F.min(F.B.CreateNSWSub(Deepest, Depth), F.constant(Slab - 1));
    F.forEach({F.constant(0), Last}, F.constant(1), [&](Value *Word) {
      multiplyWord(Buffer, F.B.CreateTrunc(Word, F.B.getInt32Ty()));
    });
  });
}

/// Finds the thread's place. Each part of the kernel does so anew, because the
/// steady loop has no registers to spare for the others' addresses.
void ProductEmitter::locate(Frame::Scope &Names) {
  Thread = L.afresh(L.thread());
  Value *Block = L.afresh(F.B.CreateTrunc(L.block(), F.B.getInt32Ty()));
  for (SideId Side : {OfLanes, OfRows})
    Corner[Side] = F.B.CreateNSWMul(
        F.B.CreateZExt(takeDigit(F, Block, Tiles[Side]), F.B.getInt64Ty()),
        F.constant(Edge));
  Batch.bind(F, Names, F.B.CreateZExt(Block, F.B.getInt64Ty()));
}

void ProductEmitter::run() {
  Batch = Grid(H.F, K.Batch);
  Depths = Grid(H.F, K.Depth);
  Value *Blocks = Batch.Count;
  if (K.Before.empty() && K.After.empty())
    Blocks = H.F.B.CreateSelect(H.F.B.CreateIsNull(Depths.Count), Depths.Count,
                                Blocks);
  Batch = L.pass(Batch);
  Depths = L.pass(Depths);
  for (auto [Side, Own] : {std::pair(OfLanes, &K.Lanes), {OfRows, &K.Rows}}) {
    Grid OnHost(H.F, Own->Places);
    Value *Count = H.F.divideUp(OnHost.Count, F.constant(Edge));
    Blocks = multiplyCounts(H.F, Blocks, Count);
    Places[Side] = L.pass(OnHost);
    Tiles[Side] = L.pass(H.F.B.CreateTrunc(Count, F.B.getInt32Ty()));
  }

  while (Results.size() < size_t(K.Square) * K.Square)
    Results.push_back(F.variable(ResultTy));
  forResults([&](BodyEmitter &Instance, Value *Exists, Value *Result) {
    F.B.CreateStore(K.IsInMemory ? Instance.load(K.Load, Exists)
                                 : Constant::getNullValue(ResultTy),
                    Result);
    runCompanions(K.Before, Exists, Result);
  });
  runDepth();
  forResults([&](BodyEmitter &Instance, Value *Exists, Value *Result) {
    runCompanions(K.After, Exists, Result);
    if (K.IsInMemory)
      Instance.store(K.Store, F.read(Result), Exists);
  });
  L.finish(Blocks);
}

void gpu::emit(Host &H, const ProductKernel &K) {
  auto Plain = [&] { ProductEmitter(H, K, /*OnMatrixUnits=*/false).run(); };
  if (!K.OnMatrixUnits)
    return Plain();
  H.F.ifThen(
      H.F.B.CreateIsNotNull(
          H.call("polyGpuHasMatrixUnits", H.F.B.getInt64Ty())),
      [&] { ProductEmitter(H, K, /*OnMatrixUnits=*/true).run(); }, Plain);
}
