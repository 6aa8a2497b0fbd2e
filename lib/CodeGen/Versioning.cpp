//===- Versioning.cpp - A new version beside the original -----------------===//
//
//   entering -> guard -> call -> loads of live-outs -+-> exit
//                 |        |                         |
//                 +--------+--> original nest -------+
//
//===----------------------------------------------------------------------===//

#include "poly/CodeGen/Versioning.h"
#include "poly/CodeGen/EmitFunction.h"
#include "poly/CodeGen/Guard.h"
#include "poly/CodeGen/Trace.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/IR/AttributeMask.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/LoopUtils.h"
#include "llvm/Transforms/Utils/SSAUpdater.h"

using namespace llvm;
using namespace poly;

/// Forgets what was inferred about \p F and its callers, now that it allocates,
/// forks or prints.
static void allowNewEffects(Function &F) {
  AttributeMask Inferred;
  for (Attribute::AttrKind Kind : {Attribute::Memory, Attribute::NoFree,
                                   Attribute::NoSync, Attribute::Speculatable})
    Inferred.addAttribute(Kind);
  SmallSetVector<Function *, 8> Affected;
  Affected.insert(&F);
  for (unsigned I = 0; I < Affected.size(); ++I) {
    Affected[I]->removeFnAttrs(Inferred);
    for (User *U : Affected[I]->users())
      if (auto *Call = dyn_cast<CallBase>(U)) {
        Call->removeFnAttrs(Inferred);
        Affected.insert(Call->getFunction());
      }
  }
}

/// The new version passes no marker, so these objects must always be live.
static void dropLifetimes(ArrayRef<Value *> Objects) {
  for (Value *Object : Objects)
    if (isa<AllocaInst>(Object))
      for (User *U : make_early_inc_range(Object->users()))
        if (auto *Marker = cast<Instruction>(U); Marker->isLifetimeStartOrEnd())
          Marker->eraseFromParent();
}

/// Makes later code take \p New when control has come through \p Done.
static void mergeLiveOut(Instruction &Original, Value *New, BasicBlock *Done) {
  SSAUpdater Updater;
  Updater.Initialize(Original.getType(), Original.getName());
  Updater.AddAvailableValue(Original.getParent(), &Original);
  Updater.AddAvailableValue(Done, New);
  for (Use *U : to_vector(make_pointer_range(Original.uses()))) {
    auto *User = cast<Instruction>(U->getUser());
    if (isa<PHINode>(User) || User->getParent() != Original.getParent())
      Updater.RewriteUse(*U);
  }
}

static Value *lastValue(const WriteBack &Field, Guard &Checks,
                        IRBuilderBase &B) {
  Value *Last = Checks.valueOf(Field.LastIteration, B.getInt64Ty());
  Value *Lead = B.getInt64(Field.Lead);
  Value *Turn = B.CreateURem(B.CreateSub(Last, Lead),
                             B.getInt64(Field.Values.size() - Field.Lead));
  Value *Number = B.CreateSelect(B.CreateICmpULT(Last, Lead), Last,
                                 B.CreateAdd(Turn, Lead));
  Value *Chosen = nullptr;
  for (auto [I, P] : enumerate(Field.Values)) {
    Value *Here = Checks.valueOf(P, Field.Ty);
    Chosen = Chosen ? B.CreateSelect(B.CreateICmpEQ(Number, B.getInt64(I)),
                                     Here, Chosen)
                    : Here;
  }
  return Chosen;
}

namespace {

class Installer {
public:
  Installer(const Region &R, const Bindings &Ties, const Options &Opts)
      : R(R), Ties(Ties), Opts(Opts), F(*R.Entering->getParent()),
        Location(R.location()), B(F.getContext()) {}

  void run(ArrayRef<Version> Versions);

private:
  BasicBlock *addBlock(const Twine &Name) {
    return BasicBlock::Create(F.getContext(), Name, &F, Fallback);
  }
  void openGuard();
  BasicBlock *onFailure(StringRef Reason);
  void traceSuccess(const Version &V, Value *Outcome);
  void callInTurn(ArrayRef<Version> Versions, ArrayRef<Value *> Arguments);
  void rejoin(ArrayRef<Value *> LiveOuts);

  const Region &R;
  const Bindings &Ties;
  const Options &Opts;
  Function &F;
  DebugLoc Location;
  IRBuilder<> B;
  BasicBlock *Fallback = nullptr;
  StringMap<BasicBlock *> Failures;
};

} // namespace

void Installer::openGuard() {
  BasicBlock *Header = R.Path.front();
  if (DISubprogram *Scope = F.getSubprogram())
    B.SetCurrentDebugLocation(
        Location ? Location
                 : DebugLoc(DILocation::get(F.getContext(), 0, 0, Scope)));
  Fallback = BasicBlock::Create(F.getContext(), "poly.original", &F, Header);
  B.SetInsertPoint(Fallback);
  B.CreateBr(Header);
  Header->replacePhiUsesWith(R.Entering, Fallback);
  B.SetInsertPoint(addBlock("poly.guard"));
  R.Entering->getTerminator()->replaceSuccessorWith(Header, B.GetInsertBlock());
}

BasicBlock *Installer::onFailure(StringRef Reason) {
  if (!Opts.Trace)
    return Fallback;
  BasicBlock *&Report = Failures[Reason];
  if (!Report) {
    IRBuilderBase::InsertPointGuard Saved(B);
    B.SetInsertPoint(Report = addBlock("poly.failed"));
    emitTrace(B, Location, "original (" + Reason + ")");
    B.CreateBr(Fallback);
  }
  return Report;
}

void Installer::traceSuccess(const Version &V, Value *Outcome) {
  std::string Start = ("ran " + name(V.Target) + ", ").str();
  std::string Line = Start + V.TilingName;
  if (V.Target != Target::OpenMP && !isGpu(V.Target))
    return emitTrace(B, Location, Line);
  auto [Short, ShortLine] =
      isGpu(V.Target)
          ? std::pair(Ran::SingleStep, Start + name(Tiling::Rect).str())
          : std::pair(Ran::Alone, Line + ", one thread");
  BasicBlock *Full = addBlock("poly.full"), *Less = addBlock("poly.less");
  BasicBlock *Next = addBlock("poly.ran");
  B.CreateCondBr(B.CreateICmpEQ(Outcome, B.getInt8(uint8_t(Short))), Less,
                 Full);
  for (BasicBlock *Report : {Full, Less}) {
    B.SetInsertPoint(Report);
    emitTrace(B, Location, Report == Less ? ShortLine : Line);
    B.CreateBr(Next);
  }
  B.SetInsertPoint(Next);
}

void Installer::callInTurn(ArrayRef<Version> Versions,
                           ArrayRef<Value *> Arguments) {
  BasicBlock *Done = addBlock("poly.done");
  for (const Version &V : Versions) {
    CallInst *Outcome = B.CreateCall(V.Entry, Arguments);
    Outcome->setCallingConv(V.Entry->getCallingConv());
    BasicBlock *HasRun = addBlock("poly.success");
    BasicBlock *Next =
        &V != &Versions.back()
            ? addBlock("poly.next")
            : onFailure(isGpu(V.Target)           ? "the GPU did not take it"
                        : V.Target == Target::Mpi ? "it was not distributed"
                                                  : "no scratch memory");
    B.CreateCondBr(B.CreateICmpNE(Outcome, B.getInt8(uint8_t(Ran::Not))),
                   HasRun, Next);
    B.SetInsertPoint(HasRun);
    if (Opts.Trace)
      traceSuccess(V, Outcome);
    B.CreateBr(Done);
    B.SetInsertPoint(Next);
  }
  B.SetInsertPoint(Done);
}

void Installer::rejoin(ArrayRef<Value *> LiveOuts) {
  BasicBlock *Done = B.GetInsertBlock();
  SmallSetVector<BasicBlock *, 4> Ends;
  for (BasicBlock *From : predecessors(R.Exit))
    if (From == R.Path.back() || R.Loops.back()->contains(From))
      Ends.insert(From);
  Ends.insert(Done);
  B.CreateBr(R.Exit);
  for (auto [Out, New] : zip(Ties.LiveOuts, LiveOuts))
    if (Out.Original->getParent() == R.Exit)
      cast<PHINode>(Out.Original)->addIncoming(New, Done);
  for (auto [Out, New] : zip(Ties.LiveOuts, LiveOuts))
    if (Out.Original->getParent() != R.Exit)
      mergeLiveOut(*Out.Original, New, Done);
  // A loop that begins at the exit keeps its one way in.
  SplitBlockPredecessors(R.Exit, Ends.getArrayRef(), ".poly");
}

void Installer::run(ArrayRef<Version> Versions) {
  for (llvm::Loop *L : R.Loops)
    addStringMetadataToLoop(L, KeptOriginal.data(), 1);
  openGuard();
  auto OnFailure = [&](StringRef Reason) { return onFailure(Reason); };
  Guard Checks(B, Ties, OnFailure);
  Checks.emit(Versions.back().Size);

  SmallVector<Value *> Arguments(Ties.Inputs.size()), LiveOuts;
  for (const LiveOut &Out : Ties.LiveOuts) {
    Type *Ty = Out.Original->getType();
    LiveOuts.push_back(Out.Value ? Checks.valueOf(*Out.Value, Ty)
                                 : Arguments[Out.Slot] = createSlot(B, Ty));
  }
  for (auto [Argument, Value, Formal] :
       zip(Arguments, Ties.Inputs, Versions.back().Entry->args()))
    if (Value)
      Argument = Checks.valueOf(*Value, Formal.getType());
  SmallVector<std::pair<Value *, Value *>> WriteBacks;
  for (const WriteBack &Field : Ties.WriteBacks) {
    Value *Address = Checks.valueOf(Field.Address, B.getPtrTy());
    WriteBacks.emplace_back(Address, lastValue(Field, Checks, B));
  }
  Checks.test(B.getTrue(), "");

  callInTurn(Versions, Arguments);
  for (auto [Address, Last] : WriteBacks)
    B.CreateAlignedStore(Last, Address, Align(1));
  Checks.release();
  for (auto [Out, New] : zip(Ties.LiveOuts, LiveOuts))
    if (!Out.Value)
      New = B.CreateLoad(Out.Original->getType(), New);
  rejoin(LiveOuts);
  B.SetInsertPoint(Fallback, Fallback->getTerminator()->getIterator());
  Checks.release();

  dropLifetimes(Ties.ScopedObjects);
  if (any_of(Versions, std::mem_fn(&Version::HasEffects)) || Opts.Trace ||
      guardAllocates(Ties))
    allowNewEffects(F);
}

void poly::installVersions(const Region &R, const Bindings &Ties,
                           ArrayRef<Version> Versions, const Options &Opts) {
  Installer(R, Ties, Opts).run(Versions);
}
