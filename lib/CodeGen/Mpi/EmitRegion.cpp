//===- EmitRegion.cpp - A plan for MPI's ranks as functions ---------------===//
//
// The entry only packs its inputs for the run-time library. That calls back,
// on every rank, through the tables of MpiAbi.h.
//
//===----------------------------------------------------------------------===//

#include "poly/CodeGen/Mpi/EmitRegion.h"
#include "poly/CodeGen/Addresses.h"
#include "poly/CodeGen/EmitFunction.h"
#include "poly/CodeGen/Mpi/Tiles.h"
#include "poly/Support/Decline.h"
#include "poly/Transform/Mpi/Relocation.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/IR/Module.h"

using namespace llvm;
using namespace poly;
using namespace poly::mpi;

namespace {

class RegionEmitter {
public:
  RegionEmitter(const mpi::Plan &P, Function &Original, const Machine &M,
                const Options &Opts);

  Expected<Function *> run(StringRef Place);
  /// Takes all that was added out of the module again.
  void discard();

private:
  Constant *word(int64_t Value) const {
    return ConstantInt::getSigned(Word, Value);
  }
  GlobalVariable *addTable(ArrayRef<Constant *> Fields, const Twine &Suffix);
  Value *field(Frame &F, Value *Record, StringRef Name) const;
  Function *addCallback(Type *Result, unsigned Pointers, const Twine &Suffix,
                        function_ref<Value *(Frame &)> Body);
  Function *addTileCallback(Type *Result, unsigned Pointers,
                            const Twine &Suffix,
                            function_ref<Value *(Frame &)> Body);
  Value *callKernel(Frame &F, const Phase &Tile);
  Constant *phaseCode(const Phase &Tile);
  void walk(Frame &F, const Step &Next);
  Constant *arrayShapes();
  Value *programsLayouts(Frame &F);
  Function *addEntry(StringRef Place);

  const mpi::Plan &P;
  const Options &Opts;
  loopir::Program NoLoops;
  Unit U;
  Module &Owner;
  IntegerType *Word;
  PointerType *Pointer;
  /// The source's inputs and the sequential loops' counters.
  std::vector<Input> Fields;
  StructType *RecordType;
  std::map<const Phase *, Function *> Kernels;
  SmallVector<GlobalVariable *> Globals;
  /// New functions come after this one.
  Function *LastOld;
};

} // namespace

static constexpr size_t LayoutWords = sizeof(Layout) / sizeof(int64_t);

RegionEmitter::RegionEmitter(const mpi::Plan &P, Function &Original,
                             const Machine &M, const Options &Opts)
    : P(P), Opts(Opts), U{P.Source, M, NoLoops, Original},
      Owner(*Original.getParent()), Word(Type::getInt64Ty(Owner.getContext())),
      Pointer(PointerType::getUnqual(Owner.getContext())),
      Fields(P.Source.Inputs), LastOld(&*Owner.rbegin()) {
  for (const std::string &Counter : countersOf(P.Root))
    Fields.push_back({Counter, Word});
  RecordType = StructType::get(
      Owner.getContext(),
      map_to_vector(Fields, [](const Input &In) { return In.Ty; }),
      /*isPacked=*/true);
}

GlobalVariable *RegionEmitter::addTable(ArrayRef<Constant *> Entries,
                                        const Twine &Suffix) {
  Constant *Initial = ConstantStruct::getAnon(Owner.getContext(), Entries);
  return Globals.emplace_back(new GlobalVariable(
      Owner, Initial->getType(), /*isConstant=*/true,
      GlobalValue::PrivateLinkage, Initial, U.Original.getName() + Suffix));
}

Value *RegionEmitter::field(Frame &F, Value *Record, StringRef Name) const {
  auto Found =
      find_if(Fields, [&](const Input &In) { return In.Name == Name; });
  return F.B.CreateStructGEP(RecordType, Record, Found - Fields.begin());
}

/// A function of so many pointers, the first of them to the record.
Function *RegionEmitter::addCallback(Type *Result, unsigned Pointers,
                                     const Twine &Suffix,
                                     function_ref<Value *(Frame &)> Body) {
  SmallVector<Type *> Types(Pointers, Pointer);
  Frame F(U, U.addFunction(FunctionType::get(Result, Types, false), Suffix));
  for (const Input &In : Fields)
    F.Names[In.Name] = F.B.CreateAlignedLoad(
        In.Ty, field(F, F.Fn->getArg(0), In.Name), Align(1), In.Name);
  if (Value *Returned = Body(F))
    F.B.CreateRet(Returned);
  else
    F.B.CreateRetVoid();
  return F.Fn;
}

/// The second pointer is to a Tile.
Function *RegionEmitter::addTileCallback(Type *Result, unsigned Pointers,
                                         const Twine &Suffix,
                                         function_ref<Value *(Frame &)> Body) {
  return addCallback(Result, Pointers, Suffix, [&](Frame &F) {
    for (auto [Place, Name] : enumerate(tileParameters()))
      F.Names[Name] = F.B.CreateLoad(
          Word, F.B.CreateConstGEP1_64(Word, F.Fn->getArg(1), Place), Name);
    return Body(F);
  });
}

Value *RegionEmitter::callKernel(Frame &F, const Phase &Tile) {
  const Scop &S = Tile.Kernel->Source;
  for (auto [Id, A] : enumerate(P.Relocated.Arrays)) {
    auto Bind = [&, Start = Id * LayoutWords](InputId In, size_t Offset) {
      F.Names[S.Inputs[In].Name] = F.B.CreateLoad(
          S.Inputs[In].Ty,
          F.B.CreateConstGEP1_64(Word, F.Fn->getArg(2), Start + Offset));
    };
    if (A.Kind == Array::Storage::Local)
      continue;
    Bind(A.Base, 0);
    for (auto [Dimension, Bytes] : enumerate(A.Strides))
      if (Bytes.Input)
        Bind(*Bytes.Input, 1 + Dimension);
  }
  SmallVector<Value *> Arguments;
  for (const Input &In : S.Inputs)
    if (!In.IsInternal)
      Arguments.push_back(F.Names.at(In.Name));
  return F.B.CreateCall(Kernels.at(&Tile), Arguments);
}

/// A PhaseCode.
Constant *RegionEmitter::phaseCode(const Phase &Tile) {
  LLVMContext &Ctx = Owner.getContext();
  SmallVector<Constant *> Entries{word(to_underlying(Tile.Kind)),
                                  word(Tile.Dealt.size()), word(Tile.IsCyclic),
                                  word(Tile.Slope), word(Tile.MostSteps)};
  for (Usage Which : {Reads, Writes, Touches})
    Entries.push_back(
        addTileCallback(Type::getVoidTy(Ctx), 3, ".boxes", [&](Frame &F) {
          listBoxes(F, Tile, Which, F.Fn->getArg(2));
          return nullptr;
        }));
  Entries.push_back(
      addTileCallback(Type::getDoubleTy(Ctx), 2, ".seconds", [&](Frame &F) {
        return estimateSeconds(F, P.Relocated, Tile);
      }));
  Entries.push_back(
      addTileCallback(Type::getInt8Ty(Ctx), 3, ".tile",
                      [&](Frame &F) { return callKernel(F, Tile); }));
  return addTable(Entries, ".phase");
}

void RegionEmitter::walk(Frame &F, const Step &Next) {
  auto RangeOf = [&](const isl::set &Values) {
    return F.range(loopir::lowerRange(P.Source, Values));
  };
  auto WalkChildren = [&] {
    for (const Step &Child : Next.Children)
      walk(F, Child);
  };
  if (const auto *L = std::get_if<SequentialLoop>(&Next.Node)) {
    F.forEach(RangeOf(L->Values), F.constant(1), [&](Value *At) {
      Frame::Scope Names(F);
      Names.bind(L->Counter, At);
      F.B.CreateAlignedStore(At, field(F, F.Fn->getArg(0), L->Counter),
                             Align(1));
      WalkChildren();
    });
    return;
  }
  const auto *Tile = std::get_if<Phase>(&Next.Node);
  if (!Tile)
    return WalkChildren();
  SmallVector<Interval> Whole(sizeof(mpi::Tile) / sizeof(Range),
                              {word(0), word(0)});
  if (!Tile->Along.is_null())
    Whole.front() = RangeOf(Tile->Along);
  for (auto [Axis, Values] : enumerate(Tile->Dealt))
    Whole[1 + Axis] = RangeOf(Values);
  callOrReturn(F, "polyMpiPhase",
               {F.Fn->getArg(1), phaseCode(*Tile), storeRanges(F, Whole)});
}

/// An ArrayShape for each array.
Constant *RegionEmitter::arrayShapes() {
  SmallVector<bool> HasConditionalStores(P.Relocated.Arrays.size());
  for (const Statement &Stmt : P.Relocated.Statements)
    for (const Op &O : Stmt.Ops)
      if (O.K == Op::Kind::Store && O.Guard)
        HasConditionalStores[O.Array] = true;
  SmallVector<Constant *> Entries;
  for (auto [Id, A] : enumerate(P.Relocated.Arrays)) {
    const Array &Given = P.Source.Arrays[Id];
    append_values(Entries, word(A.Rank), word(isShared(A) ? A.ElementBytes : 0),
                  word(A.Kind == Array::Storage::Rows),
                  word(HasConditionalStores[Id]),
                  word(Given.Dies || Given.Kind == Array::Storage::Local));
    for (const Stride &Bytes : A.Strides)
      Entries.push_back(word(Bytes.Input ? 0 : Bytes.Factor));
    Entries.append(MaxDimensions - A.Strides.size(), word(0));
  }
  return addTable(Entries, ".arrays");
}

/// A Layout for each array, as rank 0 has it.
Value *RegionEmitter::programsLayouts(Frame &F) {
  const Scop &S = P.Source;
  Value *All = F.variable(ArrayType::get(Word, LayoutWords * S.Arrays.size()));
  for (auto [Id, A] : enumerate(S.Arrays)) {
    auto Store = [&, Start = Id * LayoutWords](Value *Entry, size_t Offset) {
      F.B.CreateStore(Entry, F.B.CreateConstGEP1_64(Word, All, Start + Offset));
    };
    if (!isShared(P.Relocated.Arrays[Id]))
      continue;
    if (A.Kind == Array::Storage::Local) {
      Value *Slot = F.variable(ArrayType::get(F.B.getInt8Ty(), A.ElementBytes));
      cast<AllocaInst>(Slot)->setAlignment(Align(bit_ceil(A.ElementBytes)));
      Store(Slot, 0);
      continue;
    }
    Store(F.Names.at(S.Inputs[A.Base].Name), 0);
    for (unsigned Dimension : seq(A.Rank))
      Store(strideOf(F, Id, Dimension), 1 + Dimension);
  }
  return All;
}

Function *RegionEmitter::addEntry(StringRef Place) {
  LLVMContext &Ctx = Owner.getContext();
  Constant *Name = Constant::getNullValue(Pointer);
  if (Opts.Trace)
    Name = addTable(ConstantDataArray::getString(Ctx, Place), ".place");
  Function *Walk = addCallback(Type::getVoidTy(Ctx), 2, ".walk", [&](Frame &F) {
    walk(F, P.Root);
    return nullptr;
  });
  GlobalVariable *Region =
      addTable({Name, word(0), word(Opts.Force),
                word(Owner.getDataLayout().getTypeAllocSize(RecordType)),
                word(P.Source.Arrays.size()), arrayShapes(), Walk},
               ".region");
  Region->setConstant(false);

  Frame F(U, U.addEntry(".mpi"));
  F.bindInputs();
  Value *Record = F.variable(RecordType);
  for (const Input &In : P.Source.Inputs)
    F.B.CreateAlignedStore(F.Names.at(In.Name), field(F, Record, In.Name),
                           Align(1));
  Value *HasRun =
      F.call("polyMpiRun", Word, {Region, Record, programsLayouts(F)});
  F.B.CreateRet(F.B.CreateSelect(F.B.CreateIsNull(HasRun),
                                 F.B.getInt8(to_underlying(Ran::Not)),
                                 F.B.getInt8(to_underlying(Ran::Alone))));
  return F.Fn;
}

Expected<Function *> RegionEmitter::run(StringRef Place) {
  SmallVector<const Phase *> InOrder;
  Step::forEach<Phase>(P.Root,
                       [&](const Phase &Tile) { InOrder.push_back(&Tile); });
  for (const Phase *Tile : InOrder)
    if (Error E = emitFunction(*Tile->Kernel, U.Original, U.M, Opts)
                      .moveInto(Kernels[Tile]))
      return E;

  Budget Spent(P.Source.ctx(), Opts.Budget);
  Function *Entry = addEntry(Place);
  if (Error E = Spent.check("listing what to send"))
    return E;
  for (Function *F : U.Functions)
    if (Error E = finishFunction(*F))
      return E;
  return Entry;
}

void RegionEmitter::discard() {
  for (GlobalVariable *Unused : Globals)
    Unused->setInitializer(nullptr);
  U.Functions.clear();
  for (Function &F : make_range(std::next(LastOld->getIterator()), Owner.end()))
    if (!F.isDeclaration()) {
      F.removeDeadConstantUsers();
      U.Functions.push_back(&F);
    }
  U.discard();
  for (GlobalVariable *Unused : Globals) {
    Unused->removeDeadConstantUsers();
    Unused->eraseFromParent();
  }
}

Expected<Function *> mpi::emitRegion(const mpi::Plan &P, Function &Original,
                                     const Machine &M, const Options &Opts,
                                     StringRef Place) {
  RegionEmitter Emitter(P, Original, M, Opts);
  Expected<Function *> Entry = Emitter.run(Place);
  if (!Entry)
    Emitter.discard();
  return Entry;
}
