//===- Ptx.cpp - A kernel through LLVM's NVPTX back end -------------------===//

#include "poly/CodeGen/Gpu/Launch.h"
#include "poly/Support/Decline.h"
#include "poly/Transform/Gpu/Portability.h"

#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/Linker/Linker.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/NVPTXAddrSpace.h"
#include "llvm/Target/TargetMachine.h"

#include <dlfcn.h>

using namespace llvm;
using namespace poly;
using namespace poly::gpu;

/// A host need not have started the back end, or even have it.
static const llvm::Target *findBackEnd(const Triple &Device) {
  [[maybe_unused]] static const bool IsStarted = [] {
    for (StringRef Part : {"TargetInfo", "Target", "TargetMC", "AsmPrinter"})
      if (void *Start =
              dlsym(RTLD_DEFAULT, ("LLVMInitializeNVPTX" + Part).str().c_str()))
        reinterpret_cast<void (*)()>(Start)();
    return true;
  }();
  std::string Ignored;
  return TargetRegistry::lookupTarget(Device, Ignored);
}

/// Passes the slots by value, and says that pointers in them are to global
/// memory.
static void lowerArguments(Function &Kernel, unsigned Slots) {
  LLVMContext &Ctx = Kernel.getContext();
  Argument *All = Kernel.getArg(0);
  All->addAttr(Attribute::getWithByValType(
      Ctx, ArrayType::get(Type::getInt64Ty(Ctx), Slots)));
  All->addAttr(Attribute::getWithAlignment(Ctx, Align(8)));
  for (Instruction &I : make_early_inc_range(Kernel.getEntryBlock())) {
    auto *Loaded = dyn_cast<LoadInst>(&I);
    if (!Loaded || !I.getType()->isPointerTy() ||
        Loaded->getPointerOperand()->stripInBoundsConstantOffsets() != All)
      continue;
    IRBuilder<> B(Loaded);
    Value *Global = B.CreateLoad(B.getPtrTy(NVPTXAS::ADDRESS_SPACE_GLOBAL),
                                 Loaded->getPointerOperand());
    Loaded->replaceAllUsesWith(B.CreateAddrSpaceCast(Global, B.getPtrTy()));
    Loaded->eraseFromParent();
  }
}

/// Lets loads of arrays that the kernel does not write use the read-only cache.
static void markReadOnly(Function &Kernel) {
  SmallPtrSet<const MDNode *, 4> Written;
  for (Instruction &I : instructions(Kernel))
    if (isa<StoreInst>(I))
      Written.insert(I.getMetadata(LLVMContext::MD_alias_scope));
  for (Instruction &I : instructions(Kernel))
    if (const MDNode *Array = I.getMetadata(LLVMContext::MD_alias_scope);
        Array && isa<LoadInst>(I) && !Written.contains(Array))
      I.setMetadata(LLVMContext::MD_invariant_load,
                    MDNode::get(I.getContext(), {}));
}

static void lowerMultiply(IRBuilderBase &B, MatrixKind Kind, Value *Fragment) {
  // In the order of MatrixKind.
  static constexpr Intrinsic::ID Instructions[] = {
      Intrinsic::nvvm_mma_m16n8k32_row_col_u8,
      Intrinsic::nvvm_mma_m16n8k32_row_col_u8_s8,
      Intrinsic::nvvm_mma_m16n8k32_row_col_s8_u8,
      Intrinsic::nvvm_mma_m16n8k32_row_col_s8,
      Intrinsic::nvvm_mma_m16n8k16_row_col_f32_f32,
      Intrinsic::nvvm_mma_m16n8k16_row_col_bf16};
  Function *Multiply = Intrinsic::getOrInsertDeclaration(
      B.GetInsertBlock()->getModule(), Instructions[to_underlying(Kind)]);
  auto Word = [&](size_t Place) {
    return B.CreateConstGEP1_64(B.getInt32Ty(), Fragment, Place);
  };
  SmallVector<Value *> Operands;
  for (const Argument &Wanted : Multiply->args())
    Operands.push_back(B.CreateAlignedLoad(Wanted.getType(),
                                           Word(Wanted.getArgNo()), Align(4)));
  Value *Sums = B.CreateCall(Multiply, Operands);
  for (unsigned Place : seq(4U))
    B.CreateStore(B.CreateExtractValue(Sums, Place),
                  Word(offsetof(Fragments, Sums) / sizeof(uint32_t) + Place));
}

static Value *sharedMemory(Module &Code) {
  LLVMContext &Ctx = Code.getContext();
  auto *Shared = new GlobalVariable(
      Code, ArrayType::get(Type::getInt8Ty(Ctx), 0), /*isConstant=*/false,
      GlobalValue::ExternalLinkage, nullptr, "shared", nullptr,
      GlobalValue::NotThreadLocal, NVPTXAS::ADDRESS_SPACE_SHARED);
  Shared->setAlignment(Align(16));
  return ConstantExpr::getAddrSpaceCast(Shared, PointerType::getUnqual(Ctx));
}

/// Replaces the polyDevice functions and those of libm. Gives whether there
/// were any of the latter.
static bool lowerCalls(Function &Kernel) {
  bool NeedsLibdevice = false;
  for (Instruction &I : make_early_inc_range(instructions(Kernel))) {
    auto *Call = dyn_cast<CallInst>(&I);
    if (!Call)
      continue;
    if (auto Name = libdeviceName(*Call->getCalledFunction())) {
      Call->setCalledFunction(Kernel.getParent()->getOrInsertFunction(
          *Name, Call->getFunctionType()));
      NeedsLibdevice = true;
    }
    StringRef Name = Call->getCalledFunction()->getName();
    if (!Name.consume_front("polyDevice"))
      continue;
    IRBuilder<> B(Call);
    if (Name == "Thread" || Name == "Block")
      Call->replaceAllUsesWith(B.CreateIntrinsic(
          Name == "Thread" ? Intrinsic::nvvm_read_ptx_sreg_tid_x
                           : Intrinsic::nvvm_read_ptx_sreg_ctaid_x,
          {}));
    else if (Name == "Shared")
      Call->replaceAllUsesWith(sharedMemory(*Kernel.getParent()));
    else if (Name == "Barrier")
      B.CreateIntrinsic(Intrinsic::nvvm_barrier_cta_sync_aligned_all,
                        B.getInt32(0));
    else
      lowerMultiply(
          B,
          MatrixKind(cast<ConstantInt>(Call->getArgOperand(0))->getZExtValue()),
          Call->getArgOperand(1));
    Call->eraseFromParent();
  }
  return NeedsLibdevice;
}

static Error linkLibdevice(Function &Kernel) {
  Module &Code = *Kernel.getParent();
  std::string Path = libdevicePath().value_or("");
  ErrorOr<std::unique_ptr<MemoryBuffer>> File = MemoryBuffer::getFile(Path);
  if (!File)
    return createFileError(Path, File.getError());
  Expected<std::unique_ptr<Module>> Library =
      getLazyBitcodeModule(**File, Code.getContext());
  if (!Library)
    return createFileError(Path, Library.takeError());
  (*Library)->setDataLayout(Code.getDataLayout());
  (*Library)->setTargetTriple(Code.getTargetTriple());
  if (Linker::linkModules(Code, std::move(*Library), Linker::LinkOnlyNeeded))
    return decline("cannot link '" + Path + "'");
  for (Function &Linked : Code)
    if (!Linked.isDeclaration() && &Linked != &Kernel)
      Linked.setLinkage(GlobalValue::InternalLinkage);
  return Error::success();
}

static void optimize(Module &Code, TargetMachine &Device) {
  LoopAnalysisManager Loops;
  FunctionAnalysisManager Functions;
  CGSCCAnalysisManager Components;
  ModuleAnalysisManager Modules;
  PassBuilder Builder(&Device);
  Builder.registerModuleAnalyses(Modules);
  Builder.registerCGSCCAnalyses(Components);
  Builder.registerFunctionAnalyses(Functions);
  Builder.registerLoopAnalyses(Loops);
  Builder.crossRegisterProxies(Loops, Functions, Components, Modules);
  Builder.buildPerModuleDefaultPipeline(OptimizationLevel::O2)
      .run(Code, Modules);
}

Expected<std::string> gpu::compileToPtx(Function &Kernel, unsigned Slots,
                                        BlockShape Shape) {
  Triple Name("nvptx64-nvidia-cuda");
  const llvm::Target *BackEnd = findBackEnd(Name);
  if (!BackEnd)
    return decline("this LLVM has no NVPTX back end");
  // Then PTX says `mul.rn` and `add.rn`, which ptxas does not fuse either.
  TargetOptions Settings;
  Settings.AllowFPOpFusion = FPOpFusion::Strict;
  std::unique_ptr<TargetMachine> Device(BackEnd->createTargetMachine(
      Name, Shape.UsesMatrixUnits ? "sm_80" : "sm_70", "+ptx70", Settings,
      std::nullopt));
  Module &Code = *Kernel.getParent();
  Code.setTargetTriple(Name);
  Code.setDataLayout(Device->createDataLayout());

  Kernel.setCallingConv(CallingConv::PTX_Kernel);
  Kernel.setConvergent();
  Kernel.addFnAttr("nvvm.maxntid", std::to_string(Shape.Threads));
  Kernel.addFnAttr("nvvm.minctasm", std::to_string(Shape.Residents));
  // Loops that are finished for a CPU may still gain from unrolling here.
  if (Shape.Unrolls)
    for (BasicBlock &Each : Kernel)
      Each.getTerminator()->setMetadata(LLVMContext::MD_loop, nullptr);
  lowerArguments(Kernel, Slots);
  markReadOnly(Kernel);
  if (lowerCalls(Kernel))
    if (Error E = linkLibdevice(Kernel))
      return E;
  optimize(Code, *Device);

  SmallString<0> Text;
  raw_svector_ostream OS(Text);
  legacy::PassManager Passes;
  if (Device->addPassesToEmitFile(Passes, OS, nullptr,
                                  CodeGenFileType::AssemblyFile))
    return decline("this LLVM cannot write PTX");
  Passes.run(Code);
  return Text.str().str();
}
