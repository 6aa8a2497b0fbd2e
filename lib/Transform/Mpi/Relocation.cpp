//===- Relocation.cpp - A Scop that runs in any rank's memory -------------===//

#include "poly/Transform/Mpi/Relocation.h"
#include "poly/Analysis/AccessPattern.h"
#include "poly/Support/Decline.h"
#include "poly/Support/MpiAbi.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/Function.h"

using namespace llvm;
using namespace poly;

/// Shorter strides, as between fields, stay known to the kernels.
static constexpr int64_t LongStride = 256;

/// Whether all calls can raise only the same error. Then it does not matter
/// which rank's call comes last.
static bool hasOneErrorCode(const Scop &S) {
  auto AllAmong = [&](StringRef Names) {
    return all_of(S.Statements, [&](const Statement &Stmt) {
      return all_of(Stmt.Ops, [&](const Op &O) {
        return !O.SetsErrno || any_of(split(Names, ' '), [&](StringRef Name) {
          StringRef Rest = O.Callee->getName();
          return Rest.consume_front(Name) && is_contained({"", "f", "l"}, Rest);
        });
      });
    });
  };
  return AllAmong("acos acosh cos sin sqrt") ||
         AllAmong("cosh erf erfc exp exp10 exp2 expm1 hypot sinh tanh");
}

static Error checkOp(const Op &O, const DebugLoc &Where) {
  if (O.K == Op::Kind::Constant && O.Constant->needsRelocation())
    return decline("the loops compute with the address of a global", Where);
  if (any_of(O.Subscripts, [](const Subscript &Sub) { return Sub.Computed; }))
    return decline("a subscript depends on data, so what to send is not known",
                   Where);
  if (O.Subscripts.size() > mpi::MaxDimensions)
    return decline("an array has too many dimensions", Where);
  return Error::success();
}

static void giveStorage(Scop &S, ArrayId Id, LLVMContext &Ctx) {
  auto AddInput = [&](const Twine &Name, Type *Ty) {
    S.Inputs.push_back({Name.str(), Ty});
    return InputId(S.Inputs.size() - 1);
  };
  Array &A = S.Arrays[Id];
  if (A.Kind == Array::Storage::Local)
    A.Kind = Array::Storage::Strided;
  // A tile's values outlive it, and it may start from another's.
  A.Dies = false;
  A.OnEntry = Array::Contents::Given;
  A.Base = AddInput("_base" + Twine(Id), PointerType::getUnqual(Ctx));
  for (auto [Dimension, Bytes] : enumerate(A.Strides))
    if (Bytes.Input || !Bytes.Factor || std::abs(Bytes.Factor) >= LongStride)
      Bytes = {1, AddInput("_stride" + Twine(Id) + "_" + Twine(Dimension),
                           Type::getInt64Ty(Ctx))};
}

/// What a worker's layout keeps.
static Align alignmentOf(const Array &A) {
  Align Kept = commonAlignment(Align(16), A.ElementBytes);
  for (const Stride &Bytes : A.Strides)
    if (!Bytes.Input)
      Kept = commonAlignment(Kept, std::abs(Bytes.Factor));
  return Kept;
}

Expected<Scop> mpi::relocate(const Scop &S) {
  if (!S.Segments.empty())
    return decline("a loop's bounds depend on data");
  if (!hasOneErrorCode(S))
    return decline("the order of calls that set errno matters; "
                   "-fno-math-errno allows any");
  if (any_of(S.Arrays, std::mem_fn(&Array::LacksMemory)))
    return decline("the loops allocate an array");
  std::vector<uint64_t> Widths(S.Arrays.size());
  for (const Statement &Stmt : S.Statements)
    for (const Op &O : Stmt.Ops) {
      if (Error E = checkOp(O, Stmt.Location))
        return E;
      if (!O.isAccess())
        continue;
      uint64_t Known = std::exchange(Widths[O.Array], sizeInBytes(O.Ty));
      if (Known && Known != Widths[O.Array])
        return decline("an array is accessed in more than one width",
                       Stmt.Location);
    }

  Scop Moved = S;
  LLVMContext &Ctx = S.Statements.front().Ops.front().Ty->getContext();
  for (auto [Id, A] : enumerate(Moved.Arrays))
    if (A.Kind != Array::Storage::Local || !A.Rank) {
      giveStorage(Moved, Id, Ctx);
      A.ElementBytes = Widths[Id];
    }
  for (Statement &Stmt : Moved.Statements)
    for (Op &O : Stmt.Ops)
      if (O.isAccess())
        O.Alignment = std::min(O.Alignment, alignmentOf(Moved.Arrays[O.Array]));
  return Moved;
}
