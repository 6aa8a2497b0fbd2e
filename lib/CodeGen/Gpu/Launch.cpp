//===- Launch.cpp - One kernel as it is written ---------------------------===//

#include "poly/CodeGen/Gpu/Launch.h"
#include "poly/CodeGen/EmitFunction.h"
#include "poly/CodeGen/Emitters.h"
#include "poly/CodeGen/Errno.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;
using namespace poly;
using namespace poly::gpu;

Value *gpu::multiplyCounts(Frame &F, Value *Left, Value *Right) {
  if (Left == F.constant(1))
    return Right;
  Value *Both =
      F.B.CreateBinaryIntrinsic(Intrinsic::umul_with_overflow, Left, Right);
  Value *Beyond = F.constant(int64_t(1) << 60);
  return F.B.CreateSelect(
      F.B.CreateExtractValue(Both, 1), Beyond,
      F.B.CreateBinaryIntrinsic(Intrinsic::umin,
                                F.B.CreateExtractValue(Both, 0), Beyond));
}

Value *gpu::countOf(Frame &F, Interval Values) {
  return F.max(F.length(Values), F.constant(0));
}

Value *gpu::takeDigit(Frame &F, Value *&Number, Value *Radix) {
  Value *Whole = std::exchange(Number, F.B.CreateUDiv(Number, Radix));
  return F.B.CreateNUWSub(Whole, F.B.CreateNUWMul(Number, Radix));
}

void gpu::forTiles(Frame &F, ArrayRef<TileLoop> Loops, Frame::Emit Body) {
  if (Loops.empty())
    return Body();
  const TileLoop &L = Loops.front();
  Cut Tiles{F.range(loopir::lowerRange(F.U.S, L.Values)),
            F.constant(L.Tile.Size)};
  F.forEach(Tiles.Values, Tiles.Size, [&](Value *First) {
    Frame::Scope Names(F);
    Names.bind(L.Tile, Tiles.tileAt(F, First));
    forTiles(F, Loops.drop_front(), Body);
  });
}

loopir::Expr gpu::testFor(const isl::set &Set) {
  return isl::ast_build::from_context(isl::set::universe(Set.space()))
      .expr_from(Set);
}

Value *gpu::liesIn(Frame &F, const isl::set &Set) {
  return F.B.CreateIsNotNull(F.index(testFor(Set)));
}

SmallVector<Value *, 4> gpu::countersOf(Frame &F, const Selected &What) {
  return map_to_vector<4>(What.Counters,
                          [&](StringRef Name) { return F.Names.at(Name); });
}

Grid::Grid(Frame &F, ArrayRef<Dimension> Collapsed) : Count(F.constant(1)) {
  for (const Dimension &Each : Collapsed) {
    Interval Values = F.range(loopir::lowerRange(F.U.S, Each.Values));
    Names.push_back(Each.Name);
    Firsts.push_back(Values.First);
    Value *Length = countOf(F, Values);
    Count = multiplyCounts(F, Count, Length);
    // Where there is a point at all, a single value needs no division.
    Lengths.push_back(holds(Each.Values.is_singleton()) ? F.constant(1)
                                                        : Length);
  }
}

void Grid::bind(Frame &F, Frame::Scope &Scope, Value *Number) const {
  size_t Outermost =
      find_if(Lengths, [&](Value *Length) { return Length != F.constant(1); }) -
      Lengths.begin();
  for (size_t Place : reverse(seq(Names.size()))) {
    Value *Digit = Place == Outermost ? std::exchange(Number, F.constant(0))
                                      : takeDigit(F, Number, Lengths[Place]);
    Scope.bind(Names[Place], F.B.CreateNSWAdd(Firsts[Place], Digit));
  }
}

static Function *addKernel(Unit &U, Module &Code, BlockShape Shape) {
  LLVMContext &Ctx = Code.getContext();
  auto *Ty = FunctionType::get(Type::getVoidTy(Ctx),
                               PointerType::getUnqual(Ctx), false);
  return Shape.IsOnHost ? U.addFunction(Ty, ".host")
                        : Function::Create(Ty, GlobalValue::ExternalLinkage,
                                           "kernel", Code);
}

static std::unique_ptr<Module> newModule(const Function &Original) {
  auto Code = std::make_unique<Module>("kernel", Original.getContext());
  Code->setDataLayout(Original.getDataLayout());
  return Code;
}

Launch::Launch(Host &H, BlockShape Shape)
    : H(H), U{H.P.Device, H.F.U.M, NoLoops, H.F.U.Original},
      Code(newModule(U.Original)), F(U, addKernel(U, *Code, Shape)),
      Shape(Shape) {
  if (!Shape.IsOnHost)
    SharedBase = F.call("polyDeviceShared", F.B.getPtrTy());
  U.declareAliasScopes();
  for (const auto &Named : H.F.Names)
    F.Names[Named.first()] = pass(Named.second);
  for (ArrayId Id : make_first_range(H.Arrays)) {
    const Array &A = U.S.Arrays[Id];
    F.Names[U.S.Inputs[A.Base].Name] = pass(H.layout(
        Id,
        Shape.IsOnHost ? offsetof(Layout, PinnedBase) : offsetof(Layout, Base),
        F.B.getPtrTy()));
    for (auto [Dimension, Bytes] : enumerate(A.Strides))
      if (Bytes.Input)
        F.Names[U.S.Inputs[*Bytes.Input].Name] = pass(H.stride(Id, Dimension));
  }
}

Value *Launch::pass(Value *OnHost) {
  return isa<ConstantData>(OnHost) ? OnHost : addArgument(OnHost);
}

Value *Launch::afresh(Value *V) {
  return F.B.CreateXor(V, addArgument(Constant::getNullValue(V->getType())));
}

Value *Launch::addArgument(Value *OnHost) {
  BasicBlock &Entry = F.Fn->getEntryBlock();
  IRBuilder<> B(&Entry, Entry.getFirstNonPHIOrDbgOrAlloca());
  Value *Slot = B.CreateConstInBoundsGEP1_64(B.getInt64Ty(), F.Fn->getArg(0),
                                             Arguments.size());
  Value *Loaded = B.CreateLoad(OnHost->getType(), Slot);
  Arguments.emplace_back(Loaded, OnHost);
  return Loaded;
}

Interval Launch::pass(Interval OnHost) {
  return {pass(OnHost.First), pass(OnHost.Last)};
}

Grid Launch::pass(Grid OnHost) {
  for (Value *&Each : concat<Value *>(OnHost.Firsts, OnHost.Lengths))
    Each = pass(Each);
  OnHost.Count = pass(OnHost.Count);
  return OnHost;
}

static Value *below(CallInst *Number, unsigned Limit) {
  Number->addRangeRetAttr({APInt(32, 0), APInt(32, Limit)});
  return Number;
}

Value *Launch::thread() {
  return below(F.call("polyDeviceThread", F.B.getInt32Ty()), Shape.Threads);
}

Value *Launch::block() {
  return F.B.CreateZExt(
      below(F.call("polyDeviceBlock", F.B.getInt32Ty()), INT32_MAX),
      F.B.getInt64Ty());
}

void Launch::barrier() { F.call("polyDeviceBarrier", F.B.getVoidTy()); }

unsigned Launch::reserveShared(uint64_t Bytes) {
  return std::exchange(SharedBytes, SharedBytes + alignTo(Bytes, 16));
}

Value *Launch::shared(unsigned Offset, Type *Ty, Value *Index) {
  return F.B.CreateInBoundsGEP(
      Ty, F.B.CreateInBoundsPtrAdd(SharedBase, F.B.getInt32(Offset)), Index);
}

void Launch::share(const Grid &Points, const Selected &What, Value *Own,
                   Value *Blocks, Frame::Emit Run) {
  Value *Threads = F.constant(Shape.Threads);
  Value *First = F.B.CreateNSWAdd(F.B.CreateNSWMul(Own, Threads),
                                  F.B.CreateZExt(thread(), F.B.getInt64Ty()));
  F.forEach({First, F.plus(Points.Count, -1)},
            F.B.CreateNSWMul(Blocks, Threads), [&](Value *Number) {
              Frame::Scope Names(F);
              Points.bind(F, Names, Number);
              F.ifThen(liesIn(F, What.Exists), Run);
            });
}

/// Has the host store the arguments that the kernel still uses.
Value *Launch::packArguments(unsigned &Count) {
  erase_if(Arguments, [](const auto &Each) { return !Each.first; });
  Count = std::max<size_t>(1, Arguments.size());
  Type *Word = F.B.getInt64Ty();
  Value *Slots = H.F.variable(ArrayType::get(Word, Count));
  for (auto [Place, Each] : enumerate(Arguments)) {
    auto *Loaded = cast<LoadInst>(Each.first);
    Loaded->setOperand(0, IRBuilder<>(Loaded).CreateConstInBoundsGEP1_64(
                              Word, F.Fn->getArg(0), Place));
    H.F.B.CreateStore(Each.second,
                      H.F.B.CreateConstGEP1_64(Word, Slots, Place));
  }
  return Slots;
}

void gpu::redeclareCallees(Function &F) {
  for (Instruction &I : instructions(F))
    if (auto *Call = dyn_cast<CallInst>(&I)) {
      const Function *Callee = Call->getCalledFunction();
      Call->setCalledFunction(F.getParent()->getOrInsertFunction(
          Callee->getName(), Callee->getFunctionType()));
    }
}

/// Gives false if there is nothing to run.
bool Launch::verify() {
  if (H.Spent.failed() || !H.Failure.empty())
    return false;
  H.Failure = toString(finishFunction(*F.Fn));
  return H.Failure.empty();
}

void Launch::finishOnHost() {
  flushDomainErrors(F);
  F.B.CreateRetVoid();
  append_range(H.F.U.Functions, U.Functions);
  unsigned SlotCount = 0;
  if (verify())
    H.F.B.CreateCall(F.Fn, packArguments(SlotCount));
}

void Launch::finish(Value *Blocks) {
  if (!F.SawDomainError->hasOneUse()) {
    Value *Flag = pass(H.F.B.CreateIntToPtr(
        H.call("polyGpuErrorFlag", F.B.getInt64Ty()), F.B.getPtrTy()));
    F.ifThen(F.B.CreateLoad(F.B.getInt1Ty(), F.SawDomainError),
             [&] { F.B.CreateStore(F.B.getInt32(1), Flag); });
  }
  F.B.CreateRetVoid();
  redeclareCallees(*F.Fn);
  if (!verify())
    return;

  unsigned SlotCount = 0;
  Value *Slots = packArguments(SlotCount);
  Constant *Compiled = nullptr;
  if (H.Opts.Target == Target::GpuEmulated) {
    Compiled = emulate(*F.Fn, H.F.U);
  } else if (Expected<std::string> Ptx =
                 compileToPtx(*F.Fn, SlotCount, Shape)) {
    if (H.Opts.PrintPtx)
      errs() << *Ptx;
    Compiled = H.addGlobal(ConstantDataArray::getString(F.B.getContext(), *Ptx),
                           /*IsConstant=*/true, ".ptx");
  } else {
    H.Failure = toString(Ptx.takeError());
    return;
  }
  Value *Record =
      H.addGlobal(ConstantStruct::getAnon(
                      {Compiled, Constant::getNullValue(F.B.getPtrTy())}),
                  /*IsConstant=*/false, ".kernel");
  H.call("polyGpuLaunch", F.B.getVoidTy(),
         {Record, Blocks, F.constant(Shape.Threads), F.constant(SharedBytes),
          Slots});
}
