//===- BodyEmitter.cpp - One instance, or a vector of them ----------------===//

#include "poly/CodeGen/BodyEmitter.h"
#include "poly/Analysis/ErrnoCalls.h"
#include "poly/CodeGen/Addresses.h"
#include "poly/CodeGen/EmitDot.h"
#include "poly/CodeGen/Errno.h"
#include "poly/CodeGen/RareCalls.h"
#include "poly/CodeGen/Streaming.h"

#include "llvm/Analysis/VectorUtils.h"

using namespace llvm;
using namespace poly;

using Walk = Motion::Walk;

BodyEmitter::BodyEmitter(Frame &F, const loopir::Body &What,
                         ArrayRef<Value *> Counters, Lanes Shape,
                         Supplier Supply)
    : F(F), What(What), Stmt(*What.Stmt), Counters(Counters), Shape(Shape),
      Supply(std::move(Supply)), Values(Stmt.Ops.size()) {}

bool BodyEmitter::isWide(const Value *V) const {
  return V && Shape.Width > 1 && V->getType()->isVectorTy();
}

Value *BodyEmitter::widen(Value *V) {
  return Shape.Width == 1 || isWide(V) ? V
                                       : F.B.CreateVectorSplat(Shape.Width, V);
}

Type *BodyEmitter::widen(Type *Ty) const {
  return Shape.Width == 1 ? Ty : FixedVectorType::get(Ty, Shape.Width);
}

Walk BodyEmitter::pathOf(OpId Id) const {
  return Shape.Width == 1 ? Walk::Still : Shape.Along->Motions[Id].Path;
}

Value *BodyEmitter::laneNumbers() {
  return F.B.CreateStepVector(widen(F.B.getInt64Ty()));
}

Value *BodyEmitter::mask(Value *Guard) {
  if (!Shape.Active)
    return Guard ? widen(Guard) : nullptr;
  // Lane numbers are small, and narrow comparisons take fewer registers.
  Type *Narrow = F.B.getIntNTy(Shape.Width > 16 ? 8 : 32);
  auto Bound = [&](Value *Lane) {
    return widen(F.B.CreateTrunc(
        F.clamp(Lane, {F.constant(-1), F.constant(Shape.Width)}), Narrow));
  };
  Value *Numbers = F.B.CreateStepVector(widen(Narrow));
  Value *Exists =
      F.B.CreateAnd(F.B.CreateICmpSGE(Numbers, Bound(Shape.Active->First)),
                    F.B.CreateICmpSLE(Numbers, Bound(Shape.Active->Last)));
  return Guard ? F.B.CreateLogicalAnd(Exists, widen(Guard)) : Exists;
}

Value *BodyEmitter::indexAt(const loopir::Expr &E, Value *Lane) {
  Frame::Scope Names(F);
  for (auto [Place, Counter] : enumerate(Counters)) {
    Value *Moved = Counter;
    if (int64_t Step = Shape.Along ? Shape.Along->Step[Place] : 0)
      Moved = F.B.CreateNSWAdd(
          isWide(Lane) ? widen(Counter) : Counter,
          F.B.CreateNSWMul(Lane,
                           ConstantInt::getSigned(Lane->getType(), Step)));
    Names.bind(loopir::counterName(Place), Moved);
  }
  return F.index(E);
}

Value *BodyEmitter::addressAt(OpId Id, Value *Lane, Value *Mask) {
  const Op &O = Stmt.Ops[Id];
  SmallVector<Value *, 3> Subscripts;
  for (auto [Sub, Index] : zip(O.Subscripts, What.Indices[Id])) {
    Value *At = Sub.Computed ? value(*Sub.Computed) : indexAt(Index, Lane);
    // A value can be a vector that is the same in all lanes.
    if (isWide(At) && !isWide(Lane))
      At = F.B.CreateExtractElement(
          At, F.clamp(Shape.Active ? Shape.Active->First : Lane,
                      {F.constant(0), F.constant(Shape.Width - 1)}));
    Subscripts.push_back(At);
  }
  return addressOf(F, O.Array, Subscripts, Mask);
}

Value *BodyEmitter::safeAddress(OpId Id, unsigned Lane) {
  Value *At = F.constant(Lane);
  return addressAt(Id, Shape.Active ? F.clamp(At, *Shape.Safe) : At);
}

static void transpose(Frame &F, MutableArrayRef<Value *> Square) {
  // Each round swaps the corners off the diagonal in squares of one size.
  int Width = static_cast<int>(Square.size());
  for (int Size = 1; Size < Width; Size *= 2) {
    SmallVector<int> Low, High;
    for (int Lane : seq(Width)) {
      Low.push_back(Lane & Size ? Width + Lane - Size : Lane);
      High.push_back(Low.back() + Size);
    }
    for (int Top : seq(Width))
      if (!(Top & Size)) {
        Value *Upper = Square[Top], *Lower = Square[Top + Size];
        Square[Top] = F.B.CreateShuffleVector(Upper, Lower, Low);
        Square[Top + Size] = F.B.CreateShuffleVector(Upper, Lower, High);
      }
  }
}

void BodyEmitter::storeSquare(OpId Id, SmallVector<Value *, 8> Square) {
  const Op &O = Stmt.Ops[Id];
  transpose(F, Square);
  for (auto [Lane, Stored] : enumerate(Square))
    marked(F.B.CreateAlignedStore(Stored, safeAddress(Id, Lane), O.Alignment),
           O);
}

Value *BodyEmitter::loadLane(OpId Id, unsigned Lane, Value *Into) {
  const Op &O = Stmt.Ops[Id];
  Value *Pointer = safeAddress(Id, Lane);
  if (!O.Guard)
    return F.B.CreateInsertElement(
        Into, marked(F.B.CreateAlignedLoad(O.Ty, Pointer, O.Alignment), O),
        Lane);
  Value *Mask = F.B.CreateLogicalAnd(
      F.B.CreateICmpEQ(laneNumbers(), widen(F.constant(Lane))),
      widen(guardOf(O)));
  return marked(F.B.CreateMaskedLoad(
                    Into->getType(),
                    F.B.CreateGEP(O.Ty, Pointer, F.constant(-int64_t(Lane))),
                    O.Alignment, Mask, Into),
                O);
}

SmallVector<Value *, 8> BodyEmitter::loadSquare(OpId Id) {
  const Op &O = Stmt.Ops[Id];
  SmallVector<Value *, 8> Square;
  for (unsigned Lane : seq(Shape.Width))
    Square.push_back(marked(
        F.B.CreateAlignedLoad(widen(O.Ty), safeAddress(Id, Lane), O.Alignment),
        O));

  transpose(F, Square);
  return Square;
}

Value *BodyEmitter::marked(Value *Access, const Op &O) {
  F.markAccess(Access, O.Array);
  return Access;
}

/// Reads nothing before the first lane's element, or past the last one's.
Value *BodyEmitter::loadResampled(OpId Id) {
  const Op &O = Stmt.Ops[Id];
  const Motion &Moves = Shape.Along->Motions[Id];
  auto Load = [&](unsigned Count, Value *Pointer) {
    return marked(F.B.CreateAlignedLoad(FixedVectorType::get(O.Ty, Count),
                                        Pointer, O.Alignment),
                  O);
  };
  SmallVector<Value *, 4> Pieces;
  unsigned Width = Shape.Width, Spacing = Moves.Spacing;
  if (Moves.Repeats && Width % Moves.Repeats == 0) {
    for (unsigned Lane : seq<unsigned>(Moves.Repeats))
      Pieces.push_back(
          Load(Width / Moves.Repeats, addressAt(Id, F.constant(Lane))));
    return F.B.CreateShuffleVector(
        concatenateVectors(F.B, Pieces),
        createInterleaveMask(Width / Moves.Repeats, Moves.Repeats));
  }
  if (!Spacing || Spacing > Width)
    return nullptr;
  unsigned LastPiece = (Spacing - 1) * Width, Back = Spacing - 1;
  for (unsigned Start = 0; Start <= LastPiece; Start += Width)
    Pieces.push_back(Load(
        Width, F.B.CreateConstGEP1_64(O.Ty, address(Id),
                                      Start - (Start == LastPiece) * Back)));
  SmallVector<int, 16> Lanes = createStrideMask(0, Spacing, Width);
  for (int &Lane : Lanes)
    Lane += Lane >= int(LastPiece) ? int(Back) : 0;
  return F.B.CreateShuffleVector(concatenateVectors(F.B, Pieces), Lanes);
}

Value *BodyEmitter::load(OpId Id, Value *Guard) {
  const Op &O = Stmt.Ops[Id];
  auto Scalar = [&](Value *Pointer) {
    return marked(F.B.CreateAlignedLoad(O.Ty, Pointer, O.Alignment), O);
  };
  Walk Path = pathOf(Id);
  // What the address needs must be there after the branch too.
  for (const Subscript &Sub : O.Subscripts)
    if (Sub.Computed)
      value(*Sub.Computed);
  if (Path == Walk::Still && !isWide(Guard))
    return F.valueIf(Guard, [&] { return Scalar(address(Id)); });

  Type *Ty = widen(O.Ty);
  Value *Zero = Constant::getNullValue(Ty);
  if (Value *Resampled = Guard || Shape.Active || Shape.Width == 1
                             ? nullptr
                             : loadResampled(Id))
    return Resampled;
  if (Path == Walk::Strided && !Guard && (!Shape.Active || Shape.Safe)) {
    Value *Gathered = PoisonValue::get(Ty);
    for (unsigned Lane : seq(Shape.Width))
      Gathered = F.B.CreateInsertElement(Gathered,
                                         Scalar(safeAddress(Id, Lane)), Lane);
    return Gathered;
  }

  Value *Mask = mask(Guard);
  if (Path != Walk::Forward && Path != Walk::Backward)
    return marked(
        F.B.CreateMaskedGather(Ty, widen(addressAt(Id, laneNumbers(), Mask)),
                               O.Alignment, Mask, Zero),
        O);

  auto InMemoryOrder = [&](Value *V) {
    return Path == Walk::Forward ? V : F.B.CreateVectorReverse(V);
  };
  Value *Lowest =
      addressAt(Id, F.constant(Path == Walk::Forward ? 0 : Shape.Width - 1));
  Value *Loaded = Mask ? F.B.CreateMaskedLoad(Ty, Lowest, O.Alignment,
                                              InMemoryOrder(Mask), Zero)
                       : static_cast<Value *>(
                             F.B.CreateAlignedLoad(Ty, Lowest, O.Alignment));
  return InMemoryOrder(marked(Loaded, O));
}

void BodyEmitter::store(OpId Id, Value *Stored, Value *Guard) {
  const Op &O = Stmt.Ops[Id];
  auto Plain = [&](Value *V, Value *Pointer) {
    return cast<StoreInst>(
        marked(F.B.CreateAlignedStore(V, Pointer, O.Alignment), O));
  };
  if (Shape.Width == 1)
    return F.ifThen(Guard ? Guard : F.B.getTrue(),
                    [&] { Plain(Stored, address(Id)); });

  Stored = widen(Stored);
  Value *Mask = mask(Guard);
  Walk Path = pathOf(Id);
  if (Path == Walk::Strided && !Mask) {
    for (unsigned Lane : seq(Shape.Width))
      Plain(F.B.CreateExtractElement(Stored, Lane),
            addressAt(Id, F.constant(Lane)));
    return;
  }
  if (Path != Walk::Forward && Path != Walk::Backward) {
    marked(F.B.CreateMaskedScatter(Stored,
                                   widen(addressAt(Id, laneNumbers(), Mask)),
                                   O.Alignment, Mask),
           O);
    return;
  }

  if (Path == Walk::Backward) {
    Stored = F.B.CreateVectorReverse(Stored);
    Mask = Mask ? F.B.CreateVectorReverse(Mask) : nullptr;
  }
  Value *Lowest =
      addressAt(Id, F.constant(Path == Walk::Forward ? 0 : Shape.Width - 1));
  auto Whole = [&] { return Plain(Stored, Lowest); };
  if (!Mask && What.Streams && What.Streams->Bypass == Id)
    return storeBypassing(F, Whole);
  if (!Mask)
    return void(Whole());
  auto Masked = [&] {
    marked(F.B.CreateMaskedStore(Stored, Lowest, O.Alignment, Mask), O);
  };
  if (F.U.M.masks(1) || (!Guard && !Shape.IsOftenWhole))
    return Masked();
  // Without mask registers, a masked store takes dozens of cycles, even if it
  // stores nothing.
  if (Guard)
    return F.ifThen(F.B.CreateOrReduce(F.B.CreateFreeze(Mask)), Masked);
  F.ifThen(F.B.CreateAnd(F.B.CreateICmpSLE(Shape.Active->First, F.constant(0)),
                         F.B.CreateICmpSGE(Shape.Active->Last,
                                           F.constant(Shape.Width - 1))),
           Whole, [&] { F.ifThen(F.holdsAny(*Shape.Active), Masked); });
}

Value *BodyEmitter::guardOf(const Op &O) {
  Value *Guard = O.Guard ? value(*O.Guard) : nullptr;
  return Guard == F.B.getTrue() ? nullptr : Guard;
}

Value *BodyEmitter::computeCall(OpId Id, SmallVectorImpl<Value *> &Args,
                                bool IsWide) {
  const Op &O = Stmt.Ops[Id];
  Value *Guard = guardOf(O);
  if (O.SetsErrno && onlySquareRootsSetErrno(F.U.S)) {
    Value *Fails =
        F.B.CreateFCmpOLT(Args[0], Constant::getNullValue(Args[0]->getType()));
    if (Value *Mask = mask(Guard))
      Fails = F.B.CreateLogicalAnd(Mask, widen(Fails));
    if (isWide(Fails))
      Fails = F.B.CreateOrReduce(Fails);
    F.B.CreateStore(
        F.B.CreateOr(F.B.CreateLoad(F.B.getInt1Ty(), F.SawDomainError),
                     F.B.CreateFreeze(Fails)),
        F.SawDomainError);
    return F.B.CreateUnaryIntrinsic(Intrinsic::sqrt, Args[0]);
  }

  if (O.RarePart)
    return emitRareCall(
        F.B, O, Args,
        isWide(Guard) ? F.B.CreateOrReduce(F.B.CreateFreeze(Guard)) : Guard);

  Intrinsic::ID Which = O.Callee->getIntrinsicID();
  std::optional<bool> Fuses = F.U.M.FusesMultiplyAdd;
  if (Which == Intrinsic::fmuladd && Fuses && isVectorElement(O.Ty)) {
    if (!*Fuses)
      return F.B.CreateFAdd(F.B.CreateFMul(Args[0], Args[1]), Args[2]);
    Which = Intrinsic::fma;
  }
  if (const VecDesc *Variant =
          IsWide ? vectorVariant(F.U.M, *O.Callee, Shape.Width) : nullptr)
    return callVariant(Id, *Variant, Args, mask(Guard));
  if (isTriviallyVectorizable(Which))
    return F.B.CreateIntrinsic(IsWide ? widen(O.Ty) : O.Ty, Which, Args);
  if (IsWide || isWide(Guard) || (Shape.Width > 1 && O.SetsErrno))
    return callForEachLane(Id, Args, mask(Guard));
  return F.valueIf(Guard, [&] { return callScalar(Id, Args, Counters); });
}

Value *BodyEmitter::compute(OpId Id) {
  const Op &O = Stmt.Ops[Id];
  SmallVector<Value *, 3> Args;
  for (OpId Operand : O.Operands)
    Args.push_back(value(Operand));
  guardOf(O);

  bool IsWide = any_of(Args, [&](Value *Arg) { return isWide(Arg); });
  for (auto [Place, Arg] : enumerate(Args))
    if (IsWide &&
        !(O.Callee && isVectorIntrinsicWithScalarOpAtArg(
                          O.Callee->getIntrinsicID(), Place, nullptr)))
      Arg = widen(Arg);

  IRBuilderBase::FastMathFlagGuard Restore(F.B);
  F.B.setFastMathFlags(O.Flags);
  switch (O.Opcode) {
  case Instruction::Call:
    return computeCall(Id, Args, IsWide);
  case Instruction::UserOp1:
    return emitDot(F, *O.Dot, Args);
  case Instruction::ICmp:
  case Instruction::FCmp:
    return F.B.CreateCmp(O.Predicate, Args[0], Args[1]);
  case Instruction::Select:
    return F.B.CreateSelect(Args[0], Args[1], Args[2]);
  case Instruction::Freeze:
    return F.B.CreateFreeze(Args[0]);
  default:
    break;
  }
  if (Instruction::isCast(O.Opcode))
    return F.B.CreateCast(static_cast<Instruction::CastOps>(O.Opcode), Args[0],
                          IsWide ? widen(O.Ty) : O.Ty);
  // A lane that does not exist must not trap.
  if (Instruction::isIntDivRem(O.Opcode) && IsWide && Shape.Active) {
    auto *Known = dyn_cast<Constant>(Args[1]);
    if (!Known || Known->isAllOnesValue())
      Args[1] = F.B.CreateSelect(mask(nullptr), Args[1],
                                 ConstantInt::get(Args[1]->getType(), 1));
  }
  return F.B.CreateNAryOp(O.Opcode, Args);
}

Value *BodyEmitter::value(OpId Id) {
  if (!Values[Id] && Supply)
    Values[Id] = Supply(Id);
  if (Values[Id])
    return Values[Id];

  const Op &O = Stmt.Ops[Id];
  switch (O.K) {
  case Op::Kind::Constant:
    return O.Constant;
  case Op::Kind::Input:
    return F.Names.at(F.U.S.Inputs[O.Input].Name);
  case Op::Kind::Affine: {
    bool Varies = Shape.Width > 1 && Shape.Along->Motions[Id].Varies;
    Value *Index = indexAt(What.Indices[Id].front(),
                           Varies ? laneNumbers() : F.constant(0));
    return Values[Id] = F.B.CreateSExtOrTrunc(
               Index, Index->getType()->getWithNewType(O.Ty));
  }
  case Op::Kind::Compute:
    return Values[Id] = compute(Id);
  case Op::Kind::Load:
    return Values[Id] = load(Id, guardOf(O));
  case Op::Kind::Store:
    break;
  }
  llvm_unreachable("a store has no value");
}

void BodyEmitter::run(Consumer Consume) {
  F.locate(Stmt.Location);
  if (What.Streams && Shape.Width > 1 && !Shape.Active)
    prefetchAhead(F, What, Counters);
  for (auto [Id, O] : enumerate(Stmt.Ops)) {
    if (O.SetsErrno)
      value(Id);
    if (O.K == Op::Kind::Store)
      for (OpId Use : O.uses())
        value(Use);
  }
  for (auto [Id, O] : enumerate(Stmt.Ops)) {
    if (O.K != Op::Kind::Store)
      continue;
    Value *Stored = value(O.Operands.front()), *Guard = guardOf(O);
    if (!Consume || !Consume(Id, Stored, Guard))
      store(Id, Stored, Guard);
  }
}

void poly::forVectors(Frame &F, Interval Steps, const LaneAxis &Along,
                      unsigned Width, bool MasksTail,
                      function_ref<void(Value *, const Lanes &)> Body) {
  Value *Rest = F.forEach({Steps.First, F.plus(Steps.Last, 1 - int64_t(Width))},
                          F.constant(Width),
                          [&](Value *At) { Body(At, {&Along, Width}); });
  if (!MasksTail) {
    F.forEach({Rest, Steps.Last}, F.constant(1),
              [&](Value *At) { Body(At, {}); });
    return;
  }
  F.ifThen(F.holdsAny({Rest, Steps.Last}), [&] {
    Interval Active{F.constant(0), F.B.CreateNSWSub(Steps.Last, Rest)};
    Body(Rest, {&Along, Width, Active, Active});
  });
}

bool poly::canMask(const Machine &M, const Statement &Stmt,
                   const LaneAxis &Along) {
  return all_of(zip(Stmt.Ops, Along.Motions), [&](const auto &Each) {
    const auto &[O, Moves] = Each;
    return Moves.Path == Walk::Still ||
           (Moves.isContiguous() && M.masks(sizeInBytes(O.Ty)));
  });
}

bool poly::isPlainLoad(const Op &O) {
  return O.K == Op::Kind::Load && O.uses().empty();
}
