//===- EmitTeam.cpp - Tiles dealt to libomp's threads ---------------------===//
//
// Each thread starts on the tile of its own number, so that repeated teams find
// their data in the same caches, and then takes the next free one. In a
// wavefront it also publishes how far it has come, and waits for the thread
// that holds the tile before its own. That needs no barrier.
//
//===----------------------------------------------------------------------===//

#include "poly/CodeGen/Emitters.h"
#include "poly/CodeGen/Errno.h"
#include "poly/CodeGen/Partials.h"
#include "poly/CodeGen/Shares.h"
#include "poly/CodeGen/Streaming.h"

#include "llvm/IR/Module.h"

using namespace llvm;
using namespace poly;
using namespace poly::loopir;

static constexpr StringLiteral MaxThreads = "_maxThreads", Forked = "_forked",
                               TeamScratch = "_teamScratch",
                               Threads = "_threads", NextTile = "_nextTile",
                               ThreadNumber = "_thread";
/// Tiles for each thread where they differ in work or wait for each other.
static constexpr int64_t UnevenTiles = 4;

/// Team scratch is a line of progress for each thread and one more, and then
/// each thread's own memory.
static Value *progressBytes(Frame &F, Value *Count) {
  return F.B.CreateMul(F.plus(Count, 1), F.constant(Machine::LineBytes));
}

static Value *scratchOf(Frame &F, Value *Thread) {
  return F.B.CreatePtrAdd(
      F.Names.at(TeamScratch),
      F.B.CreateAdd(
          progressBytes(F, F.Names.at(MaxThreads)),
          F.B.CreateMul(Thread, F.B.getInt64(F.U.Loops.PrivateBytes))));
}

Value *poly::prepareTeams(Frame &F, Frame::Scope &Names) {
  Type *Int = F.B.getInt32Ty();
  Value *Most = F.B.CreateSelect(
      F.B.CreateIsNull(F.call("omp_in_parallel", Int)),
      F.B.CreateSExt(F.call("omp_get_max_threads", Int), F.B.getInt64Ty()),
      F.constant(1));
  Names.bind(MaxThreads, Most);
  Names.bind(Forked, F.variable(F.B.getInt8Ty(), F.B.getInt8(0)));
  return F.B.CreateAdd(
      progressBytes(F, Most),
      F.B.CreateMul(Most, F.B.getInt64(F.U.Loops.PrivateBytes)));
}

void poly::bindTeamScratch(Frame::Scope &Names, Value *Memory) {
  Names.bind(TeamScratch, Memory);
}

Value *poly::maxThreads(Frame &F) { return F.Names.at(MaxThreads); }

Value *poly::threadNumber(Frame &F) { return F.Names.at(ThreadNumber); }

Value *poly::ranWithTeam(Frame &F) {
  return F.B.CreateIsNotNull(
      F.B.CreateLoad(F.B.getInt8Ty(), F.Names.at(Forked)));
}

/// The loops whose tiles are dealt, before they are cut for the threads.
static SmallVector<Shares, 3> dealtLoops(Frame &F, const Fork &Node) {
  SmallVector<Shares, 3> Loops{{F, Node.Dealt, F.range(Node.Dealt.Values)}};
  for (const Tiles &T : Node.Collapsed)
    Loops.emplace_back(F, T, F.range(T.Values));
  return Loops;
}

static Value *threadsFor(Frame &F, const Fork &Node) {
  Value *Most = threadsWithWork(F, dealtLoops(F, Node), F.Names.at(MaxThreads));
  if (Node.Work.empty())
    return Most;
  Type *Real = F.B.getDoubleTy();
  Value *Grains = ConstantFP::get(Real, 1.0 / double(Node.Grain));
  for (const Range &Values : Node.Work)
    Grains = F.B.CreateFMul(
        Grains, F.B.CreateSIToFP(
                    F.max(F.length(F.range(Values)), F.constant(0)), Real));
  return F.clamp(
      F.B.CreateIntrinsic(F.B.getInt64Ty(), Intrinsic::fptosi_sat, {Grains}),
      {F.constant(1), Most});
}

static Value *cutFor(Frame &F, const Fork &Node,
                     MutableArrayRef<Shares> Loops) {
  Value *Count = F.Names.at(Threads), *Fewest = Count;
  if (Node.Pipelined || Node.Balance != Team::Load::Even)
    Fewest = F.B.CreateSelect(F.B.CreateICmpEQ(Count, F.constant(1)), Count,
                              F.B.CreateMul(Count, F.constant(UnevenTiles)));
  return collapse(F, Loops, Count, Fewest);
}

/// Dealt tiles finish in order, so a ring with one more slot than there are
/// threads is never overwritten while it is still read.
static void emitPipeline(Frame &F, const Fork &Node, Value *Number,
                         const Code &Body) {
  Shares Steps(F, *Node.Pipelined, F.range(Node.Pipelined->Values));
  Value *Count = cutFor(F, Node, Steps);
  auto Slot = [&](Value *Tile) {
    return F.B.CreatePtrAdd(
        F.Names.at(TeamScratch),
        F.B.CreateMul(F.B.CreateURem(Tile, F.plus(F.Names.at(Threads), 1)),
                      F.constant(Machine::LineBytes)));
  };
  F.forEach({F.constant(1), Count}, F.constant(1), [&](Value *Step) {
    auto Progress = [&](Value *Tile) {
      return F.B.CreateAdd(F.B.CreateMul(Tile, Count), Step);
    };
    Value *Previous = F.plus(Number, -1);
    F.repeat([&] {
      LoadInst *Reached = F.B.CreateLoad(F.B.getInt64Ty(), Slot(Previous));
      Reached->setAtomic(AtomicOrdering::Acquire);
      Value *Waits = F.B.CreateICmpSLT(Reached, Progress(Previous));
      F.ifThen(Waits, [&] { F.call("sched_yield", F.B.getInt32Ty()); });
      return Waits;
    });
    Frame::Scope Names(F);
    Steps.enter(F, Names, F.plus(Step, -1));
    emit(F, Body);
    F.B.CreateStore(Progress(Number), Slot(Number))
        ->setAtomic(AtomicOrdering::Release);
  });
}

static void emitShare(Frame &F, const Fork &Node, Value *Thread,
                      const Code &Body) {
  // libomp may give fewer threads than were asked for.
  Value *Others =
      F.valueIf(F.B.CreateICmpNE(F.Names.at(Threads), F.constant(1)), [&] {
        return F.plus(
            F.B.CreateSExt(F.call("omp_get_num_threads", F.B.getInt32Ty()),
                           F.B.getInt64Ty()),
            -1);
      });
  SmallVector<Shares, 3> Dealt = dealtLoops(F, Node);
  Value *Count = cutFor(F, Node, Dealt);
  Value *Next = F.variable(F.B.getInt64Ty(), Thread);
  F.ifThen(F.B.CreateICmpSLT(Thread, Count), [&] {
    F.repeat([&] {
      Value *Number = F.B.CreateLoad(F.B.getInt64Ty(), Next);
      if (Node.Balance == Team::Load::Rising && !Node.Pipelined)
        Number = F.B.CreateSub(F.plus(Count, -1), Number);
      Frame::Scope Names(F);
      enterTiles(F, Names, Dealt, Number);
      if (Node.Pipelined)
        emitPipeline(F, Node, Number, Body);
      else
        emit(F, Body);
      // Within a wavefront this also hands on the slots that are free again.
      Value *Taken =
          !Node.Partials.empty()
              ? F.read(Next)
              : F.B.CreateAtomicRMW(AtomicRMWInst::Add, F.Names.at(NextTile),
                                    F.constant(1), {},
                                    AtomicOrdering::AcquireRelease);
      Value *Later = F.B.CreateAdd(Taken, F.plus(Others, 1));
      F.B.CreateStore(Later, Next);
      return F.B.CreateICmpSLT(Later, Count);
    });
  });
}

/// void (ptr global id, ptr id in team, ptr values), as libomp calls it.
static Function *emitWorker(Frame &Parent, const Fork &Node, const Code &Body,
                            ArrayRef<StringRef> Captured, StructType *Layout) {
  Type *Ptr = Parent.B.getPtrTy();
  Function *Worker = Parent.U.addFunction(
      FunctionType::get(Parent.B.getVoidTy(), {Ptr, Ptr, Ptr}, false), ".team");
  Frame F(Parent.U, Worker);
  for (auto [Place, Name] : enumerate(Captured))
    F.Names[Name] = F.B.CreateLoad(
        Layout->getElementType(Place),
        F.B.CreateStructGEP(Layout, Worker->getArg(2), Place), Name);

  Value *Thread = F.B.CreateSExt(
      F.B.CreateLoad(F.B.getInt32Ty(), Worker->getArg(1)), F.B.getInt64Ty());
  F.Names[ThreadNumber] = Thread;
  if (F.U.Loops.PrivateBytes)
    F.Names[Frame::Scratch] = scratchOf(F, Thread);
  Frame::Scope Copies(F);
  for (const Partial &Copy : Node.Partials)
    bindPartial(F, Copies, Copy, F.Names.at(Frame::Scratch));
  emitShare(F, Node, Thread, Body);
  drainStreams(F);
  flushDomainErrors(F);
  F.B.CreateRetVoid();
  return Worker;
}

/// libomp's ident_t, for a place that it need not know.
static Value *unknownLocation(Frame &F) {
  constexpr StringLiteral Name = "poly.location",
                          Place = ";unknown;unknown;0;0;;";
  constexpr unsigned CompilerGenerated = 2;
  Module &M = *F.Fn->getParent();
  if (GlobalVariable *Known = M.getNamedGlobal(Name))
    return Known;
  Constant *Location = ConstantStruct::getAnon(
      {F.B.getInt32(0), F.B.getInt32(CompilerGenerated), F.B.getInt32(0),
       F.B.getInt32(Place.size()), F.B.CreateGlobalString(Place)});
  return new GlobalVariable(M, Location->getType(), true,
                            GlobalValue::PrivateLinkage, Location, Name);
}

static void fork(Frame &F, Function *Worker, Value *Values) {
  Value *Nowhere = unknownLocation(F);
  Type *Int = F.B.getInt32Ty();
  F.call("__kmpc_push_num_threads", F.B.getVoidTy(),
         {Nowhere, F.call("__kmpc_global_thread_num", Int, Nowhere),
          F.B.CreateTrunc(F.Names.at(Threads), Int)});
  F.B.CreateCall(
      F.Fn->getParent()->getOrInsertFunction(
          "__kmpc_fork_call",
          FunctionType::get(F.B.getVoidTy(),
                            {F.B.getPtrTy(), Int, F.B.getPtrTy()}, true)),
      {Nowhere, F.B.getInt32(1), Worker, Values});
  F.B.CreateStore(F.B.getInt8(1), F.Names.at(Forked));
}

static void emitTeam(Frame &F, const Fork &Node, const Code &Body) {
  SmallVector<StringRef> Captured(F.Names.keys());
  sort(Captured);
  SmallVector<Type *> Types;
  for (StringRef Name : Captured)
    Types.push_back(F.Names.at(Name)->getType());
  StructType *Layout = StructType::get(F.B.getContext(), Types);
  Value *Values = F.variable(Layout);
  for (auto [Place, Name] : enumerate(Captured))
    F.B.CreateStore(F.Names.at(Name),
                    F.B.CreateStructGEP(Layout, Values, Place));

  Function *Worker = emitWorker(F, Node, Body, Captured, Layout);
  F.ifThen(
      F.B.CreateICmpEQ(F.Names.at(Threads), F.constant(1)),
      [&] {
        Value *Zero = F.variable(F.B.getInt32Ty(), F.B.getInt32(0));
        F.B.CreateCall(Worker, {Zero, Zero, Values});
      },
      [&] { fork(F, Worker, Values); });
}

static void forPhases(Frame &F, ArrayRef<Shares> Loops, Frame::Emit Body) {
  if (Loops.empty() || Loops.front().Phase.empty())
    return Body();
  Value *One = F.constant(1);
  F.forEach({F.constant(0), F.min(F.plus(Loops.front().Count, -1), One)}, One,
            [&](Value *Phase) {
              Frame::Scope Names(F);
              Names.bind(Loops.front().Phase, Phase);
              forPhases(F, Loops.drop_front(), Body);
            });
}

void poly::emit(Frame &F, const Fork &Node, const Code &Body) {
  Value *HasWork = F.holdsAny(F.range(Node.Dealt.Values));
  for (const Tiles &T :
       Node.Pipelined ? ArrayRef(*Node.Pipelined) : ArrayRef(Node.Collapsed))
    HasWork = F.B.CreateAnd(HasWork, F.holdsAny(F.range(T.Values)));
  F.ifThen(HasWork, [&] {
    Frame::Scope Names(F);
    Names.bind(Threads, threadsFor(F, Node));
    if (Node.Pipelined)
      F.B.CreateMemSet(F.Names.at(TeamScratch), F.B.getInt8(0),
                       progressBytes(F, F.Names.at(Threads)), Align(1));
    auto ForCopies = [&](auto Visit) {
      for (const Partial &Copy : Node.Partials)
        F.forEach({F.constant(0), F.plus(F.Names.at(Threads), -1)},
                  F.constant(1),
                  [&](Value *Thread) { Visit(F, Copy, scratchOf(F, Thread)); });
    };
    ForCopies(clearPartial);
    SmallVector<Shares, 3> Dealt = dealtLoops(F, Node);
    cutFor(F, Node, Dealt);
    forPhases(F, Dealt, [&] {
      Frame::Scope Own(F);
      Own.bind(NextTile, F.variable(F.B.getInt64Ty(), F.constant(0)));
      emitTeam(F, Node, Body);
    });
    ForCopies(foldPartial);
  });
}
