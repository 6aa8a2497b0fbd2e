//===- Portability.cpp - What a GPU computes as the host does -------------===//

#include "poly/Transform/Gpu/Portability.h"
#include "poly/Analysis/AccessPattern.h"
#include "poly/Analysis/ErrnoCalls.h"
#include "poly/Support/Decline.h"
#include "poly/Support/GpuAbi.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/Function.h"
#include "llvm/IR/Intrinsics.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Process.h"

using namespace llvm;
using namespace poly;

static bool isDeviceType(const Type *Ty) {
  return Ty->isHalfTy() || Ty->isBFloatTy() || Ty->isFloatTy() ||
         Ty->isDoubleTy() || Ty->isPointerTy() ||
         (Ty->isIntegerTy() && Ty->getIntegerBitWidth() <= 64);
}

/// Those whose result IEEE 754 or integer arithmetic fixes.
static bool isExactIntrinsic(Intrinsic::ID Which) {
  static constexpr StringLiteral Exact =
      "abs bitreverse bswap ceil copysign ctlz ctpop cttz fabs floor fma "
      "fmuladd fptosi.sat fptoui.sat fshl fshr maximumnum maxnum minimumnum "
      "minnum nearbyint rint roundeven sadd.sat smax smin sqrt ssub.sat trunc "
      "uadd.sat umax umin usub.sat";
  return Which && is_contained(split(Exact, ' '),
                               Intrinsic::getBaseName(Which).split('.').second);
}

std::optional<std::string> gpu::libdeviceName(const Function &Callee) {
  static constexpr StringLiteral Known[] = {
      "acos", "asin",  "atan", "atan2", "cbrt",  "cos", "cosh",  "erf",
      "exp",  "exp10", "exp2", "expm1", "hypot", "log", "log10", "log1p",
      "log2", "pow",   "sin",  "sinh",  "tan",   "tanh"};
  Type *Ty = Callee.getReturnType();
  if (!Callee.isDeclaration() || (!Ty->isFloatTy() && !Ty->isDoubleTy()))
    return std::nullopt;
  StringRef Name = Callee.getName(), Suffix = Ty->isFloatTy() ? "f" : "";
  if (Name.consume_front("llvm."))
    Name = Name.split('.').first;
  else if (!Name.consume_back(Suffix))
    return std::nullopt;
  if (!is_contained(Known, Name))
    return std::nullopt;
  return ("__nv_" + Name + Suffix).str();
}

std::optional<std::string> gpu::libdevicePath() {
  std::string Path =
      sys::Process::GetEnv("CUDA_PATH").value_or("/usr/local/cuda") +
      "/nvvm/libdevice/libdevice.10.bc";
  return sys::fs::exists(Path) ? std::optional(Path) : std::nullopt;
}

static Error checkCall(const Scop &S, const Op &O, const Machine &Host,
                       const DebugLoc &Where) {
  Intrinsic::ID Which = O.Callee->getIntrinsicID();
  if (Which == Intrinsic::fmuladd && !O.Flags.allowReassoc() &&
      !(Host.FusesMultiplyAdd && isVectorElement(O.Ty)))
    return decline("it is not known how the host rounds a * b + c", Where);
  if (O.SetsErrno ? onlySquareRootsSetErrno(S) : isExactIntrinsic(Which))
    return Error::success();

  std::string Call = "the call to '" + O.Callee->getName().str() + "' ";
  if (O.SetsErrno && O.Callee->getName().starts_with("sqrt"))
    return decline(Call + "shares errno with calls on the host", Where);
  if (!gpu::libdeviceName(*O.Callee))
    return decline(Call + "has no counterpart on a GPU", Where);
  if (O.SetsErrno || !O.Flags.approxFunc())
    return decline(Call + "would round differently; -ffast-math allows that",
                   Where);
  if (!gpu::libdevicePath())
    return decline(Call + "needs CUDA's libdevice; set CUDA_PATH", Where);
  return Error::success();
}

static constexpr StringLiteral NoSuchType =
    "a GPU lacks a type that the loops use";

Error gpu::checkArithmetic(const Scop &S, const Statement &Stmt,
                           const Machine &Host) {
  const DebugLoc &Where = Stmt.Location;
  for (const Op &O : Stmt.Ops) {
    if (!isDeviceType(O.Ty))
      return decline(NoSuchType, Where);
    if (O.K == Op::Kind::Constant && !isa<ConstantData>(O.Constant))
      return decline("the loops compute with the address of a global", Where);
    if (O.K == Op::Kind::Compute && O.Opcode == Instruction::FRem)
      return decline("a GPU has no exact floating-point remainder", Where);
    if (O.Callee)
      if (Error E = checkCall(S, O, Host, Where))
        return E;
  }
  return Error::success();
}

bool gpu::needsHost(const Part &P) {
  return any_of(P.members(), [&](const Member &M) {
    return errorToBool(checkArithmetic(P.env().S, *M.Stmt, P.env().M));
  });
}

static Error checkAccess(const Op &O, const DebugLoc &Where) {
  if (!isDeviceType(O.Ty) || !isPowerOf2_64(sizeInBytes(O.Ty)))
    return decline(NoSuchType, Where);
  if (any_of(O.Subscripts, [](const Subscript &Sub) { return Sub.Computed; }))
    return decline("a subscript depends on data, so what to copy is not known",
                   Where);
  if (O.Subscripts.size() > gpu::MaxRank)
    return decline("an array has too many dimensions", Where);
  return Error::success();
}

void gpu::storeOnDevice(Scop &Device, ArrayId Id) {
  LLVMContext &Ctx = Device.Statements.front().Ops.front().Ty->getContext();
  auto AddInput = [&](const Twine &Name, Type *Ty) {
    Device.Inputs.push_back({Name.str(), Ty});
    return InputId(Device.Inputs.size() - 1);
  };
  Array &A = Device.Arrays[Id];
  A.Kind = Array::Storage::Strided;
  A.Strides.clear();
  A.Base = AddInput("_base" + Twine(Id), PointerType::getUnqual(Ctx));
  for (unsigned Dimension : seq(A.Rank))
    A.Strides.push_back(
        Dimension + 1 == A.Rank
            ? Stride{static_cast<int64_t>(A.ElementBytes)}
            : Stride{1, AddInput("_stride" + Twine(Id) + "_" + Twine(Dimension),
                                 Type::getInt64Ty(Ctx))});
}

Expected<Scop> gpu::portToDevice(const Scop &S) {
  Scop Device = S;
  std::vector<uint64_t> Widths(S.Arrays.size());
  for (Statement &Stmt : Device.Statements)
    for (Op &O : Stmt.Ops) {
      if (!O.isAccess())
        continue;
      if (Error E = checkAccess(O, Stmt.Location))
        return E;
      uint64_t Bytes = sizeInBytes(O.Ty);
      if (Widths[O.Array] && Widths[O.Array] != Bytes)
        return decline("an array is accessed in more than one width",
                       Stmt.Location);
      Widths[O.Array] = Device.Arrays[O.Array].ElementBytes = Bytes;
      O.Alignment = Align(Bytes);
    }
  for (auto [Id, A] : enumerate(S.Arrays))
    if (Widths[Id] && A.Kind != Array::Storage::Local)
      storeOnDevice(Device, Id);
  return Device;
}

bool gpu::isSpeculatable(const Statement &Stmt) {
  return !Stmt.setsErrno() && none_of(Stmt.Ops, [&](const Op &O) {
    if (O.K != Op::Kind::Compute || !Instruction::isIntDivRem(O.Opcode))
      return false;
    const Constant *Divisor = Stmt.Ops[O.Operands[1]].Constant;
    return !Divisor || Divisor->isAllOnesValue();
  });
}
