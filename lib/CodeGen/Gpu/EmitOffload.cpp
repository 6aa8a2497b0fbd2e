//===- EmitOffload.cpp - A plan for a GPU as a host function --------------===//

#include "poly/CodeGen/Gpu/EmitOffload.h"
#include "poly/CodeGen/EmitFunction.h"
#include "poly/CodeGen/Errno.h"
#include "poly/CodeGen/Gpu/Launch.h"
#include "poly/Support/Decline.h"

using namespace llvm;
using namespace poly;
using namespace poly::gpu;

Value *Host::call(StringRef Name, Type *Result, ArrayRef<Value *> Arguments) {
  SmallVector<Value *> All{Job};
  append_range(All, Arguments);
  return F.call(Name, Result, All);
}

Value *Host::layout(ArrayId Array, size_t Offset, Type *Ty) {
  return F.B.CreateLoad(
      Ty, F.B.CreatePtrAdd(Arrays.at(Array).Layout, F.B.getInt64(Offset)));
}

Value *Host::stride(ArrayId Array, unsigned Dimension) {
  return layout(Array, offsetof(Layout, Strides) + Dimension * sizeof(int64_t),
                F.B.getInt64Ty());
}

GlobalVariable *Host::addGlobal(Constant *Initial, bool IsConstant,
                                const Twine &Suffix) {
  return Globals.emplace_back(new GlobalVariable(
      *F.Fn->getParent(), Initial->getType(), IsConstant,
      GlobalValue::PrivateLinkage, Initial, F.Fn->getName() + Suffix));
}

/// Runs \p Visit for each child of \p Parent, within its loop if it has one.
static void forChildren(Frame &F, const Step &Parent,
                        function_ref<void(const Step &)> Visit) {
  const auto *L = Parent.as<HostLoop>();
  forTiles(F, L ? ArrayRef<TileLoop>(*L) : ArrayRef<TileLoop>(),
           [&] { for_each(Parent.Children, Visit); });
}

/// Goes through the launches without making them, to foresee their time.
static void rehearse(Host &H, const Step &Next) {
  Frame &F = H.F;
  if (!Next.Work)
    return forChildren(F, Next, [&](const Step &Child) { rehearse(H, Child); });
  if (const auto *Own = Next.as<HostStep>())
    exchange(H, *Own, [] {});
  auto Count = [&](ArrayRef<isl::set> Sets) {
    Dimensions All;
    for (const isl::set &Values : Sets)
      All.push_back({"", Values});
    return Grid(F, All).Count;
  };
  auto Real = [&](double X) { return ConstantFP::get(F.B.getDoubleTy(), X); };
  const auto &[Threads, Instances, Speed] = *Next.Work;
  H.call("polyGpuExpect", F.B.getVoidTy(),
         {Count(Threads), Count(Instances), Real(Speed.OnHost),
          Real(Speed.InOneThread), Real(Speed.Saturation)});
}

static void launchAll(Host &H, const Step &Next) {
  std::visit(
      [&](const auto &Node) {
        if constexpr (requires { gpu::emit(H, Node); })
          gpu::emit(H, Node);
        else
          forChildren(H.F, Next,
                      [&](const Step &Child) { launchAll(H, Child); });
      },
      Next.Node);
}

/// A Region of GpuAbi.h.
static Value *describeRegion(Host &H, StringRef Place) {
  IRBuilderBase &B = H.F.B;
  FunctionCallee OpenDriver = H.F.Fn->getParent()->getOrInsertFunction(
      H.Opts.Target == Target::Gpu ? "polyGpuCuda" : "polyGpuEmulator",
      B.getPtrTy());
  Constant *Name = Constant::getNullValue(B.getPtrTy());
  if (H.Opts.Trace)
    Name = H.addGlobal(ConstantDataArray::getString(B.getContext(), Place),
                       /*IsConstant=*/true, ".place");
  return H.addGlobal(
      ConstantStruct::getAnon(
          {cast<Constant>(OpenDriver.getCallee()), Name, B.getInt64(0)}),
      /*IsConstant=*/false, ".region");
}

/// Gives an i1: whether the job has succeeded.
static Value *emitJob(Host &H, StringRef Place) {
  Frame &F = H.F;
  Type *Word = F.B.getInt64Ty();
  H.Job =
      F.call("polyGpuOpen", F.B.getPtrTy(),
             {describeRegion(H, Place), F.constant(H.P.Source.Arrays.size())});
  return F.valueIf(F.B.CreateIsNotNull(H.Job), [&] {
    declareArrays(H);
    if (!H.Opts.Force)
      rehearse(H, H.P.Root);
    F.ifThen(F.B.CreateIsNotNull(
                 H.call("polyGpuStart", Word, F.constant(H.Opts.Force))),
             [&] {
               listTransfers(H);
               launchAll(H, H.P.Root);
             });
    return F.B.CreateIsNotNull(H.call("polyGpuFinish", Word));
  });
}

static void emitEntry(Host &H, StringRef Place) {
  Frame &F = H.F;
  Value *Succeeded = nullptr;
  auto Run = [&] { Succeeded = emitJob(H, Place); };
  if (H.P.UsesHost)
    withErrnoKept(F, Run);
  else
    Run();
  auto Outcome = [&](Ran How) { return F.B.getInt8(to_underlying(How)); };
  Value *Success = Outcome(Ran::Alone);
  if (H.Opts.Trace && !H.P.SpansSteps.is_null())
    Success = F.B.CreateSelect(liesIn(F, H.P.SpansSteps), Success,
                               Outcome(Ran::SingleStep));
  F.B.CreateRet(F.B.CreateSelect(Succeeded, Success, Outcome(Ran::Not)));
}

Expected<Function *> gpu::emitOffload(const gpu::Plan &P, Function &Original,
                                      const Machine &M, const Options &Opts,
                                      StringRef Place) {
  const DataLayout &Layout = Original.getDataLayout();
  if (Layout.getPointerSizeInBits() != 64 || !Layout.isLittleEndian())
    return decline("a GPU needs a 64-bit, little-endian host");
  Budget Spent(P.Source.ctx(), Opts.Budget);
  loopir::Program NoLoops;
  Unit U{P.Source, M, NoLoops, Original};
  U.declareAliasScopes();
  Frame F(U, U.addEntry(".gpu"));
  F.bindInputs();
  Host H{P, Opts, Spent, F};
  emitEntry(H, Place);

  Error Failure = Spent.check("generating the kernels");
  if (!Failure && !H.Failure.empty())
    Failure = decline(H.Failure);
  if (!Failure)
    Failure = finishFunction(*F.Fn);
  if (!Failure)
    return F.Fn;
  for (GlobalVariable *Unused : H.Globals)
    Unused->setInitializer(nullptr);
  U.discard();
  for (GlobalVariable *Unused : H.Globals) {
    Unused->removeDeadConstantUsers();
    Unused->eraseFromParent();
  }
  return Failure;
}
