//===- Frame.cpp - One generated function as it is written ----------------===//

#include "poly/CodeGen/Frame.h"
#include "poly/CodeGen/IndexEmitter.h"

#include "llvm/IR/DIBuilder.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/IR/Module.h"

using namespace llvm;
using namespace poly;

/// Beyond any index, yet safe to subtract from its opposite.
static constexpr int64_t Infinity = int64_t(1) << 61;

static void addDebugInfo(Function &F, const DISubprogram &Original) {
  DIBuilder Builder(*F.getParent(), true, Original.getUnit());
  DISubprogram *Own = Builder.createFunction(
      Original.getFile(), F.getName(), {}, Original.getFile(),
      Original.getLine(),
      Builder.createSubroutineType(Builder.getOrCreateTypeArray({})),
      Original.getLine(), DINode::FlagArtificial,
      DISubprogram::toSPFlags(true, true, true));
  F.setSubprogram(Own);
  Builder.finalizeSubprogram(Own);
}

Function *Unit::addFunction(FunctionType *Ty, const Twine &Suffix) {
  Function *F = Function::Create(Ty, GlobalValue::InternalLinkage,
                                 Original.getName() + ".poly" + Suffix,
                                 Original.getParent());
  // The string attributes hold the processor and the floating-point modes.
  for (Attribute A : Original.getAttributes().getFnAttrs())
    if (A.isStringAttribute() || A.hasAttribute(Attribute::UWTable) ||
        A.hasAttribute(Attribute::NoRedZone) ||
        A.hasAttribute(Attribute::NullPointerIsValid))
      F->addFnAttr(A);
  F->addFnAttr(Attribute::NoInline);
  F->addFnAttr(Attribute::NoUnwind);
  F->addFnAttr("poly-generated");
  std::string Bits = std::to_string(8 * M.VectorBytes);
  F->addFnAttr("prefer-vector-width", Bits);
  F->addFnAttr("min-legal-vector-width", Bits);
  if (const DISubprogram *Source = Original.getSubprogram())
    addDebugInfo(*F, *Source);
  Functions.push_back(F);
  return F;
}

Function *Unit::addEntry(const Twine &Suffix) {
  SmallVector<Type *> Types;
  for (const Input &In : S.Inputs)
    if (!In.IsInternal)
      Types.push_back(In.Ty);
  Type *Byte = Type::getInt8Ty(Original.getContext());
  return addFunction(FunctionType::get(Byte, Types, false), Suffix);
}

void Unit::declareAliasScopes() {
  LLVMContext &Ctx = Original.getContext();
  MDBuilder Builder(Ctx);
  MDNode *Domain = Builder.createAnonymousAliasScopeDomain("poly");
  // Buffers and packs take turns in the same scratch memory.
  MDNode *Scratch = Builder.createAnonymousAliasScope(Domain, "scratch");
  SmallVector<Metadata *> Scopes;
  for (auto [Id, A] : enumerate(S.Arrays))
    Scopes.push_back(A.Kind == Array::Storage::Local && A.Rank &&
                             !Loops.Shadows.contains(Id)
                         ? Scratch
                         : Builder.createAnonymousAliasScope(Domain, A.Name));
  for (const Slot &Each : Loops.Slots)
    for (const Slot::Tenant &T : Each.Tenants)
      Scopes[T.Array] = Scopes[Each.Tenants.front().Array];
  Scopes.push_back(Scratch);
  for (Metadata *Own : Scopes) {
    SmallVector<Metadata *> Others = Scopes;
    erase(Others, Own);
    AliasScopes.emplace_back(MDNode::get(Ctx, Own), MDNode::get(Ctx, Others));
  }
}

void Unit::discard() {
  for (Function *F : Functions)
    F->dropAllReferences();
  for (Function *F : Functions)
    F->eraseFromParent();
  Functions.clear();
}

Frame::Frame(Unit &U, Function *F)
    : U(U), Fn(F), B(F->getContext(), InstSimplifyFolder(F->getDataLayout())) {
  B.SetInsertPoint(block("entry"));
  locate(U.S.Location);
  SawDomainError = variable(B.getInt1Ty(), B.getFalse());
}

void Frame::bindInputs() {
  for (auto [In, Argument] : zip(U.S.Inputs, Fn->args())) {
    Argument.setName(In.Name);
    Names[In.Name] = &Argument;
  }
}

void Frame::locate(const DebugLoc &Where) {
  DISubprogram *Own = Fn->getSubprogram();
  if (!Own)
    return;
  LLVMContext &Ctx = Fn->getContext();
  if (!Where)
    return B.SetCurrentDebugLocation(DILocation::get(Ctx, 0, 0, Own));
  DIScope *InFile = DILexicalBlockFile::get(Ctx, Own, Where->getFile(), 0);
  B.SetCurrentDebugLocation(
      DILocation::get(Ctx, Where.getLine(), Where.getCol(), InFile));
}

Frame::Scope::~Scope() {
  for (const auto &[Name, Earlier] : reverse(Hidden))
    if (Earlier)
      F.Names[Name] = Earlier;
    else
      F.Names.erase(Name);
}

void Frame::Scope::bind(StringRef Name, Value *V) {
  Hidden.emplace_back(Name, std::exchange(F.Names[Name], V));
}

void Frame::Scope::bind(const Box &Tile, Interval Ends) {
  bind(Tile.Last, Ends.Last);
  bind(Tile.First, Ends.First);
}

Value *Frame::plus(Value *V, int64_t Offset) {
  return B.CreateNSWAdd(V, ConstantInt::getSigned(V->getType(), Offset));
}

Value *Frame::min(Value *Left, Value *Right) {
  return B.CreateBinaryIntrinsic(Intrinsic::smin, Left, Right);
}

Value *Frame::max(Value *Left, Value *Right) {
  return B.CreateBinaryIntrinsic(Intrinsic::smax, Left, Right);
}

Value *Frame::clamp(Value *V, Interval Limits) {
  return min(max(V, Limits.First), Limits.Last);
}

Value *Frame::divideUp(Value *Dividend, Value *Divisor) {
  return B.CreateUDiv(B.CreateAdd(Dividend, plus(Divisor, -1)), Divisor);
}

Value *Frame::length(Interval I) {
  return plus(B.CreateNSWSub(I.Last, I.First), 1);
}

Value *Frame::index(const loopir::Expr &E) {
  return IndexEmitter(B, Names, B.getInt64Ty()).value(E);
}

Interval Frame::range(const loopir::Range &R) {
  const Interval Nothing{constant(Infinity), constant(-Infinity)};
  std::optional<Interval> Hull;
  for (const loopir::Range::Span &Span : R.Spans) {
    Interval Own{Nothing.Last, Nothing.First};
    for (auto [Place, Bound] : enumerate(Span.Lower))
      Own.First = Place ? max(Own.First, index(Bound)) : index(Bound);
    for (auto [Place, Bound] : enumerate(Span.Upper))
      Own.Last = Place ? min(Own.Last, index(Bound)) : index(Bound);
    Value *Exists = holdsAny(Own);
    for (const loopir::Expr &Condition : Span.Conditions)
      Exists = B.CreateAnd(Exists, B.CreateIsNotNeg(index(Condition)));
    Own = {B.CreateSelect(Exists, Own.First, Nothing.First),
           B.CreateSelect(Exists, Own.Last, Nothing.Last)};
    Hull =
        Hull ? Interval{min(Hull->First, Own.First), max(Hull->Last, Own.Last)}
             : Own;
  }
  return Hull.value_or(Nothing);
}

BasicBlock *Frame::block(StringRef Name) {
  return BasicBlock::Create(Fn->getContext(), Name, Fn);
}

void Frame::ifThen(Value *Condition, Emit Then, Emit Else, bool IsRare) {
  if (auto *Known = dyn_cast<ConstantInt>(Condition)) {
    if (Emit Taken = Known->isOne() ? Then : Else)
      Taken();
    return;
  }
  BasicBlock *Yes = block("then"), *No = Else ? block("else") : nullptr;
  BasicBlock *Done = block("endif");
  B.CreateCondBr(Condition, Yes, No ? No : Done,
                 IsRare
                     ? MDBuilder(B.getContext()).createUnlikelyBranchWeights()
                     : nullptr);
  for (auto [Start, Body] : {std::pair(Yes, Then), {No, Else}})
    if (Start) {
      B.SetInsertPoint(Start);
      Body();
      B.CreateBr(Done);
    }
  Done->moveAfter(B.GetInsertBlock());
  B.SetInsertPoint(Done);
}

Value *Frame::valueIf(Value *Condition, function_ref<Value *()> Then) {
  if (!Condition)
    return Then();
  BasicBlock *Before = B.GetInsertBlock(), *Yes = block("then");
  BasicBlock *Done = block("endif");
  B.CreateCondBr(Condition, Yes, Done);
  B.SetInsertPoint(Yes);
  Value *Result = Then();
  Yes = B.CreateBr(Done)->getParent();
  B.SetInsertPoint(Done);
  PHINode *Merged = B.CreatePHI(Result->getType(), 2);
  Merged->addIncoming(Result, Yes);
  Merged->addIncoming(Constant::getNullValue(Result->getType()), Before);
  return Merged;
}

/// Keeps LLVM from unrolling or vectorizing the loop again.
void Frame::markFinished(Instruction *Latch) {
  LLVMContext &Ctx = B.getContext();
  MDNode *Id = MDNode::getDistinct(
      Ctx, {nullptr,
            MDNode::get(Ctx, MDString::get(Ctx, "llvm.loop.unroll.disable")),
            MDNode::get(Ctx, {MDString::get(Ctx, "llvm.loop.isvectorized"),
                              ConstantAsMetadata::get(B.getInt32(1))})});
  Id->replaceOperandWith(0, Id);
  Latch->setMetadata(LLVMContext::MD_loop, Id);
}

Value *Frame::forEach(Interval Values, Value *Step,
                      function_ref<void(Value *)> Body) {
  // A variable in place of a phi keeps the folder from seeing half a cycle.
  Value *Next = variable(B.getInt64Ty(), Values.First);
  ifThen(holdsAny(Values), [&] {
    repeat([&] {
      Value *Current = B.CreateLoad(B.getInt64Ty(), Next);
      Body(Current);
      Value *Later = B.CreateNSWAdd(Current, Step);
      B.CreateStore(Later, Next);
      return B.CreateICmpSLE(Later, Values.Last);
    });
  });
  return B.CreateLoad(B.getInt64Ty(), Next);
}

void Frame::forEachAsWritten(Interval Values, Value *Step,
                             function_ref<void(Value *)> Body) {
  BasicBlock *Latch = nullptr;
  forEach(Values, Step, [&](Value *At) {
    Body(At);
    Latch = B.GetInsertBlock();
  });
  if (Latch)
    Latch->getTerminator()->setMetadata(LLVMContext::MD_loop, nullptr);
}

void Frame::repeat(function_ref<Value *()> Body) {
  BasicBlock *Header = block("loop");
  B.CreateBr(Header);
  B.SetInsertPoint(Header);
  Value *Again = Body();
  BasicBlock *Done = block("endloop");
  markFinished(B.CreateCondBr(Again, Header, Done));
  B.SetInsertPoint(Done);
}

Value *Frame::variable(Type *Ty, Value *Initial) {
  BasicBlock &Entry = Fn->getEntryBlock();
  Value *Slot = IRBuilder<>(&Entry, Entry.begin()).CreateAlloca(Ty);
  if (Initial)
    B.CreateStore(Initial, Slot);
  return Slot;
}

Value *Frame::read(Value *Variable) {
  return B.CreateLoad(cast<AllocaInst>(Variable)->getAllocatedType(), Variable);
}

void Frame::prefetch(unsigned Cache, Value *Pointer, uint64_t Skip,
                     uint64_t Bytes) {
  Value *ForReading = B.getInt32(0), *OfData = B.getInt32(1);
  for (uint64_t At = Skip; At < Skip + Bytes; At += Machine::LineBytes)
    B.CreateIntrinsic(Intrinsic::prefetch, B.getPtrTy(),
                      {B.CreatePtrAdd(Pointer, B.getInt64(At)), ForReading,
                       B.getInt32(4 - Cache), OfData});
}

Value *Frame::scratch(uint64_t Offset) {
  return B.CreatePtrAdd(Names.at(Scratch), B.getInt64(Offset));
}

CallInst *Frame::call(StringRef Name, Type *Result,
                      ArrayRef<Value *> Arguments) {
  SmallVector<Type *> Types;
  for (Value *Argument : Arguments)
    Types.push_back(Argument->getType());
  return B.CreateCall(Fn->getParent()->getOrInsertFunction(
                          Name, FunctionType::get(Result, Types, false)),
                      Arguments);
}

void Frame::markAccess(Value *Access, std::optional<ArrayId> Array) {
  auto [Own, Others] = Array ? U.AliasScopes[*Array] : U.AliasScopes.back();
  cast<Instruction>(Access)->setMetadata(LLVMContext::MD_alias_scope, Own);
  cast<Instruction>(Access)->setMetadata(LLVMContext::MD_noalias, Others);
}
